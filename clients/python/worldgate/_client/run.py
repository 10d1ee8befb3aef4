"""A handle on one run."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any, Generic, TypedDict, TypeVar, overload

from worldgate._batches import MOST_ITEMS
from worldgate._checks import require_text
from worldgate._client.views import Chunk, RetryPreview, RunInfo, Status, UnreadEvent
from worldgate._codec import UNTYPED, Codec, codec_of
from worldgate._errors import RunCancelled, RunFailed
from worldgate._failures import read_failure
from worldgate._limit import require_rank
from worldgate._time import Span, duration, seconds
from worldgate._transport.gateway import LONG_POLL, Gateway, new_request_id
from worldgate._workflow.definition import Target, Workflow, time_limit
from worldgate.v1 import events_pb2, runs_pb2, streams_pb2, views_pb2
from worldgate.v1.common_pb2 import Page
from worldgate.v1.log_pb2 import AttributeChange, Event

Out = TypeVar("Out")
T = TypeVar("T")

LONG_WAIT = duration(LONG_POLL)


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

    @overload
    async def request(
        self, name: str, value: Any = None, *, returns: type[T], timeout: Span | None = None, id: str = ""
    ) -> T: ...
    @overload
    async def request(
        self, name: str, value: Any = None, *, returns: Any = Any, timeout: Span | None = None, id: str = ""
    ) -> Any: ...
    async def request(
        self, name: str, value: Any = None, *, returns: Any = Any, timeout: Span | None = None, id: str = ""
    ) -> Any:
        """Waits for the workflow's reply. Raises RunFinished if the run ends without one.

        After a TimeoutError the request stays with the run. Asking again with the same `id` sends nothing
        new, and gets that request's answer.
        """
        require_text(id, "A request's ID")
        request = runs_pb2.SendRequestRequest(
            run_id=self.id,
            name=name,
            payload=UNTYPED.encode(value, f'The request "{name}"'),
            request_id=id or new_request_id(),
        )
        response = await self._response_to(request, timeout)
        if not response.answered:
            raise TimeoutError(
                f'The run "{self.id}" has not answered "{name}" yet, and still has the request. '
                f'To go on waiting, ask again with id="{request.request_id}".'
            )
        return codec_of(returns).decode(response.answer, f'The answer to "{name}"')

    @overload
    async def state(self, *, returns: type[T]) -> T | None: ...
    @overload
    async def state(self, *, returns: Any = Any) -> Any: ...
    async def state(self, *, returns: Any = Any) -> Any:
        """What the workflow last gave to `step.set_state`, or None. It needs no worker."""
        request = runs_pb2.GetRunStateRequest(run_id=self.id)
        response = await self._gateway.call(request, runs_pb2.GetRunStateResponse)
        if not response.HasField("state"):
            return None
        return codec_of(returns).decode(response.state, "The run's state")

    async def unread_events(self) -> AsyncIterator[UnreadEvent]:
        """The events, requests and hook values that the workflow has not read or has set aside, as sent."""
        request = runs_pb2.ListUnreadEventsRequest(run_id=self.id, page=Page(limit=MOST_ITEMS))
        async for page in self._gateway.pages(request, runs_pb2.ListUnreadEventsResponse):
            for event in page.events:
                yield UnreadEvent.of(event)

    async def cancel(self, reason: str = "") -> None:
        """Asks the run and its descendants to clean up and end. `result` waits until it has."""
        request = runs_pb2.CancelRunRequest(run_id=self.id, reason=reason)
        await self._gateway.call(request, runs_pb2.CancelRunResponse)

    async def terminate(self, reason: str = "") -> None:
        """Ends the run and its descendants as cancelled at once. No clean-up runs."""
        request = runs_pb2.TerminateRunRequest(run_id=self.id, reason=reason)
        await self._gateway.call(request, runs_pb2.TerminateRunResponse)

    async def retry(self, *, from_step: str = "") -> None:
        """Tries the step that ended a failed run again. Raises Conflict if the code had gone on from it.

        `from_step` rewinds instead: that step, such as `charge#1`, and all after it run again.
        """
        request = runs_pb2.RetryRunRequest(run_id=self.id, from_step=from_step, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.RetryRunResponse)

    async def preview_retry(self, *, from_step: str = "") -> RetryPreview:
        """Says what `retry` would run again, or raises what it would raise. Changes nothing."""
        request = runs_pb2.RetryRunRequest(run_id=self.id, from_step=from_step, dry_run=True)
        return RetryPreview.of(await self._gateway.call(request, runs_pb2.RetryRunResponse))

    async def wake(self, name: str = "") -> None:
        """Ends the sleep, or the step's retry delay, that has this name.

        Without a name it ends all retry delays, or else a sleep that is all the run waits for. Raises
        Conflict if it is not clear which wait is meant.
        """
        request = runs_pb2.WakeRunRequest(run_id=self.id, name=name, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.WakeRunResponse)

    async def move(self, *, deployment: str | None = None, queue: str = "") -> None:
        """Gives the run to the workers of another deployment or queue. `deployment=""` unpins it."""
        if deployment is None and not queue:
            raise ValueError("Say where the run goes, with `deployment` or `queue`.")
        request = runs_pb2.MoveRunRequest(run_id=self.id, deployment_id=deployment, queue=queue)
        await self._gateway.call(request, runs_pb2.MoveRunResponse)

    async def set_attributes(self, attributes: Mapping[str, str | None]) -> None:
        """None deletes a key."""
        changes = [AttributeChange(key=key, value=value) for key, value in attributes.items()]
        request = runs_pb2.SetAttributesRequest(run_id=self.id, changes=changes, request_id=new_request_id())
        await self._gateway.call(request, runs_pb2.SetAttributesResponse)

    async def delete(self) -> None:
        """Removes a finished run, and frees its ID."""
        await self._gateway.call(runs_pb2.DeleteRunRequest(run_id=self.id), runs_pb2.DeleteRunResponse)

    async def stream(
        self, name: str = "", *, start: int = 0, all_attempts: bool = False
    ) -> AsyncIterator[bytes]:
        """Yields chunks as they are written, until the stream is closed or the run finishes.

        Chunks of an attempt that failed are left out, unless `all_attempts` is set. If some have been
        yielded already, this raises StreamRewound. A negative `start` counts back from the end.
        """
        async for chunk in self.chunks(name, start=start, all_attempts=all_attempts):
            yield chunk.data

    async def chunks(
        self, name: str = "", *, start: int = 0, all_attempts: bool = False
    ) -> AsyncIterator[Chunk]:
        """As `stream`, with each chunk's index and attempt."""
        request = streams_pb2.GetChunksRequest(
            run_id=self.id,
            name=name,
            start_index=start,
            limit=MOST_ITEMS,
            wait=LONG_WAIT,
            end_with_run=True,
            all_attempts=all_attempts,
        )
        while True:
            page = await self._gateway.call(request, streams_pb2.GetChunksResponse, LONG_POLL)
            for chunk in page.chunks:
                yield Chunk(chunk.index, chunk.data, chunk.attempt, chunk.discarded)
            if page.done and not page.has_more:
                return
            request.start_index, request.rewinds = page.next_index, page.rewinds

    async def events(self) -> AsyncIterator[Event]:
        """The log so far, as the API's messages."""
        request = events_pb2.ListEventsRequest(run_id=self.id, page=Page(limit=MOST_ITEMS))
        async for page in self._gateway.pages(request, events_pb2.ListEventsResponse):
            for event in page.events:
                yield event

    async def _response_to(
        self, request: runs_pb2.SendRequestRequest, timeout: Span | None
    ) -> runs_pb2.SendRequestResponse:
        """The gateway keeps the time, so even an unanswered request is sure to have reached the run."""
        deadline = math.inf if timeout is None else time.monotonic() + seconds(timeout)
        while True:
            wait = min(max(deadline - time.monotonic(), 0), LONG_POLL)
            request.wait.CopyFrom(duration(wait))
            response = await self._gateway.call(request, runs_pb2.SendRequestResponse, wait)
            if response.answered or time.monotonic() >= deadline:
                return response

    async def _result_from(self, run: views_pb2.Run) -> Out:
        """Goes on from a view of the run that the caller has already."""
        while run.status <= views_pb2.RUN_STATUS_RUNNING:
            request = runs_pb2.WaitRunRequest(run_id=self.id, wait=LONG_WAIT, omit_input=True)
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
    timeout: Span
    """The run is cancelled if it has not finished after this long. Default: the workflow's own."""
    group: str
    """Whose work it is, such as a tenant. Groups take turns, and limits count for each separately."""
    priority: int
    """From -1000 to 1000, and higher goes first. Default: 0."""
    delay: Span
    """The run begins no sooner. Its `timeout` counts from then."""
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
    timeout: Span | None = None,
    group: str = "",
    priority: int = 0,
    delay: Span | None = None,
    returns: Any = Any,
) -> tuple[runs_pb2.StartRunRequest, Codec]:
    """Also gives the codec of the run's output."""
    target = Target.of(workflow, input, queue, returns)
    require_text(id, "A run's ID")
    request = runs_pb2.StartRunRequest()
    request.workflow_name, request.request_id = target.name, new_request_id()
    request.input.CopyFrom(target.input)
    if timeout is None and isinstance(workflow, Workflow):
        timeout = workflow.timeout
    if id or attributes or target.queue or deployment or latest or timeout is not None:
        for key, value in (attributes or {}).items():
            require_text(value, f'The attribute "{key}"')
        options = runs_pb2.StartRunRequest(
            run_id=id,
            attributes=attributes,
            queue=target.queue,
            deployment_id=deployment,
            start_on_latest=latest,
            timeout=time_limit(timeout),
        )
        request.MergeFrom(options)
    if group != "" or priority:
        require_rank(group, priority)
        request.MergeFrom(runs_pb2.StartRunRequest(group=group, priority=priority))
    if delay is not None:
        request.delay.CopyFrom(duration(delay))
    return request, target.output_codec


def send_event_request(run_id: str, name: str, value: Any, id: str) -> runs_pb2.SendEventRequest:
    require_text(run_id, "A run's ID")
    require_text(id, "An event's ID")
    payload = UNTYPED.encode(value, f'The event "{name}"')
    return runs_pb2.SendEventRequest(
        run_id=run_id, name=name, payload=payload, request_id=id or new_request_id()
    )
