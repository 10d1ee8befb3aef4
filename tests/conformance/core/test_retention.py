import pytest

from tests.conformance import build as b
from tests.conformance.gateways import RETENTION, RETENTIONS
from tests.support import eventually


async def fill(world, name, **run):
    """A run with one of everything, all named after it."""
    events = [
        b.run_started(),
        b.step_created("s", data=1),
        b.step_started("s"),
        b.wait_created("w"),
        b.hook_created(f"{name}Hook", token=f"{name}Token"),
    ]
    await world.create(name, *events, attributes={"owner": name}, **run)
    await world.write_chunk(run_id=name, name="out", chunk=b"x")


async def finish(world, name):
    """Returns when it finished, in Unix milliseconds."""
    return (await world.append(name, b.run_completed())).run.completed_at.ToMilliseconds()


def own_expiries(world, name):
    """An attribute's index is named after its value, but belongs to no one run."""
    return {expiry for key, expiry in world.stored.expiries(name).items() if ":attr:" not in key}


async def test_every_key_of_a_finished_run_expires_together_and_late_writes_keep_that(world):
    await fill(world, "Finished")
    await fill(world, "Unfinished")
    expiry = await finish(world, "Finished") + RETENTION.total_seconds() * 1000
    assert own_expiries(world, "Finished") == {expiry}
    assert own_expiries(world, "Unfinished") == {-1}
    await world.append("Finished", b.step_completed("s", data="late"))
    await world.write_chunk(run_id="Finished", name="late", chunk=b"x")
    await world.close_stream(run_id="Finished", name="only closed")
    await world.open_write_session(run_id="Finished", name="only locked")
    assert own_expiries(world, "Finished") == {expiry}


@pytest.mark.parametrize("workflow", ["weekly", "forever"])
async def test_a_workflows_own_period_overrides_the_default_and_zero_keeps_the_run(world, workflow):
    await fill(world, "Finished", workflow_name=workflow)
    finished_at, period = await finish(world, "Finished"), RETENTIONS[workflow].total_seconds() * 1000
    assert own_expiries(world, "Finished") == {finished_at + period if period else -1}


async def test_an_expired_run_leaves_no_key_and_no_index_entry(world):
    await fill(world, "Expired", workflow_name="fleeting")
    await fill(world, "Kept", workflow_name="fleeting")
    assert world.stored.traces("Expired")
    await finish(world, "Expired")
    await eventually(lambda: not world.stored.traces("Expired"))
    with world.refused("RUN_NOT_FOUND"):
        await world.run("Expired")
    assert await world.run_ids() == await world.found_ids() == ["Kept"]
    assert [hook.run_id for hook in (await world.list_hooks()).hooks] == ["Kept"]
    assert [key.run_count for key in (await world.list_attribute_keys()).keys] == [1]
    await fill(world, "Expired")
    assert await world.chunks("Expired") == [b"x"]
