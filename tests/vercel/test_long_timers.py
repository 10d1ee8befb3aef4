import json
import math
import time

import pytest

from tests.vercel.flows import approval, nap
from tests.vercel.rig import DAY, HOUR, MINUTE
from tests.vercel.stand_ins.qstash import CURRENT_KEY, NEXT_KEY, signature
from tests.vercel.stand_ins.queues import Fault
from worldgate_server.vercel import QStash


async def live_through(rig, days, **options):
    """No sweep helps."""
    for _ in range(days):
        await rig.skip(DAY)
        await rig.qstash.ring(rig.http)
        await rig.push_all(**options)


async def asleep(rig, seconds, **env):
    client = await rig.deploy(nap, env=rig.qstash_env | env)
    run = await client.start(nap, seconds)
    await rig.push_all()
    return run


@pytest.mark.parametrize(
    ("env", "refusal", "timers"),
    [
        ({"QSTASH_TOKEN": ""}, None, 0),
        ({}, None, 4),
        ({"WORLDGATE_QSTASH_MAX_DELAY": "365d"}, None, 1),
        ({}, 429, 0),
    ],
    ids=["no QStash", "hops", "long plan", "QStash refuses"],
)
async def test_a_sleep_of_thirty_days_ends_on_time(rig, env, refusal, timers):
    rig.qstash.refusal = refusal
    rig.qstash.max_delay = (365 if timers == 1 else 7) * DAY
    run = await asleep(rig, 30 * DAY, **env)
    await live_through(rig, 29)
    assert await run.status() == "running"
    await live_through(rig, 1)
    await rig.skip(MINUTE)
    await rig.qstash.ring(rig.http)
    assert await rig.finish(run) == "awake"
    assert (rig.qstash.rung, rig.qstash.cancelled) == (timers, [])
    assert max(message.delay_seconds for message in rig.queues.messages) <= 6 * DAY
    assert len(rig.queues.made("publish")) <= 7


async def test_six_days_go_to_the_queue_and_more_to_qstash(rig):
    await asleep(rig, 6 * DAY)
    assert rig.qstash.timers == {}
    await asleep(rig, 6 * DAY + HOUR)
    (timer,) = rig.qstash.timers.values()
    assert (timer.url, timer.retries) == (f"{rig.base_url}/callbacks/qstash", 5)
    assert json.loads(timer.body).keys() == {"id"}
    assert 0 <= time.time() + 6 * DAY + HOUR + 1 - timer.not_before < 60


async def test_a_timer_is_released_onto_the_topic_of_its_record(rig):
    env = {"WORLDGATE_ROUTES": '{"nap": "backfill"}', "WORLDGATE_VERCEL_TOPICS": '{"backfill": "slow"}'}
    run = await asleep(rig, 8 * DAY, **env)
    await rig.push_all(topic="slow")
    await live_through(rig, 9, topic="slow")
    assert rig.qstash.rung == 1 and await run.status() == "completed"


async def test_a_timer_is_cancelled_with_its_record_or_when_the_run_wakes_sooner(rig):
    client = await rig.deploy(approval, env=rig.qstash_env)
    cancelled, answered = [await client.start(approval, 30 * DAY) for _ in range(2)]
    await rig.push_all()
    assert len(rig.qstash.timers) == 2
    await cancelled.cancel()
    await answered.send_event("answer", "yes")
    assert rig.qstash.timers == {} and len(rig.qstash.cancelled) == 2
    assert await rig.finish(answered) == "yes"


async def test_a_timer_that_qstash_loses_is_found_by_the_sweep(rig):
    run = await asleep(rig, 8 * DAY)
    rig.qstash.timers.clear()
    await rig.skip(8 * DAY + MINUTE)
    await rig.sweep()
    assert await rig.finish(run) == "awake"


async def test_a_callback_fails_until_its_wake_up_is_published(rig):
    run = await asleep(rig, 8 * DAY)
    rig.queues.faults = [Fault("publish", 429, times=math.inf)]
    await live_through(rig, 9)
    assert rig.qstash.rung == 0
    rig.queues.faults = []
    await live_through(rig, 1)
    assert rig.qstash.rung == 1 and await run.status() == "completed"


@pytest.mark.parametrize("alone", [False, True])
async def test_only_a_callback_that_qstash_signed_for_this_url_and_body_is_taken(rig, alone):
    run = await asleep(rig, 8 * DAY)
    if alone:
        rig.site = QStash(rig.current)
    await rig.skip(8 * DAY + MINUTE)
    (timer,) = rig.qstash.timers.values()
    url, body, now = timer.url, timer.body, int(time.time())

    async def status(token, sent=body):
        return (await rig.http.post(url, content=sent, headers={"upstash-signature": token})).status_code

    refused = {
        "unsigned": "",
        "junk": "a.b.c",
        "forged": signature(url, body, "sig_a-key-that-is-not-one-of-the-two"),
        "no algorithm": signature(url, body, None, algorithm="none"),
        "other algorithm": signature(url, body, algorithm="HS384"),
        "expired": signature(url, body, nbf=now - 400, exp=now - 100),
        "early": signature(url, body, nbf=now + 400, exp=now + 700),
        "endless": signature(url, body, exp=None),
        "wrong issuer": signature(url, body, iss="Upstas"),
        "wrong URL": signature(url + "/", body),
        "no URL": signature(url, body, sub=None),
        "altered body": signature(url, body + b" "),
        "no body": signature(url, body, body=None),
    }
    assert {name: await status(token) for name, token in refused.items()} == dict.fromkeys(refused, 401)
    assert await rig.push() is None
    assert await status(signature(url, b"[]"), b"[]") == 400
    unpadded = "XiuSzFfOYY37tUhEoxd15Llcb7VS7mv1oGgTPBLSrZA"
    assert await status(signature(url, b"", CURRENT_KEY, body=unpadded, nbf=now + 10), b'{"id":"x"}') == 204
    assert await status(signature(url, body, NEXT_KEY)) == 204
    assert await rig.finish(run) == "awake"
