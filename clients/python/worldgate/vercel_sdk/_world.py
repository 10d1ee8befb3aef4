"""The SDK's World, over a gateway."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from typing import Any

from google.protobuf.message import Message
from pydantic_core import to_json
from vercel.workflow._internal import world as sdk

from worldgate._batches import MOST_ITEMS, batches
from worldgate._errors import CallError, NotFound
from worldgate._time import duration
from worldgate._transport.connection import Response
from worldgate._transport.endpoint import Endpoint
from worldgate._transport.exchange import Exchange
from worldgate._transport.gateway import LONG_POLL, Gateway, new_request_id
from worldgate.v1 import events_pb2, hooks_pb2, queue_pb2, runs_pb2, steps_pb2, streams_pb2
from worldgate.v1.common_pb2 import Page
from worldgate.v1.log_pb2 import RunCreated
from worldgate.vercel_sdk import _format as formats
from worldgate.vercel_sdk._errors import refusal_of, sdk_error
from worldgate.vercel_sdk._messages import SDK, follow_up, queue_of, step_message, wake_up
from worldgate.vercel_sdk._waits import waits

_PATIENCE = 10.0
_BATCH_BYTES = 1 << 20
_REPEATABLE = ("run_started", "run_cancelled")

patient: ContextVar[bool] = ContextVar("patient", default=False)
"""Set in a worker, which outlasts any outage: giving up on a step's result would run the step again."""

_queued: ContextVar[tuple[str, str] | None] = ContextVar("queued", default=None)
"""The run and step of the message that this task's last append took along, and that the SDK sends next."""


