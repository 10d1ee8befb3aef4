"""What retries of a run have set aside. See "Failure" in docs/worker-protocol.md."""

import heapq


class Retired:
    """Knows operations by their keys."""

    def __init__(self) -> None:
        # The highest slot of an outcome that the code has been handed, or of a retry whose path it has taken.
        self._reached = 0
        self._dropped: set[str] = set()
        self._kept_until: dict[str, int] = {}
        # The kept operations by slot, and those of them that the code has yet to ask for.
        self._kept: list[tuple[int, str]] = []
        self._unasked: set[str] = set()
        # Among those of one name that one retry kept: the one before each, and the last.
        self._before: dict[str, str | None] = {}
        self._last: dict[tuple[str, int], str] = {}

    def __bool__(self) -> bool:
        return bool(self._dropped or self._kept_until)

    def drop(self, key: str) -> None:
        """It never counts again. If it is also kept, the code must still ask for it in its turn."""
        self._dropped.add(key)

    def keep(self, key: str, slot: int, retried_at: int) -> None:
        """It still counts if the code asks for it before the retry has made a difference. Call by slot."""
        if key not in self._kept_until:
            self._kept_until[key] = retried_at
            self._unasked.add(key)
            heapq.heappush(self._kept, (slot, key))
            series = key.rpartition("#")[0], retried_at
            self._before[key], self._last[series] = self._last.get(series), key

    def ask(self, key: str) -> bool:
        """Whether the code may have this operation."""
        self._unasked.discard(key)
        if self._before.get(key) in self._unasked:
            # Out of turn, so the key may stand for other work now.
            self._reached = max(self._reached, self._kept_until[key])
        return key not in self._dropped and self._reached < self._kept_until.get(key, self._reached + 1)

    def reach(self, slot: int) -> None:
        """The code is about to be handed the outcome in this slot."""
        self._reached = max(self._reached, slot)
        while self._kept and self._kept[0][0] < slot:
            # The first time, the code had asked for it by now.
            if (key := heapq.heappop(self._kept)[1]) in self._unasked:
                self._reached = max(self._reached, self._kept_until[key])
