"""Each stand-in answers its vendor's own client as the service does."""

import time

import pytest
import qstash as vendor_qstash
import vercel.queue as vendor_queue
from qstash.errors import QStashError, SignatureError
from upstash_redis.asyncio import Redis
from upstash_redis.errors import UpstashError
from vercel.queue.testing import clear_subscriptions

from tests.vercel.rig import DAY, TOPIC
from tests.vercel.stand_ins import qstash, queues, upstash
from tests.vercel.stand_ins.queues import Fault


def queue_client(rig, token=queues.TOKEN, deployment=vendor_queue.ALL_DEPLOYMENTS):
    return vendor_queue.QueueClient(
        base_url=rig.queue_origin, token=token, region="iad1", deployment=deployment
    )


async def test_upstash(rig):
    def connect(token):
        return Redis(rig.env["UPSTASH_REDIS_REST_URL"], token, allow_telemetry=False, rest_retries=0)

    key = rig.prefix
    async with connect(upstash.TOKEN) as redis:
        assert await redis.set(key, "é", px=60_000) is True
        pipeline = redis.pipeline()
        pipeline.get(key)
        pipeline.get(f"{key}:missing")
        pipeline.eval("return {1, {ARGV[1]}}", args=["x"])
        assert await pipeline.exec() == ["é", None, [1, ["x"]]]
        with pytest.raises(UpstashError, match=r"^NOSCRIPT"):
            await redis.evalsha("0" * 40)
    assert "1" in rig.upstash.sync_tokens_seen
    async with connect("wrong") as redis:
        with pytest.raises(UpstashError, match="Unauthorized"):
            await redis.get(key)


async def test_qstash(rig):
    messages = vendor_qstash.AsyncQStash(
        qstash.TOKEN, base_url=rig.qstash_env["QSTASH_URL"], retry=False
    ).message
    url, now = f"{rig.base_url}/callbacks/qstash", int(time.time())
    first, again = [
        await messages.publish_json(
            url=url, body={"id": "x"}, not_before=now + DAY, deduplication_id="a", retries=5
        )
        for _ in range(2)
    ]
    assert (again.message_id, again.deduplicated, first.deduplicated) == (first.message_id, True, False)
    timer = rig.qstash.timers[first.message_id]
    assert (timer.url, timer.not_before, timer.retries) == (url, now + DAY, 5)
    with pytest.raises(QStashError, match="maxDelay"):
        await messages.publish_json(url=url, body={}, not_before=now + 8 * DAY)
    await messages.cancel(first.message_id)
    with pytest.raises(QStashError, match="404"):
        await messages.cancel(first.message_id)

    receiver = vendor_qstash.Receiver(qstash.CURRENT_KEY, qstash.NEXT_KEY)
    for key in (qstash.CURRENT_KEY, qstash.NEXT_KEY):
        receiver.verify(signature=qstash.signature(url, timer.body, key), body=timer.body.decode(), url=url)
    with pytest.raises(SignatureError):
        receiver.verify(signature=qstash.signature(url, timer.body), body="{}", url=url)


async def test_queue_failures(rig):
    with pytest.raises(vendor_queue.UnauthorizedError):
        await queue_client(rig, "wrong").send(TOPIC, {})
    rig.queues.deleted_deployments.add("dpl_old")
    with pytest.raises(vendor_queue.ConsumerDiscoveryError):
        await queue_client(rig, deployment="dpl_old").send(TOPIC, {})
    rig.queues.faults = [
        Fault("publish", 202),
        Fault("publish", 409),
        Fault("publish", 429, {"retry-after": "7"}),
    ]
    with pytest.warns(UserWarning, match="deferred"):
        assert await queue_client(rig).send(TOPIC, {}) is None
    with pytest.raises(vendor_queue.DuplicateIdempotencyKeyError):
        await queue_client(rig).send(TOPIC, {}, idempotency_key="k")
    with pytest.raises(vendor_queue.ThrottledError):
        await queue_client(rig).send(TOPIC, {})


@pytest.mark.parametrize("form", ["inline", "routing-only"])
async def test_the_vendor_reads_our_wake_up_from_a_callback(rig, form):
    message_id = await rig.world().client.queue("photos").send("cat")
    headers, body = rig.queues.next_push(TOPIC, form)
    payloads = []
    rig.stack.callback(clear_subscriptions)

    @vendor_queue.subscribe(topic=TOPIC, consumer_group=queues.GROUP)
    async def receive(payload: dict[str, str]) -> None:
        payloads.append(payload)

    await queue_client(rig).accept_and_handle(body, headers)
    assert payloads == [{"id": message_id}] and rig.queues.unacknowledged() == []
