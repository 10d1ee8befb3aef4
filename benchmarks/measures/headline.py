"""Three steps in a row that each add one, through the Python client."""

import asyncio
import base64
import os
import subprocess

from benchmarks.processes import ROOT, SLOW_SYNC, family, megabytes, scratch
from benchmarks.rows import IDLE_MEMORY, P50, P99, RATE, Figure, Row
from benchmarks.stack import Stack, rivals, stack
from benchmarks.timing import IN_FLIGHT, expect, latencies, rates, repeat, scaled


async def workflows() -> list[Row]:
    async with rivals() as (up, rival):
        await asyncio.sleep(1)
        idle = Figure(megabytes(*family(up.gateway)))
        their_idle = Figure(megabytes(*family(rival.server)), rival.name)
        both = [up.running(), rival.running()]
        p50, p99 = await latencies(both, rounds=19, seconds=0.3)
        rate = await rates(both, seconds=0.6)
    return [
        Row(RATE, rate[0], rate[1], ("at least", 2.5)),
        Row(P50, p50[0], p50[1], ("at most", 0.6)),
        Row(P99, p99[0], p99[1], ("at most", 0.75)),
        Row(IDLE_MEMORY, idle, target=("at most", 102)),
        Row(IDLE_MEMORY, their_idle),
    ]


async def slow_sync() -> list[Row]:
    async with rivals(SLOW_SYNC) as engines:
        ours, theirs = await rates([engine.running() for engine in engines], seconds=0.6)
    return [Row("Workflows a second, with 1 ms added to each sync", ours, theirs, ("at least", 2))]


async def at_rest() -> list[Row]:
    key = base64.b64encode(os.urandom(32)).decode()
    settings = {"WORLDGATE_ARCHIVE_AFTER": "0.1s", "WORLDGATE_ENCRYPTION_KEYS": f'["k:{key}"]'}
    async with stack("Both on", settings=settings) as up, stack("Neither") as plain:
        first = await up.start("three", 0)
        # The rounds are long, so that little of the archiving falls into the other's turn.
        ours, usual = await rates([up.running(), plain.running()], rounds=3, seconds=4)
        expect((await up.client.run(first).info()).archived, True)
    return [Row("Workflows a second, archived and encrypted", ours, usual, ("at least", 0.7))]


async def go_worker() -> list[Row]:
    with scratch() as folder:
        program = folder / "worker"
        build = ["go", "build", "-o", str(program), "./internal/benchworker"]
        subprocess.run(build, cwd=ROOT / "clients/go", check=True)
        async with stack("Go", workers=[[program]]) as go, stack("Python") as python:
            both = [go.running(), python.running()]
            p50, _ = await latencies(both, rounds=19)
            rate = await rates(both)
    return [
        Row("Go worker, workflows a second", rate[0], rate[1], ("at least", 1)),
        Row("Go worker, p50 ms", p50[0], p50[1], ("at most", 1)),
    ]


async def commands_a_run(up: Stack) -> float:
    """For three steps, with a pause after each run so that it shares nothing with the next."""
    run, count = up.running().work, scaled(100)

    async def alone() -> None:
        await run()
        await asyncio.sleep(0.005)

    return await up.commands_during(repeat(alone, count)) / count


async def cost() -> list[Row]:
    count = scaled(3000)
    async with stack() as up:
        run = up.running().work
        alone = await commands_a_run(up)
        loaded = await up.commands_during(repeat(run, count, IN_FLIGHT)) / count
        # Redis's tables and buffers grow in leaps, which only many runs even out.
        many = 4 * count
        stored = await up.growth_during(repeat(run, many, IN_FLIGHT), "used_memory") / many
    return [
        Row("Redis commands for a run, alone", Figure(alone), target=("at most", 30)),
        Row("Redis commands for a run, 50 in flight", Figure(loaded), target=("at most", 30)),
        Row("Redis bytes for a finished run", Figure(stored), target=("at most", 2000)),
    ]
