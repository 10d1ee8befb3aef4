"""Notices when a delivery waits for another run. It must then give up its slot, which that run may need."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Waits:
    def __init__(self, own_run_id: str, on_change: Callable[[bool], None]) -> None:
        self._own_run_id = own_run_id
        self._on_change = on_change
        self._seen: set[str] = set()
        # The IDs of runs that are polled, and the long polls in progress.
        self._open: set[object] = set()

    def saw(self, run_id: str, finished: bool) -> None:
        """One look at an unfinished run is no wait. A second is polling, until the run is seen to end."""
        if run_id != self._own_run_id:
            self._set(run_id, run_id in self._seen and not finished)
            self._seen.add(run_id)

    @contextmanager
    def long_poll(self, run_id: str) -> Iterator[None]:
        poll = object()
        self._set(poll, run_id != self._own_run_id)
        try:
            yield
        finally:
            self._set(poll, False)

    def _set(self, wait: object, is_open: bool) -> None:
        was_waiting = bool(self._open)
        (self._open.add if is_open else self._open.discard)(wait)
        if was_waiting != bool(self._open):
            self._on_change(not was_waiting)


waits: ContextVar[Waits | None] = ContextVar("waits", default=None)
"""Those of the delivery that makes the current call."""
