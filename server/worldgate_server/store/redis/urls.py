"""URLs that name several servers: `redis+cluster://a:6379,b:6379` and `redis+sentinel://a,b,c/name`."""

from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from worldgate_server.startup import join_address

Address = tuple[str, int]

_DEFAULT_PORTS = {"cluster": 6379, "sentinel": 26379}


@dataclass(frozen=True, repr=False)
class GroupUrl:
    kind: str
    addresses: list[Address]
    name: str
    """What the sentinels call the primary."""
    parts: SplitResult

    def of_node(self, address: Address) -> str:
        """The plain URL of one server, with the group's credentials and options."""
        credentials, at, _ = self.parts.netloc.rpartition("@")
        scheme = self.parts.scheme.partition("+")[0]
        return f"{scheme}://{credentials}{at}{join_address(*address)}?{self.parts.query}"


def parse_group(url: str) -> GroupUrl | None:
    """None for the URL of a single server. Raises ValueError, which may quote the URL."""
    # urlsplit takes one host only, so the others are split off first.
    scheme, _, rest = url.partition("://")
    protocol, _, kind = scheme.lower().partition("+")
    if protocol not in ("redis", "rediss") or kind not in _DEFAULT_PORTS:
        return None
    rest, _, query = rest.partition("?")
    netloc, _, name = rest.partition("/")
    addresses = []
    for text in netloc.rpartition("@")[2].split(","):
        server = urlsplit(f"//{text.strip()}")
        if not server.hostname or server.port == 0:
            raise ValueError("a host is missing")
        addresses.append((server.hostname, server.port or _DEFAULT_PORTS[kind]))
    if not (name and "/" not in name if kind == "sentinel" else name in ("", "0")):
        raise ValueError("the path is wrong")
    return GroupUrl(kind, addresses, unquote(name), SplitResult(scheme.lower(), netloc, "", query, ""))
