"""What a step's body can learn and do."""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from worldgate._transport.gateway import Gateway, new_request_id
from worldgate._workflow.history import History
from worldgate.v1 import streams_pb2

T = TypeVar("T")


class StreamWriter:
    """Appends to one of the run's streams. A retried step writes after what its earlier attempts wrote."""

    def __init__(self, gateway: Gateway, run_id: str, name: str, lease_token: str) -> None:
        self._gateway = gateway
        self._stream: dict[str, Any] = {"run_id": run_id, "name": name, "lease_token": lease_token}

    async def write(self, *chunks: bytes | str) -> None:
        """Writes up to 1,000 chunks together. Text is written as UTF-8."""
        data = [chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks]
        request = streams_pb2.WriteChunksRequest(chunks=data, request_id=new_request_id(), **self._stream)
        await self._gateway.call(request, streams_pb2.WriteChunksResponse)

    async def close(self) -> None:
        """Tells readers that the stream has ended. The end of the run does so too."""
        request = streams_pb2.CloseStreamRequest(**self._stream)
        await self._gateway.call(request, streams_pb2.CloseStreamResponse)


class StepContext:
    """One attempt of a step."""

    def __init__(self, history: History, step_id: str, gateway: Gateway, lease_token: str) -> None:
        step = history.steps[step_id]
        self.run_id = history.run_id
        self.step_id = step_id
        self.attempt = step.attempt
        """From 1."""
        self.cancelled = False
        """The result is no longer wanted. Async bodies are cancelled; blocking ones can look here."""
        self._spent = step.attempt - step.forgiven
        self._started_at = step.started_at
        self._history = history
        self._gateway = gateway
        self._lease_token = lease_token
        self._loop = asyncio.get_running_loop()

    @property
    def idempotency_key(self) -> str:
        """Stands for this use of this name in this task: in every attempt, and after a retry of the run."""
        name, _, occurrence = self.step_id.rpartition("#")
        return self._history.digest(f"step:{name}#{occurrence.partition('@')[0]}")

    def stream(self, name: str = "") -> StreamWriter:
        return StreamWriter(self._gateway, self.run_id, name, self._lease_token)

    def wait_for(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """For a blocking step: runs a coroutine, such as a stream write, on the worker's loop."""
        if asyncio._get_running_loop() is self._loop:
            coroutine.close()
            raise RuntimeError("In an async step, use `await` in place of `wait_for`.")
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


running_step: ContextVar[StepContext] = ContextVar("running_step")


def current_step() -> StepContext:
    """The attempt that this code runs in."""
    try:
        return running_step.get()
    except LookupError:
        raise RuntimeError("current_step() works only inside a function that `step.do` runs.") from None


async def start_time_ms() -> int:
    """The body of `Step.now`."""
    started_at = current_step()._started_at
    assert started_at is not None
    return started_at.ToMilliseconds()
