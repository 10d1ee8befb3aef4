"""Drives one delivery of a run: advance the code, commit, run steps, until only waiting is left."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from worldgate import _tracing
from worldgate._errors import NotReplayable, RunFinished, StepFailed, WorldgateError
from worldgate._failures import describe, record_failure
from worldgate._worker.attempt import attempt, backoff_id, encode_within_limit, step_failed
from worldgate._worker.log import UNACCEPTABLE, RunLog
from worldgate._worker.runtime import Runtime
from worldgate._workflow.context import StepContext
from worldgate._workflow.definition import Workflow
from worldgate._workflow.execution import Execution
from worldgate._workflow.operations import Operation
from worldgate.v1 import log_pb2
from worldgate.v1.log_pb2 import Event

logger = logging.getLogger("worldgate")

_MISMATCH_DELAY = 10
# A step that ends sooner than this costs no PollEvents.
_QUICK_STEP = 0.05
_RUN_STARTED = Event(run_started=log_pb2.RunStarted())


class Holder:
    def __init__(
        self,
        workflow: Workflow[Any, Any],
        execution: Execution,
        log: RunLog,
        lease_token: str,
        runtime: Runtime,
    ) -> None:
        self._workflow = workflow
        self._execution = execution
        self._history = execution.history
        self._log = log
        self._lease_token = lease_token
        self._runtime = runtime
        self._running: dict[Operation, tuple[asyncio.Task[None], StepContext]] = {}
        self._ended: list[tuple[Operation, list[Event]]] = []
        # What attempts have led to since the last commit.
        self._results: list[Event] = []
        self._poll: asyncio.Task[Sequence[Event]] | None = None
        self._news: asyncio.Future[None] | None = None

    async def hold(self) -> bool:
        """Returns whether the execution is worth keeping, as the run now waits."""
        try:
            return await self._drive()
        except UNACCEPTABLE as refusal:
            start = [] if self._history.started else [_RUN_STARTED]
            await self._log.commit_what_fits([*start, *self._results, self._run_failed(refusal)])
            return False
        finally:
            for step in list(self._running):
                self._stop(step)
            if self._poll:
                self._poll.cancel()
                self._poll.add_done_callback(lambda poll: poll.cancelled() or poll.exception())

    async def _drive(self) -> bool:
        execution, history = self._execution, self._history
        retries = history.retries
        while not history.finished and history.retries == retries:
            execution.advance()
            while execution.dropped_steps:
                self._stop(execution.dropped_steps.pop())
            if mismatch := execution.mismatch():
                await self._postpone(mismatch)
                return False
            # Each of these brings an outcome that the code must see before the run can be put down.
            unseen = any(event.correlation_id not in history.handed_early for event in self._results)
            events = ([] if history.started else [_RUN_STARTED]) + self._results + execution.take_events()
            if execution.main.done() or not execution.waiting:
                await self._log.commit([*events, self._ending()], ack=True)
                return False
            unseen = unseen or any(event.HasField("hook_created") for event in events)
            due = self._due_steps()
            starting = [] if self._runtime.draining else [step for step in due if self._start(step, events)]
            unseen = unseen or (len(starting) < len(due) and not self._runtime.draining)
            if not (unseen or due or self._running):
                await self._log.commit(events, ack=True)
                return True
            if events:
                await self._log.commit(events, ack=False)
                self._results = []
            for step in starting:
                self._launch(step)
            if not (unseen or history.new_channels or history.finished):
                if not self._running:
                    await self._runtime.leases.hand_back(self._lease_token)
                    return False
                await self._wait_for_news()
            self._collect()
        raise RunFinished("The run was ended from outside.")

    def _due_steps(self) -> list[Operation]:
        steps, open_waits = self._history.steps, self._history.open_waits
        reported = {event.correlation_id for event in self._results}
        return [
            step
            for step in self._execution.idle_steps
            if step.id not in steps
            or not (step.id in reported or backoff_id(step.id, steps[step.id].attempt) in open_waits)
        ]

    def _start(self, step: Operation, events: list[Event]) -> bool:
        """Adds the step's next attempt to `events` or, if a crash took its last one, its failure."""
        assert step.body
        state = self._history.steps.get(step.id)
        if state and state.running and state.attempt - state.forgiven >= step.body.retry.attempts:
            error = WorldgateError(f"Its worker stopped during attempt {state.attempt}, which was the last.")
            events.append(
                step_failed(step.id, state.attempt, record_failure(error, self._runtime.max_payload_bytes))
            )
            return False
        created = None if state else log_pb2.StepCreated(step_name=step.body.name)
        events.append(
            Event(correlation_id=step.id, step_started=log_pb2.StepStarted(create_if_missing=created))
        )
        return True

    def _launch(self, step: Operation) -> None:
        del self._execution.idle_steps[step]
        context = StepContext(self._history, step.id, self._runtime.gateway, self._lease_token)
        self._running[step] = asyncio.create_task(self._attempt(step, context)), context

    async def _attempt(self, step: Operation, context: StepContext) -> None:
        assert step.body
        work = attempt(step.body, context, self._runtime)
        if _tracing.enabled():
            work = _tracing.step(work, context.run_id, step.body.name, step.id, context.attempt)
        # Awaited first, as `_ended` is another list by then.
        events = await work
        self._ended.append((step, events))
        self._wake()

    def _stop(self, step: Operation) -> None:
        if step in self._running:
            task, context = self._running.pop(step)
            context.cancelled = True
            task.cancel()
            # Its clean-up may take a while, and a draining worker waits for that.
            self._runtime.track(task)

    async def _wait_for_news(self) -> None:
        """Until an attempt ends or the log grows."""
        if self._ended or (self._poll and self._poll.done()):
            return
        loop = asyncio.get_running_loop()
        self._news = loop.create_future()
        # A poll is also what completes a held run's timers, however quick its steps are.
        if self._history.open_waits:
            self._open_poll()
        timer = loop.call_later(_QUICK_STEP, self._open_poll)
        try:
            await self._news
        finally:
            timer.cancel()

    def _open_poll(self) -> None:
        if self._poll is None:
            self._poll = asyncio.create_task(self._log.poll())
            self._poll.add_done_callback(self._wake)

    def _wake(self, _: object = None) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    def _collect(self) -> None:
        execution = self._execution
        if self._poll and self._poll.done():
            poll, self._poll = self._poll, None
            self._log.take_in(poll.result())
        ended, self._ended = self._ended, []
        for step, events in ended:
            if self._running.pop(step, None) is None:
                continue
            self._results += events
            if events[0].HasField("step_retrying"):
                execution.idle_steps[step] = None
            elif len(execution.waiting) == 1:
                execution.hand_over_early(step, events[0])

    async def _postpone(self, mismatch: str) -> None:
        reason = (
            f"The workflow's code no longer matches this run. {mismatch} It will go on once the code fits."
        )
        logger.error("Run %r of %r: %s", self._history.run_id, self._workflow.name, reason)
        if self._results:
            await self._log.commit(self._results, ack=False)
        await self._runtime.leases.hand_back(self._lease_token, _MISMATCH_DELAY, reason)

    def _ending(self) -> Event:
        main = self._execution.main
        try:
            if not main.done():
                raise NotReplayable(
                    "The workflow waits for something that no step, sleep or event can bring, so it would "
                    "never go on. Wait for the outside with `step.wait_for_event` or inside `step.do`."
                )
            value, what = main.result(), f'The output of "{self._workflow.name}"'
            self._execution.require_all_awaited()
            output = encode_within_limit(self._workflow.output_codec, value, what, self._runtime)
        except BaseException as error:
            return self._run_failed(error)
        return Event(payload=output, run_completed=log_pb2.RunCompleted())

    def _run_failed(self, error: BaseException) -> Event:
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        logger.warning("Run %r of %r failed: %r", self._history.run_id, self._workflow.name, describe(error))
        step_id = _failed_step(error)
        failed = log_pb2.RunFailed(step_id=step_id, reaction_slot=self._execution.reaction_slot(step_id))
        return Event(payload=record_failure(error, self._runtime.max_payload_bytes), run_failed=failed)


def _failed_step(error: BaseException | None) -> str:
    """The step that the error goes back to. An earlier one, whose failure was handled, stays as it is."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, StepFailed):
            return error.step_id
        error = (
            error.exceptions[0]
            if isinstance(error, BaseExceptionGroup)
            else error.__cause__ or error.__context__
        )
    return ""
