"""Runs a step's body once, and turns whatever comes of it into events."""

import asyncio
import inspect
import logging
from contextvars import copy_context
from typing import Any

from worldgate import _tracing
from worldgate._codec import UNTYPED, Codec
from worldgate._errors import FatalError, InvalidValue, LimitExceeded, WorldgateError
from worldgate._failures import describe, record_failure
from worldgate._time import duration
from worldgate._worker.runtime import Runtime
from worldgate._workflow.context import StepContext, running_step
from worldgate._workflow.operations import Body
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.log_pb2 import Event, StepCompleted, StepFailed, StepRetrying, WaitCreated

logger = logging.getLogger("worldgate")


async def attempt(body: Body, context: StepContext, runtime: Runtime) -> list[Event]:
    """Gives `step_completed`, `step_failed`, or `step_retrying` with its wait."""
    running_step.set(context)
    try:
        if body.timeout is None:
            value = await _call(body, runtime)
        else:
            value = await _call_within(body, context, runtime)
    except BaseException as error:
        if context.cancelled and isinstance(error, asyncio.CancelledError | GeneratorExit):
            raise
        if isinstance(error, KeyboardInterrupt):
            raise
        final = isinstance(error, FatalError) or context._spent >= body.retry.attempts
        return _failure(error, body, context, runtime, final)
    try:
        result = encode_within_limit(body.codec, value, f'The result of the step "{body.name}"', runtime)
    except WorldgateError as error:
        return _failure(error, body, context, runtime, final=True)
    completed = StepCompleted(attempt=context.attempt)
    return [Event(correlation_id=context.step_id, payload=result, step_completed=completed)]


def encode_within_limit(codec: Codec, value: Any, what: str, runtime: Runtime) -> Payload:
    if codec is UNTYPED and isinstance(value, bytes):
        raise InvalidValue(
            f"{what} is bytes, and would come back as text. Annotate the function with `-> bytes`."
        )
    payload = codec.encode(value, what)
    size, limit = len(payload.data), runtime.max_payload_bytes
    if size > limit:
        raise LimitExceeded(
            f"{what} is {size} bytes, and the limit is {limit}. Store it elsewhere and return a reference."
        )
    return payload


def step_failed(step_id: str, attempt: int, error: Payload) -> Event:
    return Event(correlation_id=step_id, payload=error, step_failed=StepFailed(attempt=attempt))


def backoff_id(step_id: str, attempt: int) -> str:
    return f"retry:{step_id}:{attempt}"


async def _call(body: Body, runtime: Runtime) -> Any:
    if inspect.iscoroutinefunction(body.function):
        return await body.function(*body.args)
    loop = asyncio.get_running_loop()
    value = await loop.run_in_executor(runtime.threads, copy_context().run, _call_blocking, body)
    # A lambda can return a coroutine.
    return await value if inspect.isawaitable(value) else value


def _call_blocking(body: Body) -> Any:
    try:
        return body.function(*body.args)
    except (StopIteration, GeneratorExit) as error:
        # A future cannot carry these, and the step would never finish.
        raise RuntimeError(f"The step raised {type(error).__name__}.") from error


async def _call_within(body: Body, context: StepContext, runtime: Runtime) -> Any:
    try:
        async with asyncio.timeout(body.timeout) as limit:
            value = await _call(body, runtime)
    except TimeoutError:
        if not limit.expired():
            raise
    # Also if the body has swallowed its cancellation, since what it returns then is half done.
    if limit.expired():
        context.cancelled = True
        raise TimeoutError(f"The attempt ran past its time limit of {body.timeout:g} s.")
    return value


def _failure(
    error: BaseException, body: Body, context: StepContext, runtime: Runtime, final: bool
) -> list[Event]:
    id, number = context.step_id, context.attempt
    logger.warning("Attempt %d of step %r of run %r failed: %r", number, id, context.run_id, describe(error))
    if _tracing.enabled():
        _tracing.mark_failed(error)
    payload = record_failure(error, runtime.max_payload_bytes)
    if final:
        return [step_failed(id, number, payload)]
    delay = duration(body.retry.delay_after(context._spent))
    return [
        Event(correlation_id=id, payload=payload, step_retrying=StepRetrying(delay=delay, attempt=number)),
        Event(correlation_id=backoff_id(id, number), wait_created=WaitCreated(delay=delay, automatic=True)),
    ]
