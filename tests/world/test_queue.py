from datetime import timedelta
from functools import partial

import pytest

from tests.conformance import build as b
from tests.conformance.world import blocked, every
from tests.world.bench import LEASE, bodies
from worldgate.v1.messages_pb2 import MessageState


async def state(world, message_id):
    return MessageState.Name((await world.message(message_id)).state).rpartition("_")[2].lower()


async def kill(world, *names):
    ids = [(await world.send(name)).message_id for name in names]
    for delivery in await world.due():
        await world.retry(lease_token=delivery.lease_token, give_up=True)
    return ids


async def test_a_message_is_delayed_ready_leased_and_then_gone_without_a_trace(world):
    sent = (await world.send("hello", delay=b.HOUR, headers={"trace": "1"})).message_id
    assert (await state(world, sent), await world.depth(), await world.due()) == ("delayed", (0, 1, 0, 0), [])
    await world.skip(2 * b.HOUR)
    assert (await state(world, sent), await world.depth()) == ("ready", (1, 0, 0, 0))
    assert b.HOUR <= (await world.get_depth()).queues[0].depth.oldest_age.ToTimedelta() < 2 * b.HOUR
    delivery = await world.take(worker_id="w")
    assert (await state(world, sent), await world.depth(), await world.due()) == ("leased", (0, 0, 1, 0), [])
    assert delivery.message == await world.message(sent)
    assert (bodies([delivery]), dict(delivery.message.headers), delivery.after_crash) == (
        ["hello"],
        {"trace": "1"},
        False,
    )
    await world.ack(lease_tokens=[delivery.lease_token])
    lasting = [name for name, expiry in world.stored.expiries("").items() if expiry < 0]
    assert (lasting, world.stored.traces(delivery.message.message_id)) == (
        [f"{world.stored.prefix}:clock"],
        [],
    )


async def test_a_receive_takes_one_message_for_thirty_seconds_by_default(world):
    await world.enqueue(messages=[{}, {}])
    (delivery,) = (await world.receive()).deliveries
    now = b.when((await world.skip(timedelta(0))).now)
    lease = timedelta(seconds=30)
    assert b.when(delivery.message.created_at) + lease <= b.when(delivery.message.due_at) <= now + lease


async def test_a_waiting_receive_wakes_for_a_new_message_and_for_one_that_falls_due(world, other):
    for delay in None, b.BRIEF:
        receiving = await blocked(other.take(queues=["a", "b"], wait=b.LONG))
        await world.send("x", queue="b", delay=delay)
        assert bodies([await receiving]) == ["x"]


async def test_a_waiting_receive_takes_over_when_a_lease_runs_out(world, other):
    await world.send("x")
    lease = (await world.take()).lease_token
    receiving = await blocked(other.take(wait=b.LONG))
    await world.extend(lease_tokens=[lease], lease=b.BRIEF)
    assert (await receiving).after_crash


async def test_extending_keeps_a_message_from_others(world):
    await world.send()
    await world.extend(lease_tokens=[(await world.take()).lease_token], lease=2 * b.HOUR)
    await world.skip(b.HOUR)
    assert not await world.due()
    await world.skip(b.HOUR)
    assert (await world.take()).message.attempt == 2


async def test_a_batch_lingers_until_it_is_full_or_old(world):
    batch = {"max_messages": 2, "linger": b.HOUR}
    await world.send(1)
    receiving = await blocked(world.due(**batch, wait=b.LONG))
    await world.send(2)
    assert bodies(await receiving) == [1, 2]
    await world.send(3, queue="slow")
    assert not await world.due(**batch, queues=["slow"])
    await world.skip(b.HOUR)
    assert bodies(await world.due(**batch, queues=["slow"])) == [3]
    await world.send(4, queue="slow")
    assert bodies(await world.due(queues=["slow"], linger=b.BRIEF, wait=b.LONG)) == [4]


async def test_an_ack_names_lost_leases_and_fails_only_if_all_are(world):
    await world.send()
    lease = (await world.take()).lease_token
    assert (await world.ack(lease_tokens=["lost, too", lease])).lost_lease_tokens == ["lost, too"]
    with world.refused("LEASE_LOST"):
        await world.ack(lease_tokens=[lease])


async def test_retries_back_off_by_doubling_up_to_five_minutes(world):
    sent = (await world.send()).message_id
    for seconds in 1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300:
        lease = (await world.take(max_attempts=99)).lease_token
        before = b.when((await world.skip(timedelta(0))).now)
        await world.retry(lease_token=lease, error="é" * 3000)
        after = b.when((await world.skip(timedelta(seconds=seconds))).now)
        message = await world.message(sent)
        assert before + timedelta(seconds=seconds) <= b.when(message.due_at) <= after
    assert message.last_error == "é" * 2000


@pytest.mark.parametrize(("sdk", "attempts"), [("", 4), ("typescript", 64)])
async def test_a_message_out_of_attempts_becomes_a_dead_letter(world, sdk, attempts):
    sent = (await world.send(sdk=sdk)).message_id
    for attempt in range(1, attempts + 1):
        delivery = await world.take(sdk=sdk)
        assert (delivery.message.message_id, delivery.message.attempt) == (sent, attempt)
        retried = await world.retry(lease_token=delivery.lease_token, delay=timedelta(0), error="bad")
        assert retried.exhausted == (attempt == attempts)
    assert (await state(world, sent), await world.depth(), await world.due(sdk=sdk)) == (
        "dead",
        (0, 0, 0, 1),
        [],
    )


