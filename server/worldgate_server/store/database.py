"""Runs scripts against the namespaces under one key prefix."""

import asyncio
import os
import re
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store import scripts
from worldgate_server.store.archive.lender import Lender
from worldgate_server.store.codec import records
from worldgate_server.store.objects import Objects
from worldgate_server.store.redis import Command, CommandError, Redis
from worldgate_server.store.redis.quotas import quota_error
from worldgate_server.store.script_calls import ScriptCalls, Then
from worldgate_server.telemetry.outcomes import Outcomes

FORMAT_VERSION = 2

_MILLISECOND = timedelta(milliseconds=1)
_PASSING_FAULT = re.compile(
    r"\b(LOADING|BUSY|READONLY|MISCONF|NOREPLICAS|MASTERDOWN|TRYAGAIN|CLUSTERDOWN)\b|read only replica"
)
_KNOWN_NAMESPACES = 100_000
_OBJECTS: ContextVar[Sequence[str]] = ContextVar("objects", default=())


@contextmanager
def referring_to(objects: Iterable[str]) -> Iterator[None]:
    """What the calls in this block write to becomes a holder of these objects. See lua/lib/referring.lua."""
    before = _OBJECTS.set(names := list(objects))
    try:
        yield
    finally:
        # Tasks that were started in the block have the same list.
        names.clear()
        _OBJECTS.reset(before)


def is_referring() -> bool:
    return bool(_OBJECTS.get())


async def _as_it_is(namespace: str, message: Any) -> Any:
    return message


