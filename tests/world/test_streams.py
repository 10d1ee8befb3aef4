import asyncio
import time

import pytest

from tests.conformance import build as b
from tests.conformance.world import blocked
from worldgate.v1.streams_pb2 import ReadStreamRequest

OUT = {"run_id": "r", "name": "out"}


async def read(world, **request):
    responses = world.stream(ReadStreamRequest(**{**OUT, **request}))
    return [(chunk.index, chunk.data) async for response in responses for chunk in response.chunks]


async def test_writes_need_their_run(world):
    for write in world.write_chunk, world.write_chunks, world.close_stream, world.open_write_session:
        with world.refused("RUN_NOT_FOUND"):
            await write(**OUT)


async def test_a_stream_written_ahead_of_its_run_expires_unless_the_run_comes(world):
    await world.write_chunks(**OUT, chunks=[b"early"], allow_missing_run=True)
    await world.close_stream(run_id="r", name="closed", allow_missing_run=True)
    assert all(3000 < expiry / 1000 - time.time() <= 3600 for expiry in world.stored.expiries("").values())
    await world.create("r")
    assert set(world.stored.expiries("").values()) == {-1}
    assert await world.chunks() == [b"early"]


async def test_a_repeated_write_is_stored_once_even_after_the_close(world):
    await world.create("r")
    for _ in range(2):
        assert (await world.write_chunk(**OUT, chunk=b"a", request_id="x")).index == 0
        assert (await world.write_chunks(**OUT, chunks=[b"b", b"c"], request_id="y")).tail_index == 2
        await world.close_stream(**OUT)
    assert await world.chunks() == [b"a", b"b", b"c"]


async def test_every_call_of_a_session_is_safe_to_repeat(world):
    await world.create("r")
    (session,) = {(await world.open_write_session(**OUT, request_id="x")).session_id for _ in range(2)}
    for _ in range(2):
        assert (await world.write_chunks(**OUT, session_id=session, chunks=[b"a", b"b"])).tail_index == 1
    for _ in range(2):
        await world.end_write_session(**OUT, session_id=session, close=True, request_id="x")
    assert await world.chunks() == [b"a", b"b"]


@pytest.mark.parametrize("idle_timeout", [None, b.HOUR], ids=["default", "given"])
async def test_a_silent_writer_loses_its_lock_to_the_next(world, idle_timeout):
    await world.create("r")
    dead = (await world.open_write_session(**OUT, idle_timeout=idle_timeout)).session_id
    await world.skip(idle_timeout or b.MINUTE)
    successor = (await world.open_write_session(**OUT)).session_id
    with world.refused("STREAM_LOCKED"):
        await world.write_chunks(**OUT, session_id=dead, chunks=[b"stale"])
    assert (await world.write_chunks(**OUT, session_id=successor, chunks=[b"a"])).tail_index == 0


async def test_a_writer_keeps_its_lock_by_writing(world):
    await world.create("r")
    session = (await world.open_write_session(**OUT, idle_timeout=b.HOUR)).session_id
    for sequence in range(3):
        await world.skip(40 * b.MINUTE)
        with world.refused("STREAM_LOCKED"):
            await world.write_chunk(**OUT)
        await world.write_chunks(**OUT, session_id=session, sequence=sequence, chunks=[b"a"])


async def test_a_stream_stays_open_when_its_run_ends_unless_the_reader_says_otherwise(world, other):
    await world.create("r")
    await world.write_chunk(**OUT, chunk=b"a")
    reading = await blocked(read(other, end_with_run=True))
    await world.append("r", b.run_completed())
    assert await reading == [(0, b"a")]
    assert [(await world.get_chunks(**OUT, end_with_run=ends)).done for ends in (False, True)] == [
        False,
        True,
    ]


async def test_a_live_read_from_the_tail_counts_back_once(world):
    await world.create("r")
    await world.write_chunks(**OUT, chunks=[b"a", b"b"])
    responses = world.stream(ReadStreamRequest(**OUT, start_index=-1))
    assert [chunk.data for chunk in (await anext(responses)).chunks] == [b"b"]
    await world.write_chunks(**OUT, chunks=[b"c", b"d"])
    await world.close_stream(**OUT)
    assert [chunk.data async for response in responses for chunk in response.chunks] == [b"c", b"d"]


async def test_readers_that_join_at_any_time_get_every_chunk_once_and_then_the_end(world, other):
    await world.create("r")

    async def race(name):
        readers = []
        for n in range(100):
            if n % 33 == 0:
                readers.append(asyncio.create_task(read(other, name=name)))
            await world.write_chunk(run_id="r", name=name, chunk=b"%d" % n)
        await world.close_stream(run_id="r", name=name)
        for chunks in await asyncio.gather(*readers, read(world, name=name)):
            assert chunks == [(n, b"%d" % n) for n in range(100)]

    await asyncio.gather(*map(race, "abcde"))
