"""A look at what one namespace has in Redis, which assumes little about the keys' layout."""

_READERS = {
    b"string": lambda redis, key: redis.get(key),
    b"hash": lambda redis, key: redis.hgetall(key),
    b"list": lambda redis, key: redis.lrange(key, 0, -1),
    b"set": lambda redis, key: redis.smembers(key),
    b"zset": lambda redis, key: redis.zrange(key, 0, -1, withscores=True),
    b"none": lambda redis, key: redis.get(key),
}


class Stored:
    def __init__(self, redis, namespace):
        self.redis = redis
        self.prefix = f"{{worldgate:{namespace}}}"

    def names(self):
        return sorted(key.decode() for key in self.redis.keys(f"{self.prefix}*"))

    def snapshot(self):
        """Each key's value and expiry time."""
        names, pipeline = self.names(), self.redis.pipeline(transaction=False)
        for name in names:
            pipeline.type(name)
        for name, kind in zip(names, pipeline.execute(), strict=True):
            _READERS[kind](pipeline, name)
            pipeline.pexpiretime(name)
        replies = pipeline.execute()
        return dict(zip(names, zip(replies[::2], replies[1::2], strict=True), strict=True))

    def expiries(self, word):
        """When each key named after the word expires, in Unix milliseconds, or -1 for never."""
        return {name: expiry for name, (_, expiry) in self.snapshot().items() if word in name}

    def traces(self, word):
        """The keys that have the word in their name or their content."""
        return [name for name, (value, _) in self.snapshot().items() if word in f"{name} {value}"]
