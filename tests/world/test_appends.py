from datetime import UTC, datetime

import pytest

from tests.conformance import build as b
from tests.conformance.world import blocked
from tests.world.bench import FLOWS, bodies
from worldgate.v1.errors_pb2 import Reason

LAZY = {"create_if_missing": {"step_name": "read"}}
RESILIENT = b.run_started(data="in", create_if_missing={"workflow_name": "render", "attributes": {"a": "1"}})


async def test_a_repeat_with_a_request_id_gets_the_first_answer_even_after_the_run_ends(world, other):
    await world.create("r", b.step_created("s"))
    events = b.step_started("s"), b.step_retrying("s"), b.hook_received("$inbox", name="n")
    options = {"request_id": "x", "fence": 0, "enqueue": [{}], "known_event_count": 1, "return_views": False}
    first = await world.append("r", *events, **options)
    await world.cancel_run(run_id="r")
    await world.skip(b.HOUR)
    before = world.stored.snapshot()
    assert await other.append("r", *events, **options) == first
    assert world.stored.snapshot() == before


async def test_a_request_id_belongs_to_its_run_and_a_refusal_does_not_use_it_up(world):
    for run_id in "ab":
        await world.create(run_id)
        with world.refused("STEP_NOT_FOUND"):
            await world.append(run_id, b.step_started("s"), request_id="x")
        assert (await world.append(run_id, b.run_started(), request_id="x")).allocated == 1
        assert b.status(await world.run(run_id)) == "running"


async def test_errors_come_in_the_documented_order(world):
    stale = {"lease_token": "lost", "fence": 9}
    with world.refused("RUN_NOT_FOUND"):
        await world.append("r", b.step_started("s"), **stale)
    await world.create("r", b.run_completed())
    with world.refused("LEASE_LOST"):
        await world.append("r", b.step_started("s"), **stale)
    with world.refused("FENCED"):
        await world.append("r", b.step_started("s"), fence=9)
    with world.refused("RUN_FINISHED", status="completed"):
        await world.append("r", b.step_started("s"))


async def test_a_per_event_batch_keeps_what_is_admitted(world):
    await world.create("r", b.step_created("old"))
    events = [
        b.step_started("missing"),
        b.step_started("old", **LAZY),
        b.step_started("new", **LAZY),
        b.step_created("old"),
        b.attr_set(changes=b.changes(**{f"k{n}": "" for n in range(65)})),
        b.run_completed(),
        b.wait_created("late"),
    ]
    batch = await world.append("r", *events, per_event=True, fence=0)
    reasons = [Reason.Name(each.refusal.detail.reason).removeprefix("REASON_") for each in batch.outcomes]
    assert list(zip(b.slots(batch.outcomes), reasons, strict=True)) == [
        (0, "STEP_NOT_FOUND"),
        (0, "STEP_EXISTS"),
        (4, "UNSPECIFIED"),
        (2, "UNSPECIFIED"),
        (0, "LIMIT_EXCEEDED"),
        (5, "UNSPECIFIED"),
        (0, "RUN_FINISHED"),
    ]
    assert [each.step.step_id for each in batch.outcomes] == ["", "", "new", "old", "", "", ""]
    assert (batch.allocated, batch.fence, batch.event_count) == (3, 3, 5)
    assert (await world.step("r", "old")).attempt == 0
    assert not batch.run.attributes


async def test_a_lenient_batch_takes_replays_lost_claims_and_results_of_pending_steps(world):
    await world.create("r", b.run_started(), b.hook_created("h", token="t"), b.wait_created("w"))
    repeats = b.run_started(), b.hook_created("h", token="t"), b.wait_created("w")
    fresh = b.hook_created("rival", token="t"), b.step_created("s"), b.step_completed("s")
    outcomes = (await world.append("r", *repeats, *fresh)).outcomes
    assert b.slots(outcomes) == [2, 3, 4, 5, 6, 7]
    assert [each.replayed for each in outcomes] == [True] * 3 + [False] * 3
    assert outcomes[3].hook_conflict


async def test_a_start_can_create_its_step(world):
    await world.create("r")
    appended = await world.append("r", b.step_started("s", data="in", **LAZY), known_event_count=1)
    (outcome,) = appended.outcomes
    assert (outcome.slot, outcome.step_created, appended.allocated, list(appended.missed)) == (3, True, 2, [])
    assert (outcome.step.step_name, b.value(outcome.step.input), outcome.step.attempt) == ("read", "in", 1)
    assert b.kinds(await world.log()) == ["run_created", "step_created", "step_started"]
    with world.refused("STEP_EXISTS"):
        await world.append("r", b.step_started("s", **LAZY))


async def test_a_start_can_create_its_run(world):
    run = (await world.append("r", RESILIENT)).run
    assert (b.status(run), b.value(run.input), dict(run.attributes)) == ("running", "in", {"a": "1"})
    assert (run.queue, run.sdk) == ("video", "worldgate")
    assert b.kinds(await world.log()) == ["run_created", "run_started"]
    assert (await world.outcome("r", RESILIENT)).replayed
    assert (await world.create("r", workflow_name="render", input=b.payload("in"))).replayed


async def test_a_start_leaves_an_existing_run_as_it_was_created(world):
    await world.create("r", input=b.payload("first"))
    run = (await world.append("r", RESILIENT)).run
    assert (run.workflow_name, b.value(run.input), run.event_count) == ("flow", "first", 2)


