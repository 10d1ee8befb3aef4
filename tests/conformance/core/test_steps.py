from datetime import UTC, datetime
from functools import partial

from tests.conformance import build as b
from tests.conformance.world import every, pages


async def test_a_new_step_comes_back_pending_with_its_input(world):
    await world.create("r")
    first = await world.outcome("r", b.step_created("s", step_name="read", data=[1, 2]))
    assert first.step_created
    assert (first.step.step_name, b.status(first.step), first.step.attempt) == ("read", "pending", 0)
    assert b.value(first.step.input) == [1, 2]
    again = await world.outcome("r", b.step_created("s", step_name="other", data="ignored"))
    assert (again.replayed, again.step_created, again.step) == (True, False, first.step)
    wait = await world.outcome("r", b.wait_created("w"))
    assert not wait.HasField("step")
    assert not wait.step_created


async def test_a_missing_or_finished_step_cannot_be_started(world):
    await world.create("r", b.step_created("s"), b.step_started("s"), b.step_completed("s"))
    with world.refused("STEP_NOT_FOUND"):
        await world.append("r", b.step_started("missing"))
    with world.refused("STEP_FINISHED"):
        await world.append("r", b.step_started("s"))


async def test_starting_a_running_step_adds_an_attempt_and_keeps_the_start_time(world, skip):
    await world.create("r", b.step_created("s"))
    first = (await world.outcome("r", b.step_started("s"))).step
    await skip(b.MINUTE)
    second = (await world.outcome("r", b.step_started("s"))).step
    assert (first.attempt, second.attempt, b.status(second)) == (1, 2, "running")
    assert b.when(first.started_at) == b.when(second.started_at) < b.when(second.updated_at)


async def test_a_retry_makes_the_step_pending_and_the_next_start_counts_on(world):
    due, error = datetime(2100, 1, 1, tzinfo=UTC), {"message": "busy"}
    await world.create("r", b.step_created("s"), b.step_started("s"))
    step = (await world.outcome("r", b.step_retrying("s", data=error, retry_after=due))).step
    assert (b.status(step), b.value(step.error), b.when(step.retry_after)) == ("pending", error, due)
    step = (await world.outcome("r", b.step_started("s"))).step
    assert (b.status(step), step.attempt, b.value(step.error)) == ("running", 2, error)
    step = (await world.outcome("r", b.step_completed("s"))).step
    assert not step.HasField("error")


async def test_a_running_step_records_its_result_and_the_time(world):
    await world.create("r", *(event(name) for name in "ab" for event in (b.step_created, b.step_started)))
    completed = await world.outcome("r", b.step_completed("a", data={"n": 1}))
    failed = await world.outcome("r", b.step_failed("b", data={"message": "no"}))
    assert (b.status(completed.step), b.value(completed.step.output)) == ("completed", {"n": 1})
    assert (b.status(failed.step), b.value(failed.step.error)) == ("failed", {"message": "no"})
    for outcome in completed, failed:
        assert outcome.step.completed_at == outcome.step.updated_at == outcome.event.created_at
        assert await world.step("r", outcome.step.step_id) == outcome.step


async def test_only_a_running_step_takes_a_result(world):
    await world.create("r", b.step_created("done"), b.step_started("done"), b.step_completed("done"))
    await world.append("r", b.step_created("pending"))
    for result in b.step_completed, b.step_failed, b.step_retrying:
        with world.refused("STEP_NOT_RUNNING"):
            await world.append("r", result("pending"))
        with world.refused("STEP_FINISHED"):
            await world.append("r", result("done"))


async def test_steps_list_and_page_in_order_of_creation(world):
    await world.create("r", *(b.step_created(name, data=name) for name in "cab"), b.step_started("c"))
    listing = partial(world.list_steps, run_id="r")
    found = await pages(listing, "steps", limit=2)
    assert [[step.step_id for step in page] for page in found] == [["c", "a"], ["b"]]
    assert [step.step_id for step in await every(listing, "steps", limit=2, descending=True)] == list("bac")
    assert not any(step.HasField("input") for step in (await listing(omit_payloads=True)).steps)


async def test_an_unknown_step_is_not_found(world):
    await world.create("r")
    for run_id in "r", "unknown":
        with world.refused("STEP_NOT_FOUND"):
            await world.step(run_id, "s")


async def test_after_a_cancel_a_running_step_may_complete_but_a_pending_one_cannot_start(world):
    steps = b.step_created("running"), b.step_started("running"), b.step_created("pending")
    await world.create("r", *steps, b.run_cancelled())
    for event in b.step_started("pending"), b.step_completed("pending"), b.step_retrying("running"):
        with world.refused("RUN_FINISHED"):
            await world.append("r", event)
    late = await world.outcome("r", b.step_completed("running", data="late"))
    run = await world.run()
    assert (b.status(late.step), b.status(run)) == ("completed", "cancelled")
    assert run.updated_at == late.event.created_at
