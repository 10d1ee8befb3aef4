"""StartRun. Starts that arrive together, and differ only in ID and input, go to the store as one party."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.log_pb2 import Event
from worldgate.v1.runs_pb2 import StartRunRequest, StartRunResponse
from worldgate.v1.views_pb2 import RUN_STATUS_COMPLETED
from worldgate_server.errors import WorldError
from worldgate_server.store import creation, deliveries
from worldgate_server.store.codec import new_events, times, views
from worldgate_server.store.codec.records import Record, copy_of
from worldgate_server.store.creation import NEW, REPLAYED, TAKEN, NewRun, Outcome
from worldgate_server.store.database import is_referring
from worldgate_server.store.notifications import Watch, end_topic
from worldgate_server.store.redis import CommandError
from worldgate_server.world import ids
from worldgate_server.world.dispatch.taker import Taker
from worldgate_server.world.rules import MANAGED_SDK
from worldgate_server.world.runs import Runs
from worldgate_server.world.service import Context, Service, wait_of

# The fields of StartRunRequest that RunCreated has too.
_DESCRIPTION = {
    *("workflow_name", "queue", "sdk", "deployment_id", "attributes", "execution_context"),
    *("traceparent", "timeout", "group", "priority"),
}
_MOST_IN_A_PARTY = 32
_MOST_BYTES_TO_JOIN = 4096
_KINDS_REMEMBERED = 256
_TOO_MUCH = (Reason.REASON_LIMIT_EXCEEDED, Reason.REASON_STORAGE_FULL)


class _Kind(NamedTuple):
    """What a party's starts have in common."""

    described: Event
    call: Record
    can_be_seated: bool
    wait: float


@dataclass(slots=True)
class _Start:
    request: StartRunRequest
    as_sent: StartRunRequest | None
    # Of what a worker would get.
    size: int
    deadline: float
    # A party sets this when the caller has something to do, which for a new run that it waits for is the end.
    turn: asyncio.Future[None] = field(init=False)
    watch: Watch | None = None
    run: NewRun = field(init=False)
    outcome: Outcome = field(init=False)

    def take(self, outcome: Outcome) -> None:
        self.outcome = outcome
        if self.watch:
            # What has been handed over so far may be of an earlier run with this ID.
            self.watch.value = None


class _Party(NamedTuple):
    kind: _Kind
    starts: list[_Start]
    loop: asyncio.AbstractEventLoop