async def test_a_consumer_can_discard_what_is_out_of_attempts(world):
    await world.enqueue(messages=[{}, {}])
    failed, _crashed = await world.due(max_attempts=1, discard_exhausted=True)
    assert (await world.retry(lease_token=failed.lease_token)).exhausted
    await world.skip(LEASE)
    assert (await world.due(), await world.depth()) == ([], (0, 0, 0, 0))


async def test_rescheduling_spends_no_attempt(world):
    await world.send()
    for _ in range(3):
        delivery = await world.take(max_attempts=1)
        assert (delivery.message.attempt, delivery.after_crash) == (1, False)
        due = b.when(delivery.message.due_at) + b.HOUR
        await world.reschedule(lease_token=delivery.lease_token, not_before=due, reason="not yet")
        message = await world.message(delivery.message.message_id)
        assert (b.when(message.due_at), message.last_error, await world.due()) == (due, "not yet", [])
        await world.skip(2 * b.HOUR)


async def test_a_message_that_kills_its_workers_dies_alone_and_can_be_redriven(world):
    await world.enqueue(messages=[{"body": b.payload(name)} for name in ("a", "poison", "b", "c")])
    handled, crashes = [], 0
    while batch := await world.due(max_messages=3):
        assert len(batch) == 1 or not any(delivery.after_crash for delivery in batch)
        if "poison" in bodies(batch):
            crashes += 1
            await world.skip(LEASE)
        else:
            handled += bodies(batch)
            await world.ack(lease_tokens=[delivery.lease_token for delivery in batch])
    (dead,) = (await world.list_dead_letters(queue="default")).messages
    assert (sorted(handled), crashes, b.value(dead.body), dead.attempt) == (["a", "b", "c"], 4, "poison", 4)
    assert "lease ran out" in dead.last_error
    await world.redrive(queue="default")
    assert (await world.take()).message.attempt == 1


async def test_dead_letters_list_in_order_and_are_redriven_by_id_or_all(world):
    ids = await kill(world, "a", "b", "c")
    listing = partial(world.list_dead_letters, queue="default")
    assert [dead.message_id for dead in await every(listing, "messages", limit=2)] == ids
    assert [dead.message_id for dead in await every(listing, "messages", limit=2, descending=True)] == ids[
        ::-1
    ]
    assert (await world.redrive(queue="another", message_ids=ids)).redriven == 0
    some = await world.redrive(queue="default", message_ids=[ids[1], ids[1], "unknown"])
    assert (some.redriven, some.remaining, bodies(await world.due())) == (1, 2, ["b"])
    rest = await world.redrive(queue="default")
    assert (rest.redriven, rest.remaining, bodies(await world.due())) == (2, 0, ["a", "c"])


async def test_cancelling_removes_a_dead_or_leased_message(world):
    (dead,) = await kill(world, "dead")
    await world.send()
    delivery = await world.take()
    for message_id in dead, delivery.message.message_id:
        await world.cancel_message(message={"message_id": message_id})
    assert world.stored.names() == [f"{world.stored.prefix}:stats"]
    with world.refused("LEASE_LOST"):
        await world.ack(lease_tokens=[delivery.lease_token])


async def test_depth_lists_the_queues_that_hold_something_sorted_by_name(world):
    await kill(world, "dead")
    await world.enqueue(messages=[{"queue": name} for name in ("é", "z", "a/b", "a", "a")])
    found = [(each.queue, each.depth.ready, each.dead) for each in (await world.get_depth()).queues]
    assert found == [("a", 2, 0), ("a/b", 1, 0), ("default", 0, 1), ("z", 1, 0), ("é", 1, 0)]
    assert (await world.depth("a"), await world.depth("unknown")) == ((2, 0, 0, 0), (0, 0, 0, 0))


async def test_depth_says_when_it_is_cut_short(world):
    await world.enqueue(messages=[{"queue": f"q{n}"} for n in range(1000)])
    assert not (await world.get_depth()).truncated
    await world.send(queue="one more")
    depth = await world.get_depth()
    assert (depth.truncated, len(depth.queues)) == (True, 1000)


async def test_a_thousand_sleeping_lanes_do_not_hide_a_due_message(world):
    for half in "ab":
        await world.enqueue(messages=[{"workflow_name": f"{half}{n}", "delay": b.DAY} for n in range(600)])
    await world.send("due", workflow_name="z")
    assert bodies(await world.due(wait=b.LONG)) == ["due"]


SETTLEMENTS = {
    "enqueue": lambda world, d, **id: world.enqueue(messages=[{}], ack_lease_token=d.lease_token, **id),
    "ack": lambda world, d, **id: world.ack(lease_tokens=[d.lease_token], **id),
    "retry": lambda world, d, **id: world.retry(lease_token=d.lease_token, give_up=True, **id),
    "reschedule": lambda world, d, **id: world.reschedule(lease_token=d.lease_token, **id),
    "cancel": lambda world, d, **id: world.cancel_message(message={"message_id": d.message.message_id}, **id),
    "redrive": lambda world, d, **id: world.redrive(queue="default", **id),
}


@pytest.mark.parametrize("act", SETTLEMENTS.values(), ids=SETTLEMENTS)
async def test_a_repeat_with_a_request_id_gets_the_first_answer_and_changes_nothing(world, other, act):
    await kill(world, "dead")
    await world.send()
    delivery = await world.take()
    first = await act(world, delivery, request_id="Receipt")
    before = world.stored.snapshot()
    assert await act(other, delivery, request_id="Receipt") == first
    assert world.stored.snapshot() == before
    (expiry,) = world.stored.expiries("Receipt").values()
    assert 10 * 60_000 <= expiry - delivery.message.created_at.ToMilliseconds() < 15 * 60_000
