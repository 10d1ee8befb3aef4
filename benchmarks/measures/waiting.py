"""What waiting costs, and how promptly it ends."""

import asyncio
from pathlib import Path

from benchmarks.measures.flows import sleeper
from benchmarks.measures.stack import stack
from benchmarks.processes import cpu_seconds
from benchmarks.workload import Figures, percentiles
from worldgate.v1.analytics_pb2 import ListWaitsRequest, ListWaitsResponse

_READERS = 1000
# Long enough to take in the safety-net polls, and each reader's asking again.
_IDLE_SECONDS = 60
_TIMERS = 500


async def idle_readers(folder: Path) -> Figures:
    async with stack(folder, worker=()) as up:
        runs = [await up.client.start("unserved") for _ in range(_READERS)]
        readers = [asyncio.create_task(run.result()) for run in runs]
        await asyncio.sleep(3)
        before = cpu_seconds(*up.servers)
        await asyncio.sleep(_IDLE_SECONDS)
        used = cpu_seconds(*up.servers) - before
        if any(reader.done() for reader in readers):
            raise AssertionError("A reader stopped waiting.")
        for reader in readers:
            reader.cancel()
    return {"percent_of_a_core": used / _IDLE_SECONDS * 100}


async def timers(folder: Path) -> Figures:
    """From a sleep's due time to the start of the next step's body, with 100 falling due a second."""
    async with stack(folder) as up:
        await up.client.execute(sleeper, 0)
        runs = [await up.client.start(sleeper, 2 + index / 100) for index in range(_TIMERS)]
        woken = [await run.result() for run in runs]
        late = []
        for run, time in zip(runs, woken, strict=True):
            waits = (await up.client.call(ListWaitsRequest(run_id=run.id), ListWaitsResponse)).waits
            late.append(time * 1000 - waits[0].resume_at.ToMilliseconds())
    return percentiles(late)
