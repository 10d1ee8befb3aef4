import asyncio
import math
from collections.abc import Sequence
from functools import partial
from weakref import WeakValueDictionary

from worldgate.v1 import events_pb2 as pb
from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError, invalid
from worldgate_server.store import appends, completions, creation, events
from worldgate_server.store.codec.records import copy_of
from worldgate_server.store.notifications import end_topic, log_topic
from worldgate_server.world.service import Context, Service, deadline_of

# Another gateway does not announce a worker's routine events.
_LOOK_AT_LOG_SECONDS = 1
_CHILDS_OWN_FAULTS = (
    Reason.REASON_INVALID_ARGUMENT,
    Reason.REASON_LIMIT_EXCEEDED,
    Reason.REASON_NOT_SUPPORTED,
)
# An append with more events than this takes the gateway and Redis milliseconds.
_FEW_EVENTS = 32
_WIDE_APPENDS_AT_ONCE = 2


class Events(Service):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._wide_appends: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def create_run(self, namespace: str, request: pb.CreateRunRequest) -> pb.CreateRunResponse:
        self._rules.check_payload(request.input, "The input")
        self._rules.check_messages(request.enqueue)
        request = copy_of(request)
        self._rules.complete_run(request.run)
        self._rules.route_messages(request.enqueue)
        await self._context.registry.check_input(namespace, request.run.workflow_name, request.input)
        return await creation.create_run(self._db, namespace, request)

    async def append_events(self, namespace: str, request: pb.AppendEventsRequest) -> pb.AppendEventsResponse:
        if len(request.events) <= _FEW_EVENTS:
            return await self._append(namespace, request)
        # A namespace's wide appends take turns, so that other calls wait for only a few of them.
        async with self._wide_appends.setdefault(namespace, asyncio.Semaphore(_WIDE_APPENDS_AT_ONCE)):
            return await self._append(namespace, request)

    async def _append(self, namespace: str, request: pb.AppendEventsRequest) -> pb.AppendEventsResponse:
        if request.ack and not request.lease_token:
            raise invalid("lease_token", "ack needs the lease that it acknowledges")
        creating = [place for place, event in enumerate(request.events) if self._rules.check_event(event)]
        child_refusals: dict[int, str] = {}
        if creating or (request.enqueue and self._rules.check_messages(request.enqueue)):
            request = copy_of(request)
            self._rules.check_messages(request.enqueue)
            self._rules.route_messages(request.enqueue)
            child_refusals = await self._complete_new_runs(namespace, request, creating)
        is_watched = request.ack and end_topic(request.run_id) in self._context.notifications.watched(
            namespace
        )
        on_end = partial(self._hand_over, namespace, request.run_id) if is_watched else None
        return await appends.append(self._db, namespace, request, child_refusals, on_end)

    async def complete_steps(
        self, namespace: str, request: pb.CompleteStepsRequest, as_sent: pb.CompleteStepsRequest | None = None
    ) -> pb.CompleteStepsResponse:
        self._rules.check_completions(request)
        watches = self._context.notifications.watched(namespace)
        return await completions.complete(self._db, namespace, request, as_sent, watches)

    def _hand_over(self, namespace: str, run_id: str, view: Sequence[str]) -> None:
        self._context.notifications.hand_over(namespace, end_topic(run_id), (view, None))

    async def _complete_new_runs(
        self, namespace: str, request: pb.AppendEventsRequest, places: list[int]
    ) -> dict[int, str]:
        """Returns why children cannot start, which for a run's holder fails only their steps."""
        refusals, check_input = {}, partial(self._context.registry.check_input, namespace)
        for place in places:
            event = request.events[place]
            if event.HasField("run_continued"):
                if place != len(request.events) - 1 or not request.ack:
                    raise invalid("events", "run_continued must be the last event of an append with ack")
                await self._context.registry.check_next_input(namespace, request.run_id, event.payload)
            elif event.HasField("run_started"):
                if place:
                    raise invalid("events", "only the first event can create the run")
                self._rules.complete_run(event.run_started.create_if_missing)
                await check_input(event.run_started.create_if_missing.workflow_name, event.payload)
            else:
                try:
                    await check_input(self._rules.complete_child(event).workflow_name, event.payload)
                except WorldError as error:
                    if not request.lease_token or error.reason not in _CHILDS_OWN_FAULTS:
                        raise
                    refusals[place] = error.for_the_record
        return refusals

    async def poll_events(self, namespace: str, request: pb.PollEventsRequest) -> pb.PollEventsResponse:
        async def look() -> tuple[pb.PollEventsResponse, float | None]:
            response, alarm = await appends.poll(self._db, namespace, request)
            return response, None if response.events else math.inf if alarm is None else alarm

        with self._watch(namespace, log_topic(request.run_id)) as watch:
            return await self._long_poll(watch, deadline_of(request), look)

    async def list_events(self, namespace: str, request: pb.ListEventsRequest) -> pb.ListEventsResponse:
        async def look() -> tuple[pb.ListEventsResponse, float | None]:
            response = await events.list_all(self._db, namespace, request)
            return response, None if response.events else _LOOK_AT_LOG_SECONDS

        with self._watch(namespace, log_topic(request.run_id)) as watch:
            return await self._long_poll(watch, deadline_of(request), look)