class Starts(Service):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._runs = Runs(context)
        self._gathering: dict[object, _Party] = {}
        self._kinds: dict[object, _Kind] = {}

    async def start_run(
        self, namespace: str, request: StartRunRequest, as_sent: StartRunRequest | None = None
    ) -> StartRunResponse:
        size = request.ByteSize()
        # A party's call is no one caller's, so it can hold neither a caller's lease nor its objects.
        can_join = size <= _MOST_BYTES_TO_JOIN and not (request.ack_lease_token or is_referring())
        key = (namespace, _shared_part(request)) if can_join else None
        kind = self._kinds.get(key) or await self._kind_of(request, key)
        await self._check_input(namespace, request)
        start = _Start(
            request, as_sent, as_sent.ByteSize() if as_sent else size, time.monotonic() + kind.wait
        )
        try:
            if key:
                await self._join(namespace, key, kind, start)
            else:
                (taker,) = self._prepare(namespace, kind, [start])
                await self._create(namespace, kind, taker, [start])
            if start.outcome[0] == TAKEN:
                start.take(await creation.settle(self._db, namespace, kind.call, start.run, start.outcome))
            return await self._respond(namespace, start)
        finally:
            if start.watch:
                start.watch.close()

    async def first_event(self, namespace: str, request: StartRunRequest) -> Event:
        """The `run_created` of a start, checked and with its defaults."""
        described = await self._described(request)
        await self._check_input(namespace, request)
        return _with_input(described, request)

    async def _described(self, request: StartRunRequest) -> Event:
        described = {each.name: value for each, value in request.ListFields() if each.name in _DESCRIPTION}
        if not request.deployment_id:
            own = self._context.settings.deployment_id
            described["deployment_id"] = (
                await self._context.deployments.latest() if request.start_on_latest else own
            )
        first = Event(run_created=described)
        self._rules.complete_run(first.run_created)
        return first

    def _check_input(self, namespace: str, request: StartRunRequest) -> Awaitable[None]:
        self._rules.check_payload(input := request.input, "The input")
        return self._context.registry.check_input(namespace, request.workflow_name, input)

    async def _kind_of(self, request: StartRunRequest, key: object) -> _Kind:
        wait, described = wait_of(request), await self._described(request)
        call = new_events.description(described)
        call |= {"wake": True, "omit_input": True, "omit_new": wait > 0 or request.brief}
        if delay := times.duration(request, "delay"):
            call["delay"] = delay
        if request.ack_lease_token:
            call["cause"] = request.ack_lease_token
        kind = _Kind(described, call, described.run_created.sdk == MANAGED_SDK and not delay, wait)
        if len(self._kinds) == _KINDS_REMEMBERED:
            self._kinds.clear()
        if key and not request.start_on_latest:
            self._kinds[key] = kind
        return kind

    async def _respond(self, namespace: str, start: _Start) -> StartRunResponse:
        response, watch, (verdict, view, *_) = StartRunResponse(), start.watch, start.outcome
        run = response.run
        response.replayed, run.run_id = verdict == REPLAYED, start.run.id
        if not watch or (view and views.has_ended(view)):
            if view:
                views.read_run(view, run, omit_input=True)
            return response
        if not watch.value:
            await self._until_changed(watch, start.deadline)
        _, output = watch.value or (None, None)
        if watch.wants_view or output is None:
            await self._runs.wait(namespace, start.run.id, watch, start.deadline, run, omit_input=True)
        else:
            run.status = RUN_STATUS_COMPLETED
            run.output.CopyFrom(output)
        return response

    def _join(self, namespace: str, key: object, kind: _Kind, start: _Start) -> asyncio.Future[None]:
        party = self._gathering.get(key)
        if not party or party.kind != kind or len(party.starts) == _MOST_IN_A_PARTY:
            party = self._gathering[key] = _Party(kind, [], asyncio.get_running_loop())
            self._context.run_errand(self._leave(namespace, key, party))
        party.starts.append(start)
        turn = start.turn = party.loop.create_future()
        return turn

    async def _leave(self, namespace: str, key: object, party: _Party) -> None:
        if self._gathering.get(key) is party:
            del self._gathering[key]
        starts = [start for start in party.starts if not start.turn.done()]
        groups = list(self._prepare(namespace, party.kind, starts).items())
        for group in groups[1:]:
            self._context.run_errand(self._send(namespace, party.kind, *group))
        if groups:
            await self._send(namespace, party.kind, *groups[0])

    def _prepare(self, namespace: str, kind: _Kind, starts: list[_Start]) -> dict[Taker | None, list[_Start]]:
        """Groups them by the worker that has a seat for them. Short loops run far faster than a long one."""
        run_ids = [start.request.run_id or ids.run_id(start.request.request_id) for start in starts]
        for start, run_id in zip(starts, run_ids, strict=True):
            start.run = NewRun(run_id, _with_input(kind.described, start.request))
        for start in starts if kind.wait else ():
            watch = start.watch = self._watch(namespace, end_topic(start.run.id)).open()
            watch.wants_view = not start.request.brief
        groups: dict[Taker | None, list[_Start]] = {}
        taker = None
        for start in starts:
            if kind.can_be_seated and not (taker and taker.reserve_seat(start.size)):
                dispatcher, lane = self._context.dispatcher, kind.call["lane"]
                taker = dispatcher.seat_for(namespace, lane, start.size, prefer_free=True)
            groups.setdefault(taker, []).append(start)
        return groups

    async def _send(self, namespace: str, kind: _Kind, taker: Taker | None, starts: list[_Start]) -> None:
        try:
            await self._create(namespace, kind, taker, starts)
        except Exception as error:
            for start in starts:
                if len(starts) > 1 and _may_spare_others(error):
                    self._context.run_errand(self._send(namespace, kind, None, [start]))
                elif not start.turn.done():
                    start.turn.set_exception(error)
            return
        now = time.monotonic()
        for start in starts:
            if start.turn.done():
                continue
            if start.watch and start.outcome[0] == NEW and not self._context.draining:
                start.watch.ring(start.turn, start.deadline - now)
            else:
                start.turn.set_result(None)

    async def _create(self, namespace: str, kind: _Kind, taker: Taker | None, starts: list[_Start]) -> None:
        runs, call, then = [start.run for start in starts], kind.call, None
        if taker:
            shown = [
                NewRun(start.run.id, _with_input(kind.described, start.as_sent))
                if start.as_sent
                else start.run
                for start in starts
            ]
            fill = partial(deliveries.fill_firsts, shown, call["lane"], taker.request, taker.terms["lease"])
            call, then = call | {"taker": taker.terms}, partial(taker.fill_seats, len(runs), fill)
        outcomes = await creation.create(self._db, namespace, call, runs, then)
        for start, outcome in zip(starts, outcomes, strict=True):
            start.take(outcome)


def _with_input(described: Event, request: StartRunRequest) -> Event:
    first = copy_of(described)
    if request.HasField("input"):
        first.payload.CopyFrom(request.input)
    return first


def _may_spare_others(error: Exception) -> bool:
    """Whether the cause may be one run's broken key or archived ID, or the size of the whole call."""
    if isinstance(error, WorldError):
        return error.detail.field == "archive_url" or error.reason in _TOO_MUCH
    return isinstance(error, CommandError)


def _shared_part(request: StartRunRequest) -> bytes:
    shared = copy_of(request)
    shared.run_id = shared.request_id = ""
    shared.ClearField("input")
    return shared.SerializeToString()
