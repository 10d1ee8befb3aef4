import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from google.protobuf.message import Message

from worldgate._sizes import INLINE_PAYLOAD_BYTES, INLINE_REQUEST_BYTES
from worldgate.v1.events_pb2 import AppendEventsRequest, CompleteStepsRequest
from worldgate.v1.runs_pb2 import StartRunRequest
from worldgate_server.errors import WorldError
from worldgate_server.settings import WorldSettings
from worldgate_server.store import payloads
from worldgate_server.store.codec.records import copy_of
from worldgate_server.store.codec.wrapped import MARK, REFERENCE, Reference, may_hold
from worldgate_server.store.database import Database, referring_to
from worldgate_server.vault import fields, packing
from worldgate_server.vault.changes import Listing, Opening, Wrapping
from worldgate_server.vault.keys import Keys
from worldgate_server.vault.large_values import LargeValues, Offloading
from worldgate_server.vault.sweep import Sweep

M = TypeVar("M", bound=Message)
Handler = Callable[..., Awaitable[Any]]

_PAUSE_AFTER_A_FAULT_SECONDS = 5
# Only these have values compressed. A queue fills its batches by stored size, and keeps nothing for long.
_FILL_LOGS = {StartRunRequest, CompleteStepsRequest, AppendEventsRequest}
# These hand values straight on to calls that wait, whose answers then need no opening. So their handlers also
# get the request as it was sent, unless something in that could be taken for a wrapped value.
_HAND_ON = {StartRunRequest, CompleteStepsRequest}


def references_in(message: Message) -> list[Reference]:
    fields.apply(listing := Listing(), message)
    return listing.references


def objects_in(message: Message) -> list[str]:
    return [each.name for each in references_in(message)]


class Vault:
    def __init__(self, settings: WorldSettings, db: Database) -> None:
        self.keys = Keys(settings.encryption_keys)
        self.large = LargeValues(db.objects, self.keys)
        self.sweep = Sweep(db, db.objects) if db.objects else None
        self._db = db
        self._limits = settings.limits
        self._threshold = settings.limits.offload_bytes if db.objects else math.inf
        self._store_is_down_until = 0.0

    def call(self, handler: Handler, namespace: str, request: Message, data: bytes) -> Awaitable[Any]:
        """Calls the handler with a request whose values are wrapped. `data` is the request serialised.

        The caller's own request stays as it is.
        """
        if len(data) > self._threshold and self._needs_objects(request, len(data)):
            return self._call_with_objects(handler, namespace, request, len(data))
        packs = len(data) >= packing.LEAST_BYTES and type(request) in _FILL_LOGS
        if not ((has_mark := may_hold(MARK, data)) or packs or self.keys.sealing_id):
            return handler(namespace, request)
        fields.apply(Wrapping(self.keys, namespace, packs=packs), wrapped := copy_of(request))
        if type(request) in _HAND_ON and not has_mark:
            return handler(namespace, wrapped, request)
        return handler(namespace, wrapped)

    async def opening(self, namespace: str, message: Message) -> Opening:
        """Fetches the objects that the message refers to."""
        references = references_in(message) if REFERENCE in message.SerializeToString() else None
        return Opening(
            self.keys, namespace, await self.large.get_all(namespace, references) if references else {}
        )

    async def open(self, namespace: str, message: M) -> M:
        """In place."""
        fields.apply(await self.opening(namespace, message), message)
        return message

    def open_inline(self, namespace: str, message: M) -> M:
        """In place, for a message that has no references."""
        fields.apply(Opening(self.keys, namespace, {}), message)
        return message

    async def opened(self, namespace: str, message: M) -> M:
        """A copy."""
        return await self.open(namespace, copy_of(message))

    def _needs_objects(self, request: Message, size: int) -> bool:
        """A batch of small values does not."""
        if size > INLINE_PAYLOAD_BYTES:
            return True
        fields.apply(listing := Listing(), request)
        return listing.longest > self._threshold

    async def _call_with_objects(self, handler: Handler, namespace: str, request: Message, size: int) -> Any:
        names: list[str] = []
        try:
            await self.large.incoming.enter(size)
            request = await self._offloaded(namespace, request, size, names)
            self.large.incoming.leave()
            with referring_to(set(names).intersection(objects_in(request))):
                return await handler(namespace, request)
        finally:
            self.large.incoming.leave()
            if names:
                # What the commit has not taken up may go now. Without this it goes a little later.
                with contextlib.suppress(WorldError):
                    await payloads.end_uploads(self._db, namespace, names)

    async def _offloaded(self, namespace: str, request: M, size: int, names: list[str]) -> M:
        """Adds the names of the objects to `names`, even if it then fails."""
        limits = self._limits
        offloading = Offloading(
            await payloads.folder(self._db, namespace), limits.offload_bytes, limits.payload_bytes
        )
        wrapped = await self._wrapped(namespace, request, offloading)
        if not (values := offloading.values):
            return wrapped
        # What a gateway without a store would keep in Redis need not wait for the store to come back.
        fits_redis = size <= INLINE_REQUEST_BYTES and max(map(len, values.values())) <= INLINE_PAYLOAD_BYTES
        if not (fits_redis and time.monotonic() < self._store_is_down_until):
            await payloads.begin_uploads(self._db, namespace, list(values))
            names += values
            try:
                await self.large.put_all(namespace, values)
                return wrapped
            except WorldError:
                self._store_is_down_until = time.monotonic() + _PAUSE_AFTER_A_FAULT_SECONDS
                if not fits_redis:
                    raise
        return await self._wrapped(namespace, request, None)

    async def _wrapped(self, namespace: str, request: M, offloading: Offloading | None) -> M:
        copy = copy_of(request)
        # Each copy of a large value takes a moment, and other calls get their turn in between.
        await asyncio.sleep(0)
        fields.apply(Wrapping(self.keys, namespace, offloading, packs=type(request) in _FILL_LOGS), copy)
        # A message keeps the memory of the values that it has had.
        return copy.FromString(copy.SerializeToString())
