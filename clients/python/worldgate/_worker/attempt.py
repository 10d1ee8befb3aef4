"""Runs a step's body once, and turns whatever comes of it into an event."""

import asyncio
import inspect
import logging
import types
from collections.abc import Awaitable, Coroutine, Generator
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from time import monotonic
from typing import Any

from worldgate import _tracing
from worldgate._errors import WorldgateError
from worldgate._failures import asked_delay, describe, is_fatal, record_failure
from worldgate._interrupts import in_users_code, may_be_ctrl_c
from worldgate._time import duration
from worldgate._worker.django_connections import like_a_request
from worldgate._worker.leftovers import Leftover
from worldgate._worker.runtime import Runtime
from worldgate._worker.threads import Job
from worldgate._workflow import streams
from worldgate._workflow.context import StepContext, running_step
from worldgate._workflow.facts import size_of
from worldgate._workflow.operations import Body
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.log_pb2 import Event, StepFailed, StepRetrying

logger = logging.getLogger("worldgate")


class Attempt:
    """Runs in whichever task awaits it, with the context variables of the code that asked for the step."""

    __slots__ = (
        "_delay", "_job", "_runtime", "began", "body", "context", "is_handed_over", "is_stopped", "kind",
        "payload", "size", "task",
    )  # fmt: skip

    def __init__(self, body: Body, hold: streams.Hold, runtime: Runtime) -> None:
        state = hold.history.steps.get(body.id)
        self.body = body
        self.context = StepContext(hold, body.id, body.work, state.attempt if state else 1)
        self.task: asyncio.Task[Any]
        # `step_completed`, `step_failed` or `step_retrying`. A body that was stopped may give none.
        self.kind = ""
        # The result and its size, or the error.
        self.payload: Payload
        self.size = 0
        self.is_handed_over = self.is_stopped = False
        self.began = monotonic()
        self._runtime = runtime
        self._job: Job | None = None
        self._delay: float

    def event(self) -> Event:
        id, number = self.body.id, self.context.attempt
        if self.kind == "step_failed":
            return step_failed(id, number, self.payload)
        if self.kind == "step_retrying":
            retrying = StepRetrying(delay=duration(self._delay), attempt=number, automatic=True)
            return Event(correlation_id=id, payload=self.payload, step_retrying=retrying)
        event = Event(correlation_id=id, payload=self.payload)
        event.step_completed.attempt = number
        return event

    def run(self) -> Awaitable[None]:
        """Raises nothing that the body does."""
        work = self._run()
        if _tracing.enabled():
            context = self.context
            work = _tracing.step(work, context.run_id, self.body.name, context.step_id, context.attempt)
        return _within(self.body.context.copy(), work)

    def stop(self) -> None:
        """Tells the body to stop. The attempt lasts until it has, even in a thread."""
        if not self.is_stopped:
            self.is_stopped = self.context.cancelled = True
            if not self._job:
                self.task.cancel()

    def drop(self) -> None:
        """As `stop`, but a thread is not waited for."""
        self.is_stopped = self.context.cancelled = True
        if self.context._writers:
            streams.drop(self.context._writers)
        self.task.cancel()
        self._leave(self._job.end() if self._job else self.task)

    def leave_thread(self) -> None:
        """After `stop`: ends the attempt. The run's later steps wait for its thread instead."""
        if self._job:
            logger.warning(
                "Step %r of run %r was told to stop, and its thread goes on.",
                self.body.id,
                self.context.run_id,
            )
            self.task.cancel()
            self._leave(self._job.end(), holds_up_run=True)

    def _leave(self, end: asyncio.Future[Any], *, holds_up_run: bool = False) -> None:
        leftover = Leftover(self.body.id, self._lease_token, holds_up_run)
        self._runtime.leftovers.add(self.context.run_id, end, leftover)

    @property
    def _lease_token(self) -> str:
        return self.context._hold.lease_token

    @property
    def _spent(self) -> int:
        state = self.context._hold.history.steps.get(self.body.id)
        return max(self.context.attempt - state.forgiven, 1) if state else 1

    async def _run(self) -> None:
        body, runtime = self.body, self._runtime
        running_step.set(self.context)
        in_users_code.set(True)
        try:
            if runtime.leftovers.by_run:
                await runtime.leftovers.wait(self.context.run_id, body.id, self._lease_token, body.timeout)
            if body.timeout is not None:
                value = await self._call_within(body.timeout)
            elif _is_async(body.function):
                value = await like_a_request(body.function)(*body.args)
            else:
                value = await self._call_blocking()
            if self.context._writers and (failure := await streams.finish(self.context._writers)):
                raise failure
        except BaseException as error:
            if may_be_ctrl_c(error) and not self._job:
                raise
            if self.context._writers:
                # What a stopped attempt wrote counts, and `all_attempts` reads a failed one's too.
                with suppress(asyncio.CancelledError):
                    await streams.finish(self.context._writers)
            if not self.is_stopped:
                self._fail(error, is_fatal(error) or self._spent >= body.retry.attempts)
            return
        try:
            payload = runtime.facts.encode(body.codec, value, f'The result of the step "{body.name}"')
        except WorldgateError as error:
            if not self.is_stopped:
                self._fail(error, final=True)
            return
        runtime.metrics.steps.add(body.name, False, monotonic() - self.began)
        self.kind, self.payload, self.size = "step_completed", payload, size_of(payload)

    async def _call_blocking(self, limit: asyncio.Timeout | None = None) -> Any:
        job = self._job = self._runtime.threads.start(partial(copy_context().run, self._call_in_thread))
        timeout = self.body.timeout
        if timeout is not None and not await job.ends_within(timeout):
            self._leave(job.end())
            raise self._time_out(timeout)
        await job.end()
        value, self._job = job.result(), None
        if not inspect.isawaitable(value):
            return value
        # A lambda can return a coroutine.
        if self.is_stopped and inspect.iscoroutine(value):
            value.close()
            raise asyncio.CancelledError
        if limit and timeout:
            limit.reschedule(self._runtime.loop.time() + timeout - job.seconds)
        return await value

    def _call_in_thread(self) -> Any:
        if self.is_stopped:
            raise WorldgateError("The step was stopped before it began.")
        try:
            return like_a_request(self.body.function)(*self.body.args)
        except (StopIteration, GeneratorExit) as error:
            # A coroutine cannot pass these on as they are.
            raise RuntimeError(f"The step raised {type(error).__name__}.") from error

    async def _call_within(self, timeout: float) -> Any:
        function, args = self.body.function, self.body.args
        is_async = _is_async(function)
        try:
            async with asyncio.timeout(timeout if is_async else None) as limit:
                value = await (like_a_request(function)(*args) if is_async else self._call_blocking(limit))
        except TimeoutError:
            if not limit.expired():
                raise
        # Also if the body has swallowed its cancellation, since what it returns then is half done.
        if limit.expired():
            raise self._time_out(timeout)
        return value

    def _time_out(self, timeout: float) -> TimeoutError:
        self.context.cancelled = True
        return TimeoutError(f"The attempt ran past its time limit of {timeout:g} s.")

    def _fail(self, error: BaseException, final: bool) -> None:
        id, number, run_id = self.body.id, self.context.attempt, self.context.run_id
        logger.warning("Attempt %d of step %r of run %r failed: %r", number, id, run_id, describe(error))
        self._runtime.metrics.steps.add(self.body.name, True, monotonic() - self.began)
        if _tracing.enabled():
            _tracing.mark_failed(error)
        self.payload = record_failure(error, self._runtime.facts.max_payload_bytes)
        self.kind = "step_failed" if final else "step_retrying"
        if not final:
            delay = asked_delay(error)
            self._delay = self.body.retry.delay_after(self._spent) if delay is None else delay


def step_failed(step_id: str, attempt: int, error: Payload) -> Event:
    return Event(correlation_id=step_id, payload=error, step_failed=StepFailed(attempt=attempt))


def _is_async(function: Any) -> bool:
    if type(function) is types.FunctionType and function.__code__.co_flags & inspect.CO_COROUTINE:
        return True
    return inspect.iscoroutinefunction(function)


@types.coroutine
def _within(context: Context, coroutine: Coroutine[Any, Any, None]) -> Generator[Any, None, None]:
    """Awaits a coroutine in another context than the task's own, which in asyncio takes a new task."""
    resume: Any = coroutine.send
    given = None
    while True:
        try:
            awaited = context.run(resume, given)
        except StopIteration:
            return
        try:
            yield awaited
            resume, given = coroutine.send, None
        except GeneratorExit:
            coroutine.close()
            raise
        except BaseException as error:
            resume, given = coroutine.throw, error
