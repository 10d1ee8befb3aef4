"""What a gateway knows of one namespace's lanes, and the takers that wait for them.

Notifications keep it up to date, and a survey of Redis now and then makes up for those that are lost. It may
show work where there is none, which costs a look. So a taker that finds nothing here costs Redis nothing.
"""

import asyncio
import math
import time
from itertools import chain

from worldgate_server.store.codec import records
from worldgate_server.world.dispatch.taker import Taker

LANES_PER_LOOK = 100


def _queue_of(lane: str) -> str:
    return records.split_lane(lane)[0]


class Board:
    def __init__(self) -> None:
        self.takers: dict[Taker, None] = {}
        """The longest waiting first."""
        self.surveyed_at = -math.inf
        self.used_at = time.monotonic()
        self.survey: asyncio.Task[None] | None = None
        self.poll_seconds = 0.0
        self.paused: frozenset[str] | None = None
        """The queues that deliver nothing. Until a survey has said which, that is all of them."""
        self._due: dict[str, float] = {}
        self._homes: dict[str, list[str]] = {}
        self._turns: dict[str, float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._rings_at = math.inf

    def note(
        self, lane: str, seconds: float, *, is_news: bool = True, homes: list[str] | None = None
    ) -> None:
        """The lane has work in `seconds`, and at once for the workers in `homes`."""
        due = time.monotonic() + seconds
        if due < self._due.get(lane, math.inf):
            self._due[lane] = due
        if homes:
            self._homes[lane] = homes
        is_taken = (seconds <= 0 or homes) and self._offer(lane, is_news)
        if seconds > 0 and not is_taken:
            self._ring_by(due)

    def claim(self, taker: Taker) -> None:
        """Gives a taker the lanes that have work for it now, the most overdue first.

        A worker's queues take turns, so that a backlog in one does not hold up the runs of another.
        """
        now = time.monotonic()
        found = [lane for lane in self._due if self._has_work(lane, taker, now) and taker.serves(lane)]
        if taker.request.sdk and len(taker.request.queues) > 1 and (found or taker.lanes):
            queue = min(map(_queue_of, taker.lanes or found), key=lambda queue: self._turns.get(queue, 0))
            self._turns[queue] = now
            found = [lane for lane in found if _queue_of(lane) == queue]
        for lane in sorted(found, key=self._due.__getitem__)[: LANES_PER_LOOK - len(taker.lanes)]:
            self._assign(lane, taker)

    def release(self, taker: Taker) -> None:
        """The taker did not look at its lanes after all."""
        lanes, taker.lanes = taker.lanes, []
        for lane in lanes:
            self.note(lane, 0)

    def seat_for(self, lane: str, size: int, *, prefer_free: bool = False) -> Taker | None:
        """A taker for work that is about to be created, unless that would jump the queue.

        A taker is answered once all its seats are filled, so a new one holds up those that it has already.
        """
        if self._due.get(lane, math.inf) <= time.monotonic() or self._is_paused(lane):
            return None
        free = (taker for taker in self.takers if not taker.seats) if prefer_free else ()
        for taker in chain(free, self.takers):
            if taker.serves(lane) and taker.reserve_seat(size):
                return taker
        return None

    def set_paused(self, queues: frozenset[str]) -> None:
        if queues != self.paused:
            self.paused = queues
            self._ring()

    def recall(self, worker_id: str) -> None:
        """Ends all of a worker's waiting calls, so that only a new one shows that it is awake."""
        for taker in self.takers:
            if taker.request.worker_id == worker_id:
                taker.is_recalled = True
                taker.wake()

    def wake_all(self) -> None:
        for taker in self.takers:
            taker.wake()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _has_work(self, lane: str, taker: Taker, now: float) -> bool:
        is_due = self._due[lane] <= now or taker.request.worker_id in self._homes.get(lane, ())
        return is_due and not self._is_paused(lane)

    def _is_paused(self, lane: str) -> bool:
        return self.paused is None or lane.partition("/")[0] in self.paused

    def _assign(self, lane: str, taker: Taker) -> None:
        del self._due[lane]
        self._homes.pop(lane, None)
        taker.lanes.append(lane)

    def _offer(self, lane: str, is_news: bool) -> bool:
        """A taker that lingers has seen this work already, unless it is news."""
        now = time.monotonic()
        for taker in self.takers:
            is_willing = taker.is_free and (is_news or not taker.is_lingering)
            if is_willing and self._has_work(lane, taker, now) and taker.serves(lane):
                self._assign(lane, taker)
                taker.wake()
                return True
        return False

    def _ring_by(self, due: float) -> None:
        if due < self._rings_at:
            self.close()
            self._rings_at = due
            # If it rings early, `_ring` sets it again.
            self._timer = asyncio.get_running_loop().call_later(due - time.monotonic(), self._ring)

    def _ring(self) -> None:
        now, self._rings_at = time.monotonic(), math.inf
        for lane in [lane for lane, due in self._due.items() if due <= now]:
            self._offer(lane, is_news=True)
        self._ring_by(min((due for due in self._due.values() if due > now), default=math.inf))
