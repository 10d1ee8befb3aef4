"""Turns deliveries of runs into executions, and keeps a few of those that wait."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from worldgate import _tracing
from worldgate._errors import CallError, LeaseLost, NotFound, RunFinished
from worldgate._failures import describe
from worldgate._transport.gateway import new_request_id
from worldgate._worker.holder import Holder
from worldgate._worker.log import RunLog
from worldgate._worker.runtime import Runtime
from worldgate._worker.source import Source
from worldgate._workflow.definition import Workflow
from worldgate._workflow.execution import Execution
from worldgate._workflow.history import History
from worldgate._workflow.step import Step
from worldgate.v1 import queue_pb2
from worldgate.v1.events_pb2 import GetEventRequest, GetEventResponse
from worldgate.v1.messages_pb2 import Delivery

logger = logging.getLogger("worldgate")


class RunSource(Source):
    def __init__(
        self,
        workflows: Mapping[str, Workflow[Any, Any]],
        request: queue_pb2.ReceiveRequest,
        concurrency: int,
        cache_size: int,
        runtime: Runtime,
    ) -> None:
        super().__init__(request, concurrency, runtime)
        self._workflows = workflows
        self._cache_size = cache_size
        # Oldest first. A run that is found here reads only its new events.
        self._suspended: dict[str, Execution] = {}

    def _wanted(self, room: int) -> int:
        return room

    async def accept(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            self._runtime.leases.held[delivery.lease_token] = self._start(self._handle(delivery)).cancel

    def close(self) -> None:
        while self._suspended:
            self._suspended.popitem()[1].close()

    async def _handle(self, delivery: Delivery) -> None:
        token, run_id = delivery.lease_token, delivery.message.run_id
        try:
            await self._hold(delivery)
        except LeaseLost:
            logger.info("Run %r was cancelled, or has passed to another worker.", run_id)
        except (RunFinished, NotFound):
            with suppress(CallError):
                await self._runtime.gateway.call(
                    queue_pb2.AckRequest(lease_tokens=[token]), queue_pb2.AckResponse
                )
        except Exception as error:
            logger.exception("Run %r could not be carried on, and will be delivered again.", run_id)
            retry = queue_pb2.RetryRequest(
                lease_token=token, error=describe(error), request_id=new_request_id()
            )
            with suppress(CallError):
                await self._runtime.gateway.call(retry, queue_pb2.RetryResponse)
        # If this task is cancelled, the lease is either lost already or for the stopping worker to hand back.
        self._runtime.leases.held.pop(token, None)

    async def _hold(self, delivery: Delivery) -> None:
        run_id = delivery.message.run_id
        if not delivery.events:
            # A large input did not fit in the response.
            request = GetEventRequest(run_id=run_id, slot=1)
            delivery.events.append((await self._runtime.gateway.call(request, GetEventResponse)).event)
        created = delivery.events[0]
        if _tracing.enabled():
            _tracing.resume(created.run_created.traceparent)
        workflow = self._workflows[created.run_created.workflow_name]
        execution = self._suspended.pop(run_id, None)
        try:
            if execution and not await self._catch_up(execution.history, delivery):
                execution.close()
                execution = None
            if execution is None:
                history = History(run_id, created)
                await self._catch_up(history, delivery)
                execution = Execution(history)
                execution.start(workflow.run(Step(execution, self._runtime.routes_url), created.payload))
            log = RunLog(execution.history, delivery.lease_token, self._runtime)
            if await Holder(workflow, execution, log, delivery.lease_token, self._runtime).hold():
                execution = self._suspend(execution)
        finally:
            if execution:
                execution.close()

    async def _catch_up(self, history: History, delivery: Delivery) -> bool:
        """False if the history is void: the ID names a new run, or a retry has retired steps."""
        if history.created_ms != delivery.events[0].created_at.ToMilliseconds():
            return False
        if history.count > delivery.event_count:
            return False
        retries = history.retries
        log = RunLog(history, delivery.lease_token, self._runtime)
        log.take_in(delivery.events[history.count :])
        await log.read_up_to(delivery.event_count)
        return history.retries == retries

    def _suspend(self, execution: Execution) -> Execution | None:
        """Returns the execution that has to make room, if one does."""
        replaced = self._suspended.pop(execution.history.run_id, None)
        self._suspended[execution.history.run_id] = execution
        if len(self._suspended) > self._cache_size:
            return self._suspended.pop(next(iter(self._suspended)))
        return replaced
