"""`Step`: all that a workflow can do durably. docs/worker-protocol.md has the IDs and events."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any, NoReturn, TypeVar, TypeVarTuple, overload
from uuid import UUID

from worldgate._checks import require_text
from worldgate._codec import UNTYPED, codec_of, result_codec
from worldgate._limit import Limit, declared, require_limit, require_rank
from worldgate._time import Span, duration, seconds, timestamp
from worldgate._workflow import sent
from worldgate._workflow.attributes import check_attributes, keys_after
from worldgate._workflow.context import start_time_ms
from worldgate._workflow.definition import Target, Workflow, time_limit
from worldgate._workflow.execution import Execution
from worldgate._workflow.facts import GatewayFacts
from worldgate._workflow.fingerprint import fingerprint
from worldgate._workflow.history import INBOX, NOW, History, Mailbox
from worldgate._workflow.hooks import Claim, Hook, Webhook, WebhookResponse
from worldgate._workflow.keys import Keys, RepeatedId, WorkId, require_name
from worldgate._workflow.operations import Body, Child
from worldgate._workflow.results import refused_child, result_of
from worldgate._workflow.retry import Retry
from worldgate._workflow.run_logger import RunLogger
from worldgate._workflow.sent import Request
from worldgate.v1 import log_pb2
from worldgate.v1.log_pb2 import Event, WaitCreated

T = TypeVar("T")
In = TypeVar("In")
Args = TypeVarTuple("Args")

_DEFAULT_RETRY = Retry()
_ALWAYS = Retry(attempts=sys.maxsize)
_EPOCH = datetime.fromtimestamp(0, UTC)


def begin(workflow: Workflow[Any, Any], history: History, created: Event, facts: GatewayFacts) -> Execution:
    """Runs the workflow's code until it first blocks."""
    execution = Execution(history)
    history.payload_bytes += len(created.payload.data)
    execution.start(workflow.run, Step(execution, workflow, created, facts), created.payload)
    return execution


def _limited(name: str, limit: Limit | None, group: str | None) -> log_pb2.StepStarted:
    if limit is None:
        raise TypeError(f'The step "{name}" has a `group`, but no `limit` to count it in.')
    require_rank(group)
    return _start_under(require_limit(limit), group)


@lru_cache(maxsize=1024)
def _start_under(limit: Limit, group: str | None) -> log_pb2.StepStarted:
    return log_pb2.StepStarted(limit=declared(limit), group=group)


