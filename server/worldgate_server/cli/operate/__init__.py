"""The commands that operate a running gateway. They use the public API, as any client does."""

from typer import Typer

from worldgate_server.cli.operate import hooks, queues, run_changes, runs, streams, workers
from worldgate_server.cli.operate.remote import Command, remote


def add_commands(app: Typer) -> None:
    def group(name: str, purpose: str, **commands: Command) -> None:
        verbs = Typer(help=purpose, no_args_is_help=True)
        for verb, command in commands.items():
            verbs.command(verb)(remote(command))
        app.add_typer(verbs, name=name)

    group(
        "runs",
        "Start, find, explain and steer runs.",
        start=run_changes.start,
        list=runs.list_runs,
        show=runs.show,
        explain=runs.explain,
        watch=runs.watch,
        send=run_changes.send,
        wake=run_changes.wake,
        cancel=run_changes.cancel,
        retry=run_changes.retry,
        delete=run_changes.delete,
    )
    group(
        "queues",
        "Look at queues, send messages and redrive dead letters.",
        list=queues.list_queues,
        send=queues.send,
        dead=queues.dead,
        redrive=queues.redrive,
    )
    group("streams", "Read what runs write.", tail=streams.tail)
    group("hooks", "Find hooks and resume them.", list=hooks.list_hooks, resume=hooks.resume)
    app.command()(remote(workers.workers))
