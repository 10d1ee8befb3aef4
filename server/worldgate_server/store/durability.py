"""What Redis's own settings say about the safety of the data."""

import asyncio
from dataclasses import dataclass

from worldgate_server.errors import WorldError
from worldgate_server.store.redis import CommandError, Redis
from worldgate_server.store.redis.cluster import ClusterRedis
from worldgate_server.store.redis.info import live_replicas, parse_info

_SETTINGS = ("appendonly", "appendfsync", "no-appendfsync-on-rewrite", "maxmemory", "maxmemory-policy")


@dataclass(frozen=True)
class Primary:
    """None stands for what Redis would not tell."""

    version: str | None
    appendonly: bool | None
    appendfsync: str | None
    skips_syncs_in_rewrites: bool
    policy: str | None
    maxmemory: int | None
    used_memory: int | None
    replicas: int

    @property
    def evicts(self) -> bool:
        return self.policy not in (None, "noeviction") and self.maxmemory != 0

    @property
    def losses(self) -> list[str]:
        """The reasons not to serve on this Redis."""
        found = []
        if self.evicts:
            found.append(f"Redis would evict keys (maxmemory-policy is {self.policy}). Set it to noeviction.")
        if self.appendonly is False:
            found.append("Redis does not write changes to disk (appendonly is no). Set it to yes.")
        return found

    @property
    def syncs_every_write(self) -> bool:
        return bool(self.appendonly) and self.appendfsync == "always" and not self.skips_syncs_in_rewrites

    @property
    def loss_window(self) -> str:
        """What a crash of Redis's machine loses."""
        if self.syncs_every_write:
            return "nothing that was acknowledged (appendfsync is always)"
        if self.appendonly is False:
            return "everything since the last snapshot, if there is one (appendonly is no)"
        if self.skips_syncs_in_rewrites:
            return "about 30 s of writes (no-appendfsync-on-rewrite is yes)"
        if self.appendfsync == "everysec":
            return "up to 2 s of writes (appendfsync is everysec; always loses none)"
        if self.appendfsync == "no":
            return "about 30 s of writes (appendfsync is no; always loses none)"
        return "an unknown amount: Redis does not show appendfsync, so ask your provider"


async def inspect(redis: Redis) -> list[Primary]:
    """Raises WorldError if a primary cannot be reached."""
    return await asyncio.gather(*map(_inspect, await _primaries(redis)))


async def is_full(redis: Redis) -> bool:
    """Whether any primary that answers is refusing writes for want of memory."""

    async def full(primary: Redis) -> bool:
        try:
            info = await _info(primary, "memory")
        except WorldError:
            return False
        limit = _number(info.get("maxmemory")) or 0
        return info.get("maxmemory_policy") == "noeviction" and 0 < limit < (_used_memory(info) or 0)

    return any(await asyncio.gather(*map(full, await _primaries(redis))))


async def _primaries(redis: Redis) -> list[Redis]:
    return [*await redis.primaries()] if isinstance(redis, ClusterRedis) else [redis]


async def _inspect(redis: Redis) -> Primary:
    info = await _info(redis)
    try:
        words = await redis.execute(("CONFIG", "GET", *_SETTINGS))
    except CommandError:
        words = []
    config = dict(zip(words[::2], words[1::2], strict=True))
    appendonly = config.get("appendonly") or info.get("aof_enabled")
    return Primary(
        version=info.get("valkey_version") or info.get("redis_version"),
        # Upstash keeps data on disk in its own way.
        appendonly=None if not appendonly or "upstash_version" in info else appendonly in ("yes", "1"),
        appendfsync=config.get("appendfsync"),
        skips_syncs_in_rewrites=config.get("no-appendfsync-on-rewrite") == "yes",
        policy=config.get("maxmemory-policy") or info.get("maxmemory_policy"),
        maxmemory=_number(config.get("maxmemory") or info.get("maxmemory")),
        used_memory=_used_memory(info),
        replicas=live_replicas(info),
    )


async def _info(redis: Redis, *sections: str) -> dict[str, str]:
    try:
        return parse_info(await redis.execute(("INFO", *sections)))
    except CommandError:
        return {}


def _used_memory(info: dict[str, str]) -> int | None:
    used = _number(info.get("used_memory"))
    return used and used - int(info.get("mem_not_counted_for_evict", 0))


def _number(text: str | None) -> int | None:
    return int(text) if text else None
