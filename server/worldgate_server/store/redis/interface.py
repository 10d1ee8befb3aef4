from collections.abc import AsyncIterator, Awaitable
from typing import Any, Protocol

Command = tuple[str, ...]


def key_of(command: Command) -> str | None:
    """The key that decides a command's cluster slot."""
    if command[0].startswith("EVAL"):
        return command[3] if command[2] != "0" else None
    return command[1] if command[1:] and command[0] not in ("INFO", "CONFIG") else None


class CommandError(Exception):
    """Redis answered with an error. The text starts with its code, such as NOSCRIPT."""


class Redis(Protocol):
    """Building one contacts nothing. All that goes in or out is ASCII text, integers and lists."""

    def execute(self, command: Command) -> Awaitable[Any]:
        """Raises CommandError, or WorldError with UNAVAILABLE or OVERLOADED."""

    def subscribe(self, channel: str, unless: str) -> AsyncIterator[str] | None:
        """Yields "" once it is listening, then each message, until it raises WorldError.

        It leaves out those that start with `unless`. None if this transport cannot listen.
        """

    async def close(self) -> None: ...
