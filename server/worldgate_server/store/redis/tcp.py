"""Redis over a socket: one pipelined connection for commands, and one for notifications."""

import asyncio
import logging
import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from typing import Any

from redis.exceptions import AuthenticationError

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.redis.batching import Batcher
from worldgate_server.store.redis.interface import Command, CommandError
from worldgate_server.store.redis.pipeline import (
    CONNECT_SECONDS,
    FAULTS,
    Pipeline,
)
from worldgate_server.store.redis.quotas import quota_error
from worldgate_server.store.redis.replicas import NotPrimaryError, ReplicaGuard

logger = logging.getLogger(__name__)

_PING_SECONDS = 10
# So that Redis has the next batch at hand while the gateway is busy.
_BATCHES_AT_ONCE = 2


class TcpRedis:
    """With a `replica_grace`, in seconds, answers wait for a replica whenever the server has one."""

    def __init__(self, url: str, replica_grace: float | None = None) -> None:
        self._url = url
        self._pipeline = Pipeline(url)
        self._guard = ReplicaGuard(replica_grace)
        self._batcher = Batcher(self._send, self._batches_at_once)
        self._reachable = True

    def execute(self, command: Command) -> asyncio.Future[Any]:
        """Only a crowd of commands, or what the guard adds, is worth gathering a batch for."""
        pipeline = self._pipeline
        is_free = pipeline.is_open and pipeline.batches_away < _BATCHES_AT_ONCE and not self._batcher.is_busy
        if is_free and self._guard.has_nothing_to_add:
            return pipeline.send(command, self._explained)
        return self._batcher.execute(command)

    async def subscribe(
        self, channel: str, unless: str, wanted: Callable[[], bool] = lambda: True
    ) -> AsyncIterator[str]:
        def hear(message: str) -> None:
            if not message.startswith(unless):
                heard.put_nowait(message)

        heard: asyncio.Queue[str] = asyncio.Queue()
        pipeline, loop = Pipeline(self._url, hear), asyncio.get_running_loop()
        check = loop.call_later(_PING_SECONDS, heard.put_nowait, "")
        try:
            (reply,) = await pipeline.round_trip([("SUBSCRIBE", channel)])
            if isinstance(reply, CommandError):
                raise ConnectionError(str(reply))
            yield ""
            while wanted():
                if message := await heard.get():
                    yield message
                else:
                    await pipeline.round_trip([("PING",)])
                    check = loop.call_later(_PING_SECONDS, heard.put_nowait, "")
            raise TimeoutError
        except FAULTS as error:
            raise _unavailable(error) from None
        finally:
            check.cancel()
            await pipeline.close()

    async def close(self) -> None:
        await self._batcher.close()
        await self._pipeline.close()

    def _batches_at_once(self) -> int:
        # A WAIT would hold up the batches behind it.
        return 1 if self._guard.expects_replicas else _BATCHES_AT_ONCE

    async def _send(self, commands: list[Command]) -> list[Any]:
        if (old := self._pipeline).is_closed:
            self._pipeline = Pipeline(self._url)
            self._guard.look_again()
            await old.close()
        pipeline = self._pipeline
        try:
            replies = await self._guard.send(pipeline.round_trip, commands)
        except FAULTS as error:
            await pipeline.close()
            raise self._explained(error) from None
        if not self._reachable:
            logger.info("Redis is back")
            self._reachable = True
        if CommandError not in map(type, replies):
            return replies
        return [self._explained(each) if type(each) is CommandError else each for each in replies]

    def _explained(self, error: Exception) -> Exception:
        if type(error) is CommandError:
            return quota_error(str(error)) or error
        if self._reachable:
            logger.warning("Redis cannot be reached", extra={"cause": str(error) or "no reply in time"})
        self._reachable = False
        return _unavailable(error)


async def ask_once(url: str, *commands: Command) -> Any:
    """The answer to the last command, over a connection of its own."""
    pipeline = Pipeline(url)
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            *_, reply = await pipeline.round_trip(list(commands))
    except FAULTS as error:
        raise _unavailable(error) from None
    finally:
        await pipeline.close()
    if isinstance(reply, CommandError):
        raise reply
    return reply


def _unavailable(error: Exception) -> WorldError:
    if isinstance(error, NotPrimaryError):
        return WorldError(Reason.REASON_UNAVAILABLE, "This Redis is a replica, not the primary. Try again.")
    if quota := quota_error(str(error)):
        return quota
    if isinstance(error, AuthenticationError):
        return WorldError(Reason.REASON_UNAVAILABLE, "Redis refuses the gateway's password.")
    return WorldError(Reason.REASON_UNAVAILABLE, f"Redis cannot be reached{_why(error)}")


def _why(error: BaseException | None) -> str:
    """Never the error's own text: callers see this, and Redis's refusals may quote the password."""
    if error is None:
        return ". Try again."
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f": its certificate is not trusted ({error.verify_message.partition(',')[0]}). "
            "For a private authority, add ?ssl_ca_certs=<file> to the URL."
        )
    if isinstance(error, ssl.SSLError):
        return f": TLS fails ({error.reason or 'a certificate or key is unusable'})."
    if "DB index is out of range" in str(error) or "SELECT is not allowed" in str(error):
        return ": it has no database with the number in the URL."
    if isinstance(error, TimeoutError):
        return " (no reply in time). Try again."
    if isinstance(error, socket.gaierror):
        return " (its host name is not found). Try again."
    if isinstance(error, OSError) and error.errno:
        return f" ({os.strerror(error.errno).lower()}). Try again."
    return _why(error.__cause__ or error.__context__)
