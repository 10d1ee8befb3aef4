"""Whether costs stay level as a run, or the database, grows."""

import asyncio
import statistics
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.measures.flows import long, sleeper, three
from benchmarks.measures.stack import Stack, stack
from benchmarks.processes import megabytes, once_ready
from benchmarks.workload import IN_FLIGHT, Figures, latencies
from worldgate.v1.common_pb2 import Page
from worldgate.v1.queue_pb2 import ReceiveRequest, ReceiveResponse
from worldgate.v1.runs_pb2 import ListRunsRequest, ListRunsResponse

_A_DAY = 86_400
_REPEATS = 5


async def long_runs(folder: Path) -> Figures:
    figures: Figures = {}
    async with stack(folder) as up:
        await up.client.execute(long, 500)
        for steps in (2_000, 20_000):
            runs = [await up.client.execute(long, steps) for _ in range(_REPEATS)]
            figures[f"last_to_first_{steps}"] = statistics.median(last / first for first, last in runs)
    return figures


async def _fill(up: Stack, count: int) -> None:
    """Adds that many sleeping runs and as many finished ones."""

    async def add(share: int) -> None:
        for _ in range(share):
            await up.client.start(sleeper, _A_DAY)
            if await up.client.execute(three, 0) != 3:
                raise AssertionError("A workflow gave a wrong result.")

    async def settled() -> None:
        depth = await up.client.queue("default").depth()
        async with up.redis() as redis:
            rewriting = (await redis.info("persistence"))["aof_rewrite_in_progress"]
        if depth.ready or depth.leased or rewriting:
            raise AssertionError(f"The gateway is still busy: {depth}")

    await asyncio.gather(*(add(count // IN_FLIGHT) for _ in range(IN_FLIGHT)))
    await once_ready(settled)


async def _costs(up: Stack) -> dict[str, float]:
    listing = ListRunsRequest(workflow_name="sleeper", statuses=["RUN_STATUS_RUNNING"], page=Page(limit=100))
    poll = ReceiveRequest(sdk="worldgate", workflow_names=["sleeper"])
    calls: dict[str, Callable[[], Awaitable[object]]] = {
        "start": lambda: up.client.start("unserved", queue="unserved"),
        "list": lambda: up.client.call(listing, ListRunsResponse),
        "poll": lambda: up.client.call(poll, ReceiveResponse),
    }
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_REPEATS):
        for name, call in calls.items():
            samples[name] += await latencies(call, 300)
    medians = {f"{name}_ms": statistics.median(found) for name, found in samples.items()}
    return {**medians, "gateway_mb": megabytes(up.gateway)}


async def many_runs(folder: Path) -> Figures:
    figures: Figures = {}
    async with stack(folder) as up:
        stored = 0
        for count in (10_000, 100_000):
            await _fill(up, count - stored)
            figures |= {f"{name}_{count}": value for name, value in (await _costs(up)).items()}
            stored = count
    return figures
