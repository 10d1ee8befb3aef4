"""What workflow code can be blocked on."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from worldgate._codec import Codec
from worldgate._workflow.history import Outcome
from worldgate._workflow.retry import Retry
from worldgate.v1.log_pb2 import Event


@dataclass(slots=True, eq=False)
class Body:
    """The work of a step, which the worker runs outside the workflow's loop."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    codec: Codec
    retry: Retry
    timeout: float | None


@dataclass(slots=True, eq=False)
class Operation:
    """Either `opening` is recorded and the gateway does the rest, or the worker runs `body`."""

    id: str
    key: str
    opening: Event | None = None
    body: Body | None = None
    # A second channel that can end it: the event or payload that a wait is for.
    awaits: str = ""
    future: asyncio.Future[Outcome] = field(init=False)
