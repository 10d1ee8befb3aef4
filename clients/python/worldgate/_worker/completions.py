"""Commits steps' results for many of a worker's runs in one call, where that is all that has happened.

A batch goes through each stage together, since a short loop runs faster than a long stretch of varied code.
"""

import asyncio
from collections.abc import Awaitable, Sized
from contextvars import copy_context
from enum import IntEnum
from typing import Protocol

from worldgate._interrupts import may_be_ctrl_c
from worldgate._transport.gateway import Gateway
from worldgate.v1.events_pb2 import CompleteStepsRequest, CompleteStepsResponse, StepCompletion

# A crowd is split, or it would move as a convoy, and worker, gateway and Redis would take turns on one core.
_MOST_IN_A_CALL = 25
MOST_BYTES = 256 * 1024


class Verdict(IntEnum):
    DECLINED = 0
    TAKEN = 1
    # Taken, but the next step waits for a slot of its limit.
    HELD_BACK = 2


DECLINED, TAKEN, HELD_BACK = Verdict


class Member(Protocol):
    """One run's part in a batch."""

    def advance(self) -> None:
        """Lets the run's code go on from its step's result."""

    def plan(self) -> int | None:
        """The size of its payloads, or None if more has happened than a StepCompletion can say."""

    def describe(self, completion: StepCompletion) -> None: ...


_Batch = dict[Member, asyncio.Future[Verdict]]


class Completions:
    """A batch leaves once the other runs that are ready have had a turn."""

    def __init__(self, gateway: Gateway, tasks: Sized) -> None:
        """`tasks` is all that the worker has in progress."""
        self._tasks = tasks
        self._gateway = gateway
        self._loop = asyncio.get_running_loop()
        self._senders: set[asyncio.Task[None]] = set()
        # The worker's own, which a run's task has too. Encoding an output may run users' code.
        self._context = copy_context()
        self._open: _Batch = {}
        self._room = 0

    def add(self, member: Member, size: int) -> Awaitable[Verdict]:
        """`size` is that of the payloads that it has so far."""
        if len(self._tasks) == 1:
            return self._commit_alone(member)
        if self._room <= 0 or len(self._open) == _MOST_IN_A_CALL:
            self._open, self._room = {}, MOST_BYTES
            sender = asyncio.Task(self._commit(self._open), loop=self._loop, context=self._context)
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        self._room -= size
        answer = self._open[member] = asyncio.Future(loop=self._loop)
        return answer

    def close(self) -> None:
        for sender in self._senders:
            sender.cancel()

    async def _commit_alone(self, member: Member) -> Verdict:
        """In the run's own task, which is quicker."""
        answer: asyncio.Future[Verdict] = asyncio.Future(loop=self._loop)
        await self._commit({member: answer})
        return answer.result()

    async def _commit(self, batch: _Batch) -> None:
        if batch is self._open:
            self._open, self._room = {}, 0
        _advance(batch)
        try:
            if members := _choose(batch):
                await self._send(members)
        except Exception:
            # Each run's own append meets the fault again, if it is that run's, and deals with it.
            for answer in batch.values():
                if not answer.done():
                    answer.set_result(DECLINED)

    async def _send(self, batch: _Batch) -> None:
        request = CompleteStepsRequest()
        add = request.completions.add
        for member in batch:
            member.describe(add())
        response = await self._gateway.call(request, CompleteStepsResponse)
        verdicts = dict.fromkeys(response.declined, DECLINED) | dict.fromkeys(response.held_back, HELD_BACK)
        for place, answer in enumerate(batch.values()):
            if not answer.done():
                answer.set_result(verdicts.get(place, TAKEN))


def _advance(batch: _Batch) -> None:
    for member, answer in batch.items():
        if not answer.done():
            try:
                member.advance()
            except BaseException as error:
                if may_be_ctrl_c(error):
                    raise
                answer.set_exception(error)


def _choose(batch: _Batch) -> _Batch:
    """Declines the others at once. The room is for outputs too, which only now are known."""
    chosen, room = {}, 3 * MOST_BYTES
    for member, answer in batch.items():
        if answer.done():
            continue
        if (size := member.plan()) is None or size > min(room, MOST_BYTES):
            answer.set_result(DECLINED)
        else:
            chosen[member] = answer
            room -= size
    return chosen
