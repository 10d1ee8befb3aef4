"""Sends a namespace's calls to Redis in batches.

A namespace has one batch away at a time, and the calls that arrive meanwhile make the next. So a lone call
leaves at once, batches grow with the load, and no namespace can put many ahead of another's call.
A bulky call gains nothing by waiting, so with those a second batch may be away, to keep Redis at work.

The calls of a batch to one script share an EVALSHA, because Lua defines all of a script's functions anew each
time. Each call is still a commit of its own: see lua/lib/transaction.lua.
"""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import orjson

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.codec.records import Blob, Record
from worldgate_server.store.redis import Command, CommandError, Redis
from worldgate_server.store.scripts import Script

# A crowd is split, or it would move as a convoy, and worker, gateway and Redis would take turns on one core.
_FEW_CALLS = 32
_BATCH_BYTES = 512 << 10
_BULKY_BYTES = 64 << 10
# Each call of these is for many runs. Any other first waits for the calls of the same turn of the loop.
_GATHERED_ALREADY = ("create_run", "complete_steps")
_WAITING_CALLS = 20_000
_WAITING_BYTES = 256 << 20

Then = Callable[[Any], None]
"""Gets a call's answer, or None if there is none, even if its caller has stopped waiting."""

Reply = asyncio.Future[tuple[str, Any, str]]
"""The verdict, the answer, and the notification of the script that made the call."""


@dataclass(slots=True)
class _Call:
    script: Script
    text: bytes
    blobs: Sequence[str]
    size: int
    reply: Reply
    then: Then | None
    goes_alone: bool = False


_Batch = dict[Script, list[_Call]]
"""The calls that have yet to be answered."""
_TEXT = attrgetter("text")


class _Line(deque[_Call]):
    """One namespace's waiting calls."""

    __slots__ = ("batches", "key")
    key: str
    batches: int
    """How many are away, or about to leave."""


