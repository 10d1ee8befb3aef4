import asyncio
import time
from functools import partial

import pytest

from tests.conformance import build as b
from tests.conformance.world import blocked, every, pages
from worldgate.v1.views_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_PENDING, RUN_STATUS_RUNNING


async def test_the_protocol_version_is_one_and_analytics_answers(world):
    assert (await world.get_info()).protocol_version == 1
    await world.create("r")
    assert await world.found_ids() == ["r"]


async def test_a_new_run_is_pending_with_its_name_and_input_in_slot_one(world):
    created = await world.create("r", workflow_name="caption", input=b.payload({"photo": "cat"}))
    for run in created.run, await world.run():
        assert (run.run_id, run.workflow_name, b.status(run)) == ("r", "caption", "pending")
        assert b.value(run.input) == {"photo": "cat"}
        assert not run.HasField("started_at")
        assert not run.HasField("completed_at")
    (event,) = await world.log()
    assert (event.slot, event.run_id, event.run_created.workflow_name) == (1, "r", "caption")
    assert b.value(event.payload) == {"photo": "cat"}
    assert event == created.event
    assert event.created_at == created.run.created_at


async def test_a_taken_run_id_is_refused(world):
    await world.create("r", input=b.payload(1))
    with world.refused("RUN_CONFLICT"):
        await world.create("r", input=b.payload(2))
    with world.refused("RUN_CONFLICT"):
        await world.create("r", input=b.payload(1), workflow_name="another")


async def test_an_unknown_run_is_not_found(world):
    with world.refused("RUN_NOT_FOUND"):
        await world.run("unknown")


async def test_a_run_without_attributes_has_an_empty_map(world):
    await world.create("r")
    assert dict((await world.run()).attributes) == {}


async def test_a_second_start_is_answered_with_the_first(world):
    await world.create("r")
    first = await world.append("r", b.run_started())
    assert (first.allocated, b.status(first.run)) == (1, "running")
    assert first.run.started_at == first.outcomes[0].event.created_at
    second = await world.append("r", b.run_started(), known_event_count=1)
    assert (second.allocated, second.outcomes[0].replayed) == (0, True)
    assert [second.outcomes[0].event] == list(second.missed) == [first.outcomes[0].event]
    assert len(await world.log()) == 2


async def test_completion_sets_the_output_and_the_times(world):
    await world.create("r", b.run_started())
    done = await world.append("r", b.run_completed(data={"words": 3}))
    for run in done.run, await world.run():
        assert (b.status(run), b.value(run.output)) == ("completed", {"words": 3})
        assert run.updated_at == run.completed_at == done.outcomes[0].event.created_at


@pytest.mark.parametrize("event", [b.wait_created("w"), b.run_cancelled(), b.run_started()], ids=b.kind)
async def test_a_completed_run_refuses_more(world, event):
    await world.create("r", b.run_started(), b.run_completed())
    with world.refused("RUN_FINISHED"):
        await world.append("r", event)


async def test_a_run_can_fail_or_be_cancelled_without_starting(world):
    await world.create("failed", b.run_failed(data={"message": "no luck"}))
    await world.create("cancelled", b.run_cancelled())
    failed, cancelled = await world.run("failed"), await world.run("cancelled")
    assert (b.status(failed), b.value(failed.error)) == ("failed", {"message": "no luck"})
    assert b.status(cancelled) == "cancelled"
    for run in failed, cancelled:
        assert run.HasField("completed_at")
        assert not run.HasField("started_at")


async def test_cancelling_twice_leaves_one_event(world):
    await world.create("r")
    await world.cancel_run(run_id="r")
    await world.cancel_run(run_id="r")
    again = await world.outcome("r", b.run_cancelled())
    assert (again.replayed, again.slot) == (True, 2)
    assert b.kinds(await world.log()) == ["run_created", "run_cancelled"]


async def test_reading_without_payloads_omits_input_and_output(world):
    await world.create("r", b.run_completed(data="out"), input=b.payload("in"))
    for omit in False, True:
        listed = (await world.list_runs(omit_payloads=omit)).runs[0]
        waited = (await world.wait_run(run_id="r", omit_payloads=omit)).run
        for run in await world.run(omit_payloads=omit), listed, waited:
            assert (run.HasField("input"), run.HasField("output")) == (not omit, not omit)