class Database:
    def __init__(
        self,
        redis: Redis,
        prefix: str,
        *,
        retention: timedelta,
        retentions: Mapping[str, timedelta],
        dedupe_window: timedelta,
        max_events: int,
        skips_time: bool,
        objects: Objects | None,
        archive_after: timedelta,
    ) -> None:
        self.redis = redis
        self.objects = objects
        self.archive_pause = min(max(archive_after / 4, timedelta(milliseconds=250)), timedelta(minutes=1))
        """How long the archive's work is gathered, so that it is done in batches."""
        self.archive_grace = max(archive_after, timedelta(seconds=10))
        """How long an object stays in the store once nothing refers to it."""
        self._lender = Lender(objects, self.run)
        self.gateway_id = os.urandom(6).hex()
        self.on_news: Callable[[str], None] = lambda _: None
        """Gets the notifications of this gateway's own calls."""
        self.follow_up: Callable[[str], Awaitable[None]] | None = None
        """Gets a call's notification before the call returns."""
        self.opened: Callable[[str, Any], Awaitable[Any]] = _as_it_is
        """Gives a message with its wrapped values as the user sent them."""
        self._prefix = prefix
        self._settings = records.record(
            gateway=self.gateway_id,
            retention=_milliseconds(retention),
            retentions={records.encode(name): _milliseconds(kept) for name, kept in retentions.items()},
            dedupe_window=_milliseconds(dedupe_window),
            max_events=max_events,
            skips_time=skips_time,
        )
        if objects:
            self._settings |= records.record(
                archive_after=_milliseconds(archive_after),
                archive_pause=_milliseconds(self.archive_pause),
                archive_grace=_milliseconds(self.archive_grace),
            )
        self._calls = ScriptCalls(redis, lambda news: self.on_news(news))
        self._calls.on_tallies = self._count
        self.outcomes = Outcomes()
        self._format_checked = False
        self._registered: set[str] = set()

    async def run(
        self,
        name: str,
        namespace: str,
        call: records.Record,
        then: Then | None = None,
        is_shared: bool = False,
    ) -> Any:
        """Returns the script's answer, or raises its refusal. `then` is called once, whatever happens.

        A call that `is_shared` by several callers is refused if it would have to wait for the archive.
        """
        script, verdict = scripts.load(name), "wants"
        if (objects := _OBJECTS.get()) and script.writes and not name.startswith("archive/"):
            script, call = scripts.load(name, "referring"), {**call, "objects": list(objects)}
        answer: Any = None
        while verdict == "wants":
            try:
                if answer and is_shared:
                    raise WorldError(Reason.REASON_UNAVAILABLE, field="archive_url")
                if answer:
                    call = await self._lender.satisfy(namespace, call, answer)
                if namespace not in self._registered:
                    await self._prepare(namespace, script.writes)
                reply = self._calls.call(script, f"{{{self._prefix}:{namespace}}}", call, then)
            except BaseException:
                if then:
                    then(None)
                raise
            try:
                verdict, answer, news = await reply
            except CommandError as error:
                raise _explained(error) from None
            except asyncio.CancelledError:
                if then and not (reply.cancelled() or reply.exception()) and reply.result()[0] == "wants":
                    then(None)
                raise
        if news and self.follow_up:
            await self.follow_up(news)
        if verdict == "ok":
            return answer
        if verdict == "refused":
            raise records.error_from(records.parse(answer))
        raise _explained(CommandError(answer))

    async def finish_calls(self) -> None:
        await self._calls.finish()

    async def note_skipped_time(self) -> None:
        """Reading the skipped time costs each script a command, so gateways do it only where it is needed."""
        await self._execute("SET", f"{self._prefix}:skips-time", "1")

    async def check_format(self) -> None:
        key = f"{self._prefix}:format"
        if (stored := await self._execute("GET", key)) is None:
            await self._execute("SET", key, str(FORMAT_VERSION), "NX")
            stored = await self._execute("GET", key)
        if problem := format_problem(self._prefix, stored):
            raise WorldError(Reason.REASON_NOT_SUPPORTED, problem, field="format_version")
        if not self._format_checked and await self._execute("GET", f"{self._prefix}:skips-time"):
            self._settings["skips_time"] = True
        self._calls.settings = records.text_of(self._settings)
        self._format_checked = True

    async def namespaces(self) -> AsyncGenerator[str, None]:
        """Every namespace that was ever written to."""
        cursor = None
        while cursor != "0":
            key = f"{self._prefix}:namespaces"
            cursor, found = await self._execute("SSCAN", key, cursor or "0", "COUNT", "100")
            for namespace in found:
                yield namespace

    def subscribe(self) -> AsyncIterator[str] | None:
        """To the other gateways' notifications."""
        return self.redis.subscribe(f"{self._prefix}:wake", unless=self.gateway_id)

    def _count(self, key: str, tallies: list[Any]) -> None:
        namespace = key[len(self._prefix) + 2 : -1]
        for kind, workflow, milliseconds in tallies:
            self.outcomes.count(namespace, records.decode(workflow), kind, milliseconds)

    async def _prepare(self, namespace: str, writes: bool) -> None:
        if not self._format_checked:
            await self.check_format()
        if writes:
            # A full Redis refuses SADD even for a member, and deleting runs must still work then.
            if not await self._execute("SISMEMBER", key := f"{self._prefix}:namespaces", namespace):
                await self._execute("SADD", key, namespace)
            if len(self._registered) >= _KNOWN_NAMESPACES:
                self._registered.clear()
            self._registered.add(namespace)

    async def _execute(self, *command: str) -> Any:
        try:
            return await self.redis.execute(Command(command))
        except CommandError as error:
            raise _explained(error) from None


def format_problem(prefix: str, stored: str) -> str:
    """Why this release cannot serve data of the stored format version, if it cannot."""
    if stored == str(FORMAT_VERSION):
        return ""
    remedy = (
        "Stop its gateways and run `worldgate migrate`"
        if stored.split()[:1] == ["1"]
        else "Upgrade Worldgate"
    )
    return (
        f"The data under the prefix '{prefix}' has format version {stored[:20]}, and this release reads "
        f"version {FORMAT_VERSION}. {remedy}."
    )


def _milliseconds(period: timedelta) -> int:
    return -(-period // _MILLISECOND)


def _explained(error: CommandError) -> Exception:
    if quota := quota_error(str(error)):
        return quota
    if "OOM " in str(error):
        return WorldError(Reason.REASON_STORAGE_FULL, field="maxmemory")
    if str(error).startswith(("MOVED ", "ASK ")):
        return WorldError(Reason.REASON_UNAVAILABLE, "This Redis is in a cluster. Use redis+cluster://.")
    if fault := _PASSING_FAULT.search(str(error)):
        return WorldError(Reason.REASON_UNAVAILABLE, f"Redis is not serving ({fault[0]}). Try again.")
    return error
