"""One connection to Redis, on which a batch can leave before the one ahead of it is answered."""

import asyncio
import ssl
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any, cast

import hiredis
from redis.asyncio.connection import AbstractConnection, ConnectionPool
from redis.exceptions import RedisError

from worldgate_server.store.redis.interface import Command, CommandError

CONNECT_SECONDS = 2
REPLY_SECONDS = 5
FAULTS = (RedisError, OSError)
_pack = cast(Callable[[Command], bytes], hiredis.pack_command)


Explain = Callable[[Exception], Exception]
# Where the answer goes and by when. Then how many replies it takes and those that have come, or for a lone
# command, what to make of its error.
_Batch = tuple[asyncio.Future[Any], float, int, list[Any], Explain | None]


class Pipeline(asyncio.Protocol):
    """It connects once. After a fault it stays closed, so all its answers come from one server, in order.

    redis-py opens the connection and signs in. Its streams, locks and timers would then cost more than the
    rest of a small call, so the replies go straight to hiredis.
    """

    def __init__(self, url: str, on_message: Callable[[str], None] | None = None) -> None:
        """`on_message` is for a connection that subscribes. It gets each message, and "" at the end."""
        self.is_closed = False
        self._on_message = on_message
        self._connection = _new_connection(url)
        self._connecting = asyncio.Lock()
        self._transport: asyncio.Transport | None = None
        self._reader = hiredis.Reader(replyError=CommandError, encoding="utf-8")
        self._away: deque[_Batch] = deque()
        self._watch: asyncio.TimerHandle | None = None
        self._loop: asyncio.AbstractEventLoop

    @property
    def is_open(self) -> bool:
        return self._transport is not None

    @property
    def batches_away(self) -> int:
        return len(self._away)

    async def round_trip(self, commands: list[Command]) -> list[Any]:
        """A reply or a CommandError for each command."""
        if not self._transport:
            await self._connect()
        replies: list[Any] = await self._write(b"".join(map(_pack, commands)), len(commands), None)
        return replies

    def send(self, command: Command, explain: Explain) -> asyncio.Future[Any]:
        """Only while it `is_open`. The future has the reply, or what `explain` makes of the error."""
        return self._write(_pack(command), 1, explain)

    async def close(self) -> None:
        self._break(ConnectionError("the connection was closed"))
        await self._connection.disconnect(nowait=True)

    def data_received(self, data: bytes) -> None:
        reader, away = self._reader, self._away
        reader.feed(data)
        try:
            while (reply := reader.gets()) is not False:
                if self._on_message and type(reply) is list and reply[0] == "message":
                    self._on_message(reply[2])
                    continue
                answered, _, length, replies, explain = away[0]
                replies.append(reply)
                if len(replies) < length or away.popleft()[0].done():
                    continue
                if not explain:
                    answered.set_result(replies)
                elif type(reply) is CommandError:
                    answered.set_exception(explain(reply))
                else:
                    answered.set_result(reply)
        except (hiredis.ProtocolError, UnicodeError, IndexError):
            self._break(ConnectionError("its answer makes no sense"))

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, error: Exception | None) -> None:
        self._break(error if isinstance(error, OSError) else ConnectionError("the connection was lost"))

    def _write(self, data: bytes, length: int, explain: Explain | None) -> asyncio.Future[Any]:
        assert self._transport
        answered = self._loop.create_future()
        self._away.append((answered, monotonic() + REPLY_SECONDS, length, [], explain))
        self._transport.write(data)
        if not self._watch:
            self._watch = self._loop.call_later(REPLY_SECONDS, self._check_deadline)
        return answered

    async def _connect(self) -> None:
        async with self._connecting:
            if not (self._transport or self.is_closed):
                try:
                    async with asyncio.timeout(REPLY_SECONDS):
                        await self._connection.connect()  # type: ignore[no-untyped-call]
                except BaseException:
                    await self.close()
                    raise
                stream: Any = self._connection._writer
                if stream and not (self.is_closed or stream.is_closing()):
                    self._transport, self._loop = stream.transport, asyncio.get_running_loop()
                    stream.transport.set_protocol(self)
        if not self._transport:
            await self.close()
            raise ConnectionError("the connection was lost")

    def _check_deadline(self) -> None:
        self._watch = None
        if self._away and (left := self._away[0][1] - monotonic()) > 0:
            self._watch = self._loop.call_later(left, self._check_deadline)
        elif self._away:
            self._break(TimeoutError())

    def _break(self, error: OSError) -> None:
        self.is_closed = True
        transport, self._transport = self._transport, None
        if transport:
            transport.abort()
        if self._on_message:
            self._on_message("")
        if self._watch:
            self._watch.cancel()
        while self._away:
            answered, *_, explain = self._away.popleft()
            if not answered.done():
                answered.set_exception(explain(error) if explain else error)


def _new_connection(url: str) -> AbstractConnection:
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
