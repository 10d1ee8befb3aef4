"""Whether costs stay level as a run, or the database, grows.

A shared machine's speed drifts, so the small case is always timed right beside the large one.
"""

import asyncio
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.measures.flows import long, sleeper, stepless
from benchmarks.measures.stack import Stack, stack
from benchmarks.processes import megabytes, once_ready
from benchmarks.workload import Figures, Work, latencies
from worldgate.v1.common_pb2 import Page
from worldgate.v1.queue_pb2 import ReceiveRequest, ReceiveResponse
from worldgate.v1.runs_pb2 import ListRunsRequest, ListRunsResponse

_A_DAY = 86_400
_FILLERS = 200
_TURNS = 30


async def long_runs(folder: Path) -> Figures:
    async with stack(folder) as up:

        async def last_to_first(steps: int) -> float:
            _, last = await up.client.execute(long, steps)
            first, _ = await up.client.execute(long, 101)
            return last / first

        await up.client.execute(long, 200)
        return {
            "last_to_first_2000": statistics.median([await last_to_first(2_000) for _ in range(3)]),
            "last_to_first_20000": await last_to_first(20_000),
        }


async def _fill(up: Stack, count: int) -> None:
    """Adds that many sleeping runs and as many finished ones."""

    async def add(share: int) -> None:
        for _ in range(share):
            await up.client.start(sleeper, _A_DAY)
            if await up.client.execute(stepless, 3) != 3:
                raise AssertionError("A workflow gave a wrong result.")

    async def settled() -> None:
        depth = await up.client.queue("default").depth()
        async with up.redis() as redis:
            rewriting = (await redis.info("persistence"))["aof_rewrite_in_progress"]
        if depth.ready or depth.leased or rewriting:
            raise AssertionError(f"The gateway is still busy: {depth}")

    await asyncio.gather(*(add(count // _FILLERS) for _ in range(_FILLERS)))
    await once_ready(settled)


def _calls(up: Stack) -> dict[str, Work]:
    listing = ListRunsRequest(workflow_name="sleeper", statuses=["RUN_STATUS_RUNNING"], page=Page(limit=100))
    poll = ReceiveRequest(sdk="worldgate", workflow_names=["sleeper"])
    return {
        "start": lambda: up.client.start("unserved", queue="unserved"),
        "list": lambda: up.client.call(listing, ListRunsResponse),
        "poll": lambda: up.client.call(poll, ReceiveResponse),
    }


async def many_runs(folder: Path) -> Figures:
    for name in ("small", "large"):
        (folder / name).mkdir()
    async with stack(folder / "small") as small, stack(folder / "large") as large:
        await asyncio.gather(_fill(small, 10_000), _fill(large, 100_000))
        stacks = {10_000: small, 100_000: large}
        samples: dict[str, list[float]] = defaultdict(list)
        for _ in range(_TURNS):
            for count, up in stacks.items():
                for name, call in _calls(up).items():
                    samples[f"{name}_ms_{count}"] += await latencies(call, 10)
        figures: Figures = {name: statistics.median(found) for name, found in samples.items()}
        return figures | {f"gateway_mb_{count}": megabytes(up.gateway) for count, up in stacks.items()}
