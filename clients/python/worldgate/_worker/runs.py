"""Turns deliveries of runs into executions, and keeps those that wait."""

import asyncio
import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from worldgate import _tracing
from worldgate._errors import CallError, LeaseLost, RunFinished
from worldgate._failures import describe
from worldgate._transport.gateway import new_request_id
from worldgate._worker.cache import Kept, RunCache
from worldgate._worker.holder import Holder, Then
from worldgate._worker.log import read_events
from worldgate._worker.runtime import Runtime
from worldgate._worker.source import Source
from worldgate._worker.suspects import Company, company_for, has_one_attempt_left
from worldgate._workflow.definition import Workflow
from worldgate._workflow.history import History
from worldgate._workflow.step import begin
from worldgate.v1 import queue_pb2
from worldgate.v1.messages_pb2 import Delivery

logger = logging.getLogger("worldgate")

_LEAST_FOR_TWO_RECEIVERS = 32
# With this many runs in progress, those that arrive together are set up stage by stage. See completions.py.
_CROWD = 8


class RunSource(Source):
    def __init__(
        self,
        workflows: Mapping[str, Workflow[Any, Any]],
        request: queue_pb2.ReceiveRequest,
        concurrency: int,
        cache: RunCache,
        runtime: Runtime,
    ) -> None:
        for name, workflow in workflows.items():
            if workflow.limit:
                request.workflow_limits.add(workflow_name=name, limit=workflow.limit)
        super().__init__(request, concurrency, runtime)
        # A start hands its run straight to a waiting call. With two, one waits while the other is answered.
        self.receivers = 2 if concurrency >= _LEAST_FOR_TWO_RECEIVERS else 1
        self._workflows = workflows
        self._cache = cache
        self._latest: dict[str, asyncio.Task[None]] = {}

    def turns_before_next(self) -> int:
        """If another call is waiting, this one can share a frame with the new runs' first results."""
        if self.receivers == 1 or len(self._runtime.tasks) == 1:
            return 0
        return 3 if self._is_crowded() else 1

    def _is_crowded(self) -> bool:
        return len(self._in_progress) >= _CROWD

    def _wanted(self, room: int) -> int:
        """Two calls ask for half the room between them, so that both can wait while the rest is in use."""
        return room if self.receivers == 1 else min(room, math.ceil(self._concurrency / 4))

    def _can_nap(self) -> bool:
        runtime = self._runtime
        return runtime.may_nap and not runtime.draining and 2 * self.count() <= self._concurrency

    async def accept(self, deliveries: Sequence[Delivery]) -> None:
        for delivery in deliveries:
            run_id, token = delivery.message.run_id, delivery.lease_token
            task = self._start(self._handle(delivery, run_id, token, self._latest.get(run_id)))
            self._latest[run_id] = task
            self._runtime.leases.held[token] = task.cancel

    async def _handle(
        self, delivery: Delivery, run_id: str, token: str, earlier: asyncio.Task[None] | None
    ) -> None:
        try:
            if earlier:
                # This has overtaken the answer that put the run down, or the news that its lease is lost.
                await asyncio.wait([earlier])
            suspects = self._runtime.suspects
            is_clear = not (delivery.after_crash or suspects.is_reserved)
            if is_clear or await suspects.admit(company_for(delivery), [token]):
                await self._hold(delivery, run_id, token)
        except Exception as error:
            with suppress(CallError):
                await self._give_up(run_id, token, error)
        except asyncio.CancelledError:
            # A stopping worker hands the lease back. Otherwise it is lost already, or has to run out.
            if not self._runtime.draining:
                self._runtime.leases.held.pop(token, None)
            raise
        finally:
            if self._latest.get(run_id) is asyncio.current_task(self._runtime.loop):
                del self._latest[run_id]
        self._runtime.leases.held.pop(token, None)

    async def _give_up(self, run_id: str, token: str, error: Exception) -> None:
        gateway = self._runtime.gateway
        if isinstance(error, LeaseLost):
            logger.info("Run %r was terminated, or has passed to another worker.", run_id)
            # The lease still holds if it is the end of the log that was lost.
            await self._runtime.leases.hand_back(token)
        elif isinstance(error, RunFinished) or (
            isinstance(error, CallError) and error.reason == "RUN_NOT_FOUND"
        ):
            await gateway.call(queue_pb2.AckRequest(lease_tokens=[token]), queue_pb2.AckResponse)
        else:
            logger.error(
                "Run %r could not be carried on, and will be delivered again.", run_id, exc_info=error
            )
            retry = queue_pb2.RetryRequest(
                lease_token=token, error=describe(error), request_id=new_request_id()
            )
            await gateway.call(retry, queue_pb2.RetryResponse)

    async def _hold(self, delivery: Delivery, run_id: str, token: str) -> None:
        runtime, workflow = self._runtime, self._workflows[delivery.message.workflow_name]
        given, count = delivery.events, delivery.event_count
        kept = self._cache.take(run_id)
        execution = kept.execution if kept else None
        try:
            if kept and not await self._catch_up(kept, delivery):
                kept.execution.close()
                kept = execution = None
            while True:
                if kept:
                    while runtime.pace.is_turn_over():
                        await asyncio.sleep(0)
                    execution, traceparent = kept.execution, kept.traceparent
                    if _tracing.enabled():
                        _tracing.resume(traceparent)
                else:
                    events = given[:] if given and given[0].slot == 1 else []
                    if len(events) < count:
                        events += await read_events(runtime.gateway, run_id, len(events), count)
                    if in_stages := self._is_crowded():
                        await asyncio.sleep(0)
                    while runtime.pace.is_turn_over():
                        await asyncio.sleep(0)
                    traceparent = events[0].run_created.traceparent
                    if _tracing.enabled():
                        _tracing.resume(traceparent)
                    execution = begin(workflow, History(run_id, events), events[0], runtime.facts)
                    del events
                    if in_stages:
                        await asyncio.sleep(0)
                is_at_risk = (
                    delivery.after_crash and delivery.message.attempt > 1 and has_one_attempt_left(execution)
                )
                if is_at_risk and not await runtime.suspects.admit(Company.NONE, [token]):
                    return
                holder = Holder(workflow, execution, token, runtime, self._cache.can_keep, self._can_nap)
                then = await holder.hold(delivery)
                if then is not Then.REPLAY:
                    break
                count = execution.history.count
                execution.close()
                kept = execution = None
            if then is Then.KEEP:
                self._cache.keep(execution, delivery.log_id, traceparent)
                execution = None
        finally:
            if execution:
                execution.close()

    async def _catch_up(self, kept: Kept, delivery: Delivery) -> bool:
        """False if what is in memory is of no use: the log is another, or the run was retried."""
        history, given, count = kept.execution.history, delivery.events, delivery.event_count
        # A lease that comes back unanswered may do so because Redis has lost the writes that followed.
        if kept.log_id != delivery.log_id or history.count > count or delivery.after_crash:
            return False
        gateway = self._runtime.gateway
        if given and given[0].slot > history.count + 1:
            history.take_in(await read_events(gateway, history.run_id, history.count, given[0].slot - 1))
        history.take_in(given)
        if history.count < count and not history.is_void:
            history.take_in(await read_events(gateway, history.run_id, history.count, count))
        return not history.is_void
