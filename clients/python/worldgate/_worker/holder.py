"""Drives one delivery of a run: advance the code, commit, run steps, until only waiting is left."""

import asyncio
import logging
from collections.abc import Callable
from enum import Enum, auto
from time import monotonic
from typing import Any

from worldgate import _tracing
from worldgate._errors import RunFinished, WorldgateError
from worldgate._failures import record_failure
from worldgate._worker.attempt import step_failed
from worldgate._worker.bodies import RUN_STARTED, Bodies
from worldgate._worker.completions import HELD_BACK, TAKEN, Verdict
from worldgate._worker.ending import ending, run_failed
from worldgate._worker.log import MOST_CHILDREN, UNACCEPTABLE, CancelUnseen, RunLog, read_events
from worldgate._worker.naps import SECONDS_FOR_NAPS, nap_of, sleep_through
from worldgate._worker.runtime import Runtime
from worldgate._worker.short_form import ShortForm
from worldgate._worker.suspects import cut_short
from worldgate._workflow.aftermath import dependent_slots, steps_to_reopen
from worldgate._workflow.context import start_time_ms
from worldgate._workflow.definition import Workflow
from worldgate._workflow.execution import Execution
from worldgate._workflow.history import backoff_id
from worldgate._workflow.operations import Body, Wait
from worldgate.v1.log_pb2 import Aftermath, Event, RunStarted, StepStarted
from worldgate.v1.messages_pb2 import Delivery

logger = logging.getLogger("worldgate")

_MISMATCH_DELAY = 10
# The code must see what comes of these before the run can be put down.
_WITH_OUTCOME = ("hook_created", "events_closed")


class Then(Enum):
    """What becomes of the execution."""

    KEEP = auto()
    DROP = auto()
    # It went on from a result that a cancellation has overtaken. The lease is still held.
    REPLAY = auto()


