"""Decides what becomes of a wake-up, whether it was pushed or polled.

It is acknowledged only when its message is done, or another wake-up has been published in its place.
Until then it is hidden and comes again, which is also how a lease that runs out gets noticed.
"""

import logging
import math
from collections.abc import Awaitable, Callable

from worldgate_server.errors import WorldError
from worldgate_server.store import outbox
from worldgate_server.store.database import Database
from worldgate_server.store.outbox import Entry
from worldgate_server.vercel.calls import Reference, ServiceError
from worldgate_server.vercel.publisher import Publisher
from worldgate_server.vercel.queues import Queues, WakeUp

logger = logging.getLogger(__name__)

_LONGEST_HIDING = 3600
_FIRST_BACKOFF, _LONGEST_BACKOFF = 5, 300

Attend = Callable[[Reference], Awaitable[tuple[Entry | None, float]]]
"""Gets due work done. Returns the message as it found it, and the seconds that a batch holds it back."""


class Consumer:
    def __init__(self, db: Database, queues: Queues, publisher: Publisher) -> None:
        self._db = db
        self._queues = queues
        self._publisher = publisher

    async def find(self, reference: Reference) -> Entry | None:
        return await outbox.find(self._db, *reference)

    async def consume(self, wake_up: WakeUp, attend: Attend) -> None:
        """Raises ServiceError if Vercel Queues could not be told the outcome. It then delivers again."""
        if (reference := wake_up.reference) is None:
            logger.warning("A message that is no wake-up was dropped", extra={"id": wake_up.id})
            return await self._queues.acknowledge(wake_up)
        try:
            seconds = await self._seconds_to_hide(wake_up, reference, *await attend(reference))
        except Exception as error:
            expected = isinstance(error, WorldError | ServiceError)
            logger.warning("A wake-up will come again", extra={"cause": str(error)}, exc_info=not expected)
            seconds = max(_backoff(wake_up), error.retry_after if isinstance(error, ServiceError) else 0)
        if seconds is None or not await self._hide(wake_up, reference, seconds):
            await self._queues.acknowledge(wake_up)

    async def replace(self, reference: Reference, entry: Entry, *, rung_timer: str = "") -> bool:
        """Publishes the message's next wake-up. False if that is still owed."""
        await outbox.renew(self._db, reference.namespace, entry, rung_timer=rung_timer)
        await self._publisher.flush(reference.namespace)
        now = await self.find(reference)
        return now is None or now.arrives is not None

    async def _seconds_to_hide(
        self, wake_up: WakeUp, reference: Reference, before: Entry | None, held_back: float
    ) -> float | None:
        entry = before and await self.find(reference)
        if before is None or entry is None:
            return None
        if entry.arrives is not None:
            far_off = entry.arrives - entry.now > _LONGEST_HIDING * 1000
            is_latest = entry.carrier == wake_up.id if entry.carrier else not far_off
            if entry.generation != before.generation or not is_latest:
                return None
            if entry.seconds_left > _LONGEST_HIDING and not far_off:
                # This was one hop of a long wait.
                return None if await self.replace(reference, entry) else _backoff(wake_up)
        elif entry.seconds_left > _LONGEST_BACKOFF:
            # Its successor is still owed, and in a Function this wake-up may be all that gets it published.
            return _backoff(wake_up)
        seconds = max(entry.seconds_left, held_back)
        return min(seconds, _LONGEST_HIDING) if seconds > 0 else _backoff(wake_up)

    async def _hide(self, wake_up: WakeUp, reference: Reference, seconds: float) -> bool:
        """False if it was about to expire, and another has taken its place."""
        if await self._queues.hide(wake_up, math.ceil(seconds)):
            return True
        try:
            entry = await self.find(reference)
            if entry is None or await self.replace(reference, entry):
                return False
        except WorldError:
            pass
        raise ServiceError("A wake-up is about to expire, and the sweep will have to replace it")


def _backoff(wake_up: WakeUp) -> float:
    return min(_FIRST_BACKOFF << min(max(wake_up.deliveries - 1, 0), 10), _LONGEST_BACKOFF)