@pytest.mark.parametrize("deployment", ["dpl_blue", ""])
async def test_the_deployment_shows_in_every_read(world, deployment):
    created = await world.create("r", deployment_id=deployment)
    views = [
        created.run,
        created.event.run_created,
        (await world.append("r", b.run_started())).run,
        await world.run(),
        await world.run(omit_payloads=True),
        (await world.list_runs()).runs[0],
        (await world.wait_run(run_id="r")).run,
    ]
    assert {view.deployment_id for view in views} == {deployment}


async def test_waiting_returns_the_unfinished_run_when_time_runs_out(world):
    await world.create("r", b.run_started())
    began = time.monotonic()
    assert b.status((await world.wait_run(run_id="r", wait=b.BRIEF)).run) == "running"
    assert time.monotonic() - began >= 0.9 * b.BRIEF.total_seconds()


async def test_waiting_wakes_on_completion(world, other):
    await world.create("r")
    waiting = await blocked(world.wait_run(run_id="r", wait=b.LONG))
    await other.append("r", b.run_started())
    await other.append("r", b.run_completed(data=7))
    assert b.value((await waiting).run.output) == 7


async def test_waiting_for_an_unknown_run_fails(world):
    with world.refused("RUN_NOT_FOUND"):
        await world.wait_run(run_id="unknown", wait=b.LONG)


async def test_an_abandoned_wait_stops_and_disturbs_no_other(world):
    await world.create("r")
    abandoned, kept = [await blocked(world.wait_run(run_id="r", wait=b.LONG)) for _ in range(2)]
    await asyncio.sleep(0)
    abandoned.cancel()
    with pytest.raises(asyncio.CancelledError):
        await abandoned
    await world.append("r", b.run_completed())
    assert b.status((await kept).run) == "completed"


async def test_runs_list_in_order_of_creation_and_page_without_loss(world):
    names = ["e", "a", "d", "b", "c"]
    for name in names:
        await world.create(name)
    await world.append("a", b.run_completed())
    oldest_first = await pages(world.list_runs, "runs", limit=2)
    assert [[run.run_id for run in page] for page in oldest_first] == [["e", "a"], ["d", "b"], ["c"]]
    newest_first = await every(world.list_runs, "runs", limit=2, descending=True)
    assert [run.run_id for run in newest_first] == names[::-1]


async def test_runs_filter_by_workflow_and_status(world):
    await world.create("a", b.run_completed(), workflow_name="one")
    await world.create("b", b.run_started(), workflow_name="two")
    await world.create("c", workflow_name="one")
    await world.create("d", b.run_completed(), workflow_name="two")
    assert await world.run_ids(workflow_name="one") == ["a", "c"]
    assert await world.run_ids(workflow_name="none") == []
    assert await world.run_ids(statuses=[RUN_STATUS_PENDING]) == ["c"]
    assert await world.run_ids(workflow_name="two", statuses=[RUN_STATUS_COMPLETED]) == ["d"]
    either = partial(world.list_runs, statuses=[RUN_STATUS_RUNNING, RUN_STATUS_COMPLETED])
    assert [run.run_id for run in await every(either, "runs", limit=1)] == ["a", "b", "d"]
    assert [run.run_id for run in await every(either, "runs", limit=2, descending=True)] == ["d", "b", "a"]


async def test_attributes_can_be_set_and_deleted_until_the_run_finishes(world):
    await world.create("r", attributes={"kept": "1", "gone": "2", "changed": "3"})
    changes = [*b.changes(gone=None, changed="first", empty=""), *b.changes(changed="last")]
    await world.set_attributes(run_id="r", changes=changes)
    assert dict((await world.run()).attributes) == {"kept": "1", "changed": "last", "empty": ""}
    assert b.kinds(await world.log()) == ["run_created", "attr_set"]
    await world.append("r", b.run_completed())
    with world.refused("RUN_FINISHED"):
        await world.set_attributes(run_id="r", changes=b.changes(late="1"))