class ScriptCalls:
    """It works by callbacks, since a task for each batch would slow every lone call."""

    def __init__(self, redis: Redis, on_news: Callable[[str], None]) -> None:
        self.settings = ""
        self.on_tallies: Callable[[str, list[Any]], None] = lambda key, tallies: None
        """Gets what a committed call has counted, even if its caller has stopped waiting."""
        self._redis = redis
        self._on_news = on_news
        self._lines: dict[str, _Line] = {}
        self._away: set[asyncio.Future[Any]] = set()
        self._count = 0
        self._bytes = 0
        self._blobs: list[str] = []

    def call(self, script: Script, key: str, call: Record, then: Then | None = None) -> Reply:
        if self._count >= _WAITING_CALLS or self._bytes >= _WAITING_BYTES:
            raise WorldError(Reason.REASON_OVERLOADED)
        blobs = self._blobs = []
        text = orjson.dumps(call, self._number_blob)
        reply: Reply = asyncio.Future()
        size = len(text)
        if blobs:
            self._blobs = []
            text, size = b'{"blobs":%d,%b' % (len(blobs), text[1:]), size + sum(map(len, blobs))
        if (line := self._lines.get(key)) is None:
            line = self._lines[key] = _Line()
            line.key, line.batches = key, 0
        line.append(_Call(script, text, blobs, size, reply, then))
        self._count += 1
        self._bytes += size
        if line.batches < 1 + (size >= _BULKY_BYTES):
            line.batches += 1
            if script.name in _GATHERED_ALREADY:
                self._send_batch(line)
            else:
                reply.get_loop().call_soon(self._send_batch, line)
        return reply

    async def finish(self) -> None:
        while self._lines:
            await (asyncio.wait(self._away) if self._away else asyncio.sleep(0))

    def _number_blob(self, blob: Blob) -> int:
        self._blobs.append(blob.text)
        return len(self._blobs)

    def _send_batch(self, line: _Line) -> None:
        while line:
            if batch := self._next_batch(line):
                for script, calls in list(batch.items()):
                    self._send(line, batch, script, ("EVALSHA", script.sha, *self._arguments(line, calls)))
                return
        line.batches -= 1
        if not line.batches:
            del self._lines[line.key]

    def _next_batch(self, line: _Line) -> _Batch:
        batch: _Batch = {}
        room = _BATCH_BYTES
        for _ in range(max(_FEW_CALLS, len(line) // 2)):
            call = self._take(line)
            if not call.reply.done():
                batch.setdefault(call.script, []).append(call)
            elif call.then:
                call.then(None)
            if not line or (room := room - call.size) < 0 or call.goes_alone or line[0].goes_alone:
                break
        return batch

    def _take(self, line: _Line) -> _Call:
        call = line.popleft()
        self._count -= 1
        self._bytes -= call.size
        return call

    def _put_back(self, line: _Line, calls: list[_Call], *, singly: bool) -> None:
        for call in reversed(calls):
            call.goes_alone = singly
            line.appendleft(call)
            self._count += 1
            self._bytes += call.size

    def _arguments(self, line: _Line, calls: list[_Call]) -> list[str]:
        # Time first, so that the IDs made from it sort roughly as they were made.
        word = f"{time.time_ns() // 1000:x}{os.urandom(8).hex()}" if calls[0].script.writes else ""
        arguments = ["1", line.key, self.settings, word, f"[{b','.join(map(_TEXT, calls)).decode()}]"]
        for call in calls:
            arguments += call.blobs
        return arguments

    def _send(self, line: _Line, batch: _Batch, script: Script, command: Command) -> None:
        answer: asyncio.Future[Any]
        try:
            answer = asyncio.ensure_future(self._redis.execute(command))
        except Exception as error:
            (answer := asyncio.Future()).set_exception(error)
        self._away.add(answer)
        answer.add_done_callback(partial(self._receive, line, batch, script, command))

    def _receive(
        self, line: _Line, batch: _Batch, script: Script, command: Command, answer: asyncio.Future[Any]
    ) -> None:
        self._away.remove(answer)
        error = WorldError(Reason.REASON_UNAVAILABLE) if answer.cancelled() else answer.exception()
        if isinstance(error, CommandError) and command[0] == "EVALSHA" and "NOSCRIPT" in str(error):
            return self._send(line, batch, script, ("EVAL", script.source, *command[2:]))
        calls = batch.pop(script)
        try:
            if error:
                self._fail(line, calls, error)
            else:
                self._answer(line, calls, *answer.result())
        finally:
            if not batch:
                self._send_batch(line)

    def _fail(self, line: _Line, calls: list[_Call], error: BaseException) -> None:
        reason = error.reason if isinstance(error, WorldError) else None
        if reason == Reason.REASON_LIMIT_EXCEEDED and len(calls) > 1:
            # A host's limit on the size of a request must fail only the call that is over it.
            return self._put_back(line, calls, singly=True)
        if reason == Reason.REASON_UNAVAILABLE:
            # Those behind would only wait for the same fault again.
            calls += [self._take(line) for _ in range(len(line))]
        for call in calls:
            if call.then:
                call.then(None)
            if not call.reply.done():
                call.reply.set_exception(error)

    def _answer(self, line: _Line, calls: list[_Call], news: str, *results: Any) -> None:
        if len(results) < len(calls):
            # A script stops at its work limit. The calls that it did not reach go first in the next batch.
            self._put_back(line, calls[len(results) :], singly=False)
        spoilt, answered = [], []
        for call, (verdict, answer, *tallies) in zip(calls, results, strict=False):
            if tallies and verdict == "ok":
                self.on_tallies(line.key, tallies[0])
            if verdict == "failed" and len(results) > 1 and "WRONGTYPE" in answer:
                spoilt.append(call)
                continue
            # A call that wants something from the archive will come again, unless its caller has left.
            if call.then and (verdict != "wants" or call.reply.done()):
                call.then(answer if verdict == "ok" else None)
            answered.append((call.reply, (verdict, answer, news)))
        # Whoever waits for a run's result is in more of a hurry than the worker that brought it.
        if news:
            self._on_news(news)
        for reply, result in answered:
            if not reply.done():
                reply.set_result(result)
        if spoilt:
            # One call's broken key fails the writes of all beside it, and none of those has committed.
            self._put_back(line, spoilt, singly=True)
