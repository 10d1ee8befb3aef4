"""Sends the calls that one loop tick makes to one script and namespace as a single EVALSHA.

Lua defines all of a script's functions anew at each invocation, which costs as much as a small append does.
Each call is still a commit of its own: see lua/lib/transaction.lua.
"""

import asyncio
import os
import time
from typing import Any

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.redis import CommandError, Redis
from worldgate_server.store.scripts import Script

_GROUP_CALLS = 32
_GROUP_BYTES = 256 << 10
_WAITING_CALLS = 20_000


class _Group:
    __slots__ = ("calls", "size")

    def __init__(self) -> None:
        self.calls: list[tuple[tuple[str, ...], asyncio.Future[Any]]] = []
        self.size = 0


class ScriptCalls:
    def __init__(self, redis: Redis, settings: str) -> None:
        self._redis = redis
        self._settings = settings
        self._open: dict[tuple[Script, str], _Group] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._waiting = 0

    def ask_for_echoes(self) -> None:
        """From now on a call's notification, if it has one, follows its answer."""
        self._settings += " echo#1"

    def call(self, script: Script, key: str, arguments: tuple[str, ...]) -> asyncio.Future[Any]:
        """Gives `[verdict, answer]`."""
        if self._waiting >= _WAITING_CALLS:
            raise WorldError(Reason.REASON_OVERLOADED)
        size, group = sum(map(len, arguments)), self._open.get((script, key))
        if group is None or len(group.calls) == _GROUP_CALLS or group.size + size > _GROUP_BYTES:
            group = self._open[script, key] = _Group()
            task = asyncio.create_task(self._send(script, key, group))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)
        answer = asyncio.get_running_loop().create_future()
        group.calls.append((arguments, answer))
        group.size += size
        self._waiting += 1
        return answer

    async def _send(self, script: Script, key: str, group: _Group) -> None:
        self._open.pop((script, key), None)
        # An answered call leaves the list, so that its answer is freed before the whole group is done.
        calls, group.calls = group.calls, []
        count = len(calls)
        try:
            # A script that has done its share of work leaves the remaining calls for another go.
            while calls := [call for call in calls if not call[1].done()]:
                arguments = [part for parts, _ in calls for part in (str(len(parts)), *parts)]
                for (_, answer), result in zip(
                    calls, await self._evaluate(script, key, arguments), strict=False
                ):
                    if not answer.done():
                        answer.set_result(result)
        except Exception as error:
            for _, answer in calls:
                if not answer.done():
                    answer.set_exception(error)
        finally:
            self._waiting -= count

    async def _evaluate(self, script: Script, key: str, arguments: list[str]) -> Any:
        # Time first, so that the IDs made from it sort roughly as they were made.
        word = f"{time.time_ns() // 1000:x}{os.urandom(8).hex()}" if script.writes else ""
        rest = ("1", key, self._settings, word, *arguments)
        try:
            return await self._redis.execute(("EVALSHA", script.sha, *rest))
        except CommandError as error:
            if "NOSCRIPT" not in str(error):
                raise
        return await self._redis.execute(("EVAL", script.source, *rest))
