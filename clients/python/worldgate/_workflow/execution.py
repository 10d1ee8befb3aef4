"""One run's code, in step with its log. See "Replay" in docs/worker-protocol.md."""

import asyncio
import heapq
import zlib
from typing import Any, NoReturn

from worldgate._errors import NotReplayable
from worldgate._workflow.branch import Branch
from worldgate._workflow.history import History, Outcome
from worldgate._workflow.loop import WorkflowLoop
from worldgate._workflow.operations import Operation
from worldgate.v1.log_pb2 import Event, WaitCompleted


class Execution:
    def __init__(self, history: History) -> None:
        self.history = history
        self.waiting: set[Operation] = set()
        # The steps that the code waits for and no attempt is running for, in the order asked.
        self.idle_steps: dict[Operation, None] = {}
        # The steps that the code stopped waiting for while an attempt was running.
        self.dropped_steps: list[Operation] = []
        # What the code has called for, but not yet awaited.
        self.unawaited: dict[str, None] = {}
        self._loop = WorkflowLoop(zlib.crc32(history.run_id.encode()))  # type: ignore[abstract]
        self._waiters: dict[str, dict[Operation, None]] = {}
        self._candidates: list[tuple[int, str]] = []
        self._unrecorded: list[tuple[str, Event, Operation | None]] = []
        self._left_waits: list[str] = []
        self._unreadable = ""
        self._entered = 0
        # The slots of the failures that the code answered at once with an operation.
        self._reactions: list[int] = []
        self.main: asyncio.Task[Any]

    # For the worker.

    def start(self, coroutine: Any) -> None:
        self.main = self._loop.start(coroutine)
        self._loop.run_until_blocked()

    def advance(self) -> None:
        """Hands over outcomes, lowest slot first, until the code waits for none that the log has."""
        history = self.history
        for channel in history.new_channels:
            self._nominate(channel)
        history.new_channels.clear()
        while self._candidates and not self.main.done():
            slot, channel = heapq.heappop(self._candidates)
            outcomes, waiters = history.outcomes.get(channel), self._waiters.get(channel)
            if outcomes and waiters and outcomes[0].slot == slot:
                # The loss of a hook's token ends every wait for that hook, now and later.
                outcome = outcomes[0] if outcomes[0].kind == "hook_disposed" else outcomes.popleft()
                if not outcomes:
                    del history.outcomes[channel]
                self._hand_over(next(iter(waiters)), outcome)
                self._nominate(channel)

    def hand_over_early(self, step: Operation, result: Event) -> None:
        """Only for a step that is all the code waits for: its result is bound to be the next outcome."""
        self.history.handed_early.add(step.id)
        self._hand_over(step, Outcome(self.history.count + 1, result.WhichOneof("body") or "", result))

    def reaction_slot(self, step_id: str) -> int:
        """As in RunFailed. Nothing has been created after a failure that is not yet committed."""
        failed_at = self.history.setbacks.get(f"step {step_id}", self.history.count + 1)
        return min((slot for slot in self._reactions if slot >= failed_at), default=0)

    def mismatch(self) -> str:
        """After `advance`: how the code differs from the log, if it does."""
        if self._unreadable or not self.history.unclaimed:
            return self._unreadable
        if self.main.done():
            error = None if self.main.cancelled() else self.main.exception()
            instead = f"raises {type(error).__name__}" if error else "returns"
        else:
            new = [operation.key for operation in self.waiting if operation.key not in self.history.logged]
            instead = f"asks for {_label(min(new))}" if new else "does not ask for it"
        return f"The log has {_label(next(iter(self.history.unclaimed)))}, but the code {instead}."

    def require_all_awaited(self) -> None:
        """For code that has returned. With tasks, an operation can rightly be left before its turn."""
        if self.unawaited and not self._loop.had_tasks:
            raise NotReplayable(
                f"The workflow returned without awaiting {_label(next(iter(self.unawaited)))}, "
                "so that never ran. Put `await` before it."
            )

    def take_events(self) -> list[Event]:
        """What the code has done since the last call, short of starting steps, that the log lacks."""
        history, going_on = self.history, not self.main.done()
        events = []
        if self._left_waits:
            events += [
                Event(correlation_id=id, wait_completed=WaitCompleted(abandoned=True))
                for id in self._left_waits
                if going_on and id in history.open_waits
            ]
            self._left_waits.clear()
        for key, event, operation in self._unrecorded:
            if operation:
                wanted = going_on and operation in self.waiting
            else:
                # The end of a run frees its tokens too, and in a way that a retry can undo.
                wanted = going_on or not event.HasField("hook_disposed")
            if wanted and key not in history.logged and key not in history.noted:
                events.append(event)
        self._unrecorded.clear()
        return events

    def close(self) -> None:
        """Unwinds the code. Nothing that it does from here on is recorded or run."""
        self._loop.close()

    # For workflow code.

    async def wait(self, operation: Operation) -> Outcome:
        if self._loop.closed:
            # Blocks, since an error would let code that catches everything in a loop spin for ever.
            await self._loop.create_future()
        self._enter(operation.key)
        self.unawaited.pop(operation.key, None)
        operation.future = asyncio.Future(loop=self._loop)
        self.waiting.add(operation)
        if operation.opening is None:
            self.idle_steps[operation] = None
        elif operation.key not in self.history.logged:
            self._unrecorded.append((operation.key, operation.opening, operation))
        channels = (operation.key, operation.awaits) if operation.awaits else (operation.key,)
        for channel in channels:
            self._waiters.setdefault(channel, {})[operation] = None
            self._nominate(channel)
        try:
            return await operation.future
        finally:
            self._leave(operation, channels)

    def branch(self) -> Branch:
        """That of the task that is running."""
        self.require_own_code()
        return self._loop.branch()

    def note(self, key: str, event: Event) -> None:
        """Records an event with the next commit, without waiting for it."""
        self._enter(key)
        self._unrecorded.append((key, event, None))

    async def halt(self, reason: str) -> NoReturn:
        """The code cannot use an outcome that earlier code recorded, which is a mismatch too."""
        self._unreadable = reason
        while True:
            await self._loop.create_future()

    def require_own_code(self) -> None:
        # Once closed, the code may be unwound by the garbage collector, on no loop at all.
        if asyncio._get_running_loop() is not self._loop and not self._loop.closed:
            raise NotReplayable(
                "`step` works only in the workflow's own code, not inside a step's body. "
                "Call it before `step.do`, and pass the value in."
            )

    def _hand_over(self, operation: Operation, outcome: Outcome) -> None:
        self.history.retired.reach(outcome.slot)
        entered = self._entered
        operation.future.set_result(outcome)
        self._loop.run_until_blocked()
        if outcome.kind == "step_failed" and self._entered > entered:
            self._reactions.append(outcome.slot)

    def _enter(self, key: str) -> None:
        self.require_own_code()
        self._entered += 1
        self.history.claim(key)

    def _leave(self, operation: Operation, channels: tuple[str, ...]) -> None:
        self.waiting.remove(operation)
        for channel in channels:
            waiters = self._waiters[channel]
            del waiters[operation]
            if not waiters:
                del self._waiters[channel]
        if operation.body:
            self.idle_steps.pop(operation, None)
            if operation.future.cancelled():
                self.dropped_steps.append(operation)
        elif operation.key.startswith("wait "):
            self._left_waits.append(operation.id)

    def _nominate(self, channel: str) -> None:
        if channel in self._waiters and (outcomes := self.history.outcomes.get(channel)):
            heapq.heappush(self._candidates, (outcomes[0].slot, channel))


def _label(key: str) -> str:
    kind, _, id = key.partition(" ")
    return f'the {kind} "{id}"'
