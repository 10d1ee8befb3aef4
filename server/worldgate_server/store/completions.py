"""The short form of a holder's commonest append. lua/complete_steps.lua has its rules."""

import functools
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from worldgate.v1 import events_pb2 as pb
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.log_pb2 import Event, RunCompleted, RunStarted, StepCompleted
from worldgate_server.store.codec import new_events
from worldgate_server.store.codec.records import Record, base64, encode, pack
from worldgate_server.store.database import Database
from worldgate_server.store.notifications import Watch, end_topic

_RUN_STARTED = pack(Event(run_started=RunStarted()))
_RUN_COMPLETED = Event(run_completed=RunCompleted()).SerializeToString()
_WANTS_VIEW = attrgetter("wants_view")


async def complete(
    db: Database,
    namespace: str,
    request: pb.CompleteStepsRequest,
    as_sent: pb.CompleteStepsRequest | None,
    watches: Mapping[str, set[Watch]],
) -> pb.CompleteStepsResponse:
    """Hands the output of each run that it ends, and perhaps its view, to those who watch for that."""
    completions, awaited, writer = [], {}, _Writer()
    for place, given in enumerate(request.completions):
        wants_view = False
        if (ends := given.HasField("output")) and (waiters := watches.get(end_topic(given.run_id))):
            output = as_sent.completions[place].output if as_sent else given.output
            awaited[place], wants_view = (output, waiters), any(map(_WANTS_VIEW, waiters))
        completions.append(writer.completion(given, ends, wants_view))

    def then(answer: Any) -> None:
        if answer:
            views = dict(answer[1])
            for place in awaited.keys() - answer[0] - set(answer[3]):
                output, waiters = awaited[place]
                for watch in waiters:
                    watch.value = views.get(place), output

    call = {"completions": completions, "run_started": _RUN_STARTED}
    declined, _, held_back, _ = await db.run("complete_steps", namespace, call, then if awaited else None)
    return pb.CompleteStepsResponse(declined=declined, held_back=held_back)


class _Writer:
    """Makes a batch's events. Changing a message costs a fraction of making one."""

    def __init__(self) -> None:
        self._start, self._carrier = Event(), Event()
        self._created, self._payload = self._start.step_started.create_if_missing, self._carrier.payload
        self._limits: dict[object, Record] = {}

    def completion(self, given: pb.StepCompletion, ends: bool, wants_view: bool) -> tuple[Any, ...]:
        step_id, attempt = given.step_id, given.attempt
        return (
            encode(given.run_id),
            given.lease_token.partition(".")[0],
            given.known_event_count,
            encode(step_id),
            attempt,
            step_id != "" and self._body(_result(step_id, attempt), given.result),
            given.HasField("first") and self._beginning(step_id, given.first),
            not ends and self._beginning(given.next_step_id, given.next),
            ends and self._body(_RUN_COMPLETED, given.output),
            wants_view,
        )

    def _body(self, rest: bytes, payload: Payload) -> str | Record:
        self._payload.CopyFrom(payload)
        return new_events.joined_body(self._carrier.SerializeToString(), rest)

    def _beginning(self, step_id: str, given: pb.StepBeginning) -> tuple[Any, ...]:
        start, created = self._start, self._created
        start.correlation_id, start.draws = step_id, given.draws
        created.step_name, created.fingerprint = given.step_name, given.fingerprint
        created.sealed_fingerprint = given.sealed_fingerprint
        beginning = encode(step_id), base64(start.SerializeToString()), new_events.bare_start(step_id)
        return (*beginning, self._limit(given)) if given.HasField("limit") else beginning

    def _limit(self, given: pb.StepBeginning) -> Record:
        key = given.limit.SerializeToString(), given.group if given.HasField("group") else None
        if key not in self._limits:
            self._limits[key] = new_events.limit_facts(given)
        return self._limits[key]


@functools.lru_cache(maxsize=1024)
def _result(step_id: str, attempt: int) -> bytes:
    return Event(correlation_id=step_id, step_completed=StepCompleted(attempt=attempt)).SerializeToString()
