"""Times contenders in turn, in short rounds, so that a change in the machine's speed reaches them all."""

import asyncio
import os
import statistics
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

import psutil

from benchmarks.processes import cpu_seconds, family
from benchmarks.rows import Figure

Work = Callable[[], Awaitable[float | None]]
"""One piece of work. If only a part of it counts towards latency, it returns that part's seconds."""
Parts = Mapping[str, Sequence[psutil.Process]]

SIZE = float(os.environ.get("SIZE", 1))
"""Scales the rounds' lengths and the measures' counts."""
IN_FLIGHT = 50
# Of a core. Beyond this, something else was using the machine.
_QUIET = 0.2


@dataclass
class Contender:
    name: str
    work: Work
    parts: Parts = field(default_factory=dict)
    """The processes whose CPU time it answers for, apart from the caller."""


@dataclass
class _Round:
    seconds: float
    latencies_ms: list[float]
    cpu_seconds: dict[str, float]
    foreign_seconds: float


def scaled(count: int) -> int:
    return max(round(count * SIZE), 1)


def expect(found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"The result is {found!r:.100}, not {expected!r:.100}.")


async def repeat(work: Work, count: int, in_flight: int = 1) -> None:
    turns = iter(range(count))

    async def take_turns() -> None:
        for _ in turns:
            await work()

    await asyncio.gather(*(take_turns() for _ in range(in_flight)))


async def rates(
    contenders: Sequence[Contender], in_flight: int = IN_FLIGHT, *, rounds: int = 9, seconds: float = 0.4
) -> list[Figure]:
    """For each contender, completions a second with that many always under way."""
    return [
        _figure(name, taken, statistics.median(len(one.latencies_ms) / one.seconds for one in taken))
        for name, taken in await _in_turn(contenders, in_flight, rounds, seconds)
    ]


async def latencies(
    contenders: Sequence[Contender], *, rounds: int = 9, seconds: float = 0.25
) -> tuple[list[Figure], list[Figure]]:
    """Each contender's p50, and each one's p99, in milliseconds with one in flight."""
    p50, p99 = [], []
    for name, taken in await _in_turn(contenders, 1, rounds, seconds):
        median = statistics.median(statistics.median(one.latencies_ms) for one in taken)
        p50.append(_figure(name, taken, median))
        # One round has too few samples for a p99 of its own.
        tail = percentile([latency for one in taken for latency in one.latencies_ms], 99)
        p99.append(Figure(tail, name, disturbed=p50[-1].disturbed))
    return p50, p99


def percentile(values: Sequence[float], percent: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


async def _in_turn(
    contenders: Sequence[Contender], in_flight: int, rounds: int, seconds: float
) -> list[tuple[str, list[_Round]]]:
    turns = [[await _round(one, in_flight, seconds * SIZE) for one in contenders] for _ in range(1 + rounds)]
    # The first turn only warms up.
    return [(one.name, [turn[index] for turn in turns[1:]]) for index, one in enumerate(contenders)]


async def _round(contender: Contender, in_flight: int, seconds: float) -> _Round:
    found: list[float] = []

    async def keep_going() -> None:
        while (began := time.perf_counter()) < start + seconds or not found:
            counted = await contender.work()
            found.append((counted or time.perf_counter() - began) * 1000)

    foreign, cpu = _foreign_seconds(), _cpu_seconds(contender.parts)
    start = time.perf_counter()
    await asyncio.wait_for(asyncio.gather(*(keep_going() for _ in range(in_flight))), seconds + 60)
    elapsed, used = time.perf_counter() - start, _cpu_seconds(contender.parts)
    spent = {part: used[part] - cpu[part] for part in cpu}
    return _Round(elapsed, found, spent, _foreign_seconds() - foreign)


def _figure(name: str, rounds: Sequence[_Round], value: float) -> Figure:
    done = sum(len(one.latencies_ms) for one in rounds)
    cpu = {part: sum(one.cpu_seconds[part] for one in rounds) / done * 1e6 for part in rounds[0].cpu_seconds}
    foreign = sum(one.foreign_seconds for one in rounds) / sum(one.seconds for one in rounds)
    return Figure(value, name, cpu, foreign > _QUIET)


def _cpu_seconds(parts: Parts) -> dict[str, float]:
    return {part: cpu_seconds(*members) for part, members in parts.items()} | {"Caller": time.process_time()}


def _foreign_seconds() -> float:
    """The machine's CPU time that did not go to this process or its descendants."""
    times = psutil.cpu_times()
    busy: float = times.user + times.nice + times.system + getattr(times, "steal", 0)
    return busy - cpu_seconds(*family(psutil.Process()))
