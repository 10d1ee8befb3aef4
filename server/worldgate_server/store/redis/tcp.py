"""Redis over a socket: one pipelined connection for commands, and one for notifications."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, cast

import hiredis
from redis.asyncio.connection import AbstractConnection, ConnectionPool
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.redis.batching import Batcher
from worldgate_server.store.redis.interface import Command, CommandError
from worldgate_server.store.redis.replicas import NotPrimaryError, ReplicaGuard

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 2
_REPLY_SECONDS = 5
_QUIET_SECONDS = 10
_FAULTS = (RedisError, OSError)
_pack = cast(Callable[[Command], bytes], hiredis.pack_command)


class TcpRedis:
    """With a `replica_grace`, in seconds, answers wait for a replica whenever the server has one."""

    def __init__(self, url: str, replica_grace: float | None = None) -> None:
        self._url = url
        self._connection = _new_connection(url)
        self._guard = None if replica_grace is None else ReplicaGuard(replica_grace)
        self._batcher = Batcher(self._send)
        self._reachable = True

    def execute(self, command: Command) -> Awaitable[Any]:
        return self._batcher.execute(command)

    async def subscribe(self, channel: str, wanted: Callable[[], bool] = lambda: True) -> AsyncIterator[str]:
        connection = _new_connection(self._url)
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                await connection.send_command("SUBSCRIBE", channel)
                await connection.read_response()
            yield ""
            pinged = False
            while True:
                reply = await connection.read_response(timeout=_QUIET_SECONDS)
                if (reply is None and pinged) or not wanted():
                    raise TimeoutError
                if pinged := reply is None:
                    await connection.send_command("PING")
                elif reply[0] == "message":
                    yield reply[2]
        except _FAULTS as error:
            raise _unavailable(error) from None
        finally:
            await connection.disconnect(nowait=True)

    async def close(self) -> None:
        await self._batcher.close()
        await self._connection.disconnect(nowait=True)

    async def _round_trip(self, commands: list[Command]) -> list[Any]:
        return await _round_trip(self._connection, commands)

    async def _send(self, commands: list[Command]) -> list[Any]:
        connection = self._connection
        try:
            if connection.is_connected and await _was_closed(connection):
                await connection.disconnect(nowait=True)
            if self._guard is None:
                replies = await self._round_trip(commands)
            else:
                if not connection.is_connected:
                    self._guard.look_again()
                replies = await self._guard.send(self._round_trip, commands)
        except _FAULTS as error:
            await connection.disconnect(nowait=True)
            if self._reachable:
                logger.warning("Redis cannot be reached", extra={"cause": str(error) or "no reply in time"})
            self._reachable = False
            raise _unavailable(error) from None
        if not self._reachable:
            logger.info("Redis is back")
        self._reachable = True
        return replies


async def ask_once(url: str, *commands: Command) -> Any:
    """The answer to the last command, over a connection of its own."""
    connection = _new_connection(url)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            *_, reply = await _round_trip(connection, list(commands))
    except _FAULTS as error:
        raise _unavailable(error) from None
    finally:
        await connection.disconnect(nowait=True)
    if isinstance(reply, CommandError):
        raise reply
    return reply


def _new_connection(url: str) -> AbstractConnection:
    tls = {"ssl_min_version": ssl.TLSVersion.TLSv1_2} if url.startswith("rediss:") else {}
    factory = ConnectionPool.from_url(
        url,
        protocol=2,
        decode_responses=True,
        socket_timeout=None,
        socket_connect_timeout=_CONNECT_SECONDS,
        **tls,
    )
    connection: AbstractConnection = factory.make_connection()  # type: ignore[no-untyped-call]
    return connection


async def _round_trip(connection: AbstractConnection, commands: list[Command]) -> list[Any]:
    async with asyncio.timeout(_REPLY_SECONDS):
        await connection.send_packed_command(b"".join(map(_pack, commands)), False)
        return [await _read(connection) for _ in commands]


async def _was_closed(connection: AbstractConnection) -> bool:
    """A connection that Redis closed while it was idle should not cost a caller an error."""
    try:
        return await connection.can_read()
    except _FAULTS:
        return True


async def _read(connection: AbstractConnection) -> Any:
    try:
        return await connection.read_response()
    except ResponseError as error:
        code = error.status_code or ""
        return CommandError(str(error) if str(error).startswith(code) else f"{code} {error}")


def _unavailable(error: Exception) -> WorldError:
    if isinstance(error, NotPrimaryError):
        return WorldError(Reason.REASON_UNAVAILABLE, "This Redis is a replica, not the primary. Try again.")
    if isinstance(error, AuthenticationError):
        return WorldError(Reason.REASON_UNAVAILABLE, "Redis refuses the gateway's password.")
    return WorldError(Reason.REASON_UNAVAILABLE, "Redis cannot be reached. Try again.")
