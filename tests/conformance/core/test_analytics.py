from datetime import UTC, datetime
from functools import partial

from tests.conformance import build as b
from tests.conformance.world import every, pages
from worldgate.v1.views_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_PENDING


async def test_runs_are_found_by_attribute_status_and_time_of_creation(world, skip):
    times = {}
    for name, tier, region in (
        ("a", "gold", "eu"),
        ("b", "free", "eu"),
        ("c", "gold", "us"),
        ("d", "gold", "eu"),
    ):
        created = await world.create(name, attributes={"tier": tier, "region": region}, input=b.payload(1))
        times[name] = b.when(created.run.created_at)
        await skip(b.MINUTE)
    await world.append("c", b.run_completed(data=1))
    assert await world.found_ids(attributes={"tier": "gold"}) == ["a", "c", "d"]
    assert await world.found_ids(attributes={"tier": "gold", "region": "eu"}) == ["a", "d"]
    assert await world.found_ids(attributes={"tier": "none"}) == []
    assert await world.found_ids(statuses=[RUN_STATUS_COMPLETED]) == ["c"]
    assert await world.found_ids(statuses=[RUN_STATUS_PENDING], attributes={"tier": "gold"}) == ["a", "d"]
    assert await world.found_ids(start_time=times["b"], end_time=times["c"]) == ["b", "c"]
    assert await world.found_ids(start_time=times["b"], attributes={"region": "eu"}) == ["b", "d"]
    gold = partial(world.search_runs, attributes={"tier": "gold"})
    found = await pages(gold, "runs", limit=2)
    assert [[run.run_id for run in page] for page in found] == [["a", "c"], ["d"]]
    assert not any(run.HasField("input") or run.HasField("output") for run in found[0])
    assert [run.run_id for run in await every(gold, "runs", limit=1, descending=True)] == ["d", "c", "a"]


async def test_attribute_keys_list_sorted_with_their_run_counts(world, skip):
    first = await world.create("a", attributes={"tier": "gold", "region": "eu", "dropped": "1"})
    await skip(b.MINUTE)
    await world.create("b", attributes={"tier": "free"}, workflow_name="second")
    await world.set_attributes(run_id="a", changes=b.changes(dropped=None, Zone="1"))
    await world.append("b", b.run_started())
    keys = await every(world.list_attribute_keys, "keys", limit=2)
    assert [(key.key, key.run_count) for key in keys] == [("Zone", 1), ("region", 1), ("tier", 2)]
    assert keys[2].first_seen_at == first.run.created_at
    assert keys[2].last_seen_at == (await world.run("b")).updated_at
    for only_b in {"workflow_name": "second"}, {"start_time": b.when(first.run.created_at) + b.MINUTE}:
        keys = (await world.list_attribute_keys(**only_b)).keys
        assert [(key.key, key.run_count) for key in keys] == [("tier", 1)]


async def test_waits_list_in_order_of_creation_with_their_state(world):
    due = datetime(2100, 1, 1, tzinfo=UTC)
    await world.create("r", *(b.wait_created(name, resume_at=due, message_id=f"m{name}") for name in "cab"))
    completed = await world.outcome("r", b.wait_completed("a"))
    waits = await every(partial(world.list_waits, run_id="r"), "waits", limit=2)
    assert [(wait.wait_id, wait.message_id) for wait in waits] == [("c", "mc"), ("a", "ma"), ("b", "mb")]
    assert {b.when(wait.resume_at) for wait in waits} == {due}
    assert [wait.HasField("completed_at") for wait in waits] == [False, True, False]
    assert waits[1].completed_at == completed.event.created_at
    assert (await world.get_wait(run_id="r", wait_id="a")).wait == waits[1]


async def test_unknown_waits_and_their_unknown_runs_are_not_found(world):
    await world.create("r")
    with world.refused("WAIT_NOT_FOUND"):
        await world.get_wait(run_id="r", wait_id="unknown")
    with world.refused("RUN_NOT_FOUND"):
        await world.get_wait(run_id="unknown", wait_id="w")
    with world.refused("RUN_NOT_FOUND"):
        await world.list_waits(run_id="unknown")
