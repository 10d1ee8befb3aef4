"""Reads and writes one run's log under a lease, and keeps its History up to date."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from worldgate._batches import MOST_ITEMS, batches
from worldgate._errors import CallError, Conflict, InvalidArgument, LeaseLost, LimitExceeded
from worldgate._failures import record_failure
from worldgate._time import duration
from worldgate._transport.gateway import LONG_POLL, new_request_id
from worldgate._worker.attempt import step_failed
from worldgate._worker.runtime import Runtime
from worldgate._workflow.history import History
from worldgate.v1 import events_pb2
from worldgate.v1.common_pb2 import Page
from worldgate.v1.log_pb2 import Event

# The gateway will never take what it refuses with these.
UNACCEPTABLE = (InvalidArgument, LimitExceeded, Conflict)


class RunLog:
    def __init__(self, history: History, lease_token: str, runtime: Runtime) -> None:
        self._history = history
        self._lease_token = lease_token
        self._gateway = runtime.gateway
        self._batch_bytes = runtime.max_payload_bytes

    def take_in(self, events: Iterable[Event]) -> None:
        """Passes over the events that are known already."""
        history = self._history
        for event in events:
            if event.slot == history.count + 1:
                history.count += 1
                history.apply(event, event.slot, event.created_at)

    async def read_up_to(self, count: int) -> None:
        """And no further, since what follows may be the attempts of a worker that has taken over."""
        history = self._history
        while history.count < count:
            page = Page(cursor=str(history.count), limit=min(count - history.count, MOST_ITEMS))
            request = events_pb2.ListEventsRequest(run_id=history.run_id, page=page)
            self.take_in((await self._gateway.call(request, events_pb2.ListEventsResponse)).events)

    async def poll(self) -> Sequence[Event]:
        request = events_pb2.PollEventsRequest(
            run_id=self._history.run_id,
            lease_token=self._lease_token,
            known_event_count=self._history.count,
            wait=duration(LONG_POLL),
        )
        return (await self._gateway.call(request, events_pb2.PollEventsResponse, LONG_POLL)).events

    async def commit(self, events: Sequence[Event], *, ack: bool) -> None:
        """In one append, unless the events are too many or too large for that."""
        *earlier, last = batches(events, self._batch_bytes)
        # The code will not see what earlier batches take in, so an `ack` must not claim to know it.
        seen = self._history.count
        for batch in earlier:
            await self._append(batch, self._history.count, ack=False)
        await self._append(last, seen if ack else self._history.count, ack=ack)

    async def commit_what_fits(self, events: Sequence[Event]) -> None:
        """Acknowledges with those of the events that are admitted, which must include the last."""
        for event in events[:-1]:
            await self._gateway.call(self._request([event], per_event=True), events_pb2.AppendEventsResponse)
        await self._gateway.call(self._request(events[-1:], ack=True), events_pb2.AppendEventsResponse)

    async def _append(self, events: Sequence[Event], known: int, *, ack: bool, wake: bool = False) -> None:
        history = self._history
        request = self._request(events, ack=ack, known=known)
        request.wake = wake
        try:
            response = await self._gateway.call(request, events_pb2.AppendEventsResponse)
        except UNACCEPTABLE as refusal:
            if not any(map(_child_step, events)):
                raise
            await self._fail_refused_children(events, refusal)
            if ack:
                await self._append([], known, ack=True)
            return
        if response.lease_lost:
            raise LeaseLost("The run passed to another worker while an answer was lost.", reason="LEASE_LOST")
        outcomes = response.outcomes
        alone = history.count + response.allocated == response.event_count and not response.missed
        if alone and not any(outcome.replayed or outcome.hook_conflict for outcome in outcomes):
            at = response.committed_at
            for event, outcome in zip(events, outcomes, strict=True):
                history.apply(event, outcome.slot, at)
            history.count = response.event_count
        elif not ack:
            await self.read_up_to(response.event_count)

    async def _fail_refused_children(self, events: Sequence[Event], refusal: CallError) -> None:
        """Appends each child's start alone. One that is refused becomes a step that failed."""
        if len(events) > 1:
            for _, group in groupby(events, _child_step):
                await self._append(list(group), self._history.count, ack=False)
            return
        start = Event(correlation_id=events[0].correlation_id, step_started=events[0].step_started)
        start.step_started.create_if_missing.ClearField("child")
        failure = step_failed(start.correlation_id, 1, record_failure(refusal, self._batch_bytes))
        # The code has yet to see this failure, so an `ack` that follows must bring the run back.
        await self._append([start, failure], self._history.count, ack=False, wake=True)

    def _request(
        self, events: Sequence[Event], *, ack: bool = False, known: int | None = None, per_event: bool = False
    ) -> events_pb2.AppendEventsRequest:
        return events_pb2.AppendEventsRequest(
            run_id=self._history.run_id,
            events=events,
            request_id=new_request_id(),
            lease_token=self._lease_token,
            known_event_count=known,
            ack=ack,
            per_event=per_event,
            omit_payloads=True,
        )


def _child_step(event: Event) -> str:
    """The step's ID, if the event starts a child run."""
    return event.correlation_id if event.step_started.create_if_missing.HasField("child") else ""
