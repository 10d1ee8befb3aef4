"""Reads and writes one run's log under a lease, and keeps its History up to date."""

from collections.abc import Iterable, Sequence

from worldgate._batches import MOST_ITEMS, batches
from worldgate._time import duration
from worldgate._transport.gateway import LONG_POLL, new_request_id
from worldgate._worker.runtime import Runtime
from worldgate._workflow.history import History
from worldgate.v1 import events_pb2
from worldgate.v1.common_pb2 import Page
from worldgate.v1.log_pb2 import Event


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
        history = self._history
        while history.count < count:
            page = Page(cursor=str(history.count), limit=MOST_ITEMS)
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

    async def _append(self, events: Sequence[Event], known: int, *, ack: bool) -> None:
        history = self._history
        request = self._request(events, ack=ack, known=known)
        response = await self._gateway.call(request, events_pb2.AppendEventsResponse)
        outcomes = response.outcomes
        alone = history.count + response.allocated == response.event_count and not response.missed
        if alone and not any(outcome.replayed or outcome.hook_conflict for outcome in outcomes):
            at = response.committed_at
            for event, outcome in zip(events, outcomes, strict=True):
                history.apply(event, outcome.slot, at)
            history.count = response.event_count
        elif not ack:
            await self.read_up_to(response.event_count)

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