@pytest.mark.parametrize(
    ("events", "options", "reason"),
    [
        ([RESILIENT, b.step_started("missing")], {}, "STEP_NOT_FOUND"),
        ([RESILIENT], {"lease_token": "lost"}, "LEASE_LOST"),
        ([RESILIENT], {"fence": 1}, "FENCED"),
        ([b.wait_created("w"), RESILIENT], {}, "INVALID_ARGUMENT"),
    ],
    ids=["event", "lease", "fence", "not first"],
)
async def test_a_refused_start_creates_no_run(world, events, options, reason):
    with world.refused(reason):
        await world.append("r", *events, **options)


async def test_a_retry_time_is_honoured_on_request(world):
    await world.create("r", b.step_started("s", **LAZY))
    retrying = await world.outcome("r", b.step_retrying("s", delay=b.HOUR))
    due = b.when(retrying.event.created_at) + b.HOUR
    assert b.when(retrying.event.step_retrying.retry_after) == b.when(retrying.step.retry_after) == due
    with world.refused("TOO_EARLY"):
        await world.append("r", b.step_started("s"), honor_retry_after=True)
    await world.skip(b.HOUR)
    started = await world.outcome("r", b.step_started("s"), honor_retry_after=True)
    assert started.event.step_started.attempt == 2
    assert not started.step.HasField("retry_after")


@pytest.mark.parametrize("result", [b.step_completed, b.step_failed, b.step_retrying])
async def test_a_superseded_attempt_cannot_settle_its_step(world, result):
    await world.create("r", b.step_started("s", **LAZY), b.step_started("s"))
    with world.refused("STEP_NOT_RUNNING"):
        await world.append("r", result("s", attempt=1))
    assert (await world.outcome("r", result("s", attempt=2))).slot == 5


async def test_messages_and_a_wake_up_are_committed_only_with_an_event(world):
    await world.create("r")
    effects = {"enqueue": [{"body": b.payload("once")}], "wake": True}
    with world.refused("STEP_NOT_FOUND"):
        await world.append("r", b.run_started(), b.step_started("missing"), **effects)
    assert len((await world.append("r", b.run_started(), **effects)).enqueued) == 1
    await world.ack(lease_tokens=[(await world.take(**FLOWS)).lease_token])
    assert not (await world.append("r", b.run_started(), **effects)).enqueued
    await world.append("r", enqueue=[{"body": b.payload("no events")}], wake=True)
    assert bodies(await world.due()) == ["once", "no events"]
    assert not await world.due(**FLOWS)


async def test_a_creation_queues_only_what_it_is_given_and_only_once(world):
    run = {"workflow_name": "flow", "sdk": "typescript"}
    for _ in range(2):
        await world.create_run(run_id="r", run=run, enqueue=[{"run_id": "r", "body": b.payload("go")}])
    await world.create("idle")
    assert bodies(await world.due(sdk="typescript")) == ["go"]
    assert not await world.due(**FLOWS)


async def test_what_a_writer_adds_is_kept_and_what_the_gateway_owns_is_not_taken_from_it(world):
    occurred, stranger = datetime(2020, 1, 1, 0, 0, 0, 123456, UTC), {"run_id": "x", "hook_id": "y"}
    kept = {"extra": b'{"n": 12345678901234567890, "l": []}', "occurred_at": occurred, "spec_version": 8}
    event = b.hook_created("h", token="t", claimed_from=stranger, is_system=True, is_webhook=True, **kept)
    event.slot, event.run_id, event.created_at.seconds = 99, "another", 1
    await world.create("r", event, b.hook_disposed("h", claimed_by=stranger))
    _, created, disposed = await world.log()
    assert (created.extra, b.when(created.occurred_at), created.spec_version) == tuple(kept.values())
    assert (created.slot, created.run_id) == (2, "r")
    assert b.when(created.created_at) > occurred
    assert not created.hook_created.HasField("claimed_from")
    assert not disposed.hook_disposed.HasField("claimed_by")
    hook = await world.hook("h")
    assert (hook.extra, hook.spec_version, hook.is_system, hook.is_webhook) == (kept["extra"], 8, True, True)


async def test_views_come_only_on_request(world):
    await world.create("r")
    appended = await world.append("r", b.step_created("s"), return_views=False)
    assert [field.name for field, _ in appended.outcomes[0].ListFields()] == ["slot", "step_created"]
    assert not appended.HasField("run")
    assert appended.committed_at == (await world.log())[1].created_at


async def test_views_come_from_the_write_itself_however_short_the_retention(world):
    await world.create("r", workflow_name="fleeting")
    assert b.value((await world.append("r", b.run_completed(data="out"))).run.output) == "out"


async def test_a_reader_of_the_log_can_come_back_and_wait_for_more(world, other):
    await world.create("r")
    end = (await world.list_events(run_id="r")).page
    assert (end.cursor, end.has_more) == ("1", False)
    assert (await world.list_events(run_id="r", page={"cursor": "1"}, wait=b.BRIEF)).page == end
    reading = await blocked(other.list_events(run_id="r", page={"cursor": "1"}, wait=b.LONG))
    await world.append("r", b.run_started())
    assert b.slots((await reading).events) == [2]
