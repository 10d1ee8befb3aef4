"""Starts that arrive together share a call of the store, and each gets its own answer."""

import asyncio

import pytest

from tests.conformance import build as b
from tests.conformance.transport import Refused
from tests.support import eventually
from tests.vault.worlds import Worlds
from tests.world.bench import FLOWS
from worldgate.v1.views_pb2 import RUN_STATUS_COMPLETED


@pytest.fixture
async def world(redis, namespace):
    """In this process, where calls that are gathered are sure to arrive together."""
    async with Worlds(redis, prefix=namespace) as worlds:
        # The first start reads the registered workflows, and those behind it would follow one by one.
        await (world := worlds()).start("first", queue="elsewhere")
        yield world


async def test_a_conflict_a_repeat_and_a_broken_key_touch_only_their_own_starts(world, redis, namespace):
    await world.start("old", input=b.payload([1, 2]))
    with redis.client() as connection:
        connection.set(f"{{{namespace}:default}}:run:broken", "not a hash")
    for extra in [], [("broken", b"1")]:
        new = f"new{len(extra)}"
        starts = [(new, b"1"), ("old", b"2"), ("old", b"[1,   2]"), (new, b"1"), (new, b"3"), *extra]
        found = await asyncio.gather(
            *(
                world.start(id, input={"data": data, "content_type": "application/json"})
                for id, data in starts
            ),
            return_exceptions=True,
        )
        outcomes = [each.reason if isinstance(each, Refused) else each.replayed for each in found]
        assert outcomes == [False, "RUN_CONFLICT", True, True, "RUN_CONFLICT", *["INTERNAL"] * len(extra)]


async def test_each_run_keeps_its_own_input_and_options_and_is_delivered_as_stored(world):
    receiving = asyncio.create_task(world.receive(**FLOWS, max_messages=50, worker_id="w", wait=b.LONG))
    await eventually(lambda: is_seating(world))
    await asyncio.gather(
        *(world.start(f"r{n}", input=b.payload(n), attributes={"odd": str(n % 2)}) for n in range(80))
    )
    seated = (await receiving).deliveries
    deliveries = [*seated, *await world.due(**FLOWS)]
    assert len(seated) == 50 and len(deliveries) == 80
    for delivery in deliveries:
        (event,), number = delivery.events, int(delivery.message.run_id[1:])
        assert (b.value(event.payload), event.run_created.attributes["odd"]) == (number, str(number % 2))
        assert [event] == await world.log(delivery.message.run_id)
        assert delivery.message == await world.message(delivery.message.message_id)


async def test_a_caller_who_leaves_does_not_take_the_others_with_it(world):
    starts = [asyncio.create_task(world.start(f"r{n}")) for n in range(3)]
    await asyncio.sleep(0)
    starts[0].cancel()
    assert [each.run.run_id for each in await asyncio.gather(*starts[1:])] == ["r1", "r2"]


async def test_closing_waits_for_the_errands_that_errands_leave(world):
    context, done = world.inner.context, []

    async def errand(more):
        await asyncio.sleep(0)
        if more:
            context.run_errand(errand(more - 1))
        done.append(more)

    context.run_errand(errand(50))
    await world.inner.close()
    assert done[-1] == 0


async def test_a_brief_waiter_gets_the_output_and_another_beside_it_the_whole_run(world):
    for briefs in [True], [True, False]:
        run_id = f"r{len(briefs)}"
        waiting = [asyncio.create_task(world.start(run_id, wait=b.LONG, brief=brief)) for brief in briefs]
        (delivery,) = (await world.receive(**FLOWS, wait=b.LONG)).deliveries
        ending = {"run_id": run_id, "lease_token": delivery.lease_token, "known_event_count": 1}
        await world.complete_steps(completions=[ending | {"output": b.payload("out")}])
        brief, *whole = [each.run for each in await asyncio.gather(*waiting)]
        assert (brief.run_id, brief.status, b.value(brief.output)) == (run_id, RUN_STATUS_COMPLETED, "out")
        assert whole == [await world.run(run_id)] * len(whole)


async def test_a_waiter_never_gets_the_output_of_a_worker_that_has_lost_the_run(world):
    waiting = [asyncio.create_task(world.start(wait=b.LONG, brief=brief)) for brief in (True, False)]
    await world.start()
    (lost,) = (await world.receive(**FLOWS, lease=b.HOUR)).deliveries
    await world.reschedule(lease_token=lost.lease_token)
    held = await world.take(**FLOWS)
    await world.complete_steps(
        completions=[
            {"run_id": "r", "lease_token": each.lease_token, "known_event_count": 1, "output": b.payload(out)}
            for each, out in ((held, "stored"), (lost, "dropped"))
        ]
    )
    runs = [await world.run(), *(each.run for each in await asyncio.gather(*waiting))]
    assert [b.value(run.output) for run in runs] == ["stored"] * 3


def is_seating(world):
    boards = world.inner.context.dispatcher._boards.values()
    return any(board.takers and board.paused is not None for board in boards)


async def test_a_start_that_waits_for_the_archive_holds_up_no_other(redis, namespace, tmp_path):
    async with Worlds(redis, prefix=namespace) as worlds:
        world = worlds(archive_url=tmp_path.as_uri())
        await world.start("old")
        await world.terminate_run(run_id="old")
        await world.skip(b.DAY)
        await world.inner.archivist.visit("default")
        # No download gets a turn, as when the store hangs.
        turns = world.inner.context.db._lender._downloads = asyncio.Semaphore(0)
        old, new = (asyncio.create_task(world.start(id)) for id in ("old", "new"))
        await asyncio.wait([new], timeout=20)
        answered = old.done(), new.done()
        turns.release()
        assert (answered, (await old).replayed, (await new).replayed) == ((False, True), True, False)
