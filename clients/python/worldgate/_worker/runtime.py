"""What all of a worker's runs and batches share."""

import asyncio
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from worldgate._transport.gateway import Gateway, new_request_id
from worldgate._worker.completions import Completions
from worldgate._worker.leases import Leases
from worldgate._worker.leftovers import Leftovers
from worldgate._worker.metrics import Metrics
from worldgate._worker.pace import Pace
from worldgate._worker.room import Room
from worldgate._worker.slow import SlowWatch
from worldgate._worker.suspects import Suspects
from worldgate._worker.threads import Threads
from worldgate._workflow.facts import GatewayFacts


def _request_ids() -> Iterator[str]:
    return map(f"{new_request_id()[:16]}{{:x}}".format, itertools.count())


@dataclass
class Runtime:
    gateway: Gateway
    leases: Leases
    room: Room
    facts: GatewayFacts
    metrics: Metrics
    # Finish the steps and batches in progress, and start no more.
    draining: bool = False
    # It stops at a time limit, so a batch that is cut off would be cut off in every later delivery too.
    has_time_limit: bool = False
    # It may wait out a very short sleep. One that does only what is due, or whose time is skipped, may not.
    may_nap: bool = False
    # The runs and batches in progress, and step bodies that are still cleaning up.
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    slow: SlowWatch = field(default_factory=SlowWatch)
    request_ids: Iterator[str] = field(default_factory=_request_ids)
    threads: Threads = field(default_factory=Threads)
    leftovers: Leftovers = field(default_factory=Leftovers)
    pace: Pace = field(default_factory=Pace)
    # Runs take turns to record a wide fan-out, so that the events of only a few are in memory.
    wide_commits: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    # For each run that has had a slow step: when its running steps began, with their run and step IDs.
    slow_steps: dict[object, Callable[[], Iterable[tuple[float, str, str]]]] = field(default_factory=dict)
    # Each stops a task from counting towards one source's concurrency.
    vacaters: list[Callable[[asyncio.Task[None]], None]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.completions = Completions(self.gateway, self.tasks)
        self.suspects = Suspects(self.leases, self.tasks)

    def track(self, task: asyncio.Task[Any]) -> None:
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
