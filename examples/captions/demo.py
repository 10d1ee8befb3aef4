"""Runs captions.py on a real gateway, kills its worker halfway, and shows that nothing was lost."""

import asyncio
import json
import os
import sys
import tempfile
import time
from asyncio.subprocess import PIPE, STDOUT, Process
from collections import Counter
from contextlib import AsyncExitStack, chdir
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.table import Table

from worldgate.v1.log_pb2 import Event

COMMAND_ID = "cmd-41a"
WORLDGATE = (sys.executable, "-m", "worldgate_server")
console = Console(highlight=False)


class Stage:
    """The demo's processes, and what they have said."""

    def __init__(self, stack: AsyncExitStack) -> None:
        self.lines: list[str] = []
        self._stack = stack
        self._began = time.monotonic()

    def say(self, who: str, text: str, style: str = "cyan") -> None:
        console.print(f"  [dim]{time.monotonic() - self._began:4.1f} s[/]  [{style}]{who:9}[/] {text}")

    def times_heard(self, text: str) -> int:
        return sum(text in line for line in self.lines)

    async def until_heard(self, text: str) -> None:
        while not self.times_heard(text):
            await asyncio.sleep(0.02)

    async def start_gateway(self) -> None:
        gateway = await self._spawn("dev", "--grpc-port", "0", "--http-port", "0", stderr=STDOUT)
        assert gateway.stdout
        output = ""
        while "is ready" not in output:
            if not (line := await gateway.stdout.readline()):
                sys.exit(f"The gateway did not start:\n{output}")
            output += line.decode()
        self.say("gateway", "is up, on a Redis of its own that syncs every write")

    async def start_worker(self, name: str, style: str) -> Process:
        async def relay(output: asyncio.StreamReader) -> None:
            async for line in output:
                self.lines.append(line.decode().strip())
                self.say(name, escape(self.lines[-1]), style)

        with open(f"{name}.log", "w") as log:
            worker = await self._spawn("worker", "captions", stderr=log.fileno())
        assert worker.stdout
        self._stack.callback(asyncio.create_task(relay(worker.stdout)).cancel)
        self.say(name, f"starts as process {worker.pid}", style)
        return worker

    async def _spawn(self, *arguments: str, stderr: int) -> Process:
        async def stop() -> None:
            if process.returncode is None:
                process.terminate()
                await process.wait()

        process = await asyncio.create_subprocess_exec(*WORLDGATE, *arguments, stdout=PIPE, stderr=stderr)
        self._stack.push_async_callback(stop)
        return process


def timeline(events: list[Event]) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    running: set[str] = set()
    for event in events:
        kind = event.WhichOneof("body") or ""
        name = event.correlation_id.partition("#")[0].replace("retry:", "backoff: ").removeprefix("sleep:")
        detail = escape(event.payload.data.decode()).removesuffix("null")
        if kind == "step_retrying":
            detail = f"[yellow]{escape(json.loads(event.payload.data)['message'])}[/]"
        if kind == "step_started":
            detail = f"attempt {event.step_started.attempt}"
            detail += " [red]after the kill[/]" if name in running else ""
        running = running | {name} if kind == "step_started" else running - {name}
        if kind != "step_created":
            elapsed = (event.created_at.ToMilliseconds() - events[0].created_at.ToMilliseconds()) / 1000
            style = "green" if kind in ("step_completed", "run_completed") else "default"
            label = f"[{style}]{kind:15}[/][bold]{escape(name)}[/]"
            table.add_row(f"[dim]{elapsed:4.1f} s[/]", label, detail)
    return table


async def perform() -> None:
    # Imported here, as its client looks for `worldgate dev` in the folder that is current at that moment.
    from captions import client, handle_upload

    console.print("\n[bold]A caption job that outlives its request, and its worker[/]\n")
    async with AsyncExitStack() as stack, client, asyncio.timeout(120):
        stage = Stage(stack)
        await stage.start_gateway()
        stage.say(
            "request", f"enqueues {COMMAND_ID} and answers {await handle_upload('cat.jpg', COMMAND_ID)}"
        )

        first = await stage.start_worker("worker A", "magenta")
        await stage.until_heard("asking the model")
        await stage.until_heard("delivery 2")
        first.kill()
        stage.say("kill -9", f"[red]process {first.pid}, in the middle of the model's call[/]", "bold red")
        await stage.start_worker("worker B", "blue")

        run = client.run(COMMAND_ID)
        text = await run.result()
        stage.say("result", f"[bold]{escape(text)}[/]", "bold green")
        events = [event async for event in run.events()]
        runs = len([info async for info in client.runs()])

    console.print(f"\n[bold]The event log of {COMMAND_ID}[/]\n", timeline(events), "")
    starts = Counter(event.correlation_id for event in events if event.HasField("step_started"))
    deliveries, reads = stage.times_heard("delivery"), stage.times_heard("reading")
    claims = {
        f"The command was delivered {deliveries} times and started {runs} run.": deliveries > runs == 1,
        "The read ran once: worker B took its result from the log.": starts["read#1"] == reads == 1,
        "The model failed, lost its worker, and still answered.": starts["model#1"] == 3,
        "The caption was stored.": Path("cat.txt").read_text() == text,
    }
    for claim, holds in claims.items():
        console.print(f"  {'[green]ok[/]    ' if holds else '[red]FAILED[/]'} {claim}")
    console.print("\nThe code: examples/captions/captions.py\nYour own: docs/quickstart.md\n")
    if not all(claims.values()):
        sys.exit(1)


def main() -> None:
    # The demo has a gateway of its own, whatever this shell is set up for.
    for name in [
        name for name in os.environ if name.startswith(("WORLDGATE_", "UPSTASH_", "VERCEL", "QSTASH_"))
    ]:
        del os.environ[name]
    os.environ.update(PYTHONPATH=str(Path(__file__).resolve().parent), GRPC_ENABLE_FORK_SUPPORT="0")
    with tempfile.TemporaryDirectory(prefix="worldgate-demo-") as folder, chdir(folder):
        asyncio.run(perform())


if __name__ == "__main__":
    main()
