"""Redis behind Sentinel: commands go to the primary that the sentinels name."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.settings.redis_urls import Address, GroupUrl
from worldgate_server.store.redis.interface import Command, CommandError
from worldgate_server.store.redis.tcp import TcpRedis, ask_once

# A replaced primary may go on answering, so the sentinels are asked even while all seems well.
_ASK_SECONDS = 0.5


class SentinelRedis:
    def __init__(self, url: GroupUrl, password: str, replica_grace: float | None) -> None:
        self._url = url
        self._replica_grace = replica_grace
        self._sentinels = [url.of_sentinel(address, password) for address in url.addresses]
        self._address: Address | None = None
        self._primary: TcpRedis | None = None
        self._problem = ""
        self._asking: asyncio.Task[None] | None = None
        self._next_ask = 0.0

    async def execute(self, command: Command) -> Any:
        return await (await self._current()).execute(command)

    async def subscribe(self, channel: str, unless: str) -> AsyncIterator[str]:
        """Sentinel closes the connections of a primary that it demotes, which ends this one too."""
        primary = await self._current()
        async for message in primary.subscribe(channel, unless, wanted=lambda: primary is self._primary):
            yield message

    async def close(self) -> None:
        if self._asking:
            self._asking.cancel()
            await asyncio.wait([self._asking])
        if self._primary:
            await self._primary.close()

    async def _current(self) -> TcpRedis:
        if self._asking is None or (self._asking.done() and time.monotonic() >= self._next_ask):
            self._asking = asyncio.create_task(self._follow())
            self._next_ask = time.monotonic() + _ASK_SECONDS
        if self._primary is None:
            await asyncio.shield(self._asking)
        if self._primary is None:
            raise WorldError(Reason.REASON_UNAVAILABLE, self._problem)
        return self._primary

    async def _follow(self) -> None:
        """Believes the sentinel that has seen the latest failover. With no answer, it keeps what it has."""
        answers = [answer for answer in await asyncio.gather(*map(self._ask, self._sentinels)) if answer]
        if answers and (address := max(answers)[1]) != self._address:
            old, self._address = self._primary, address
            self._primary = TcpRedis(self._url.of_node(address), self._replica_grace)
            if old:
                await old.close()

    async def _ask(self, sentinel: str) -> tuple[int, Address] | None:
        name = self._url.name
        try:
            words = await ask_once(sentinel, ("SENTINEL", "MASTER", name))
        except WorldError as error:
            self._problem = f"No sentinel answers. {error.message}"
        except CommandError as error:
            self._problem = f"The sentinels do not name a primary for {name!r}: {error}"
        else:
            state = dict(zip(words[::2], words[1::2], strict=True))
            # The one that leads a failover raises its epoch before it changes the address.
            epoch = -1 if "failover_in_progress" in state["flags"] else int(state["config-epoch"])
            return epoch, (state["ip"], int(state["port"]))
        return None
