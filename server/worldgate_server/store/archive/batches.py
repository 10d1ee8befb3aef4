"""How a batch of runs is stored: one compressed object, and one more for each part of a large run.

An object is lines of text. A run has two: its ID and orders, and then its slices, or an outline of them.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.objects import Objects

PART_BYTES = 512 << 10


class Lost(WorldError):
    """The store answers, but not with the object that was put there."""

    def __init__(self, name: str, problem: str) -> None:
        remedy = "Restore it from a backup, or remove its runs with `worldgate forget-lost`."
        message = f"The archive's object {name} {problem}. {remedy}"
        super().__init__(Reason.REASON_UNAVAILABLE, message, field="archive_url")
        self.object = name


class Slice(NamedTuple):
    """A stretch of one key. In an outline the items are elsewhere: `length` of them are in the `part`."""

    key: str
    kind: str
    start: int
    items: list[str]
    fields: list[str] | None = None
    length: int = 0
    part: int = 0

    @property
    def end(self) -> int:
        return self.start + (self.length or len(self.items))


class StoredRun(NamedTuple):
    id: str
    order: str
    hooks: dict[str, str]
    """IDs by order."""
    text: bytes

    def slices(self) -> list[Slice]:
        return slices_in(self.text)


class Upload:
    """A new batch. It counts for nothing until Redis has been told of it."""

    def __init__(self, objects: Objects, namespace: str, folder: str, begun: int) -> None:
        self._objects = objects
        self._namespace = namespace
        self._begun = begun
        self._object = f"{folder}/{begun}-{os.urandom(8).hex()}"
        self._parts = 0
        self._bytes = 0

    async def add_part(self, slices: list[Slice]) -> list[Slice]:
        """Returns the outline of the slices."""
        self._parts += 1
        await self._put(part_name(self._object, self._parts), text_of(slices))
        return [each._replace(items=[], length=len(each.items), part=self._parts) for each in slices]

    async def finish(self, runs: Iterable[StoredRun]) -> dict[str, Any]:
        """Returns what Redis keeps of the batch."""
        lines = (line for run in runs for line in (orjson.dumps(run[:3]), run.text))
        await self._put(self._object, b"\n".join(lines))
        return {"object": self._object, "parts": self._parts, "bytes": self._bytes, "begun": self._begun}

    async def _put(self, name: str, text: bytes) -> None:
        data = await asyncio.to_thread(_compressed, text)
        await self._objects.put(self._namespace, name, data)
        self._bytes += len(data)


def folder_of(archive_name: str) -> str:
    return f"runs/{archive_name}"


def part_name(object_name: str, part: int) -> str:
    return f"{object_name}.{part}" if part else object_name


def text_of(slices: list[Slice]) -> bytes:
    return orjson.dumps([tuple(each) for each in slices])


def slices_in(text: bytes) -> list[Slice]:
    return [Slice(*each) for each in orjson.loads(text)]


def runs_in(text: bytes) -> Iterator[StoredRun]:
    lines = text.split(b"\n")
    for heading, slices in zip(lines[::2], lines[1::2], strict=True):
        id, order, hooks = orjson.loads(heading)
        yield StoredRun(id, order, hooks, slices)


async def download(objects: Objects | None, namespace: str, name: str) -> bytes:
    if not objects:
        message = "This needs a run that is in the archive, and the gateway has no archive_url."
        raise WorldError(Reason.REASON_UNAVAILABLE, message, field="archive_url")
    if (data := await objects.get(namespace, name)) is None:
        raise Lost(name, "is not in the store. Check archive_url")
    if (text := await asyncio.to_thread(_decompressed, data)) is None:
        raise Lost(name, "is damaged")
    return text


def _compressed(text: bytes) -> bytes:
    # Imported here, so that a gateway without an archive does not pay for it.
    import zstandard

    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(text)


def _decompressed(data: bytes) -> bytes | None:
    import zstandard

    # As a stream, since a damaged object may claim any size.
    stream = zstandard.ZstdDecompressor().decompressobj()
    try:
        text = stream.decompress(data)
    except zstandard.ZstdError:
        return None
    return text if stream.eof else None


async def pieces_of(
    objects: Objects | None, namespace: str, name: str, run: StoredRun
) -> AsyncIterator[list[Slice]]:
    """All slices of a run with their items, a part at a time."""
    slices = run.slices()
    for part in sorted({each.part for each in slices}):
        yield slices_in(await download(objects, namespace, part_name(name, part))) if part else slices
