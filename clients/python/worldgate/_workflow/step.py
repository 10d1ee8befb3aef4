"""`Step`: all that a workflow can do durably. docs/worker-protocol.md has the IDs and events."""

import itertools
import secrets
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, TypeVarTuple, overload
from uuid import UUID

from worldgate._checks import require_text
from worldgate._codec import Codec, codec_of, result_codec
from worldgate._errors import HookConflict, InvalidValue, StepFailed, WaitTimeout
from worldgate._failures import read_failure
from worldgate._time import Span, duration, seconds, timestamp
from worldgate._workflow.context import start_time_ms
from worldgate._workflow.definition import Target, Workflow
from worldgate._workflow.execution import Execution
from worldgate._workflow.history import Outcome
from worldgate._workflow.hooks import Claim, Hook, Webhook, WebhookResponse
from worldgate._workflow.operations import Body, Operation
from worldgate._workflow.retry import Retry
from worldgate.v1 import log_pb2
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.log_pb2 import Event, WaitCreated

T = TypeVar("T")
In = TypeVar("In")
Args = TypeVarTuple("Args")

_MOST_NAME_BYTES = 256
_DEFAULT_RETRY = Retry()
_ALWAYS = Retry(attempts=sys.maxsize)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Step:
    """A workflow's first argument. Each operation has a name, which a loop can use again."""

    def __init__(self, execution: Execution, routes_url: str) -> None:
        self.run_id = execution.history.run_id
        self._execution = execution
        self._history = execution.history
        self._routes_url = routes_url

    @overload
    def do(
        self,
        name: str,
        function: Callable[[*Args], Awaitable[T]],
        /,
        *args: *Args,
        retry: Retry = ...,
        timeout: Span | None = None,
        returns: Any = ...,
    ) -> Coroutine[Any, Any, T]: ...
    @overload
    def do(
        self,
        name: str,
        function: Callable[[*Args], T],
        /,
        *args: *Args,
        retry: Retry = ...,
        timeout: Span | None = None,
        returns: Any = ...,
    ) -> Coroutine[Any, Any, T]: ...
    def do(
        self,
        name: str,
        function: Callable[[*Args], Any],
        /,
        *args: *Args,
        retry: Retry = _DEFAULT_RETRY,
        timeout: Span | None = None,
        returns: Any = None,
    ) -> Coroutine[Any, Any, Any]:
        """Runs `function(*args)` until its result is recorded, and returns that result ever after.

        A blocking function runs in a thread. `timeout` limits each attempt. The result has the function's
        return type, or `returns`. Raises StepFailed when the attempts are used up.
        """
        if not callable(function) and isinstance(name, str):
            raise TypeError(
                f'Give the step "{name}" a function, not its result: step.do(name, function, *args).'
            )
        if not isinstance(retry, Retry):
            raise TypeError(f'The step "{name}" needs retry=Retry(attempts=...), not {retry!r}.')
        codec = result_codec(function) if returns is None else codec_of(returns)
        id = self._history.identify("step", self._key("step", name))
        body = Body(name, function, args, codec, retry, None if timeout is None else seconds(timeout))
        return self._result(self._called(Operation(id, f"step {id}", body=body)), name, codec)

    @overload
    def child(
        self, name: str, workflow: Workflow[In, T], input: In = ..., *, id: str = "", queue: str = ""
    ) -> Coroutine[Any, Any, T]: ...
    @overload
    def child(
        self,
        name: str,
        workflow: str,
        input: Any = None,
        *,
        id: str = "",
        queue: str = "",
        returns: Any = Any,
    ) -> Coroutine[Any, Any, Any]: ...
    def child(
        self,
        name: str,
        workflow: Workflow[Any, Any] | str,
        input: Any = None,
        *,
        id: str = "",
        queue: str = "",
        returns: Any = Any,
    ) -> Coroutine[Any, Any, Any]:
        """Runs a workflow, of any language, as a run of its own and returns its output. Raises StepFailed."""
        target = Target.of(workflow, input, queue, returns)
        require_text(id, "A child's ID")
        key = self._key("step", name)
        step_id = self._history.identify("step", key)
        if not id:
            work = f"child:{key}\n{target.name}\n{target.input.data.decode()}"
            id = f"wrun_{self._history.digest(work)}"
        child = log_pb2.ChildRun(
            run_id=id,
            run=log_pb2.RunCreated(workflow_name=target.name, queue=target.queue),
        )
        started = log_pb2.StepStarted(create_if_missing=log_pb2.StepCreated(step_name=name, child=child))
        opening = Event(correlation_id=step_id, payload=target.input, step_started=started)
        operation = self._called(Operation(step_id, f"step {step_id}", opening))
        return self._output(operation, name, target.output_codec)

    def sleep(self, name: str, span: Span) -> Coroutine[Any, Any, None]:
        """Pauses for a timedelta, or seconds. A sleeping run holds no worker."""
        return self._pause(self._wait(f"sleep:{self._key('sleep', name)}", WaitCreated(delay=duration(span))))

    def sleep_until(self, name: str, moment: datetime) -> Coroutine[Any, Any, None]:
        wait = WaitCreated(resume_at=timestamp(moment))
        return self._pause(self._wait(f"sleep:{self._key('sleep', name)}", wait))

    @overload
    def wait_for_event(
        self, name: str, *, timeout: Span | None = None, returns: type[T]
    ) -> Coroutine[Any, Any, T]: ...
    @overload
    def wait_for_event(
        self, name: str, *, timeout: Span | None = None, returns: Any = Any
    ) -> Coroutine[Any, Any, Any]: ...
    def wait_for_event(
        self, name: str, *, timeout: Span | None = None, returns: Any = Any
    ) -> Coroutine[Any, Any, Any]:
        """The value of the next event of this name, even one sent earlier. Raises WaitTimeout."""
        if name == "":
            raise ValueError("An event needs a name, since none can be sent without one.")
        wait = WaitCreated(event_name=name, delay=None if timeout is None else duration(timeout))
        operation = self._wait(f"event:{self._key('event', name)}", wait, f"event {name}")
        return self._event(operation, f'The event "{name}"', codec_of(returns))

    @overload
    async def hook(
        self, name: str, *, token: str | None = None, force: bool = False, returns: type[T]
    ) -> Hook[T]: ...
    @overload
    async def hook(
        self, name: str, *, token: str | None = None, force: bool = False, returns: Any = Any
    ) -> Hook[Any]: ...
    async def hook(
        self, name: str, *, token: str | None = None, force: bool = False, returns: Any = Any
    ) -> Hook[Any]:
        """Claims a token, by default a random one. Raises HookConflict if it has an owner, unless `force`."""
        require_text(token, "A hook's token")
        claim = await self._claim(name, log_pb2.HookCreated(token=token, force=force))
        return Hook(claim, codec_of(returns))

    async def webhook(
        self,
        name: str,
        *,
        method: str = "",
        manual: bool = False,
        response: WebhookResponse | None = None,
        keep_headers: Sequence[str] = (),
    ) -> Webhook:
        """Opens a secret URL. Its caller gets `response` (default 202), or with `manual`, what you `respond`.

        Cookies and credentials are left out of the request unless `keep_headers` names them.
        """
        settings = log_pb2.Webhook(
            method=method.upper(),
            manual=manual,
            response=response.encode() if response else None,
            keep_headers=keep_headers,
        )
        return Webhook(
            await self._claim(name, log_pb2.HookCreated(webhook=settings)), self._routes_url, manual
        )

    async def set_attributes(self, attributes: Mapping[str, str | None]) -> None:
        """Labels the run, for searches and the console. None deletes a key."""
        id = self._history.identify("attributes", f"attr:{self._key('attributes', '')}")
        if not all(isinstance(value, str | None) for value in attributes.values()):
            raise TypeError("An attribute's value is text, or None to delete it.")
        changes = [log_pb2.AttributeChange(key=key, value=value) for key, value in attributes.items()]
        self._execution.note(
            f"attributes {id}", Event(correlation_id=id, attr_set=log_pb2.AttrSet(changes=changes))
        )

    async def now(self) -> datetime:
        """The time when the run first came here, by the World's clock."""
        return _EPOCH + timedelta(milliseconds=await self.do("$now", start_time_ms, retry=_ALWAYS))

    def random(self) -> float:
        """From 0 up to 1, and the same in every replay. Not for secrets."""
        return int(self._history.digest(f"random:{self._key('random', '')}")[:13], 16) / 2**52

    def uuid(self) -> UUID:
        """The same in every replay. Not for secrets."""
        return UUID(self._history.digest(f"uuid:{self._key('uuid', '')}"), version=4)

    def _key(self, kind: str, name: str) -> str:
        """Counts when an operation is called, not when it is awaited, so keys follow the code's order."""
        # A replay skips a step's body, so a use that was counted there would shift every later key.
        branch = self._execution.branch()
        if not isinstance(name, str):
            raise TypeError(f"The first argument of a {kind} is its name, not a {type(name).__name__}.")
        if len(name.encode()) > _MOST_NAME_BYTES:
            raise ValueError(f'The {kind} name "{name[:40]}..." is over {_MOST_NAME_BYTES} bytes.')
        return branch.key(kind, name)

    def _called(self, operation: Operation) -> Operation:
        self._execution.unawaited[operation.key] = None
        return operation

    async def _success(self, operation: Operation, name: str) -> Payload:
        outcome = await self._execution.wait(operation)
        if outcome.kind == "step_failed":
            message, type, stack = read_failure(outcome.event.payload)
            failure = StepFailed(f'The step "{name}" failed: {message}', message, type, stack)
            failure.step_id = operation.id
            raise failure
        return outcome.event.payload

    async def _result(self, operation: Operation, name: str, codec: Codec) -> Any:
        payload = await self._success(operation, name)
        try:
            return codec.decode(payload, f'The recorded result of the step "{name}"')
        except InvalidValue as error:
            # It was readable when it was recorded, so the code has changed.
            await self._execution.halt(f"{error}.")

    async def _output(self, operation: Operation, name: str, codec: Codec) -> Any:
        return codec.decode(await self._success(operation, name), f'The output of the child "{name}"')

    def _wait(self, base: str, wait: WaitCreated, awaits: str = "") -> Operation:
        id = self._history.identify("wait", base)
        wait.automatic = True
        opening = Event(correlation_id=id, wait_created=wait)
        return self._called(Operation(id, f"wait {id}", opening, awaits=awaits))

    async def _pause(self, operation: Operation) -> None:
        await self._execution.wait(operation)

    async def _arrival(self, operation: Operation, what: str) -> Outcome:
        outcome = await self._execution.wait(operation)
        if outcome.kind == "wait_completed":
            raise WaitTimeout(f"{what} did not come in time.")
        if outcome.kind == "hook_disposed":
            taker = outcome.event.hook_disposed.claimed_by.run_id
            raise HookConflict(
                f'{what} cannot come: the run "{taker}" has taken its token.', reason="HOOK_TAKEN_OVER"
            )
        return outcome

    async def _event(self, operation: Operation, what: str, codec: Codec) -> Any:
        return codec.decode((await self._arrival(operation, what)).event.payload, what)

    async def _claim(self, name: str, hook: log_pb2.HookCreated) -> Claim:
        key = self._key("hook", name)
        id = self._history.identify("hook", f"hook:{key}", lambda text: f"hook_{self._history.digest(text)}")
        hook.token = hook.token or secrets.token_hex(20)
        outcome = await self._execution.wait(
            Operation(id, f"hook {id}", Event(correlation_id=id, hook_created=hook))
        )
        if outcome.kind == "hook_conflict":
            owner = outcome.event.hook_conflict.conflicting_run_id
            raise HookConflict(
                f'The token of the hook "{name}" belongs to the run "{owner}".', reason="HOOK_CONFLICT"
            )
        receives = itertools.count(1)

        def next_payload(timeout: Span | None) -> Coroutine[Any, Any, Outcome]:
            wait = WaitCreated(hook_id=id, delay=None if timeout is None else duration(timeout))
            operation = self._wait(f"hook:{key}:{next(receives)}", wait, f"payload {id}")
            return self._arrival(operation, f'A value for the hook "{name}"')

        return Claim(self._execution, name, id, outcome.event.hook_created.token, next_payload)
