"""Receives an application's messages, and gives them to the SDK's handlers."""

import asyncio
import json
import logging
import os
import socket
from contextlib import suppress
from functools import partial
from typing import cast

from vercel.workflow import FatalError, Workflows
from vercel.workflow._internal import world as sdk
from vercel.workflow._internal.serialization import PayloadEncoder

from worldgate._errors import CallError, LeaseLost
from worldgate._time import duration
from worldgate._transport.gateway import LONG_POLL, Gateway, new_request_id
from worldgate._worker.leases import Leases
from worldgate.v1 import queue_pb2
from worldgate.v1.admin_pb2 import GetInfoRequest, GetInfoResponse
from worldgate.v1.messages_pb2 import Delivery, Message
from worldgate.vercel_sdk._messages import SDK, queue_of
from worldgate.vercel_sdk._waits import Waits, waits
from worldgate.vercel_sdk._world import GatewayWorld, patient

logger = logging.getLogger("worldgate")


class Worker:
    def __init__(self, world: GatewayWorld, concurrency: int, lease: float) -> None:
        self._world = world
        self._concurrency = concurrency
        self._gateway = Gateway(world.gateway().connection)
        self._leases = Leases(self._gateway, lease)
        self._id = f"{socket.gethostname()[:200]}:{os.getpid()}:{os.urandom(3).hex()}"
        # The work on each message in progress, and its lease token, by message ID.
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._tokens: dict[str, str] = {}
        # The tasks that wait for another run, and so take up no slot.
        self._waiting: set[asyncio.Task[None]] = set()
        self._slot_freed = asyncio.Event()

    async def run(self, grace: float) -> None:
        served = [
            (prefix, handler) for prefix, handler in self._world.handlers if _registry(handler)._workflows
        ]
        if not served:
            raise RuntimeError("There is nothing to run. Import the workflows between install() and serve().")
        await self._world.gateway().call(GetInfoRequest(), GetInfoResponse)
        logger.info("Worker is ready. Application: %s.", self._world.application)
        renewing = asyncio.create_task(self._leases.keep())
        receiving = [asyncio.create_task(self._keep_receiving(*each)) for each in served]
        try:
            await asyncio.gather(*receiving)
        finally:
            for task in receiving:
                task.cancel()
            try:
                if self._tasks:
                    await asyncio.wait(self._tasks.values(), timeout=grace)
            finally:
                for task in (renewing, *self._tasks.values()):
                    task.cancel()

    async def _keep_receiving(self, prefix: str, handler: sdk.QueueHandler) -> None:
        patient.set(True)
        registry = _registry(handler)
        request = queue_pb2.ReceiveRequest(
            sdk=SDK,
            queues=[queue_of(self._world.application, registry.namespace)],
            # The SDK fails a run whose workflow it lacks, so such a run must not come here.
            workflow_names=registry._workflows,
            worker_id=self._id,
            lease=self._leases.length,
            wait=duration(LONG_POLL),
        )
        in_progress: set[asyncio.Task[None]] = set()
        while True:
            while (free := self._concurrency - len(in_progress - self._waiting)) <= 0:
                self._slot_freed.clear()
                await self._slot_freed.wait()
            request.max_messages = free
            received = await self._gateway.call(request, queue_pb2.ReceiveResponse, LONG_POLL)
            for delivery in received.deliveries:
                task = self._accept(delivery, prefix, handler)
                in_progress.add(task)
                task.add_done_callback(in_progress.discard)
                task.add_done_callback(partial(self._set_waiting, waiting=False))

    def _set_waiting(self, task: asyncio.Task[None], waiting: bool) -> None:
        (self._waiting.add if waiting and not task.done() else self._waiting.discard)(task)
        self._slot_freed.set()

    def _accept(self, delivery: Delivery, prefix: str, handler: sdk.QueueHandler) -> asyncio.Task[None]:
        """After an outage, a message that is still in progress here can come again. Only its lease is new."""
        id = delivery.message.message_id
        self._leases.held.pop(self._tokens.get(id, ""), None)
        self._leases.held[delivery.lease_token] = None
        self._tokens[id] = delivery.lease_token
        if id not in self._tasks:
            self._tasks[id] = asyncio.create_task(self._work(delivery.message, prefix, handler))
        return self._tasks[id]

    async def _work(self, message: Message, prefix: str, handler: sdk.QueueHandler) -> None:
        waits.set(Waits(message.run_id, partial(self._set_waiting, self._tasks[message.message_id])))
        try:
            try:
                outcome = await self._handle(message, prefix, handler)
            except Exception as error:
                logger.exception("A message of run %s will be delivered again.", message.run_id)
                await self._settle(self._tokens[message.message_id], error)
            else:
                await self._settle(self._tokens[message.message_id], outcome)
        except CallError as error:
            if not isinstance(error, LeaseLost):
                logger.warning("A message of run %s could not be settled: %s", message.run_id, error)
        finally:
            del self._tasks[message.message_id]
            self._leases.held.pop(self._tokens.pop(message.message_id), None)

    async def _handle(
        self, message: Message, prefix: str, handler: sdk.QueueHandler
    ) -> sdk.QueueContinuation | None:
        body = json.loads(message.body.data) if message.body.data else {"runId": message.run_id}
        name = prefix + message.workflow_name
        try:
            return await handler(
                body, attempt=message.attempt, queue_name=name, message_id=message.message_id
            )
        except Exception as raised:
            error = _first_of(raised)
            if not isinstance(error, sdk.WorkflowWorldError):
                raise
            if error.code in ("LIMIT_EXCEEDED", "INVALID_ARGUMENT"):
                await self._fail_run(message.run_id, error)
            elif error.code not in ("RUN_FINISHED", "RUN_NOT_FOUND"):
                raise
        return None

    async def _fail_run(self, run_id: str, error: Exception) -> None:
        """Every replay would be refused in the same way, and the SDK would never stop trying."""
        failure = PayloadEncoder().encode_error(FatalError(str(error)))
        event = sdk.RunFailedEventData(error=failure, error_code="RUNTIME_ERROR").into_event()
        with suppress(sdk.EntityConflictError):
            await self._world.events_create(run_id, event)

    async def _settle(self, token: str, outcome: sdk.QueueContinuation | Exception | None) -> None:
        id = new_request_id()
        if outcome is None:
            ack = queue_pb2.AckRequest(lease_tokens=[token], request_id=id)
            await self._gateway.call(ack, queue_pb2.AckResponse)
        elif isinstance(outcome, Exception):
            retry = queue_pb2.RetryRequest(lease_token=token, error=repr(outcome), request_id=id)
            await self._gateway.call(retry, queue_pb2.RetryResponse)
        else:
            delay, key = duration(outcome.delay_seconds), outcome.idempotency_key
            later = queue_pb2.RescheduleRequest(lease_token=token, delay=delay, key=key, request_id=id)
            await self._gateway.call(later, queue_pb2.RescheduleResponse)


def _registry(handler: sdk.QueueHandler) -> Workflows:
    registry: Workflows = cast("partial[object]", handler).keywords["registry"]
    return registry


def _first_of(error: Exception) -> Exception:
    """The SDK writes a replay's events in a task group."""
    return _first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
