"""Wakes those who wait for a change. A notification only says "look again", so losing one costs time only."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

from worldgate_server.errors import WorldError
from worldgate_server.store.codec.records import encode
from worldgate_server.store.database import Database

SAFETY_NET_SECONDS = 20.0
FIRST_POLL_SECONDS = 0.05
_SLOWEST_POLL_SECONDS = 0.5
_RESUBSCRIBE_SECONDS = 0.5
_GENERAL_TOPICS = re.compile(r" (?!log:|end:)([^ ]+)").findall


def log_topic(run_id: str) -> str:
    return f"log:{encode(run_id)}"


def end_topic(run_id: str) -> str:
    return f"end:{encode(run_id)}"


def continued_topic(run_id: str) -> str:
    return f"continued:{encode(run_id)}"


def answer_topic(run_id: str, key: str) -> str:
    return f"answer:{encode(run_id)}:{key}"


def stream_topic(run_id: str, name: str) -> str:
    return f"stream:{encode(run_id)}:{encode(name)}"


def read_notification(message: str) -> tuple[str, list[str]]:
    """The namespace, and the topics that are not about one run. lua/lib/news.lua makes the message."""
    _, tag, topics = message.split(" ", 2)
    return tag[tag.rfind(":") + 1 : -1], _GENERAL_TOPICS(" " + topics)


class Watch:
    """Open it before reading, so that a change between the read and the wait is not missed."""

    __slots__ = (
        "_changed",
        "_namespace",
        "_notifications",
        "_poll_seconds",
        "_sleeper",
        "_timer",
        "_topics",
        "value",
        "wants_view",
    )

    def __init__(self, notifications: "Notifications", namespace: str, topics: tuple[str, ...]) -> None:
        self._notifications, self._namespace, self._topics = notifications, namespace, topics
        self.value: Any = None
        """What has changed, if the call that changed it was made on this gateway and has handed it over."""
        self.wants_view = True
        """Otherwise a completed run's output is all that it needs."""
        self._changed = False
        self._sleeper: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._poll_seconds = FIRST_POLL_SECONDS

    def open(self) -> Self:
        watches = self._notifications.watches.setdefault(self._namespace, {})
        for topic in self._topics:
            watches.setdefault(topic, set()).add(self)
        return self

    def close(self, *_: object) -> None:
        self._stop_timer()
        watches = self._notifications.watches[self._namespace]
        for topic in self._topics:
            (others := watches[topic]).discard(self)
            if not others:
                del watches[topic]
        if not watches:
            del self._notifications.watches[self._namespace]

    __enter__, __exit__ = open, close

    def wake(self) -> None:
        self._changed = True
        if self._sleeper is not None and not self._sleeper.done():
            self._sleeper.set_result(None)

    def ring(self, sleeper: asyncio.Future[None], seconds: float) -> None:
        """Sets the future when it is worth reading again, and within `seconds`."""
        if self._changed:
            return sleeper.set_result(None)
        patience = SAFETY_NET_SECONDS
        if not self._notifications.listening:
            patience = self._poll_seconds
            self._poll_seconds = min(patience * 2, _SLOWEST_POLL_SECONDS)
        self._sleeper = sleeper
        # The loop's timers round to a millisecond, and may ring that much early.
        self._timer = sleeper.get_loop().call_later(min(seconds + 0.001, patience), self.wake)

    async def changed(self, seconds: float) -> None:
        """Returns when it is worth reading again, and within `seconds`."""
        try:
            if not self._changed:
                sleeper: asyncio.Future[None] = asyncio.Future()
                self.ring(sleeper, seconds)
                await sleeper
        finally:
            self._stop_timer()
        self._changed = False

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


class Notifications:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.watches: dict[str, dict[str, set[Watch]]] = {}
        """By namespace and topic."""
        self.listening = False
        self.listeners: list[Callable[[str, list[str]], None]] = []
        """Each is told what `read_notification` gives."""
        self.on_gap: Callable[[], None] = lambda: None
        """Called when notifications may have been missed."""
        db.on_news = self._dispatch

    def watch(self, namespace: str, *topics: str) -> Watch:
        return Watch(self, namespace, topics)

    def watched(self, namespace: str) -> Mapping[str, set[Watch]]:
        return self.watches.get(namespace, {})

    def wake_all(self, namespace: str | None = None) -> None:
        for topics in self.watches.values() if namespace is None else [self.watched(namespace)]:
            for watches in topics.values():
                for watch in watches:
                    watch.wake()

    def hand_over(self, namespace: str, topic: str, value: object) -> None:
        """Spares those who wait on this gateway a read."""
        for watch in self.watched(namespace).get(topic, ()):
            watch.value = value

    async def listen(self) -> None:
        """Runs until cancelled. While it is not listening, waiters poll."""
        while (messages := self._db.subscribe()) is not None:
            try:
                async for message in messages:
                    if message:
                        self._dispatch(message)
                    else:
                        self._set_listening(True)
            except WorldError:
                self._set_listening(False)
                await asyncio.sleep(_RESUBSCRIBE_SECONDS)

    def _set_listening(self, listening: bool) -> None:
        if listening != self.listening:
            self.listening = listening
            self.wake_all()
            self.on_gap()

    def _dispatch(self, message: str) -> None:
        namespace, topics = read_notification(message)
        for listener in self.listeners if topics else ():
            listener(namespace, topics)
        if "all" in topics:
            self.wake_all(namespace)
        elif watches := self.watches.get(namespace):
            for topic in filter(watches.__contains__, message.split(" ")):
                for watch in watches[topic]:
                    watch.wake()
