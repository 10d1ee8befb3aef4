"""Creating runs. Those that differ only in their ID and input can share a call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from worldgate.v1 import events_pb2
from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.log_pb2 import Event
from worldgate_server.errors import WorldError
from worldgate_server.store.codec import new_events, records, stored_events, stored_messages, views
from worldgate_server.store.codec.equal_values import equal_by_value
from worldgate_server.store.codec.records import Record, record
from worldgate_server.store.database import Database

NEW, REPLAYED, TAKEN = range(3)
Outcome = Sequence[Any]
"""One of those three, and what lua/create_run.lua gives with it."""


class NewRun(NamedTuple):
    id: str
    first: Event


async def create(
    db: Database,
    namespace: str,
    call: Record,
    runs: Sequence[NewRun],
    then: Callable[[Any], None] | None = None,
) -> list[Outcome]:
    """`call` has what the runs have in common. An outcome that is TAKEN is for `settle`."""
    own = [new_events.identity(*run) for run in runs]
    answer = await db.run("create_run", namespace, call | {"runs": own}, then, len(runs) > 1)
    outcomes: list[Outcome] = answer[1]
    return outcomes


async def settle(db: Database, namespace: str, call: Record, run: NewRun, outcome: Outcome) -> Outcome:
    """If the ID is TAKEN, the bytes differ. Only then is it worth finding out whether the values do."""
    call = {name: value for name, value in call.items() if name != "taker"}
    while outcome[0] == TAKEN:
        try:
            call["same_as"], stored = await db.run("read/origin", namespace, record(run=run.id))
        except WorldError as error:
            # Otherwise it has just expired or been deleted, so its ID is free.
            if error.reason != Reason.REASON_RUN_NOT_FOUND:
                raise
        else:
            origin = stored_events.read(stored, run.id, 1, Event())
            is_same_workflow = origin.run_created.workflow_name == run.first.run_created.workflow_name
            values = [await db.opened(namespace, each) for each in (origin, run.first) if is_same_workflow]
            if not (values and equal_by_value(*values)):
                raise records.error_from(
                    {"reason": "RUN_CONFLICT", "subject": records.encode(run.id), "status": outcome[1]}
                )
        (outcome,) = await create(db, namespace, call, [run])
    return outcome


async def create_run(
    db: Database, namespace: str, request: events_pb2.CreateRunRequest
) -> events_pb2.CreateRunResponse:
    first = Event(
        run_created=request.run,
        payload=request.input if request.HasField("input") else None,
        extra=request.extra,
        spec_version=request.spec_version,
    )
    run = NewRun(request.run_id, first)
    call = new_events.description(first) | record(messages=stored_messages.new_messages(request.enqueue))
    (outcome,) = await create(db, namespace, call, [run])
    verdict, view, *_ = await settle(db, namespace, call, run, outcome)
    response = events_pb2.CreateRunResponse(replayed=verdict == REPLAYED)
    views.read_run(view, response.run)
    stored_events.read(view[2], request.run_id, 1, response.event)
    return response