class GatewayWorld(sdk.World):
    def __init__(self, endpoint: Endpoint, application: str) -> None:
        self.endpoint = endpoint
        self.application = application
        # One for each `Workflows()`.
        self.handlers: list[tuple[sdk.QueuePrefix, sdk.QueueHandler]] = []
        self._gateways: dict[asyncio.AbstractEventLoop, Gateway] = {}

    def gateway(self) -> Gateway:
        """The World is the whole process's, while a connection belongs to one event loop."""
        loop = asyncio.get_running_loop()
        if loop not in self._gateways:
            for closed in [other for other in list(self._gateways) if other.is_closed()]:
                self._gateways.pop(closed, None)
            self._gateways[loop] = Gateway(Exchange(self.endpoint, _PATIENCE), _PATIENCE)
        return self._gateways[loop]

    async def _call(
        self,
        request: Message,
        response_type: type[Response],
        wait: float = 0,
        translate: Callable[[CallError], Exception] = sdk_error,
    ) -> Response:
        gateway = self.gateway()
        if patient.get():
            gateway = Gateway(gateway.connection)
        try:
            return await gateway.call(request, response_type, wait)
        except CallError as error:
            raise translate(error) from None

    async def get_deployment_id(self) -> str:
        return formats.DEPLOYMENT_ID

    def create_queue_handler(
        self, queue_name_prefix: sdk.QueuePrefix, handler: sdk.QueueHandler
    ) -> sdk.HTTPHandler:
        self.handlers.append((queue_name_prefix, handler))

        async def refuse(request: sdk.HTTPRequest) -> sdk.HTTPResponse:
            message = "Work comes from worldgate.vercel_sdk.serve(), not over HTTP."
            return sdk.HTTPResponse.json({"error": message}, status=404)

        return refuse

    async def queue(self, queue_name: str, message: sdk.QueuePayload, **_: Any) -> str:
        """Messages go to their run's queue. The SDK never reads the ID that this returns."""
        if not isinstance(message, sdk.WorkflowInvokePayload):
            raise TypeError("Worldgate queues only messages for runs.")
        run_id, step_id = message.run_id, message.step_id
        queued = _queued.get()
        _queued.set(None)
        if queued == (run_id, step_id or ""):
            return ""
        new = step_message(run_id, step_id, message.step_name) if step_id else wake_up(run_id)
        # Only for a run that has been deleted.
        new.queue, new.workflow_name = self.application, queue_name.partition("_wkf_workflow_")[2]
        request = queue_pb2.EnqueueRequest(messages=[new], request_id=new_request_id())
        return (await self._call(request, queue_pb2.EnqueueResponse)).enqueued[0].message_id

    async def events_create(self, run_id: str | None, data: sdk.Event) -> sdk.EventResult:
        _queued.set(None)
        if not run_id or isinstance(data, sdk.HookConflictEvent | sdk.NoopEvent):
            raise ValueError(f"{data.event_type} needs a run ID, or is an event that only the World writes.")
        if isinstance(data, sdk.RunCreatedEvent):
            return await self._create_run(run_id, data)
        return await self._append(run_id, data)

    async def _create_run(self, run_id: str, event: sdk.RunCreatedEvent) -> sdk.EventResult:
        context = event.event_data.execution_context or {}
        run = RunCreated(
            workflow_name=event.event_data.workflow_name,
            queue=queue_of(self.application, context.get("queueNamespace")),
            sdk=SDK,
            execution_context=to_json(context),
            accepted_content_type=formats.CONTENT_TYPE,
        )
        request = events_pb2.CreateRunRequest(
            run_id=run_id,
            run=run,
            input=formats.to_payload(event.event_data.input),
            spec_version=event.spec_version,
            enqueue=[wake_up(run_id)],
        )
        created = await self._call(request, events_pb2.CreateRunResponse)
        _queued.set((run_id, ""))
        return sdk.EventResult(event=formats.from_event(created.event), run=formats.from_run(created.run))

    async def _append(self, run_id: str, event: sdk.CreateEventRequest) -> sdk.EventResult:
        message = follow_up(run_id, event)
        request = events_pb2.AppendEventsRequest(
            run_id=run_id,
            events=[formats.to_event(event)],
            # Every replay that reaches a change of attributes writes it, and it must be stored once.
            request_id=(event.event_type == "attr_set" and event.correlation_id) or new_request_id(),
            enqueue=[message] if message else [],
            honor_retry_after=True,
            return_views=True,
        )
        try:
            appended = await self._call(
                request, events_pb2.AppendEventsResponse, translate=lambda error: refusal_of(event, error)
            )
        except sdk.TooEarlyError as error:
            if due := (await self.steps_get(run_id, event.correlation_id or "")).retry_after:
                error.retry_after = math.ceil(due.timestamp() - time.time())
            raise
        if message:
            _queued.set((run_id, message.step_id))
        [outcome] = appended.outcomes
        if outcome.replayed and event.event_type not in _REPEATABLE:
            raise sdk.EntityConflictError(f"Run {run_id} has {event.event_type} for {event.correlation_id}.")
        return sdk.EventResult(
            event=formats.from_event(outcome.event),
            run=formats.from_run(appended.run),
            step=formats.from_step(outcome.step) if outcome.HasField("step") else None,
        )

    async def events_list(
        self, run_id: str, *, pagination: sdk.PaginationOptions | None = None
    ) -> sdk.PaginatedResult[sdk.Event]:
        options = pagination or sdk.PaginationOptions()
        page = Page(
            cursor=options.cursor, limit=options.limit or MOST_ITEMS, descending=options.sort_order == "desc"
        )
        request = events_pb2.ListEventsRequest(run_id=run_id, page=page)
        found = await self._call(request, events_pb2.ListEventsResponse)
        events = [formats.from_event(event) for event in found.events]
        return sdk.PaginatedResult(data=events, cursor=found.page.cursor, has_more=found.page.has_more)

    async def runs_get(self, run_id: str) -> sdk.WorkflowRun:
        found = await self._call(runs_pb2.GetRunRequest(run_id=run_id), runs_pb2.GetRunResponse)
        run = formats.from_run(found.run)
        if reader := waits.get():
            reader.saw(run_id, finished=run.status not in ("pending", "running"))
        return run

    async def steps_get(self, run_id: str, step_id: str) -> sdk.WorkflowStep:
        request = steps_pb2.GetStepRequest(run_id=run_id, step_id=step_id)
        return formats.from_step((await self._call(request, steps_pb2.GetStepResponse)).step)

    async def hooks_get_by_token(self, token: str) -> sdk.Hook:
        def translate(error: CallError) -> Exception:
            return sdk.HookNotFoundError(token=token) if isinstance(error, NotFound) else sdk_error(error)

        request = hooks_pb2.GetHookByTokenRequest(token=token)
        found = await self._call(request, hooks_pb2.GetHookByTokenResponse, translate=translate)
        return formats.from_hook(found.hook)

    async def streams_write(self, run_id: str, name: str, chunk: bytes) -> None:
        await self.streams_write_multi(run_id, name, [chunk])

    async def streams_write_multi(self, run_id: str, name: str, chunks: Sequence[bytes]) -> None:
        for batch in batches([streams_pb2.Chunk(data=chunk) for chunk in chunks], _BATCH_BYTES):
            request = streams_pb2.WriteChunksRequest(
                run_id=run_id, name=name, chunks=[chunk.data for chunk in batch], request_id=new_request_id()
            )
            await self._call(request, streams_pb2.WriteChunksResponse)

    async def streams_close(self, run_id: str, name: str) -> None:
        request = streams_pb2.CloseStreamRequest(run_id=run_id, name=name)
        await self._call(request, streams_pb2.CloseStreamResponse)

    async def streams_get(
        self, run_id: str, name: str, start_index: int | None = None
    ) -> AsyncGenerator[bytes, None]:
        request = streams_pb2.GetChunksRequest(
            run_id=run_id, name=name, start_index=start_index, limit=MOST_ITEMS, wait=duration(LONG_POLL)
        )
        reader = waits.get()
        while True:
            with reader.long_poll(run_id) if reader else nullcontext():
                page = await self._call(request, streams_pb2.GetChunksResponse, LONG_POLL)
            for chunk in page.chunks:
                yield chunk.data
            if page.done and not page.has_more:
                return
            request.start_index = page.next_index

    async def streams_list(self, run_id: str) -> list[str]:
        request = streams_pb2.ListStreamsRequest(run_id=run_id)
        return list((await self._call(request, streams_pb2.ListStreamsResponse)).names)

    async def streams_get_chunks(
        self, run_id: str, name: str, *, limit: int | None = None, cursor: str | None = None
    ) -> sdk.StreamChunksPage:
        request = streams_pb2.GetChunksRequest(
            run_id=run_id, name=name, start_index=int(cursor or 0), limit=limit
        )
        page = await self._call(request, streams_pb2.GetChunksResponse)
        return sdk.StreamChunksPage(
            data=[sdk.StreamChunk(index=chunk.index, data=chunk.data) for chunk in page.chunks],
            cursor=str(page.next_index) if page.has_more else None,
            has_more=page.has_more,
            done=page.done,
        )

    async def streams_get_info(self, run_id: str, name: str) -> sdk.StreamInfo:
        request = streams_pb2.GetStreamInfoRequest(run_id=run_id, name=name)
        info = await self._call(request, streams_pb2.GetStreamInfoResponse)
        return sdk.StreamInfo(tail_index=info.tail_index, done=info.done)
