"""Moves finished runs from Redis to the store."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from worldgate_server.errors import WorldError
from worldgate_server.store.archive import batches, marker
from worldgate_server.store.archive.batches import PART_BYTES, Slice, StoredRun, Upload
from worldgate_server.store.codec import records
from worldgate_server.store.codec.records import Record
from worldgate_server.store.database import Database

_FIELDS_PER_CALL = 1000
# Each takes Redis a few milliseconds, and live work gets through between them.
_FINDS_FOR_A_BATCH = 4


async def move_some(db: Database, namespace: str, cursor: str) -> str:
    """Archives a batch of the runs that are due. Returns the cursor to go on from, or nothing at the end."""
    find = partial(db.run, "archive/find", namespace)
    onward, name, last, now, copies, room = await find(records.record(cursor=cursor))
    if copies:
        for _ in range(_FINDS_FOR_A_BATCH - 1):
            if not onward or room <= 0:
                break
            onward, _, _, _, more, room = await find({"cursor": onward, "room": room})
            copies += more
        assert db.objects
        try:
            await (marker.require if last else marker.put)(db.objects, namespace, name)
            await _move(db, namespace, name, now, copies)
        except WorldError:
            await db.run("archive/survey", namespace, {"resign": True})
            raise
    return str(onward)


async def _move(db: Database, namespace: str, name: str, now: int, copies: list[Any]) -> None:
    assert db.objects
    upload, runs = Upload(db.objects, namespace, batches.folder_of(name), now), []
    for id, order, _, hooks, is_whole, text in copies:
        words = hooks.split()
        stored = (
            text.encode() if is_whole else await _upload_parts(db, namespace, upload, records.parse(text))
        )
        runs.append(StoredRun(id, order, dict(zip(words[::2], words[1::2], strict=True)), stored))
    batch = await upload.finish(runs)
    await db.run("archive/commit", namespace, batch | {"runs": [copy[:3] for copy in copies]})


async def _upload_parts(db: Database, namespace: str, upload: Upload, keys: list[Record]) -> bytes:
    """Returns the run's outline. If the run changes meanwhile, Redis will refuse the copy."""
    outline: list[Slice] = []
    part, room = [], PART_BYTES
    for key in keys:
        async for each in _slices_of(db, namespace, key):
            part.append(each)
            if (room := room - sum(map(len, each.items))) <= 0:
                outline += await upload.add_part(part)
                part, room = [], PART_BYTES
    return batches.text_of(outline + (await upload.add_part(part) if part else []))


async def _slices_of(db: Database, namespace: str, key: Record) -> AsyncIterator[Slice]:
    fields = sorted(await db.run("archive/copy", namespace, {"key": key})) if key["kind"] == "hash" else None
    start = 0
    while start < key["length"]:
        some = None if fields is None else fields[start : start + _FIELDS_PER_CALL]
        call = {
            "key": key,
            "room": PART_BYTES,
            **({"start": start} if some is None else {"start": 0, "fields": some}),
        }
        if not (items := await db.run("archive/copy", namespace, call)):
            return
        yield Slice(key["name"], key["kind"], start, items, some and some[: len(items)])
        start += len(items)
