"""The shared workload: three steps in a row that each add one, in a closed loop on loopback."""

import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence

import psutil

from benchmarks.processes import cpu_seconds, family, megabytes

Figures = dict[str, float | str]
Work = Callable[[], Awaitable[object]]

IN_FLIGHT = 50
BURSTS = 3
BURST_SECONDS = float(os.environ.get("BURST_SECONDS", 2))
_LATENCY_SAMPLES = 1000
_LATENCY_SECONDS = 4


async def rate(work: Work, seconds: float, in_flight: int = IN_FLIGHT) -> float:
    """Completions a second, with that many always under way."""
    start, done = time.perf_counter(), 0

    async def repeat() -> None:
        nonlocal done
        while time.perf_counter() < start + seconds:
            await work()
            done += 1

    await asyncio.wait_for(asyncio.gather(*(repeat() for _ in range(in_flight))), seconds + 90)
    return done / (time.perf_counter() - start)


async def median_rate(work: Work) -> float:
    await rate(work, 1)
    return statistics.median([await rate(work, BURST_SECONDS) for _ in range(BURSTS)])


async def rates_in_turn(works: Mapping[str, Work], in_flight: int = IN_FLIGHT) -> dict[str, float]:
    """Short bursts of each in turn, so that a change in the machine's speed reaches them all."""
    turns = [
        {name: await rate(work, BURST_SECONDS / 4, in_flight) for name, work in works.items()}
        for _ in range(1 + BURSTS * 4)
    ]
    return {name: statistics.median(turn[name] for turn in turns[1:]) for name in works}


async def latencies(work: Work, samples: int = _LATENCY_SAMPLES) -> list[float]:
    """In milliseconds, one at a time."""
    found: list[float] = []
    deadline = time.perf_counter() + _LATENCY_SECONDS
    while len(found) < samples and (start := time.perf_counter()) < deadline:
        await work()
        found.append((time.perf_counter() - start) * 1000)
    return found


def percentiles(values: Sequence[float]) -> Figures:
    cuts = statistics.quantiles(values, n=100, method="inclusive")
    return {"p50_ms": cuts[49], "p99_ms": cuts[98]}


async def measure_workflows(execute: Work, server: psutil.Process) -> Figures:
    """`execute` runs one workflow from 0 to its result. `server` and its descendants count as the server."""

    async def checked() -> None:
        if (result := await execute()) != 3:
            raise AssertionError(f"A workflow returned {result!r}, not 3.")

    await checked()
    await asyncio.sleep(2)
    idle = megabytes(*family(server))
    await latencies(checked, 20)
    one_at_a_time = percentiles(await latencies(checked))

    foreign, start = _foreign_seconds(), time.perf_counter()
    per_second = await median_rate(checked)
    others = max((_foreign_seconds() - foreign) / (time.perf_counter() - start), 0)
    return {"per_second": per_second, **one_at_a_time, "idle_mb": idle, "other_cores_busy": others}


def _foreign_seconds() -> float:
    """The machine's CPU time that did not go to this process or its descendants."""
    times = psutil.cpu_times()
    busy: float = times.user + times.nice + times.system + getattr(times, "steal", 0)
    return busy - cpu_seconds(*family(psutil.Process()))
