from datetime import UTC, datetime
from functools import partial

import pytest

from tests.conformance import build as b
from tests.conformance.world import every, pages
from worldgate.v1.log_pb2 import Event


@pytest.mark.parametrize(("known", "missed"), [(0, [1, 2, 3]), (1, [2, 3]), (3, []), (99, []), (None, [])])
async def test_an_append_returns_the_events_that_its_writer_missed(world, known, missed):
    await world.create("r", b.run_started(), b.step_created("s", data=1))
    appended = await world.append("r", b.step_started("s"), known_event_count=known)
    assert appended.outcomes[0].slot == 4
    assert list(appended.missed) == [event for event in await world.log() if event.slot in missed]


async def test_reading_without_payloads_keeps_a_waits_data(world):
    due = datetime(2100, 1, 2, 3, 4, 5, tzinfo=UTC)
    await world.create("r", b.wait_created("w", resume_at=due, message_id="m"))
    wait = (await world.log(omit_payloads=True))[1].wait_created
    assert (b.when(wait.resume_at), wait.message_id) == (due, "m")


@pytest.mark.parametrize("event", [b.run_created(), Event()], ids=["run_created", "no type"])
async def test_a_creation_or_an_unknown_type_cannot_be_appended(world, event):
    await world.create("r")
    with world.refused("INVALID_ARGUMENT"):
        await world.append("r", event)


async def test_appending_to_an_unknown_run_is_not_found(world):
    with world.refused("RUN_NOT_FOUND"):
        await world.append("unknown", b.run_started())


async def test_the_fence_starts_at_zero_and_moves_only_with_fenced_events(world):
    assert (await world.create("r")).run.fence == 0
    assert (await world.append("r", b.run_started())).fence == 0
    assert (await world.append("r", b.step_created("s"), fence=0)).fence == 1
    assert (await world.append("r", b.step_started("s"))).fence == 1
    assert (await world.append("r", b.step_created("s"), fence=1)).fence == 1
    assert (await world.append("r", b.wait_created("v"), b.wait_created("w"), fence=1)).fence == 3
    assert (await world.run()).fence == 3


@pytest.mark.parametrize(
    "events",
    [
        [b.step_created("new")],
        [b.step_created("new"), b.step_started("new")],
        [b.hook_created("h", token="t")],
        [b.step_created("s")],
    ],
    ids=["append", "batch", "claim", "replay"],
)
async def test_a_write_with_a_stale_fence_is_refused(world, events):
    await world.create("r")
    await world.append("r", b.step_created("s"), fence=0)
    for fence in 0, 2:
        with world.refused("FENCED"):
            await world.append("r", *events, fence=fence)


async def test_an_empty_batch_succeeds(world):
    await world.create("r")
    assert not (await world.append("r")).outcomes
    assert len(await world.log()) == 1


async def test_a_batch_takes_consecutive_slots_and_may_create_and_start_a_step(world):
    await world.create("r")
    batch = await world.append("r", b.run_started(), b.step_created("s"), b.step_started("s"), fence=0)
    assert b.slots(batch.outcomes) == [2, 3, 4]
    assert len({b.when(event.created_at) for event in (await world.log())[1:]}) == 1
    step = await world.step("r", "s")
    assert (b.status(step), step.attempt) == ("running", 1)


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ([b.step_started("missing")], "STEP_NOT_FOUND"),
        ([b.run_created()], "INVALID_ARGUMENT"),
        ([b.run_started()], "EVENT_REPEATED"),
        ([b.step_created("s")], "EVENT_REPEATED"),
        ([b.run_completed(), b.wait_created("w")], "RUN_FINISHED"),
        ([b.hook_created("second", token="t", force=True)], "HOOK_CONFLICT"),
    ],
    ids=["refused", "creation", "replay", "replay of its own", "after its own end", "owned token"],
)
async def test_one_bad_event_undoes_the_whole_batch(world, rest, reason):
    await world.create("r", b.run_started())
    with world.refused(reason):
        await world.append("r", b.step_created("s"), b.hook_created("h", token="t"), *rest, fence=0)


async def test_events_page_in_both_directions(world):
    await world.create("r", *(b.wait_created(name) for name in "abcd"))
    listing = partial(world.list_events, run_id="r")
    assert list(map(b.slots, await pages(listing, "events", limit=2))) == [[1, 2], [3, 4], [5]]
    backwards = await pages(listing, "events", limit=2, descending=True)
    assert list(map(b.slots, backwards)) == [[5, 4], [3, 2], [1]]
    assert b.slots((await listing(page={"cursor": "3"})).events) == [4, 5]


async def test_events_page_by_correlation_id(world):
    created, started = b.step_created, b.step_started
    await world.create("r", created("a"), created("b"), started("a"), started("b"), b.step_completed("a"))
    listing = partial(world.list_events_by_correlation_id, run_id="r", correlation_id="a")
    assert list(map(b.slots, await pages(listing, "events", limit=2))) == [[2, 4], [6]]
    assert b.slots(await every(listing, "events", limit=2, descending=True)) == [6, 4, 2]
    assert not (await listing(correlation_id="unknown")).events
    assert not (await listing(correlation_id="")).events


async def test_an_unknown_event_and_an_unknown_run_give_different_errors(world):
    created = await world.create("r")
    assert (await world.get_event(run_id="r", slot=1)).event == created.event
    with world.refused("EVENT_NOT_FOUND"):
        await world.get_event(run_id="r", slot=2)
    with world.refused("RUN_NOT_FOUND"):
        await world.get_event(run_id="unknown", slot=1)
    with world.refused("RUN_NOT_FOUND"):
        await world.log("unknown")


async def test_without_payloads_a_creation_keeps_its_name_and_loses_its_input(world):
    await world.create("r", workflow_name="caption", input=b.payload("private"))
    got = (await world.get_event(run_id="r", slot=1, omit_payloads=True)).event
    missed = (await world.append("r", b.run_started(), known_event_count=0, omit_payloads=True)).missed
    for event in got, missed[0], (await world.log(omit_payloads=True))[0]:
        assert event.run_created.workflow_name == "caption"
        assert not event.HasField("payload")


async def test_a_wait_completes_once(world):
    await world.create("r", b.wait_created("w"))
    outcomes = [await world.outcome("r", b.wait_completed(name)) for name in ("w", "w", "never created")]
    assert [(each.slot, each.replayed) for each in outcomes] == [(3, False), (3, True), (4, False)]
