"""Looks for gateways of format 1 that are still at work."""

import math
import re
from collections.abc import Iterable

from worldgate_server.errors import StartupError
from worldgate_server.store.durability import primaries_of
from worldgate_server.store.redis import CommandError, Redis

# A worker that waits for work is heard from at least this often.
_WORKER_SILENCE_SECONDS = 75
_LATEST_WORKERS = 20
_CLIENT = re.compile(r"\baddr=(\S+) .*?\bdb=(\d+)")


async def require_none(redis: Redis, prefix: str, tags: Iterable[str]) -> None:
    """A gateway on a socket listens to the wake channel. One on REST shows only through its workers."""
    channel = f"{prefix}:wake"
    if redis.subscribe(channel, unless="") is not None:
        try:
            for primary in await primaries_of(redis):
                await _require_no_listener(primary, channel)
            return
        except CommandError:
            pass  # The ACL withholds PUBSUB, which leaves the workers to go by.
    for tag in tags:
        await _require_no_worker(redis, tag)


async def _require_no_listener(primary: Redis, channel: str) -> None:
    _, listeners = await primary.execute(("PUBSUB", "NUMSUB", channel))
    if not listeners:
        return
    try:
        # All databases of a server share its channels.
        ((_, database),) = _CLIENT.findall(await primary.execute(("CLIENT", "INFO")))
        clients = _CLIENT.findall(await primary.execute(("CLIENT", "LIST", "TYPE", "pubsub")))
    except CommandError:
        suspects = ""
    else:
        if not (addresses := [address for address, theirs in clients if theirs == database]):
            return
        suspects = f" Redis has subscribers at {', '.join(addresses[:10])}."
    raise StartupError(f"A gateway still listens on {channel}. Stop every gateway, and try again.{suspects}")


async def _require_no_worker(redis: Redis, tag: str) -> None:
    workers = await redis.execute(("ZRANGE", f"{tag}:workers", str(-_LATEST_WORKERS), "-1"))
    for worker in workers:
        seen = await redis.execute(("HGET", f"{tag}:worker:{worker}", "seen"))
        skipped = await redis.execute(("GET", f"{tag}:clock"))
        now, _ = await redis.execute(("EVAL", "return redis.call('TIME')", "1", tag))
        silence = int(now) - (float(seen or 0) - float(skipped or 0)) / 1000
        if silence < _WORKER_SILENCE_SECONDS:
            raise StartupError(
                f"A gateway served a worker of {tag} {max(silence, 0):.0f} s ago. Stop every gateway, "
                f"and try again in {math.ceil(_WORKER_SILENCE_SECONDS - silence)} s."
            )
