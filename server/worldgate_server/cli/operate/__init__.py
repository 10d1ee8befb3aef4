"""The commands that operate a running gateway. They use the public API, as any client does."""

import typer

from worldgate_server.cli.operate import hooks, queues, run_changes, runs, streams, workers
from worldgate_server.cli.operate.remote import Command, remote

_GROUPS: dict[tuple[str, str], dict[str, Command]] = {
    ("runs", "Start, find, explain and steer runs."): {
        "start": run_changes.start,
        "list": runs.list_runs,
        "show": runs.show,
        "explain": runs.explain,
        "watch": runs.watch,
        "send": run_changes.send,
        "wake": run_changes.wake,
        "cancel": run_changes.cancel,
        "retry": run_changes.retry,
        "delete": run_changes.delete,
    },
    ("queues", "Look at queues, send messages and redrive dead letters."): {
        "list": queues.list_queues,
        "send": queues.send,
        "dead": queues.dead,
        "redrive": queues.redrive,
    },
    ("streams", "Read what runs write."): {"tail": streams.tail},
    ("hooks", "Find hooks and resume them."): {"list": hooks.list_hooks, "resume": hooks.resume},
}


def add_commands(app: typer.Typer) -> None:
    for (name, purpose), commands in _GROUPS.items():
        group = typer.Typer(help=purpose, no_args_is_help=True)
        for verb, command in commands.items():
            group.command(verb)(remote(command))
        app.add_typer(group, name=name)
    app.command()(remote(workers.workers))