class Holder:
    def __init__(
        self,
        workflow: Workflow[Any, Any],
        execution: Execution,
        lease_token: str,
        runtime: Runtime,
        can_keep: Callable[[Execution], bool],
        can_nap: Callable[[], bool],
    ) -> None:
        self._workflow = workflow
        self._execution = execution
        self._history = execution.history
        self._lease_token = lease_token
        self._runtime = runtime
        self._can_keep = can_keep
        self._can_nap = can_nap
        self._naps_end_at = 0.0
        # How many deliveries were lost since the run last got on.
        self._crashes = 0
        self._log = RunLog(execution.history, lease_token, runtime)
        self._bodies = Bodies(execution, self._log, lease_token, runtime)
        self._short = ShortForm(workflow, execution, self._bodies, runtime)

    async def hold(self, delivery: Delivery) -> Then:
        bodies, history = self._bodies, self._history
        self._runtime.leases.held[self._lease_token] = bodies.abort
        if delivery.after_crash:
            self._crashes = delivery.message.attempt - 1
        try:
            if not history.started and (then := await self._begin(delivery)):
                return then
            while not (history.finished or history.is_void):
                try:
                    if then := await self._turn():
                        return then
                except CancelUnseen:
                    self._log.held_back.clear()
                    has_napped = any(fact.HasField("wait_completed") for fact in bodies.facts)
                    bodies.facts = self._log.still_unrecorded(bodies.facts)
                    if history.handed_early or has_napped:
                        await self._log.commit_facts(bodies.facts)
                        return Then.REPLAY
                bodies.collect()
            raise RunFinished("The run was ended from outside.")
        except UNACCEPTABLE as refusal:
            # The log is not as this worker knew it, which a replay will mend.
            if refusal.reason.startswith("STEP_"):
                raise
            failed = run_failed(self._workflow, history.run_id, refusal, None, self._runtime.facts)
            await self._log.commit_what_fits([*self._log.still_unrecorded(bodies.facts), failed])
            return Then.DROP
        except asyncio.CancelledError:
            if self._runtime.draining and self._lease_token in self._runtime.leases.held:
                await bodies.commit_last_facts()
            raise
        finally:
            bodies.close()

    async def _begin(self, delivery: Delivery) -> Then | None:
        """A new run's first step may start on delivery, which saves a commit."""
        execution, bodies, timeout = self._execution, self._bodies, self._workflow.time_limit
        bodies.facts.append(
            RUN_STARTED if timeout is None else Event(run_started=RunStarted(timeout=timeout))
        )
        if len(execution.waiting) != 1 or not execution.idle_steps or execution.is_over:
            return None
        (step,) = execution.idle_steps
        if step.function is start_time_ms or not execution.outbox.is_empty():
            return None
        if step.limited or step.retry.attempts == 1:
            is_plain = timeout is None and execution.is_quiet() and self._may_use_short_form()
            if is_plain and not self._runtime.draining and bodies.make_room(1):
                verdict = await self._short.begin_run(step)
                return await (self._run_in_a_row(step) if verdict is TAKEN else self._catch_up(verdict))
            return None
        if delivery.after_crash:
            # The delivery that was lost stands for an attempt.
            await self._log.commit_facts([*bodies.facts, step.first_start()])
            bodies.facts = []
        elif (
            self._history.count == delivery.message.attempt == 1
            and not self._runtime.draining
            and bodies.make_room(1)
        ):
            bodies.began_on_delivery = step
            return await self._run_in_a_row(step)
        return None

    async def _run_in_a_row(self, step: Body) -> Then | None:
        if not self._may_use_short_form():
            attempt = await self._bodies.run_alone(step)
            self._bodies.pass_on(attempt)
            self._bodies.note(attempt)
            return None
        verdict = await self._short.run_in_a_row(step)
        return Then.DROP if verdict is TAKEN else await self._catch_up(verdict)

    def _may_use_short_form(self) -> bool:
        """A call for many runs can be part of no run's trace."""
        return not (self._crashes or _tracing.enabled())

    async def _catch_up(self, verdict: Verdict) -> Then | None:
        """A step that is held back has a wait in the log, which the short form's answer does not bring."""
        if verdict is HELD_BACK:
            news = await self._log.poll(0)
            self._history.take_in(news.events)
            await self._log.read_up_to(news.event_count)
        return None

    async def _turn(self) -> Then | None:
        """Lets the code go as far as it can, commits that, and waits for what it needs next."""
        execution, bodies, log = self._execution, self._bodies, self._log
        execution.advance()
        while execution.dropped_steps:
            bodies.drop(execution.dropped_steps.pop())
        if mismatch := execution.mismatch():
            return await self._postpone(mismatch)
        if execution.is_over or not execution.waiting:
            return await self._end()
        if execution.stopping:
            return await self._stop_work()
        if execution.outbox.size() > MOST_CHILDREN:
            async with self._runtime.wide_commits:
                await self._commit(self._new_events())
            return None
        events = self._new_events()
        unseen = self._has_unseen_result()
        if events and not unseen:
            unseen = any(event.WhichOneof("body") in _WITH_OUTCOME for event in events)
        due = [step for step in execution.idle_steps if self._is_due(step)]
        if not (unseen or due or bodies.running):
            if len(execution.waiting) == 1 and (nap := nap_of(execution)) and self._has_time_to_nap():
                await self._nap(nap, events)
                return None
            keep = self._can_keep(execution)
            await self._commit(events, ack=True, cached=keep)
            return Then.KEEP if keep else Then.DROP
        starting = []
        for step in () if self._runtime.draining else due[: bodies.make_room(len(due))]:
            if self._start(step, events):
                starting.append(step)
            else:
                unseen = True
        log.has_news = False
        if events or bodies.facts:
            await self._commit(events)
        if log.held_back:
            starting = [step for step in starting if step.id not in log.held_back]
            log.held_back.clear()
        if len(starting) == len(execution.waiting) == 1 and not (unseen or log.has_news):
            return await self._run_in_a_row(starting[0])
        for step in starting:
            bodies.launch(step)
        if unseen or log.has_news:
            return None
        if self._runtime.draining and not bodies.running:
            await self._runtime.leases.hand_back(self._lease_token)
            return Then.DROP
        await bodies.wait_for_news()
        return None

    def _new_events(self) -> list[Event]:
        execution = self._execution
        return execution.outbox.events(
            only_cleanup=execution.is_cancel_pending, reported=self._bodies.finished
        )

    def _has_time_to_nap(self) -> bool:
        self._naps_end_at = self._naps_end_at or monotonic() + SECONDS_FOR_NAPS
        return monotonic() < self._naps_end_at and not self._crashes and self._can_nap()

    async def _nap(self, nap: Wait, events: list[Event]) -> None:
        """Its end is committed with whatever the code does next."""
        await self._commit(events)
        if self._history.open_waits == {nap.id} and not self._history.has_deadline:
            await sleep_through(nap, self._log.sent_at)
            self._bodies.facts.append(self._history.end_sleep_early(nap.id))

    async def _commit(self, events: list[Event], *, ack: bool = False, cached: bool = False) -> None:
        bodies, outbox = self._bodies, self._execution.outbox
        read = outbox.read_marks() if outbox.read else ()
        await self._log.commit(bodies.facts + events, read, ack=ack, cached=cached)
        if self._crashes and bodies.finished and not bodies.running:
            self._crashes = 0
            self._runtime.suspects.clear(bodies.task)
        bodies.forget_facts()
        outbox.clear()

    async def _commit_facts(self) -> None:
        bodies = self._bodies
        if bodies.facts:
            await self._log.commit(bodies.facts)
        bodies.forget_facts()

    def _has_unseen_result(self) -> bool:
        return not self._bodies.finished <= self._history.handed_early

    def _is_due(self, step: Body) -> bool:
        if step.id in self._bodies.reported:
            return False
        state = self._history.steps.get(step.id)
        if state is None:
            return step.cleanup or not self._execution.is_cancel_pending
        return self._history.open_waits.isdisjoint((backoff_id(step.id, state.attempt), state.limit_wait))

    def _start(self, step: Body, events: list[Event]) -> bool:
        """Adds the step's next attempt to `events` or, if a crash took its last one, its failure."""
        state = self._history.steps.get(step.id)
        if state is None:
            events.append(step.first_start())
        elif state.running and state.attempt - state.forgiven >= step.retry.attempts:
            error = WorldgateError(cut_short(state.attempt, self._crashes))
            failure = record_failure(error, self._runtime.facts.max_payload_bytes)
            events.append(step_failed(step.id, state.attempt, failure))
            return False
        else:
            events.append(Event(correlation_id=step.id, step_started=StepStarted()))
        if step.limited:
            events[-1].step_started.MergeFrom(step.limited)
        return True

    async def _stop_work(self) -> Then | None:
        """The cancellation waits for running bodies, and for children."""
        bodies = self._bodies
        bodies.stop_all()
        if bodies.facts:
            await self._commit_facts()
        elif bodies.running:
            await bodies.wait_for_news()
        else:
            keep = self._can_keep(self._execution)
            await self._log.commit([], ack=True, cached=keep)
            return Then.KEEP if keep else Then.DROP
        return None

    async def _postpone(self, mismatch: str) -> Then:
        reason = (
            f"The workflow's code no longer matches this run. {mismatch} It will go on once the code fits."
        )
        logger.error("Run %r of %r: %s", self._history.run_id, self._workflow.name, reason)
        await self._commit_facts()
        await self._runtime.leases.hand_back(self._lease_token, _MISMATCH_DELAY, reason, code_changed=True)
        return Then.DROP

    async def _end(self) -> Then:
        execution, facts = self._execution, self._runtime.facts
        self._bodies.close()
        last = ending(self._workflow, execution, facts)
        events = execution.outbox.events(ending=True, continuing=execution.continuation is not None)
        if isinstance(last, BaseException):
            aftermath = await self._aftermath(last, events)
            last = run_failed(self._workflow, self._history.run_id, last, aftermath, facts)
        elif not events and self._has_only_its_output(last) and await self._short.complete_run(last.payload):
            return Then.DROP
        await self._commit([*events, last], ack=True)
        return Then.DROP

    def _has_only_its_output(self, last: Event) -> bool:
        if self._execution.outbox.read or self._history.open_waits or _tracing.enabled():
            return False
        return last.HasField("run_completed") and (
            not self._bodies.facts or self._bodies.has_only_plain_start
        )

    async def _aftermath(self, error: BaseException, events: list[Event]) -> Aftermath:
        """Commits `events`, and empties the list, if that is needed to work it out."""
        history, runtime = self._history, self._runtime

        def followed() -> list[int]:
            """The slots of the failures, if the code may have asked for an operation after the first."""
            slots = [history.failures[id] for id in steps if id in history.failures]
            newest = max(history.retries.latest, max(history.logged.values())) if slots else 0
            return slots if slots and newest > min(slots) else []

        steps = steps_to_reopen(self._execution, error)
        if self._has_unseen_result() or (steps and events) or (self._bodies.facts and followed()):
            await self._commit(events)
            events.clear()
            steps = steps_to_reopen(self._execution, error)
        if not (failures := followed()):
            return Aftermath(step_ids=steps)
        log = await read_events(runtime.gateway, history.run_id, 0, history.count)
        dependent = dependent_slots(self._workflow, history.run_id, log, failures, runtime.facts)
        return Aftermath(step_ids=steps, dependent_slots=dependent)
