import time

import pytest

from tests.conformance import build as b
from tests.conformance.world import blocked

OUT = {"run_id": "r", "name": "out"}


@pytest.fixture(autouse=True)
async def run(world):
    await world.create("r")


async def open_session(world):
    return (await world.open_write_session(**OUT)).session_id


async def test_a_session_locks_out_other_writers(world):
    await open_session(world)
    with world.refused("STREAM_LOCKED"):
        await open_session(world)
    with world.refused("STREAM_LOCKED"):
        await world.write_chunk(**OUT, chunk=b"x")
    with world.refused("STREAM_LOCKED"):
        await world.write_chunks(**OUT, chunks=[b"x"])
    with world.refused("STREAM_LOCKED"):
        await world.close_stream(**OUT)


async def test_a_session_refuses_a_wrong_sequence_number_or_id(world):
    session = await open_session(world)
    await world.write_chunks(**OUT, session_id=session, sequence=0, chunks=[b"a", b"b"])
    for session_id, sequence in (session, 0), (session, 2), ("another", 1):
        with world.refused("STREAM_LOCKED"):
            await world.write_chunks(**OUT, session_id=session_id, sequence=sequence, chunks=[b"x"])
    with world.refused("STREAM_LOCKED"):
        await world.end_write_session(**OUT, session_id="another", close=True)
    await world.write_chunks(**OUT, session_id=session, sequence=1, chunks=[b"c"])
    assert await world.chunks() == [b"a", b"b", b"c"]


async def test_after_a_release_a_new_session_starts_at_zero_on_the_same_chunks(world):
    first = await open_session(world)
    await world.write_chunks(**OUT, session_id=first, chunks=[b"a"])
    await world.end_write_session(**OUT, session_id=first)
    with world.refused("STREAM_LOCKED"):
        await world.write_chunks(**OUT, session_id=first, sequence=1, chunks=[b"x"])
    second = await open_session(world)
    assert second != first
    await world.write_chunks(**OUT, session_id=second, sequence=0, chunks=[b"b"])
    assert await world.chunks() == [b"a", b"b"]


async def test_a_closed_stream_refuses_sessions_and_writes(world):
    await world.close_stream(**OUT)
    await world.close_stream(**OUT)
    with world.refused("STREAM_CLOSED"):
        await open_session(world)
    with world.refused("STREAM_CLOSED"):
        await world.write_chunk(**OUT, chunk=b"x")


async def test_chunks_page_with_consecutive_indexes_to_the_end(world):
    await world.write_chunks(**OUT, chunks=[b"a", b""])
    await world.write_chunk(**OUT, chunk=b"\x00\xff")
    await world.close_stream(**OUT)
    first = await world.get_chunks(**OUT, limit=2)
    last = await world.get_chunks(**OUT, limit=2, start_index=first.next_index)
    end = await world.get_chunks(**OUT, start_index=last.next_index, wait=b.LONG)
    found = [(chunk.index, chunk.data) for page in (first, last, end) for chunk in page.chunks]
    assert found == [(0, b"a"), (1, b""), (2, b"\x00\xff")]
    ends = [(page.next_index, page.has_more, page.done) for page in (first, last, end)]
    assert ends == [(2, True, True), (3, False, True), (3, False, True)]
    info = await world.get_stream_info(**OUT)
    assert (info.tail_index, info.done) == (2, True)


@pytest.mark.parametrize("run_id", ["r", "unknown"])
async def test_an_unknown_stream_is_open_and_empty(world, run_id):
    info = await world.get_stream_info(run_id=run_id, name="out")
    assert (info.tail_index, info.done) == (-1, False)
    page = await world.get_chunks(run_id=run_id, name="out")
    assert (list(page.chunks), page.next_index, page.has_more, page.done) == ([], 0, False, False)
    assert not (await world.list_streams(run_id=run_id)).names


async def test_a_read_starts_from_either_end_and_goes_on_from_its_next_index(world):
    await world.write_chunks(**OUT, chunks=[b"a", b"b", b"c"])
    for start, expected in (1, b"bc"), (-1, b"c"), (-99, b"abc"), (9, b""):
        assert b"".join(await world.chunks(start_index=start)) == expected
    assert (await world.get_chunks(**OUT, start_index=9)).next_index == 9
    tail = await world.get_chunks(**OUT, start_index=-1)
    await world.write_chunks(**OUT, chunks=[b"d", b"e"])
    assert await world.chunks(start_index=tail.next_index) == [b"d", b"e"]


async def test_a_waiting_read_lasts_its_full_time_when_idle(world):
    began = time.monotonic()
    assert await world.chunks(wait=b.BRIEF) == []
    assert time.monotonic() - began >= 0.9 * b.BRIEF.total_seconds()


async def test_a_waiting_read_wakes_on_its_chunk_or_on_a_close(world):
    reading = await blocked(world.chunks(start_index=1, wait=b.LONG))
    await world.write_chunk(**OUT, chunk=b"a")
    await world.write_chunk(**OUT, chunk=b"b")
    assert await reading == [b"b"]
    reading = await blocked(world.get_chunks(**OUT, start_index=2, wait=b.LONG))
    await world.close_stream(**OUT)
    assert (await reading).done


async def test_names_list_sorted_and_streams_use_no_slots(world):
    await world.write_chunk(run_id="r", name="b", chunk=b"x")
    await world.write_chunk(run_id="r", name="", chunk=b"x")
    await world.close_stream(run_id="r", name="é")
    await world.open_write_session(run_id="r", name="a")
    await world.write_chunk(run_id="r", name="Z", chunk=b"x")
    assert (await world.list_streams(run_id="r")).names == ["", "Z", "a", "b", "é"]
    assert len(await world.log()) == 1
