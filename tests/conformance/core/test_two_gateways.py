import asyncio

from tests.conformance import build as b
from tests.conformance.world import blocked


async def test_concurrent_appends_take_gapless_slots_that_both_gateways_see_alike(world, other):
    await world.create("r")
    appends = [(world, other)[n % 2].outcome("r", b.step_created(f"s{n}")) for n in range(40)]
    outcomes = await asyncio.gather(*appends)
    log = await world.log()
    assert b.slots(log) == list(range(1, 42))
    assert sorted((outcome.event for outcome in outcomes), key=lambda event: event.slot) == log[1:]
    assert await other.log() == log


async def test_of_concurrent_claims_exactly_one_wins(world, other):
    for n in range(6):
        await world.create(f"r{n}")
    claims = [(world, other)[n % 2].outcome(f"r{n}", b.hook_created(f"h{n}", token="t")) for n in range(6)]
    events = [outcome.event for outcome in await asyncio.gather(*claims)]
    (winner,) = [event.run_id for event in events if b.kind(event) == "hook_created"]
    named = [event.hook_conflict.conflicting_run_id for event in events if event.run_id != winner]
    assert named == [winner] * 5
    assert (await other.owner("t")).run_id == winner


async def test_a_session_on_one_gateway_locks_out_the_other_whose_readers_follow_it(world, other):
    out = {"run_id": "r", "name": "out"}
    await world.create("r")
    session = (await world.open_write_session(**out)).session_id
    with other.refused("STREAM_LOCKED"):
        await other.open_write_session(**out)
    with other.refused("STREAM_LOCKED"):
        await other.write_chunk(**out, chunk=b"x")
    reading = await blocked(other.chunks(wait=b.LONG))
    await world.write_chunks(**out, session_id=session, chunks=[b"a"])
    assert await reading == [b"a"]
    reading = await blocked(other.get_chunks(**out, start_index=1, wait=b.LONG))
    await world.end_write_session(**out, session_id=session, close=True)
    assert (await reading).done
