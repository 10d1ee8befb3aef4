"""A handle on one run."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Generic, TypedDict, TypeVar

from worldgate._batches import MOST_ITEMS
from worldgate._checks import require_text
from worldgate._codec import UNTYPED, Codec
from worldgate._errors import RunCancelled, RunFailed
from worldgate._failures import read_failure
from worldgate._time import Span, duration, moment, seconds
from worldgate._transport.gateway import LONG_POLL, Gateway, new_request_id
from worldgate._workflow.definition import Target, Workflow
from worldgate.v1 import events_pb2, runs_pb2, streams_pb2, views_pb2
from worldgate.v1.common_pb2 import Page
from worldgate.v1.log_pb2 import AttributeChange, Event

Out = TypeVar("Out")

LONG_WAIT = duration(LONG_POLL)


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class RunInfo:
    id: str
    workflow: str
    status: Status
    attributes: Mapping[str, str]
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, run: views_pb2.Run) -> "RunInfo":
        status = Status[views_pb2.RunStatus.Name(run.status).removeprefix("RUN_STATUS_")]
        finished_at = moment(run.completed_at) if run.HasField("completed_at") else None
        return cls(
            run.run_id, run.workflow_name, status, dict(run.attributes), moment(run.created_at), finished_at
        )


class Run(Generic[Out]):
    """Holds only the ID, so any process can have one for the same run."""

    def __init__(self, gateway: Gateway, id: str, codec: Codec) -> None:
        require_text(id, "A run's ID")
        self.id = id
        self._gateway = gateway
        self._codec = codec

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    async def result(self, *, timeout: Span | None = None) -> Out:
        """Waits for the output. Raises RunFailed, RunCancelled, or TimeoutError while the run goes on."""
        try:
            async with asyncio.timeout(None if timeout is None else seconds(timeout)):
                return await self._result_from(views_pb2.Run())
        except TimeoutError:
            raise TimeoutError(f'The run "{self.id}" has not finished yet. Is a worker running?') from None

    async def status(self) -> Status:
        return (await self.info()).status

    async def info(self) -> RunInfo:
        request = runs_pb2.GetRunRequest(run_id=self.id, omit_payloads=True)
        return RunInfo.of((await self._gateway.call(request, runs_pb2.GetRunResponse)).run)

    async def send_event(self, name: str, value: Any = None, *, id: str = "") -> None:
        """The event is kept until the workflow waits for it. A second one with the same `id` is dropped."""
        await self._gateway.call(send_event_request(self.id, name, value, id), runs_pb2.SendEventResponse)

    async def cancel(self, reason: str = "") -> None:
        """Ends the run and its children, and stops their running steps."""
        request = runs_pb2.CancelRunRequest(run_id=self.id, reason=reason)
        await self._gateway.call(request, runs_pb2.CancelRunResponse)

    async def retry(self) -> None:
        """Starts a failed run again from the step that failed, keeping the results before it."""
        request = runs_pb2.RetryRunRequest(run_id=self.id, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.RetryRunResponse)

    async def wake(self) -> None:
        """Ends the run's sleeps and retry delays now."""
        request = runs_pb2.WakeRunRequest(run_id=self.id, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.WakeRunResponse)

    async def set_attributes(self, attributes: Mapping[str, str | None]) -> None:
        """None deletes a key."""
        changes = [AttributeChange(key=key, value=value) for key, value in attributes.items()]
        request = runs_pb2.SetAttributesRequest(run_id=self.id, changes=changes, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.SetAttributesResponse)

    async def delete(self) -> None:
        """Removes a finished run, and frees its ID."""
        await self._gateway.call(runs_pb2.DeleteRunRequest(run_id=self.id), runs_pb2.DeleteRunResponse)

    async def stream(self, name: str = "", *, start: int = 0) -> AsyncIterator[bytes]:
        """Yields chunks as they are written, until the stream is closed or the run finishes.

        A negative `start` counts back from the end.
        """
        request = streams_pb2.GetChunksRequest(
            run_id=self.id, name=name, start_index=start, limit=MOST_ITEMS, wait=LONG_WAIT, end_with_run=True
        )
        while True:
            page = await self._gateway.call(request, streams_pb2.GetChunksResponse, LONG_POLL)
            for chunk in page.chunks:
                yield chunk.data
            if page.done and not page.has_more:
                return
            request.start_index = page.next_index

    async def events(self) -> AsyncIterator[Event]:
        """The log so far, as the API's messages."""
        request = events_pb2.ListEventsRequest(run_id=self.id, page=Page(limit=MOST_ITEMS))
        async for page in self._gateway.pages(request, events_pb2.ListEventsResponse):
            for event in page.events:
                yield event

    async def _result_from(self, run: views_pb2.Run) -> Out:
        """Goes on from a view of the run that the caller has already."""
        while run.status <= views_pb2.RUN_STATUS_RUNNING:
            request = runs_pb2.WaitRunRequest(run_id=self.id, wait=LONG_WAIT)
            run = (await self._gateway.call(request, runs_pb2.WaitRunResponse, LONG_POLL)).run
        if run.status == views_pb2.RUN_STATUS_FAILED:
            message, type, stack = read_failure(run.error)
            failure = RunFailed(f'The run "{self.id}" failed: {message}', message, type, stack)
            if stack:
                failure.add_note(f"\nIn the worker:\n{stack}")
            raise failure
        if run.status == views_pb2.RUN_STATUS_CANCELLED:
            raise RunCancelled(f'The run "{self.id}" was cancelled. {run.cancel_reason}'.strip())
        output: Out = self._codec.decode(run.output, "The run's output")
        return output


class StartOptions(TypedDict, total=False):
    id: str
    """Your own name for this work, such as an order number. Default: one is made up."""
    attributes: Mapping[str, str]
    queue: str
    deployment: str
    """Only workers of this deployment get the run. Default: the gateway's own."""
    latest: bool
    """Without a `deployment`, prefer the one that serves production to the gateway's own."""
    returns: Any
    """The output's type, for a workflow that is given by name."""


def start_request(
    workflow: Workflow[Any, Any] | str,
    input: Any,
    *,
    id: str = "",
    attributes: Mapping[str, str] | None = None,
    queue: str = "",
    deployment: str = "",
    latest: bool = False,
    returns: Any = Any,
) -> tuple[runs_pb2.StartRunRequest, Codec]:
    """Also gives the codec of the run's output."""
    target = Target.of(workflow, input, queue, returns)
    require_text(id, "A run's ID")
    for key, value in (attributes or {}).items():
        require_text(value, f'The attribute "{key}"')
    request = runs_pb2.StartRunRequest(
        run_id=id,
        workflow_name=target.name,
        input=target.input,
        request_id=new_request_id(),
        attributes=attributes,
        queue=target.queue,
        deployment_id=deployment,
        start_on_latest=latest,
    )
    return request, target.output_codec


def send_event_request(run_id: str, name: str, value: Any, id: str) -> runs_pb2.SendEventRequest:
    require_text(run_id, "A run's ID")
    require_text(id, "An event's ID")
    payload = UNTYPED.encode(value, f'The event "{name}"')
    return runs_pb2.SendEventRequest(
        run_id=run_id, name=name, payload=payload, request_id=id or new_request_id()
    )
