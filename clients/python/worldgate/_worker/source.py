"""Receives one kind of work, as much as there is room for."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Sequence
from functools import lru_cache, partial
from typing import Any

from worldgate._time import duration
from worldgate._worker.runtime import Runtime
from worldgate.v1.messages_pb2 import Delivery
from worldgate.v1.queue_pb2 import ReceiveRequest, ReceiveResponse


class Source(ABC):
    receivers = 1
    """How many calls of `receive` are best kept waiting."""

    def __init__(self, request: ReceiveRequest, concurrency: int, runtime: Runtime) -> None:
        self._request = request
        self._request_for = lru_cache(maxsize=8)(partial(_request_for, request))
        self._concurrency = concurrency
        self._runtime = runtime
        self._in_progress: set[asyncio.Task[None]] = set()
        # For how much the calls that are waiting have asked.
        self._asked = 0
        self._has_more_room = asyncio.Event()
        runtime.vacaters.append(self._vacate)

    def count(self) -> int:
        return len(self._in_progress)

    def is_full(self) -> bool:
        return len(self._in_progress) >= self._concurrency

    async def receive(self, wait: float) -> int:
        """Waits for room, then up to `wait` seconds for work. Starts it, and returns how much there was."""
        suspects = self._runtime.suspects
        while (room := self._concurrency - len(self._in_progress) - self._asked) <= 0 or suspects.is_reserved:
            self._has_more_room.clear()
            await (suspects.until_open() if suspects.is_reserved else self._has_more_room.wait())
        request = self._request_for(self._wanted(room), wait)
        self._asked += request.max_messages
        try:
            deliveries = (await self._runtime.gateway.call(request, ReceiveResponse, wait)).deliveries
        finally:
            self._asked -= request.max_messages
            self._has_more_room.set()
        if deliveries:
            await self.accept(deliveries)
        return len(deliveries)

    def turns_before_next(self) -> int:
        """How many turns of the loop the next call is best put off."""
        return 0

    @abstractmethod
    async def accept(self, deliveries: Sequence[Delivery]) -> None:
        """Takes over the leases, and starts the work."""

    @abstractmethod
    def _wanted(self, room: int) -> int:
        """How many messages to ask for."""

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.Task(work, loop=self._runtime.loop)
        self._in_progress.add(task)
        self._runtime.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._in_progress.discard(task)
        self._runtime.tasks.discard(task)
        self._has_more_room.set()

    def _vacate(self, task: asyncio.Task[None]) -> None:
        self._in_progress.discard(task)
        self._has_more_room.set()

    async def _until_fewer_than(self, count: int) -> None:
        while len(self._in_progress) >= count:
            self._has_more_room.clear()
            await self._has_more_room.wait()


def _request_for(template: ReceiveRequest, count: int, wait: float) -> ReceiveRequest:
    request = ReceiveRequest(max_messages=count, wait=duration(wait))
    request.MergeFrom(template)
    return request
