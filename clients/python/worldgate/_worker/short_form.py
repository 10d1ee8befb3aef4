"""Runs steps that come one after another, and commits them with `CompleteSteps`.

See "The short form" in docs/worker-protocol.md.
"""

from typing import Any

from worldgate._worker.attempt import Attempt
from worldgate._worker.bodies import Bodies
from worldgate._worker.completions import DECLINED, TAKEN, Verdict
from worldgate._worker.ending import output_of
from worldgate._worker.runtime import Runtime
from worldgate._workflow.context import start_time_ms
from worldgate._workflow.definition import Workflow
from worldgate._workflow.execution import Execution
from worldgate._workflow.facts import size_of
from worldgate._workflow.operations import Body
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.events_pb2 import StepBeginning, StepCompletion


class ShortForm:
    """Under one lease. What it cannot commit stays among the facts, for the usual append."""

    __slots__ = ("_attempt", "_bodies", "_execution", "_runtime", "_then", "_workflow")

    def __init__(
        self, workflow: Workflow[Any, Any], execution: Execution, bodies: Bodies, runtime: Runtime
    ) -> None:
        self._workflow = workflow
        self._execution = execution
        self._bodies = bodies
        self._runtime = runtime
        # What is being committed: a step's result, if there is one, and then the next step or the output.
        self._attempt: Attempt | None = None
        self._then: Body | Payload

    async def begin_run(self, step: Body) -> Verdict:
        """Commits a plain `run_started`, and the first step's start."""
        history = self._execution.history
        self._attempt, self._then = None, step
        if verdict := await self._runtime.completions.add(self, 0):
            self._bodies.forget_facts()
        if verdict is TAKEN:
            history.take_in_start()
            history.take_in_beginning(step.id, step.key, step.draws)
        return verdict

    async def run_in_a_row(self, step: Body) -> Verdict:
        """Runs a lone step that has begun, and those that follow for as long as nothing else happens.

        Gives the verdict on the last commit. TAKEN means that the run is complete.
        """
        bodies, history, completions = self._bodies, self._execution.history, self._runtime.completions
        while True:
            attempt = self._attempt = await bodies.run_alone(step)
            verdict = DECLINED
            try:
                verdict = await completions.add(self, attempt.size)
            finally:
                if not verdict:
                    bodies.note(attempt)
            if was_first := verdict and bodies.facts:
                bodies.forget_facts()
            if verdict is not TAKEN or not isinstance(following := self._then, Body):
                return verdict
            if was_first:
                history.take_in_start()
                history.take_in_beginning(step.id, step.key, step.draws)
            history.take_in_result(step.id, attempt.size)
            history.take_in_beginning(following.id, following.key, following.draws)
            step = following

    async def complete_run(self, output: Payload) -> Verdict:
        """Commits the end of a run with nothing before it, or only a plain `run_started`."""
        self._attempt, self._then = None, output
        return await self._runtime.completions.add(self, size_of(output))

    # These three make it a Member of a batch.

    def advance(self) -> None:
        if self._attempt:
            self._bodies.pass_on(self._attempt)

    def plan(self) -> int | None:
        size = 0
        if attempt := self._attempt:
            if not (then := self._what_follows(attempt)):
                return None
            self._then, size = then, attempt.size
        if not isinstance(then := self._then, Body):
            return size + size_of(then)
        is_plain = not (then.cleanup or then.function is start_time_ms)
        return size if is_plain and then.key not in self._execution.history.logged else None

    def describe(self, completion: StepCompletion) -> None:
        history, bodies = self._execution.history, self._bodies
        completion.run_id, completion.lease_token = history.run_id, bodies.lease_token
        completion.known_event_count = history.count
        if attempt := self._attempt:
            completion.step_id, completion.attempt = attempt.body.id, attempt.context.attempt
            completion.result.CopyFrom(attempt.payload)
            if bodies.facts:
                _describe(attempt.body, completion.first)
        if isinstance(then := self._then, Body):
            completion.next_step_id = then.id
            _describe(then, completion.next)
        else:
            completion.output.CopyFrom(then)

    def _what_follows(self, attempt: Attempt) -> Body | Payload | None:
        execution, bodies = self._execution, self._bodies
        if not (attempt.is_handed_over and attempt.kind == "step_completed" and execution.is_quiet()):
            return None
        if execution.continuation is not None:
            return None
        if bodies.facts and (
            attempt.body.cleanup or not (bodies.began_on_delivery and bodies.has_only_plain_start)
        ):
            return None
        if execution.main.done():
            output = output_of(self._workflow, execution, self._runtime.facts)
            return output if isinstance(output, Payload) else None
        if len(execution.waiting) == len(execution.idle_steps) == 1 and not self._runtime.draining:
            return next(iter(execution.idle_steps))
        return None


def _describe(step: Body, beginning: StepBeginning) -> None:
    beginning.step_name, beginning.fingerprint = step.name, step.fingerprint
    if step.draws:
        beginning.draws = step.draws
    if limited := step.limited:
        beginning.limit.CopyFrom(limited.limit)
        if limited.HasField("group"):
            beginning.group = limited.group
