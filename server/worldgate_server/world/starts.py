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
    run_id: str
    request: StartRunRequest
    size: int
    watch: Watch | None = None
    answer: asyncio.Future[Outcome] = field(init=False)


class _Party(NamedTuple):
    kind: _Kind
    starts: list[_Start]


class Starts(Service):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._runs = Runs(context)
        self._gathering: dict[object, _Party] = {}
        self._kinds: dict[object, _Kind] = {}

    async def start_run(self, namespace: str, request: StartRunRequest) -> StartRunResponse:
        run_id, response = request.run_id or ids.run_id(request.request_id), StartRunResponse()
        start = _Start(run_id, request, request.ByteSize())
        # A party's call is no one caller's, so it can hold neither a caller's lease nor its objects.
        can_join = start.size <= _MOST_BYTES_TO_JOIN and not (request.ack_lease_token or is_referring())
        key = (namespace, _shared_part(request)) if can_join else None
        kind = self._kinds.get(key) or await self._kind_of(request, key)
        deadline = time.monotonic() + kind.wait
        await self._check_input(namespace, request)
        if not kind.wait:
            verdict, view, *_ = await self._start(namespace, key, kind, start, deadline)
            response.replayed, response.run.run_id = verdict == REPLAYED, run_id
            if view:
                views.read_run(view, response.run, omit_input=True)
            return response
        with self._watch(namespace, end_topic(run_id)) as watch:
            start.watch, watch.wants_view = watch, not request.brief
            outcome = await self._start(namespace, key, kind, start, deadline)
            if outcome[0] == REPLAYED:
                response.replayed = True
                if views.has_ended(outcome[1]):
                    views.read_run(outcome[1], response.run, omit_input=True)
                    return response
            if not watch.value:
                await self._until_changed(watch, deadline)
            _, output = watch.value or (None, None)
            if watch.wants_view or output is None:
                await self._runs.wait(namespace, run_id, watch, deadline, response.run, omit_input=True)
            else:
                run = response.run
                run.run_id, run.status = run_id, RUN_STATUS_COMPLETED
                run.output.CopyFrom(output)
        return response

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

    async def _start(
        self, namespace: str, key: object, kind: _Kind, start: _Start, deadline: float
    ) -> Outcome:
        if key:
            self._join(namespace, key, kind, start)
            try:
                if watch := start.watch:
                    # A new run's caller has nothing to do before the end, so it sleeps through the answer.
                    await self._until_changed(watch, deadline)
                    watch.wake()
                outcome = await start.answer
            finally:
                start.answer.cancel()
        else:
            (outcome,) = await self._create(namespace, kind, self._seat(namespace, kind, start), [start])
        if outcome[0] == TAKEN:
            outcome = await creation.settle(self._db, namespace, kind.call, _new_run(kind, start), outcome)
            _forget_earlier_run(start)
        return outcome

    def _join(self, namespace: str, key: object, kind: _Kind, start: _Start) -> None:
        party = self._gathering.get(key)
        if not party or party.kind != kind or len(party.starts) == _MOST_IN_A_PARTY:
            party = self._gathering[key] = _Party(kind, [])
            self._context.run_errand(self._leave(namespace, key, party))
        party.starts.append(start)
        start.answer = asyncio.Future()

    async def _leave(self, namespace: str, key: object, party: _Party) -> None:
        """Those that get seats with one worker share a call, and so do those that get none."""
        if self._gathering.get(key) is party:
            del self._gathering[key]
        groups: dict[Taker | None, list[_Start]] = {}
        for start in party.starts:
            groups.setdefault(self._seat(namespace, party.kind, start), []).append(start)
        first, *others = (self._send(namespace, party.kind, *group) for group in groups.items())
        for sending in others:
            self._context.run_errand(sending)
        await first

    async def _send(self, namespace: str, kind: _Kind, taker: Taker | None, starts: list[_Start]) -> None:
        try:
            outcomes = await self._create(namespace, kind, taker, starts)
        except Exception as error:
            for start in starts:
                if len(starts) > 1 and _may_spare_others(error):
                    self._context.run_errand(self._send(namespace, kind, None, [start]))
                elif not start.answer.done():
                    start.answer.set_exception(error)
                    if start.watch:
                        start.watch.wake()
            return
        for start, outcome in zip(starts, outcomes, strict=True):
            if not start.answer.done():
                start.answer.set_result(outcome)
                if start.watch and outcome[0] != NEW:
                    start.watch.wake()

    def _seat(self, namespace: str, kind: _Kind, start: _Start) -> Taker | None:
        if not kind.can_be_seated:
            return None
        return self._context.dispatcher.seat_for(namespace, kind.call["lane"], start.size)

    async def _create(
        self, namespace: str, kind: _Kind, taker: Taker | None, starts: list[_Start]
    ) -> list[Outcome]:
        runs, call, then = [_new_run(kind, start) for start in starts], kind.call, None
        if taker:
            fill = partial(deliveries.fill_firsts, runs, call["lane"], taker.request, taker.terms["lease"])
            call, then = call | {"taker": taker.terms}, partial(taker.fill_seats, len(runs), fill)
        outcomes = await creation.create(self._db, namespace, call, runs, then)
        for start in starts:
            _forget_earlier_run(start)
        return outcomes


def _with_input(described: Event, request: StartRunRequest) -> Event:
    first = copy_of(described)
    if request.HasField("input"):
        first.payload.CopyFrom(request.input)
    return first


def _new_run(kind: _Kind, start: _Start) -> NewRun:
    return NewRun(start.run_id, _with_input(kind.described, start.request))


def _forget_earlier_run(start: _Start) -> None:
    """What has been handed over until the store's answer may be of an earlier run with this ID."""
    if start.watch:
        start.watch.value = None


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
