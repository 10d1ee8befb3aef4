"""A loopback TCP proxy that misbehaves on request."""

import asyncio
import contextlib
import threading
from asyncio import StreamReader, StreamWriter
from typing import Self


class FaultProxy:
    """Forwards `port` to `target_port`. It has a thread of its own, so that its user may block.

    Set at any time:
      delay           seconds to hold each piece of a reply
      drop_replies    discard what the target sends (counted in `dropped_bytes`)
      drop_requests   discard what the client sends (likewise)
      refuse          close new connections at once
    After dropping, `heal()` also cuts, since a stream with a hole in it is of no use.
    """

    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.delay = 0.0
        self.drop_replies = self.drop_requests = self.refuse = False
        self.dropped_bytes = 0
        self._writers: set[StreamWriter] = set()
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def cut(self) -> None:
        """Breaks every open connection."""
        asyncio.run_coroutine_threadsafe(self._cut(), self._loop).result()

    def heal(self) -> None:
        asyncio.run_coroutine_threadsafe(self._heal(), self._loop).result()

    def __enter__(self) -> Self:
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    async def _serve(self) -> None:
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        async with await asyncio.start_server(self._connect, "127.0.0.1", 0) as server:
            self.port: int = server.sockets[0].getsockname()[1]
            self._listening.set()
            await self._done.wait()
            await self._cut()

    async def _cut(self) -> None:
        for writer in self._writers:
            writer.transport.abort()

    async def _heal(self) -> None:
        if self.drop_replies or self.drop_requests:
            await self._cut()
        self.delay = 0.0
        self.drop_replies = self.drop_requests = self.refuse = False

    async def _connect(self, from_client: StreamReader, to_client: StreamWriter) -> None:
        with contextlib.closing(to_client), contextlib.suppress(OSError, asyncio.CancelledError):
            if not self.refuse:
                from_target, to_target = await asyncio.open_connection("127.0.0.1", self.target_port)
                await asyncio.gather(
                    self._forward(from_client, to_target, replies=False),
                    self._forward(from_target, to_client, replies=True),
                )

    async def _forward(self, reader: StreamReader, writer: StreamWriter, *, replies: bool) -> None:
        self._writers.add(writer)
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                if replies and self.delay:
                    await asyncio.sleep(self.delay)
                if self.drop_replies if replies else self.drop_requests:
                    self.dropped_bytes += len(data)
                elif not writer.is_closing():
                    writer.write(data)
                    await writer.drain()
        self._writers.discard(writer)
