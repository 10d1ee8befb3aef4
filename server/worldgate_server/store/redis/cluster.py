"""Redis Cluster: each command goes to the primary that holds its key's slot.

A script declares one key, which never exists, and touches others in the same slot. While that slot migrates,
the old node therefore answers ASK, and the new one MOVED unless it is sent ASKING. Scripts never send that.
They wait, and so run on neither node until all of the namespace's keys are in one place again.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from typing import Any

from redis.crc import key_slot

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.settings.redis_urls import Address, GroupUrl
from worldgate_server.store.redis.interface import Command, CommandError, key_of
from worldgate_server.store.redis.tcp import TcpRedis, ask_once

_PATIENCE_SECONDS = 5
_PAUSE_SECONDS = 0.05
_SURVEY_GAP_SECONDS = 0.2


class ClusterRedis:
    def __init__(self, url: GroupUrl, replica_grace: float | None) -> None:
        self._url = url
        self._replica_grace = replica_grace
        self._known = list(url.addresses)
        self._owners: dict[int, Address] = {}
        self._nodes: dict[Address, TcpRedis] = {}
        self._survey: asyncio.Task[WorldError | None] | None = None
        self._next_survey = 0.0

    async def execute(self, command: Command) -> Any:
        slot = key_slot((key_of(command) or "").encode())
        deadline = time.monotonic() + _PATIENCE_SECONDS
        importer: Address | None = None
        while time.monotonic() < deadline:
            address = importer or await self._owner(slot)
            try:
                if importer:
                    return await ask_once(self._url.of_node(address), ("ASKING",), command)
                return await self._node(address).execute(command)
            except WorldError:
                self._resurvey()
                raise
            except CommandError as error:
                code, *words = str(error).split()
                if code in ("MOVED", "CLUSTERDOWN"):
                    self._resurvey()
                if code not in ("MOVED", "ASK"):
                    raise
            host, _, port = words[-1].rpartition(":")
            target, importer = (host or address[0], int(port)), None
            if code == "ASK" and not command[0].startswith("EVAL"):
                importer = target
                continue
            if code == "MOVED":
                self._owners[slot] = target
            await asyncio.sleep(_PAUSE_SECONDS)
        raise WorldError(Reason.REASON_UNAVAILABLE, "The namespace is moving to another node. Try again.")

    async def subscribe(self, channel: str, unless: str) -> AsyncIterator[str]:
        """The cluster passes each PUBLISH to every node, so any one will do."""
        async for message in random.choice(await self.primaries()).subscribe(channel, unless):
            yield message

    async def primaries(self) -> list[TcpRedis]:
        await self._owner(0)
        return [self._node(address) for address in sorted(set(self._owners.values()))]

    async def close(self) -> None:
        if self._survey:
            self._survey.cancel()
            await asyncio.wait([self._survey])
        await asyncio.gather(*(node.close() for node in self._nodes.values()))

    def _node(self, address: Address) -> TcpRedis:
        if address not in self._nodes:
            self._nodes[address] = TcpRedis(self._url.of_node(address), self._replica_grace)
        return self._nodes[address]

    async def _owner(self, slot: int) -> Address:
        if slot not in self._owners and (error := await asyncio.shield(self._resurvey())):
            raise WorldError(error.reason, error.message)
        if slot not in self._owners:
            raise WorldError(Reason.REASON_UNAVAILABLE, f"No node of the cluster serves slot {slot}.")
        return self._owners[slot]

    def _resurvey(self) -> asyncio.Task[WorldError | None]:
        """In the background, so that one node's fault does not hold up the calls to the others."""
        if self._survey is None or (self._survey.done() and time.monotonic() >= self._next_survey):
            self._survey = asyncio.create_task(self._read_slots())
            self._next_survey = time.monotonic() + _SURVEY_GAP_SECONDS
        return self._survey

    async def _read_slots(self) -> WorldError | None:
        failure = None
        for address in random.sample(self._known, len(self._known)):
            try:
                ranges = await ask_once(self._url.of_node(address), ("CLUSTER", "SLOTS"))
            except WorldError as error:
                failure = error
            except CommandError as error:
                failure = WorldError(Reason.REASON_UNAVAILABLE, f"Redis refuses CLUSTER SLOTS: {error}")
            else:
                await self._adopt(ranges, address[0])
                return None
        return failure

    async def _adopt(self, ranges: list[Any], asked_host: str) -> None:
        known = set(self._url.addresses)
        for first, last, *servers in ranges:
            addresses = [(host or asked_host, port) for host, port, *_ in servers]
            self._owners.update(dict.fromkeys(range(first, last + 1), addresses[0]))
            known.update(addresses)
        self._known = list(known)
        for address in self._nodes.keys() - known - set(self._owners.values()):
            await self._nodes.pop(address).close()
