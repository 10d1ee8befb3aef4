"""What the suite needs from a way into the World."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from google.protobuf.message import Message

from tests.support import GatewayProcess
from worldgate.v1.errors_pb2 import ErrorDetail, Reason


class Refused(Exception):
    """A call's error. `code` is a gRPC status name such as NOT_FOUND, or None if the wire has none."""

    def __init__(self, code: str | None, message: str, detail: ErrorDetail):
        self.code, self.message, self.detail = code, message, detail
        self.reason = Reason.Name(detail.reason).removeprefix("REASON_")
        super().__init__(f"{code} {self.reason}: {message}")


class Link(Protocol):
    """An open connection to one namespace. A request's type says which method it is for."""

    async def call(self, request: Message) -> Message:
        """Raises Refused. Cancelling it abandons the call."""

    def stream(self, request: Message) -> AsyncIterator[Message]:
        """A server stream, as an async generator. Only native transports need it."""


@dataclass(frozen=True)
class Transport:
    name: str
    connect: Callable[[GatewayProcess, str], AbstractAsyncContextManager[Link]]
    """Takes a gateway and a namespace."""
    gateways: str = "gateways"
    """The session fixture with two gateways on the shared Redis, both started with `gateways.SETTINGS`."""
    native: bool = True
    """It carries the whole protobuf API, so `native/` runs on it too."""
    alike: tuple[set[str], ...] = ()
    """Reasons that look alike here, as in `({"STREAM_CLOSED", "STREAM_LOCKED"},)`."""
