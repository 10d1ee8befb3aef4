import asyncio

import pytest

from tests.conformance import build as b
from tests.world.bench import LEASE, bodies
from worldgate.v1.messages_pb2 import (
    DEDUPE_NONE,
    DEDUPE_REPLACE,
    DEDUPE_UNSPECIFIED,
    DEDUPE_UNTIL_ACK,
    DEDUPE_UNTIL_RUN_END,
)

WINDOW = 7 * b.DAY
ALARM = {"key": "alarm", "dedupe": DEDUPE_REPLACE}


async def finish(world, **worker):
    await world.ack(lease_tokens=[(await world.take(**worker)).lease_token])


async def test_a_command_id_is_held_while_its_message_exists_and_for_the_window_after(world):
    first = await world.send("first", key="k")
    await world.skip(2 * WINDOW)
    second = await world.send("bodies are not compared", key="k")
    assert (first.duplicate, second.duplicate, second.message_id) == (False, True, first.message_id)
    await finish(world)
    await world.skip(WINDOW - b.HOUR)
    assert await world.send(key="k") == second
    await world.skip(b.HOUR)
    assert not (await world.send(key="k")).duplicate
    assert set(world.stored.expiries("").values()) == {-1}


async def test_of_many_sends_with_one_key_one_is_queued(world, other):
    sent = await asyncio.gather(*((world, other)[n % 2].send(key="k") for n in range(20)))
    batch = (await world.enqueue(messages=[{"key": "j"}, {"key": "j"}])).enqueued
    assert [each.duplicate for each in (*sent, *batch)].count(False) == len(await world.due()) == 2


async def test_an_append_reports_which_of_its_messages_were_duplicates(world):
    await world.create("r")
    first, second, third = (await world.append("r", enqueue=[{"key": key} for key in "kkj"])).enqueued
    assert [each.duplicate for each in (first, second, third)] == [False, True, False]
    assert first.message_id == second.message_id != third.message_id


async def test_a_key_that_is_only_carried_keeps_nothing_out(world):
    for _ in range(2):
        await world.send(key="k", dedupe=DEDUPE_NONE)
    assert [delivery.message.key for delivery in await world.due()] == ["k", "k"]


async def test_a_key_can_be_held_until_its_message_is_acknowledged_or_cancelled(world):
    key = {"key": "k", "dedupe": DEDUPE_UNTIL_ACK}
    await world.send(**key)
    lease = (await world.take()).lease_token
    assert (await world.send(**key)).duplicate
    successor = await world.enqueue(messages=[key], ack_lease_token=lease)
    assert not successor.enqueued[0].duplicate
    await world.cancel_message(message={"queue": "default", "key": "k"})
    assert world.stored.names() == []


async def test_a_key_can_be_held_for_as_long_as_its_run_is_stored(world):
    key = {"run_id": "r", "key": "k", "dedupe": DEDUPE_UNTIL_RUN_END}
    await world.create("r", sdk="python", workflow_name="forever")
    await world.send(**key)
    await finish(world, sdk="python")
    await world.append("r", b.run_completed())
    await world.skip(2 * WINDOW)
    assert (await world.send(**key)).duplicate


@pytest.mark.parametrize("run_id", ["", "unknown"])
async def test_without_a_run_such_a_key_is_held_for_the_window(world, run_id):
    key = {"run_id": run_id, "key": "k", "dedupe": DEDUPE_UNTIL_RUN_END}
    await world.send(**key)
    await finish(world)
    assert (await world.send(**key)).duplicate
    await world.skip(WINDOW)
    assert not (await world.send(**key)).duplicate


async def test_a_key_is_scoped_to_its_run_or_else_its_queue(world):
    scopes = [{"queue": "a"}, {"queue": "b"}, {"queue": "a", "run_id": "a"}, {"queue": "a", "run_id": "b"}]
    assert not any([(await world.send(key="k", **scope)).duplicate for scope in scopes])
    assert (await world.send(key="k", queue="c", run_id="a")).duplicate


async def test_a_new_alarm_takes_the_place_of_the_old_one(world):
    await world.send("old", delay=b.HOUR, **ALARM)
    assert not (await world.send("new", delay=b.DAY, **ALARM)).duplicate
    assert (
        b.value((await world.get_message(message={"queue": "default", "key": "alarm"})).message.body) == "new"
    )
    await world.skip(2 * b.HOUR)
    assert not await world.due()
    await world.skip(b.DAY)
    assert bodies(await world.due()) == ["new"]


@pytest.mark.parametrize("ending", ["ack", "retry", "crash"])
async def test_an_alarm_set_by_its_own_handler_outlives_the_old_one(world, ending):
    await world.send("old", **ALARM)
    lease = (await world.take()).lease_token
    await world.send("new", delay=b.DAY, **ALARM)
    if ending == "ack":
        await world.ack(lease_tokens=[lease])
    elif ending == "retry":
        await world.retry(lease_token=lease)
    await world.skip(LEASE)
    assert not await world.due()
    await world.send("newest", **ALARM)
    await world.skip(b.DAY)
    assert bodies(await world.due()) == ["newest"]


@pytest.mark.parametrize("dedupe", [DEDUPE_UNSPECIFIED, DEDUPE_UNTIL_ACK])
async def test_rescheduling_can_change_the_key_and_yields_to_its_holder(world, dedupe):
    await world.send("moved", key="a", dedupe=dedupe)
    for key in "a", "b":
        await world.reschedule(lease_token=(await world.take()).lease_token, key=key)
    assert (await world.send(key="b", dedupe=dedupe)).duplicate
    lease = (await world.take()).lease_token
    await world.send("holder", key="c", dedupe=dedupe)
    await world.reschedule(lease_token=lease, key="c")
    assert bodies(await world.due()) == ["holder"]
