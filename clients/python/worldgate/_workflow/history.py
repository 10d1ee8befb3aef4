"""What a run's log adds up to, for the code that replays it.

A *key* names an operation by its kind and correlation ID, such as `step read#1`. Outcomes queue on
*channels*: an operation's key for its own, `event <name>` and `payload <hook ID>` for what is sent.
"""

import hashlib
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

from worldgate._workflow.retired import Retired
from worldgate.v1.log_pb2 import Event

INBOX = "$inbox"


class Outcome(NamedTuple):
    slot: int
    kind: str
    event: Event


@dataclass(slots=True)
class OpenStep:
    attempt: int = 0
    # The attempts made before the run was last retried, which no longer count.
    forgiven: int = 0
    running: bool = False
    started_at: Timestamp | None = None


class History:
    def __init__(self, run_id: str, created: Event) -> None:
        self.run_id = run_id
        self.created_ms = created.created_at.ToMilliseconds()
        self.count = 1
        self.started = False
        self.finished = False
        self.retries = 0
        self.steps: dict[str, OpenStep] = {}
        self.open_waits: set[str] = set()
        self.outcomes: dict[str, deque[Outcome]] = {}
        self.new_channels: list[str] = []
        # The slot of each operation in the log, and those of them that the code has yet to ask for.
        self.logged: dict[str, int] = {}
        self.unclaimed: dict[str, None] = {}
        # The slots of disposals and responses, which the gateway can also write.
        self.noted: dict[str, int] = {}
        # Steps whose result the code got before it was committed.
        self.handed_early: set[str] = set()
        self.retired = Retired()
        # The slots at which steps failed and waits were abandoned.
        self.setbacks: dict[str, int] = {}
        self._claimed: set[str] = set()
        self._failed_at = 0
        self._reacted_at = 0

    def digest(self, text: str) -> str:
        return hashlib.sha256(f"{self.run_id}\n{self.created_ms}\n{text}".encode()).hexdigest()[:32]

    def identify(self, kind: str, base: str, to_id: Callable[[str], str] = str) -> str:
        """The correlation ID for an operation, past those that a retry of the run has retired."""
        if not self.retired:
            return to_id(base)
        ids = (to_id(f"{base}@{times}" if times else base) for times in itertools.count())
        return next(id for id in ids if self.retired.ask(f"{kind} {id}"))

    def claim(self, key: str) -> None:
        """The code has asked for this operation."""
        if key in self.logged:
            self.unclaimed.pop(key, None)
        else:
            self._claimed.add(key)

    def apply(self, event: Event, slot: int, at: Timestamp) -> None:
        id = event.correlation_id
        kind = event.WhichOneof("body") or ""
        match kind:
            case "step_started" | "step_created":
                if (step := self.steps.get(id)) is None:
                    step = self.steps[id] = OpenStep()
                    self._log(f"step {id}", slot)
                if kind == "step_started":
                    step.attempt += 1
                    step.running = True
                    step.started_at = at
            case "step_completed" | "step_failed":
                self.steps.pop(id, None)
                if kind == "step_failed":
                    self.setbacks[f"step {id}"] = slot
                if id in self.handed_early:
                    self.handed_early.remove(id)
                else:
                    self._offer(f"step {id}", Outcome(slot, kind, event))
            case "run_started":
                self.started = True
            case "run_completed" | "run_cancelled" | "run_failed":
                self.finished = True
                failed_at = self.setbacks.get(f"step {event.run_failed.step_id}", 0)
                self._failed_at = slot if kind == "run_cancelled" else failed_at
                self._reacted_at = event.run_failed.reaction_slot
            case "step_retrying":
                self.steps[id].running = False
            case "wait_created":
                self.open_waits.add(id)
                if not id.startswith("retry:"):
                    self._log(f"wait {id}", slot)
            case "wait_completed":
                self.open_waits.discard(id)
                if event.wait_completed.abandoned:
                    self.setbacks[f"wait {id}"] = slot
                elif not id.startswith("retry:"):
                    self._offer(f"wait {id}", Outcome(slot, kind, event))
            case "hook_created" | "hook_conflict":
                self._log(f"hook {id}", slot)
                self._offer(f"hook {id}", Outcome(slot, kind, event))
            case "hook_received" if event.hook_received.HasField("response_to"):
                self.noted[f"response {id}"] = slot
            case "hook_received":
                channel = f"event {event.hook_received.name}" if id == INBOX else f"payload {id}"
                self._offer(channel, Outcome(slot, kind, event))
            case "hook_disposed" if event.hook_disposed.HasField("claimed_by"):
                # No retry undoes this one, hence the slot that is before every failure.
                self.noted[f"disposal {id}"] = self.noted[f"response {id}"] = 0
                self._offer(f"payload {id}", Outcome(slot, kind, event))
            case "hook_disposed":
                self.noted[f"disposal {id}"] = slot
            case "attr_set" if id.startswith("attr:"):
                self._log(f"attributes {id}", slot)
            case "run_retried":
                self._retire(slot)

    def _log(self, key: str, slot: int) -> None:
        self.logged[key] = slot
        if key in self._claimed:
            self._claimed.remove(key)
        else:
            self.unclaimed[key] = None

    def _offer(self, channel: str, outcome: Outcome) -> None:
        self.outcomes.setdefault(channel, deque()).append(outcome)
        self.new_channels.append(channel)

    def _retire(self, retried_at: int) -> None:
        """Forgets the step that failed the run, and what the workflow did about that failure."""
        self.finished = False
        self.retries += 1
        for step in self.steps.values():
            step.forgiven = step.attempt
        if not (failed_at := self._failed_at):
            return
        for key, slot in self.logged.items():
            if slot > failed_at:
                self.retired.keep(key, slot, retried_at)
                self.unclaimed.pop(key, None)
            is_void = slot > failed_at and (key.startswith("hook ") or 0 < self._reacted_at <= slot)
            if is_void or self.setbacks.get(key, 0) >= failed_at:
                self.retired.drop(key)
                self.unclaimed.pop(key, None)
        self.noted = {
            key: slot for key, slot in self.noted.items() if slot < failed_at or key.startswith("response ")
        }
