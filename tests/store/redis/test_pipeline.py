"""Batches that share a connection to Redis."""

import asyncio

import pytest

from worldgate_server.store.redis.pipeline import FAULTS, Pipeline
from worldgate_server.store.redis.tcp import TcpRedis, ask_once


async def test_overlapping_batches_keep_their_order_and_their_own_replies(redis, namespace):
    connection, replies = TcpRedis(redis.url), []
    for number in range(500):
        replies.append(asyncio.ensure_future(connection.execute(("INCR", namespace))))
        if number % 7 == 0:
            await asyncio.sleep(0)
    assert await asyncio.gather(*replies) == list(range(1, 501))
    await connection.execute(("DEL", namespace))
    await connection.close()


async def test_a_lost_connection_fails_every_batch_on_it_and_is_not_opened_again(redis, namespace):
    pipeline = Pipeline(redis.url)
    (client_id,) = await pipeline.round_trip([("CLIENT", "ID")])
    batches = [[("BLPOP", namespace, "0")], [("ECHO", "behind")]]
    under_way = asyncio.gather(*map(pipeline.round_trip, batches), return_exceptions=True)
    await ask_once(redis.url, ("CLIENT", "KILL", "ID", str(client_id)))

    assert all(isinstance(result, FAULTS) for result in await under_way)
    assert pipeline.is_closed
    with pytest.raises(FAULTS):
        await pipeline.round_trip([("PING",)])
