import asyncio
import math
import time
from collections.abc import Callable
from functools import partial

from worldgate.v1.queue_pb2 import ReceiveRequest, ReceiveResponse
from worldgate_server.store import deliveries
from worldgate_server.store.database import Database
from worldgate_server.store.deliveries import Taken
from worldgate_server.store.notifications import FIRST_POLL_SECONDS, SAFETY_NET_SECONDS, Notifications
from worldgate_server.world.dispatch.board import LANES_PER_LOOK, Board
from worldgate_server.world.dispatch.taker import Taker

# A survey is three commands or more, and some services bill each.
_SLOWEST_POLL_SECONDS = 2.5
_UNUSED_SECONDS = 120


class Dispatcher:
    def __init__(
        self, db: Database, notifications: Notifications, hand_back: Callable[[str, ReceiveResponse], None]
    ) -> None:
        self._db = db
        self._notifications = notifications
        self._hand_back = hand_back
        self._boards: dict[str, Board] = {}
        self._is_draining = False
        notifications.listeners.append(self._hear)
        notifications.on_gap = lambda: self.look_again(*self._boards)

    async def receive(self, namespace: str, request: ReceiveRequest, deadline: float) -> ReceiveResponse:
        taker = Taker(request, partial(self._hand_back, namespace))
        try:
            if deadline <= time.monotonic() or self._is_draining:
                await self._look_once(namespace, taker)
            else:
                await self._wait(namespace, self._board(namespace), taker, deadline)
        except BaseException:
            taker.leave()
            raise
        return taker.response

    def seat_for(self, namespace: str, lane: str, size: int, *, prefer_free: bool = False) -> Taker | None:
        """A waiting taker, to which the commit that creates a run or a message can lease it."""
        board = self._boards.get(namespace)
        return board.seat_for(lane, size, prefer_free=prefer_free) if board else None

    def announce(self, namespace: str, lane: str) -> None:
        """Something other than a notification says that the lane has work."""
        if board := self._boards.get(namespace):
            board.note(lane, 0)

    def look_again(self, *namespaces: str) -> None:
        """Redis may have work that no notification has told of."""
        for board in filter(None, map(self._boards.get, namespaces)):
            board.surveyed_at, board.poll_seconds, board.paused = -math.inf, 0, None
            board.wake_all()

    def drain(self) -> None:
        self._is_draining = True
        for board in self._boards.values():
            board.close()
            board.wake_all()

    def _board(self, namespace: str) -> Board:
        now = time.monotonic()
        if namespace not in self._boards:
            for name, board in list(self._boards.items()):
                if not board.takers and board.used_at < now - _UNUSED_SECONDS:
                    self._boards.pop(name).close()
            self._boards[namespace] = Board()
        self._boards[namespace].used_at = now
        return self._boards[namespace]

    def _hear(self, namespace: str, topics: list[str]) -> None:
        if board := self._boards.get(namespace):
            for topic in topics:
                if topic.startswith("lane:"):
                    _, delay, lane = topic.split(":")
                    board.note(lane, int(delay) / 1000)
                elif topic == "all":
                    self.look_again(namespace)

    async def _look_once(self, namespace: str, taker: Taker) -> None:
        """A call that does not wait goes by Redis alone, so that it finds all that was committed."""
        is_done = False

        def then(taken: Taken | None) -> None:
            nonlocal is_done
            if taken:
                taker.receive(taken.response)
                is_done = bool(taken.response.deliveries or taken.held_back)

        async def due_lanes(prefix: str) -> list[deliveries.Head]:
            heads = deliveries.heads(self._db, namespace, prefix, unless_paused=True)
            return [head async for head in heads if head.seconds <= 0 and taker.serves(head.lane)]

        while not is_done:
            found = [
                head for heads in await asyncio.gather(*map(due_lanes, taker.prefixes)) for head in heads
            ]
            lanes = list(dict.fromkeys(head.lane for head in sorted(found, key=lambda head: head.seconds)))
            if not lanes:
                return
            await deliveries.take(
                self._db, namespace, taker.request, lanes[:LANES_PER_LOOK], then, patient=False
            )

    async def _wait(self, namespace: str, board: Board, taker: Taker, deadline: float) -> None:
        board.takers[taker] = None
        lingers_until = 0.0
        try:
            while taker.seats or not taker.response.deliveries:
                now = time.monotonic()
                next_survey = board.surveyed_at + self._patience(board)
                if taker.seats:
                    await taker.sleep(None)
                elif now >= next_survey and not taker.lanes:
                    await self._survey(namespace, board)
                else:
                    taker.is_lingering = now < lingers_until
                    if taker.lanes or not taker.is_lingering:
                        board.claim(taker)
                    if taker.lanes:
                        lingers_until = await self._take(namespace, board, taker) + time.monotonic()
                    elif now >= deadline or self._is_draining or taker.is_recalled:
                        return
                    else:
                        until = min(deadline, next_survey, lingers_until if taker.is_lingering else math.inf)
                        await taker.sleep(until - now)
        finally:
            del board.takers[taker]
            board.release(taker)

    async def _take(self, namespace: str, board: Board, taker: Taker) -> float:
        """Returns the seconds for which the taker's `linger` holds its batch back."""
        lanes, held_back = list(taker.lanes), 0.0

        def then(taken: Taken | None) -> None:
            nonlocal held_back
            if not taken:
                return
            taker.lanes, held_back, taker.is_lingering = [], taken.held_back, bool(taken.held_back)
            if taken.is_recalled:
                board.recall(taker.request.worker_id)
            taker.receive(taken.response)
            if taken.response.deliveries:
                board.poll_seconds = 0
            for lane, seconds in zip(lanes, taken.seconds, strict=True):
                if seconds is not None:
                    board.note(lane, seconds, is_news=False, homes=taken.homes)

        await deliveries.take(self._db, namespace, taker.request, lanes, then, patient=True)
        return held_back

    def _patience(self, board: Board) -> float:
        return SAFETY_NET_SECONDS if self._notifications.listening else board.poll_seconds

    async def _survey(self, namespace: str, board: Board) -> None:
        """One at a time, for all who wait."""

        async def survey() -> None:
            # Set first, so that a gap in the notifications meanwhile brings another survey.
            board.surveyed_at = time.monotonic()
            board.poll_seconds = min(max(2 * board.poll_seconds, FIRST_POLL_SECONDS), _SLOWEST_POLL_SECONDS)
            try:
                heads = [head async for head in deliveries.heads(self._db, namespace)]
            except BaseException:
                board.surveyed_at = -math.inf
                raise
            if board.surveyed_at > -math.inf:
                board.set_paused(frozenset(head.lane for head in heads if head.kind == "paused"))
            for head in heads:
                if head.kind != "paused":
                    board.note(head.lane, head.seconds)

        if board.survey is None or board.survey.done():
            board.survey = asyncio.create_task(survey())
            board.survey.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(board.survey)
