"""What all of a worker's runs and batches share."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from worldgate._transport.gateway import Gateway
from worldgate._worker.leases import Leases


@dataclass
class Runtime:
    gateway: Gateway
    leases: Leases
    threads: ThreadPoolExecutor
    max_payload_bytes: int
    # Where this namespace's webhook route is, if the gateway has a public URL.
    routes_url: str
    # Finish the steps and batches in progress, and start no more.
    draining: bool = False
    # It stops at a time limit, so a batch that is cut off would be cut off in every later delivery too.
    has_time_limit: bool = False
    # The runs and batches in progress, and step bodies that are still cleaning up.
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def track(self, task: asyncio.Task[None]) -> None:
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
