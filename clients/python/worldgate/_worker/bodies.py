"""Runs the attempts of one held run, and listens for news while they last."""

import asyncio
from contextlib import suppress
from typing import Any

from worldgate._errors import CallError
from worldgate._transport.gateway import Gateway
from worldgate._worker.attempt import Attempt
from worldgate._worker.log import RunLog
from worldgate._worker.runtime import Runtime
from worldgate._workflow.execution import Execution
from worldgate._workflow.history import History
from worldgate._workflow.operations import Body
from worldgate.v1.events_pb2 import PollEventsResponse
from worldgate.v1.log_pb2 import Event, RunStarted

# Seconds for which a body that was told to stop keeps its run's slot.
_PATIENCE = 5
RUN_STARTED = Event(run_started=RunStarted())


class Bodies:
    """A lone step runs in the run's own task. Tasks and polls are made only for parallel or slow steps."""

    # These are set on an instance only when it needs them.
    _places = 0
    _has_more_room = False
    _patience: asyncio.TimerHandle | None = None
    _poll: asyncio.Task[PollEventsResponse] | None = None
    _news: asyncio.Future[None] | None = None

    def __init__(self, execution: Execution, log: RunLog, lease_token: str, runtime: Runtime) -> None:
        self.history: History = execution.history
        self.gateway: Gateway = runtime.gateway
        self.lease_token = lease_token
        self.running: dict[Body, Attempt] = {}
        # What has happened and the log lacks: the results of attempts, and a start that was put off.
        self.facts: list[Event] = []
        # A step whose start belongs after those, and has yet to be made into an event.
        self.began_on_delivery: Body | None = None
        # The steps that have a result among those, and the ones for which it is final.
        self.reported: set[str] = set()
        self.finished: set[str] = set()
        self._execution = execution
        self._log = log
        self._runtime = runtime
        self._ended: list[Attempt] = []
        self._is_aborted = False
        self._lone: Attempt | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._starting: asyncio.Task[None] | None = None
        self.loop = runtime.loop
        task = asyncio.current_task(self.loop)
        assert task
        self.task = task

    @property
    def max_payload_bytes(self) -> int:
        return self._runtime.facts.max_payload_bytes

    @property
    def has_only_plain_start(self) -> bool:
        return len(self.facts) == 1 and self.facts[0] is RUN_STARTED

    def abort(self) -> None:
        """Ends the run's task, whatever a body that runs in it makes of that."""
        self._is_aborted = True
        if self._lone:
            self._be_patient()
            self._lone.drop()
        else:
            self.task.cancel()

    def close(self) -> None:
        for step in list(self.running):
            self.drop(step)
        for task in self._poll, self._starting:
            if task:
                _discard(task)
        self._poll = self._starting = None
        self._places = self._runtime.room.resize(self._places, 0, 0, self._hear_of_room)
        self._runtime.slow_steps.pop(self, None)
        if self._patience:
            self._patience.cancel()

    def make_room(self, due: int) -> int:
        """How many of that many steps may start. More room is news."""
        running = len(self.running)
        if running + due != self._places:
            self._places = self._runtime.room.resize(self._places, running, due, self._hear_of_room)
        return self._places - running

    async def run_alone(self, step: Body) -> Attempt:
        """For a step that is all the code waits for, so that only the run's end or cancellation matters.

        The caller passes the attempt on, and commits what came of it or has that noted.
        """
        attempt = self._lone = self._begin(step)
        task = attempt.task = self.task
        slow = self._runtime.slow
        slow.watch(self, self._watch_lone)
        try:
            await attempt.run()
        finally:
            slow.forget(self)
            self._lone = None
            if watcher := self._watcher:
                self._watcher = None
                _discard(watcher)
        # Those that were meant for the body, or that it left behind.
        while task.cancelling():
            task.uncancel()
        if self._is_aborted:
            raise asyncio.CancelledError
        if watcher and watcher.done() and not watcher.cancelled():
            watcher.result()
        if self._starting:
            await self._starting
        return attempt

    def pass_on(self, attempt: Attempt) -> None:
        """If the code waits for nothing else, it goes on from the result before that is committed."""
        execution, step = self._execution, attempt.body
        step.running = False
        if step.key not in execution.waiting:
            return
        if attempt.kind in ("", "step_retrying"):
            execution.idle_steps[step] = None
        elif len(execution.waiting) == 1 and not (self.history.cancel_slot and execution.is_cancel_due()):
            attempt.is_handed_over = True
            execution.hand_over_early(step, attempt.kind == "step_completed", attempt.payload)

    def note(self, attempt: Attempt) -> None:
        """Adds what came of an attempt to the facts."""
        self._note_start()
        if attempt.kind:
            self.facts.append(attempt.event())
            self.reported.add(attempt.body.id)
            if attempt.kind != "step_retrying":
                self.finished.add(attempt.body.id)

    async def commit_start(self) -> None:
        if self._lone:
            await self._commit_start()

    async def commit_last_facts(self) -> None:
        """For a run that is about to be handed back, which must not hide that an attempt was made."""
        # They are refused if an append that was cut off has got them in.
        with suppress(CallError):
            await self._commit_start()

    def forget_facts(self) -> None:
        """They have been committed."""
        self.facts, self.began_on_delivery = [], None
        self.reported.clear()
        self.finished.clear()

    def launch(self, step: Body) -> None:
        attempt = self.running[step] = self._begin(step)
        attempt.task = asyncio.create_task(_run(attempt))
        attempt.task.add_done_callback(lambda _: self._wake(attempt))

    def stop_all(self) -> None:
        if self.running:
            self._be_patient()
        for attempt in self.running.values():
            attempt.stop()

    def drop(self, step: Body) -> None:
        if attempt := self.running.pop(step, None):
            attempt.drop()
            # Its clean-up may take a while, and a draining worker waits for that.
            self._runtime.track(attempt.task)

    async def wait_for_news(self) -> None:
        """Until an attempt ends or the log grows."""
        has_more_room, self._has_more_room = self._has_more_room, False
        if has_more_room or self._ended or (self._poll and self._poll.done()):
            return
        self._news = self.loop.create_future()
        # A poll is also what completes a held run's timers, however quick its steps are.
        if self.history.open_waits:
            self._open_poll()
        self._runtime.slow.watch(self, self._open_poll)
        try:
            await self._news
        finally:
            self._runtime.slow.forget(self)

    def collect(self) -> None:
        """Takes in what has come of attempts and polls."""
        # The code may have gone on from facts. If so, only their commit's refusal may bring a cancel.
        if self._poll and self._poll.done() and not self.facts:
            poll, self._poll = self._poll, None
            self.history.take_in(poll.result().events)
        while self._ended:
            ended, self._ended = self._ended, []
            for attempt in ended:
                if self.running.pop(attempt.body, None):
                    self.note(attempt)
                    self.pass_on(attempt)

    def _begin(self, step: Body) -> Attempt:
        del self._execution.idle_steps[step]
        step.running = True
        return Attempt(step, self, self._runtime)

    def _note_start(self) -> None:
        if step := self.began_on_delivery:
            self.began_on_delivery = None
            self.facts.append(step.first_start())

    async def _commit_start(self) -> None:
        self._note_start()
        if self.facts:
            start, self.facts = self.facts, []
            self._starting = asyncio.create_task(self._log.commit_facts(start))
        if self._starting:
            await asyncio.shield(self._starting)

    def _watch_lone(self) -> None:
        assert self._lone
        self._runtime.slow_steps[self] = self._steps
        self._watcher = asyncio.create_task(self._listen(self._lone))

    async def _listen(self, attempt: Attempt) -> None:
        try:
            await self._commit_start()
            while not (self.history.finished or self._execution.is_cancel_due()):
                self.history.take_in((await self._log.poll()).events)
            self._be_patient()
            attempt.stop()
            # Waiting for a body must not keep the run from being terminated.
            while not self.history.finished:
                self.history.take_in((await self._log.poll()).events)
        except Exception:
            attempt.drop()
            raise
        attempt.drop()

    def _attempts(self) -> list[Attempt]:
        return [self._lone] if self._lone else list(self.running.values())

    def _steps(self) -> list[tuple[float, str, str]]:
        return [(each.began, self.history.run_id, each.body.id) for each in self._attempts()]

    def _be_patient(self) -> None:
        self._patience = self._patience or self.loop.call_later(_PATIENCE, self._lose_patience)

    def _lose_patience(self) -> None:
        if stubborn := [attempt for attempt in self._attempts() if attempt.is_stopped]:
            for vacate in self._runtime.vacaters:
                vacate(self.task)
            for attempt in stubborn:
                attempt.leave_thread()

    def _hear_of_room(self) -> None:
        self._has_more_room = True
        self._wake(None)

    def _open_poll(self) -> None:
        self._runtime.slow_steps[self] = self._steps
        if self._poll is None:
            self._poll = asyncio.create_task(self._log.poll())
            self._poll.add_done_callback(lambda _: self._wake(None))

    def _wake(self, ended: Attempt | None) -> None:
        if ended:
            self._ended.append(ended)
        if self._news and not self._news.done():
            self._news.set_result(None)


async def _run(attempt: Attempt) -> None:
    await attempt.run()


def _discard(task: asyncio.Task[Any]) -> None:
    task.cancel()
    task.add_done_callback(lambda task: task.cancelled() or task.exception())
