"""Messages from send to acknowledgement, against Redis Streams from Python on the same Redis.

Both have five senders, each of which waits for its batch of 100 to be acknowledged before it sends the next.
"""

import asyncio
import contextlib
import itertools
import json
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from benchmarks.measures.stack import Stack, stack
from benchmarks.workload import Figures, Work, rates_in_turn
from worldgate import Batch, Worker, consumer

_BATCH = 100
_SENDERS = 5


class _Tally:
    """Each message's body is the number of its batch."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._counts: Counter[int] = Counter()
        self._complete: dict[int, asyncio.Future[None]] = {}

    def round_trips(self, send: Callable[[list[int]], Awaitable[object]]) -> Work:
        async def round_trip() -> None:
            number = next(self._numbers)
            complete = self._complete[number] = asyncio.get_running_loop().create_future()
            await send([number] * _BATCH)
            await complete

        return round_trip

    def acknowledged(self, bodies: Iterable[int]) -> None:
        for number, count in Counter(bodies).items():
            self._counts[number] += count
            if self._counts[number] >= _BATCH:
                del self._counts[number]
                self._complete.pop(number).set_result(None)


@contextlib.asynccontextmanager
async def _worldgate(up: Stack) -> AsyncIterator[Work]:
    tally = _Tally()

    @consumer("bench", batch_size=_BATCH)
    async def consume(batch: Batch[int]) -> None:
        await batch.ack()
        tally.acknowledged(message.body for message in batch)

    async with Worker([consume], client=up.client):
        yield tally.round_trips(up.client.queue("bench").send_many)


@contextlib.asynccontextmanager
async def _streams(up: Stack) -> AsyncIterator[Work]:
    tally = _Tally()
    async with up.redis() as redis:
        await redis.xgroup_create("bench", "group", mkstream=True)

        async def send(bodies: list[int]) -> None:
            pipeline = redis.pipeline(transaction=False)
            for body in bodies:
                pipeline.xadd("bench", {"body": json.dumps(body)})
            await pipeline.execute()

        async def consume() -> None:
            while True:
                found: Any = await redis.xreadgroup("group", "one", {"bench": ">"}, _BATCH, block=1000)
                for _, entries in found:
                    bodies = [json.loads(fields[b"body"]) for _, fields in entries]
                    await redis.xack("bench", "group", *(id for id, _ in entries))
                    tally.acknowledged(bodies)

        consuming = asyncio.create_task(consume())
        try:
            yield tally.round_trips(send)
        finally:
            consuming.cancel()


async def queue(folder: Path) -> Figures:
    async with stack(folder, worker=()) as up, _worldgate(up) as ours, _streams(up) as theirs:
        batches = await rates_in_turn({"worldgate": ours, "streams": theirs}, _SENDERS)
    return {name: rate * _BATCH for name, rate in batches.items()}
