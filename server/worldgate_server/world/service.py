"""What the World's services share."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from google.protobuf.message import Message

from worldgate.v1.queue_pb2 import ReceiveResponse, RescheduleRequest
from worldgate_server.settings import WorldSettings
from worldgate_server.store import leases
from worldgate_server.store.codec import times
from worldgate_server.store.database import Database
from worldgate_server.store.notifications import Notifications, Watch
from worldgate_server.vault import Vault
from worldgate_server.world.deployments import Deployments
from worldgate_server.world.dispatch import Dispatcher
from worldgate_server.world.registry import Registry
from worldgate_server.world.rules import Rules

T = TypeVar("T")

_LONGEST_WAIT_SECONDS = 60


class Context:
    def __init__(self, settings: WorldSettings, db: Database, notifications: Notifications) -> None:
        self.settings = settings
        self.db = db
        self.notifications = notifications
        self.vault = Vault(settings, db)
        db.opened = self.vault.opened
        self.rules = Rules(settings)
        self.registry = Registry(db, notifications)
        self.deployments = Deployments(settings)
        self.dispatcher = Dispatcher(db, notifications, self._hand_back)
        self.base_url = settings.base_url
        self.draining = False
        self.errands: set[asyncio.Task[Any]] = set()
        """Work that outlives its call. Closing the World waits for it."""

    def never_delivered(self, namespace: str, lease_tokens: list[str], delay_seconds: int = 0) -> None:
        """These leases did not reach their worker, so they spend no attempt. If this fails, they run out."""
        for token in lease_tokens:
            request = RescheduleRequest(lease_token=token, delay={"seconds": delay_seconds})
            self.run_errand(leases.reschedule(self.db, namespace, request, unseen=True))

    def run_errand(self, work: Coroutine[Any, Any, Any]) -> None:
        self.errands.add(task := asyncio.create_task(work))
        task.add_done_callback(self._end_errand)

    def _hand_back(self, namespace: str, response: ReceiveResponse) -> None:
        self.never_delivered(namespace, [delivery.lease_token for delivery in response.deliveries])

    def _end_errand(self, task: asyncio.Task[Any]) -> None:
        self.errands.discard(task)
        if not task.cancelled():
            task.exception()


class Service:
    """Each public method is an RPC: it takes the namespace and a request that has passed validation."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._db = context.db
        self._rules = context.rules
        self._watch = context.notifications.watch

    async def _until_changed(self, watch: Watch, deadline: float) -> bool:
        """False, at once, if time is up."""
        if self._context.draining or (left := deadline - time.monotonic()) <= 0:
            return False
        await watch.changed(left)
        return True

    async def _long_poll(
        self, watch: Watch, deadline: float, look: Callable[[], Awaitable[tuple[T, float | None]]]
    ) -> T:
        """Repeats `look` as things change, until it is satisfied or time is up, and returns its last answer.

        With its answer, `look` gives None if it is satisfied, and otherwise the most seconds to wait.
        """
        while True:
            answer, patience = await look()
            if patience is None:
                return answer
            if patience > 0:
                left = deadline - time.monotonic()
                if left <= 0 or self._context.draining:
                    return answer
                await watch.changed(min(left, patience))


def wait_of(request: Message) -> float:
    """In seconds."""
    return min((times.duration(request, "wait") or 0) / 1000, _LONGEST_WAIT_SECONDS)


def deadline_of(request: Message) -> float:
    """When the request's `wait` is over."""
    return time.monotonic() + wait_of(request)
