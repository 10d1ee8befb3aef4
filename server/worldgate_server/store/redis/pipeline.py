"""One connection to Redis, on which a batch can leave before the one ahead of it is answered."""

import asyncio
import ssl
from collections.abc import Callable
from typing import Any, cast

import hiredis
from redis.asyncio.connection import AbstractConnection, ConnectionPool
from redis.exceptions import RedisError, ResponseError

from worldgate_server.store.redis.interface import Command, CommandError

CONNECT_SECONDS = 2
REPLY_SECONDS = 5
FAULTS = (RedisError, OSError)
_pack = cast(Callable[[Command], bytes], hiredis.pack_command)


class Pipeline:
    """It connects once. After a fault it stays closed, so all its answers come from one server, in order."""

    def __init__(self, url: str) -> None:
        self._connection = new_connection(url)
        self._writing = asyncio.Lock()
        self._reading = asyncio.Lock()
        self._under_way = 0
        self._closed = False

    async def round_trip(self, commands: list[Command]) -> list[Any]:
        """A reply or a CommandError for each command."""
        self._under_way += 1
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                async with self._writing:
                    self._require_open()
                    await self._connection.send_packed_command(b"".join(map(_pack, commands)), False)
                async with self._reading:
                    self._require_open()
                    return [await self._read() for _ in commands]
        except BaseException:
            await self.close()
            raise
        finally:
            self._under_way -= 1

    async def is_spent(self) -> bool:
        """Also if Redis closed it while it was idle, which should not cost a caller an error."""
        if self._closed or self._under_way or not self._connection.is_connected:
            return self._closed
        try:
            return await self._connection.can_read()
        except FAULTS:
            return True

    async def close(self) -> None:
        self._closed = True
        await self._connection.disconnect(nowait=True)

    def _require_open(self) -> None:
        if self._closed:
            raise ConnectionError("the connection was lost")

    async def _read(self) -> Any:
        try:
            return await self._connection.read_response()
        except ResponseError as error:
            code = error.status_code or ""
            return CommandError(str(error) if str(error).startswith(code) else f"{code} {error}")


def new_connection(url: str) -> AbstractConnection:
    tls = {"ssl_min_version": ssl.TLSVersion.TLSv1_2} if url.startswith("rediss:") else {}
    factory = ConnectionPool.from_url(
        url,
        protocol=2,
        decode_responses=True,
        socket_timeout=None,
        socket_connect_timeout=CONNECT_SECONDS,
        **tls,
    )
    connection: AbstractConnection = factory.make_connection()  # type: ignore[no-untyped-call]
    return connection