class Step:
    """A workflow's first argument. Each operation has a name, which a loop can use again."""

    def __init__(
        self, execution: Execution, workflow: Workflow[Any, Any], created: Event, facts: GatewayFacts
    ) -> None:
        self.run_id = execution.history.run_id
        self._execution = execution
        self._history = execution.history
        self._workflow = workflow
        self._facts = facts
        self._keys = Keys(execution)
        self._created = created
        self._patches: dict[str, bool] = {}

    @property
    def is_replaying(self) -> bool:
        """Whether the code has been here before. For logs and metrics: never choose a path by it."""
        return self._execution.is_replaying

    @property
    def scheduled_at(self) -> datetime | None:
        """The time of the tick that started this run, however late that was. None if no schedule did."""
        text = self._created.run_created.attributes.get("$scheduledAt")
        return datetime.fromisoformat(text) if text else None

    @cached_property
    def _attribute_keys(self) -> frozenset[str]:
        return frozenset(self._created.run_created.attributes)

    @cached_property
    def logger(self) -> logging.LoggerAdapter[logging.Logger]:
        """Names the run in each line, and is silent in a replay."""
        return RunLogger(self._execution)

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
        id: WorkId | None = None,
        cleanup: bool | None = None,
        limit: Limit | None = None,
        group: str | None = None,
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
        id: WorkId | None = None,
        cleanup: bool | None = None,
        limit: Limit | None = None,
        group: str | None = None,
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
        id: WorkId | None = None,
        cleanup: bool | None = None,
        limit: Limit | None = None,
        group: str | None = None,
    ) -> Coroutine[Any, Any, Any]:
        """Runs `function(*args)` until its result is recorded, and returns that result ever after.

        A blocking function runs in a thread. `timeout` limits each attempt. The result has the function's
        return type, or `returns`. Raises StepFailed when the attempts are used up.

        `id` names the work, whatever its task or position. Cancelling the run does not stop a `cleanup` step,
        which by default is one that is called while an exception is being handled.

        Each attempt waits for a slot of `limit` in `group`, by default the run's. The group "" is everyone's.
        """
        if not callable(function) and isinstance(name, str):
            raise TypeError(
                f'Give the step "{name}" a function, not its result: step.do(name, function, *args).'
            )
        if not isinstance(retry, Retry):
            raise TypeError(f'The step "{name}" needs retry=Retry(attempts=...), not {retry!r}.')
        codec = result_codec(function) if returns is None else codec_of(returns, trusted=True)
        longest = None if timeout is None else seconds(timeout)
        limited = None if limit is None and group is None else _limited(name, limit, group)
        execution = self._execution
        id, work, cleanup = self._keys.of_step(name, id, cleanup)
        mark = fingerprint(self._history.salt, function, args)
        body = Body(
            id, f"step {id}", execution.draws, name, mark, cleanup, codec,
            work, function, args, copy_context(), retry, longest, limited,
        )  # fmt: skip
        execution.unawaited[body.key] = None
        return result_of(execution, body)

    @overload
    def child(
        self,
        name: str,
        workflow: Workflow[In, T],
        input: In = ...,
        *,
        id: str = "",
        queue: str = "",
        timeout: Span | None = None,
        cleanup: bool | None = None,
        group: str | None = None,
        priority: int | None = None,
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
        timeout: Span | None = None,
        cleanup: bool | None = None,
        group: str | None = None,
        priority: int | None = None,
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
        timeout: Span | None = None,
        cleanup: bool | None = None,
        group: str | None = None,
        priority: int | None = None,
        returns: Any = Any,
    ) -> Coroutine[Any, Any, Any]:
        """Runs a workflow, of any language, as a run of its own and returns its output. Raises StepFailed.

        `id` is that run's ID, and `timeout` its time limit. `id` and `cleanup` also work as for `do`.
        `group` and `priority` default to this run's.
        """
        target, limit = Target.of(workflow, input, queue, returns), time_limit(timeout)
        require_text(id, "A child's ID")
        require_rank(group, priority)
        execution, data, details = self._execution, target.input.data, target.input.python_details
        try:
            step_id, work, cleanup = self._keys.of_step(name, id or None, cleanup, is_child=True)
        except RepeatedId:
            return refused_child(name, f'The run ID "{id}" is taken by an earlier child.', "Conflict")
        run_id = id or "wrun_" + self._history.digest(f"child:{work}\n{target.name}\n{data.decode()}")
        mark = fingerprint(self._history.salt, target.name, (input,))
        child = Child(
            *(step_id, f"step {step_id}", execution.draws, name, mark, cleanup, target.output_codec),
            run_id=run_id,
            workflow=target.name,
            queue=target.queue,
            timeout=limit,
            input=data,
            details=details,
            group=group,
            priority=priority,
        )
        size, most = len(data) + len(details), self._facts.max_payload_bytes
        if size > most and child.key not in self._history.logged:
            return refused_child(
                name, f"Its input is {size} bytes, and the limit is {most}.", "LimitExceeded"
            )
        execution.unawaited[child.key] = None
        return result_of(execution, child)

    def sleep(self, name: str, span: Span) -> Coroutine[Any, Any, None]:
        """Pauses for a timedelta, or seconds. A sleeping run holds no worker."""
        return self._sleep(name, WaitCreated(delay=duration(span)))

    def sleep_until(self, name: str, moment: datetime) -> Coroutine[Any, Any, None]:
        return self._sleep(name, WaitCreated(resume_at=timestamp(moment)))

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
        """The value of the next event of this name, even one sent earlier. Raises WaitTimeout.

        An event that does not fit `returns` is set aside, and the wait goes on.
        """
        what, id = f'The event "{name}"', f"event:{self._keys.of_sent('event', name)}"
        read, schema = sent.reader(returns, what), codec_of(returns).form_schema
        wait = sent.wait_for(self._execution, id, Mailbox(INBOX, name), timeout, read, schema)
        return sent.value(self._execution, wait, what)

    @overload
    async def close_events(self, name: str, *, returns: type[T]) -> list[T]: ...
    @overload
    async def close_events(self, name: str, *, returns: Any = Any) -> list[Any]: ...
    async def close_events(self, name: str, *, returns: Any = Any) -> list[Any]:
        """Gives the unread events of this name, and has later ones refused, so that none is lost."""
        key, read = self._keys.of_sent("closing", name), sent.reader(returns, f'The event "{name}"')
        return await sent.close_events(self._execution, key, name, read)

    @overload
    def wait_for_request(
        self, name: str, *, timeout: Span | None = None, returns: type[T]
    ) -> Coroutine[Any, Any, Request[T]]: ...
    @overload
    def wait_for_request(
        self, name: str, *, timeout: Span | None = None, returns: Any = Any
    ) -> Coroutine[Any, Any, Request[Any]]: ...
    def wait_for_request(
        self, name: str, *, timeout: Span | None = None, returns: Any = Any
    ) -> Coroutine[Any, Any, Request[Any]]:
        """As `wait_for_event`, for what `Run.request` sends. `returns` is the type of its `value`."""
        what, id = f'The request "{name}"', f"request:{self._keys.of_sent('request', name)}"
        mailbox = Mailbox(INBOX, name, expects_reply=True)
        wait = sent.wait_for(self._execution, id, mailbox, timeout, sent.reader(returns, what))
        return sent.request(self._execution, self._facts, wait, what)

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
        read = sent.reader(returns, f'A value for the hook "{name}"')
        return Hook(await self._claim(name, log_pb2.HookCreated(token=token, force=force)), read)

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
            await self._claim(name, log_pb2.HookCreated(webhook=settings)), self._facts.routes_url, manual
        )

    async def set_attributes(self, attributes: Mapping[str, str | None]) -> None:
        """Labels the run, for searches and the console. None deletes a key. Raises LimitExceeded."""
        check_attributes(self._attribute_keys, attributes)
        changes = [log_pb2.AttributeChange(key=key, value=value) for key, value in attributes.items()]
        id = f"attr:{self._keys.count('attributes', '')}"
        self._attribute_keys = keys_after(self._attribute_keys, attributes)
        event = Event(correlation_id=id, attr_set=log_pb2.AttrSet(changes=changes))
        self._execution.record(f"attributes {id}", event)

    async def set_state(self, state: Any) -> None:
        """Sets what `Run.state` reads. It is recorded with the run's next commit."""
        self._execution.require_own_code()
        self._execution.outbox.state = self._facts.require_fit(
            UNTYPED.encode(state, "The state"), "The state"
        )

    async def patched(self, name: str) -> bool:
        """Whether to take the new path at a change to the code: false for runs that passed here before it."""
        self._execution.require_own_code()
        require_name("patch", name)
        if name not in self._patches:
            key = f"patch {name}"
            self._patches[name] = key in self._history.noted or not self._history.unclaimed
            if self._patches[name]:
                self._execution.outbox.note(key, Event(patch_applied=log_pb2.PatchApplied(name=name)))
        return self._patches[name]

    async def continue_as_new(self, input: Any = None) -> NoReturn:
        """Runs the workflow from the top with this input, under the same ID and with a fresh log.

        Unread events, open hooks, waiting callers and the state carry over. No more of this code runs.
        A run that has had its cancellation does not go on, and gets CancelledError again.
        """
        self._execution.require_own_code()
        if self._execution.cancellation:
            raise asyncio.CancelledError
        payload = self._facts.require_fit(self._workflow.encode_input(input), "The next input")
        if self._execution.continuation is None:
            self._execution.continuation = payload
        await self._execution.halt()

    async def now(self) -> datetime:
        """The time when the run first came here, by the World's clock."""
        return _EPOCH + timedelta(milliseconds=await self.do(NOW, start_time_ms, retry=_ALWAYS))

    def random(self) -> float:
        """From 0 up to 1, and the same in every replay. Not for secrets."""
        return int(self._keys.draw("random")[:13], 16) / 2**52

    def uuid(self) -> UUID:
        """The same in every replay. Not for secrets."""
        return UUID(self._keys.draw("uuid"), version=4)

    def _sleep(self, name: str, created: WaitCreated) -> Coroutine[Any, Any, None]:
        id = f"sleep:{self._keys.count('sleep', name)}"
        return sent.pause(self._execution, sent.timer(self._execution, id, created))

    async def _claim(self, name: str, hook: log_pb2.HookCreated) -> Claim:
        key = self._keys.count("hook", name)
        hook.name = name
        return await Claim.make(self._execution, key, hook)
