"""Holds back a primary's answers until a replica has all that they show. See docs/guarantees.md."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError
from worldgate_server.store.redis.info import commits_before_answering, live_replicas, parse_info
from worldgate_server.store.redis.interface import Command, CommandError, key_of

logger = logging.getLogger(__name__)

RoundTrip = Callable[[list[Command]], Awaitable[list[Any]]]

_LOOK_SECONDS = 1
_LOOK = ("INFO", "replication")
_WAIT = ("WAIT", "1", "2000")
# WAIT covers only what its own connection wrote, but a read, or a repeat that is answered from a receipt,
# shows what others wrote. This write comes after theirs, leaves no key and skips the disk. Its first DEL
# lets it run on a full Redis. Hosts that lack set_repl send it to the disk as well.
_BARRIER = """pcall(redis.set_repl, redis.REPL_REPLICA)
redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])"""


class NotPrimaryError(ConnectionError):
    """The connection leads to a replica. A new one may find the primary."""


class ReplicaGuard:
    """Adds an INFO to one batch a second, which also shows when the primary has been demoted.

    Without `grace_seconds` it does no more, and waits for no replica.
    """

    def __init__(self, grace_seconds: float | None) -> None:
        self._grace_seconds = grace_seconds
        self._next_look = 0.0
        self._primary: str | None = None
        self._expected = False
        self._missing_since: float | None = None
        self._behind = False
        self._host_known = False

    @property
    def expects_replicas(self) -> bool:
        return self._expected

    @property
    def has_nothing_to_add(self) -> bool:
        return not (self._expected or self._behind) and time.monotonic() < self._next_look

    def look_again(self) -> None:
        self._next_look = 0.0

    async def send(self, round_trip: RoundTrip, commands: list[Command]) -> list[Any]:
        if self._behind:
            # Work that cannot be acknowledged is better not done: each delivery would spend an attempt.
            self._note(*await round_trip([_LOOK]))
            await self._confirm(round_trip, [])
        if time.monotonic() < self._next_look:
            replies = await round_trip(commands)
        else:
            *replies, info = await round_trip([*commands, _LOOK])
            self._note(info)
        if self._expected and not self._host_known:
            await self._ask_about_host(round_trip)
        if self._expected:
            keys = [
                key
                for command, reply in zip(commands, replies, strict=True)
                if command[0].startswith("EVAL") and not isinstance(reply, CommandError)
                if (key := key_of(command))
            ]
            await self._confirm(round_trip, [("EVAL", _BARRIER, "1", key) for key in keys[-1:]])
        return replies

    async def _ask_about_host(self, round_trip: RoundTrip) -> None:
        if commits_before_answering(parse_info(*await round_trip([("INFO", "server")]))):
            self._grace_seconds, self._expected = None, False
        self._host_known = True

    async def _confirm(self, round_trip: RoundTrip, barrier: list[Command]) -> None:
        if not self._expected:
            return
        self._behind = True
        if self._missing_since is None:
            *written, count = await round_trip([*barrier, _WAIT])
            if isinstance(count, CommandError):
                raise _unconfirmed(f"Redis refuses WAIT ({str(count).split()[0]}).")
            self._behind = not count
            if count and not any(isinstance(reply, CommandError) for reply in written):
                return
        raise _unconfirmed("No replica of Redis has confirmed the call.")

    def _note(self, reply: object) -> None:
        info, now = parse_info(reply), time.monotonic()
        if info.get("role") == "slave":
            raise NotPrimaryError("it is a replica")
        self._next_look = now + _LOOK_SECONDS
        if self._grace_seconds is None:
            return
        # A promotion changes this ID. The new primary owes nothing to the replicas of the old one.
        # A restart changes it too, but leaves no second ID, and brings back writes that no replica has.
        is_new, self._primary = self._primary != info.get("master_replid"), info.get("master_replid")
        is_promoted = is_new and bool(info.get("master_replid2", "").strip("0"))
        if "min_slaves_good_slaves" in info and not live_replicas(info):
            # With min-replicas-to-write there is no going on without one. Redis itself stops only writes.
            self._expected, self._missing_since = True, now
            return
        if (live := live_replicas(info)) or is_promoted or not self._expected:
            self._expected, self._missing_since = bool(live), None
        elif self._missing_since is None:
            # A primary that has lost its replicas may be the one that is cut off, and about to be replaced.
            logger.warning("Redis has lost its replicas. Calls are refused for replica_grace")
            self._missing_since = now
        if self._missing_since is not None and now - self._missing_since >= self._grace_seconds:
            logger.warning("Going on without a replica. Until one is back, a failover loses writes")
            self._expected, self._missing_since = False, None
        self._behind &= self._expected


def _unconfirmed(problem: str) -> WorldError:
    remedy = "Try again. If this host does not support WAIT, set replica_ack to false."
    return WorldError(Reason.REASON_UNAVAILABLE, f"{problem} {remedy}", field="replica_ack")
