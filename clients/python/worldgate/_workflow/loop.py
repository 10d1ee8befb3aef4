"""An event loop for one run, with no clock and no I/O.

Workflow code can only wait for what the log hands it. So when this loop has nothing to do, the code is
blocked, and `gather`, `wait`, `TaskGroup` and the rest take the same path in every replay.
"""

import asyncio
import logging
import sys
import zlib
from asyncio import _enter_task, _leave_task, _set_running_loop, current_task
from asyncio.tasks import _GatheringFuture  # type: ignore[attr-defined]
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextvars import Context, copy_context
from threading import get_ident
from types import FrameType
from typing import Any, NoReturn

from worldgate._errors import NotReplayable
from worldgate._interrupts import may_be_ctrl_c
from worldgate._workflow.branch import Branch

logger = logging.getLogger("worldgate")

# Code that keeps catching everything is left to the garbage collector.
_MOST_UNWINDINGS = 100
_NO_TIMERS = (
    "Workflow code cannot use asyncio's timers or do I/O, because it is replayed. Wait with `step.sleep`, "
    "limit time with the `timeout=` of `step.do` or `step.wait_for_event`, and make calls inside `step.do`."
)
_NO_IO = (
    "Workflow code cannot do I/O or use threads, because it is replayed. "
    "Move this into a function, and run that with `step.do`."
)


class Dropped(BaseException):
    """Unwinds code that leaves the worker's memory. No `except` but a bare one can take it for anything."""


def _refusal(message: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotReplayable(message)

    return refuse


# These hash by their number, so that the sets of `asyncio.wait` iterate in the same order every time.


def _number_of(future: Any) -> int:
    number: int = future.number
    return number


class _Task(asyncio.Task[Any]):
    __slots__ = ("number",)
    __hash__ = _number_of

    def __init__(self, coroutine: Any, number: int, **options: Any) -> None:
        self.number = number
        super().__init__(coroutine, **options)

    def cancel(self, msg: Any = None) -> bool:
        """Once the run is cancelled, a second cancel, as from a task group, would cut a clean-up short."""
        loop: Any = self.get_loop()
        if loop.cancelled_tasks is not None:
            if self in loop.cancelled_tasks:
                return not self.done()
            loop.cancelled_tasks.add(self)
        return super().cancel(msg)


class _Future(asyncio.Future[Any]):
    __hash__ = _number_of
    number: int


class _Gathering(_GatheringFuture):  # type: ignore[misc]
    __hash__ = _number_of


class WorkflowLoop(asyncio.AbstractEventLoop):
    def __init__(self, run_id: str) -> None:
        # The main one, and those that have not ended. Nothing else here may refer to a task, or only the
        # garbage collector could free a closed run.
        self.tasks: dict[asyncio.Task[Any], Branch] = {}
        self.had_tasks = self._can_gather = False
        self.closed = False
        # The thread in which its code is running just now. Asking asyncio costs a system call.
        self.thread = 0
        # From when the run is cancelled: the tasks that have been told.
        self.cancelled_tasks: set[asyncio.Task[Any]] | None = None
        # The async generators that the code has begun. The collector would end them at no fixed point.
        self.generators: list[AsyncGenerator[Any, Any]] = []
        self._ready: deque[tuple[Callable[..., object], tuple[Any, ...], Context]] = deque()
        self._main_branch = Branch(copy_context())
        self._run_id = run_id
        self._outer_loop = asyncio.get_running_loop()
        self._outer_error: BaseException | None = None
        self._prune_at = 64

    def start(self, coroutine: Any) -> asyncio.Task[Any]:
        """Creates the main task."""
        main = asyncio.Task(coroutine, loop=self, context=self._main_branch.context)
        self.tasks[main] = self._main_branch
        return main

    def branch(self) -> Branch:
        """A callback, which has no task, counts with the main one."""
        task = self.had_tasks and current_task(self)
        return self.tasks.get(task, self._main_branch) if task else self._main_branch

    def is_cleaning_up(self, branch: Branch) -> bool:
        """Whether the code that is running handles an exception, or was started by code that did."""
        return branch.cleans_up or sys.exception() is not self._outer_error

    def run_until_blocked(self) -> None:
        """Runs inside a task of the worker's loop, which steps aside meanwhile."""
        outer_loop = self._outer_loop
        outer_task = current_task(outer_loop)
        assert outer_task
        outer_hooks = sys.get_asyncgen_hooks()
        self._outer_error = sys.exception()
        _leave_task(outer_loop, outer_task)
        _set_running_loop(self)
        sys.set_asyncgen_hooks(self._keep_generator, _forget_generator)
        ready, self.thread = self._ready, get_ident()
        try:
            while ready:
                callback, args, context = ready.popleft()
                try:
                    context.run(callback, *args)
                except (SystemExit, KeyboardInterrupt) as error:
                    # The task has kept it as its result, so it fails the run and not the worker.
                    if may_be_ctrl_c(error):
                        raise
        finally:
            self.thread = 0
            sys.set_asyncgen_hooks(*outer_hooks)
            _set_running_loop(outer_loop)
            _enter_task(outer_loop, outer_task)

    async def close_generators(self) -> None:
        """Runs the clean-up of those that the code has left halfway, newest first."""
        while self.generators:
            generator: Any = self.generators.pop()
            if not generator.ag_running:
                await generator.aclose()

    def close(self) -> None:
        """Unwinds the code that is still waiting. Cancelling its tasks would look like a cancelled run."""
        self.closed = True
        if self.had_tasks or not all(map(asyncio.Task.done, self.tasks)):
            self.call_soon(self._unwind)
            self.run_until_blocked()
        self.tasks.clear()

    def _unwind(self) -> None:
        for _ in range(_MOST_UNWINDINGS):
            for task, branch in list(self.tasks.items()):
                coroutine: Any = task.get_coro()
                try:
                    branch.context.run(coroutine.throw, Dropped())
                except BaseException:
                    del self.tasks[task]
        self._ready.clear()

    def _keep_generator(self, generator: AsyncGenerator[Any, Any]) -> None:
        if len(self.generators) >= self._prune_at:
            self.generators = [each for each in self.generators if getattr(each, "ag_frame", None)]
            self._prune_at = 64 + 2 * len(self.generators)
        self.generators.append(generator)

    def call_soon(self, callback: Any, *args: Any, context: Context | None = None) -> Any:  # type: ignore[override]
        self._ready.append((callback, args, copy_context() if context is None else context))

    def create_future(self) -> asyncio.Future[Any]:
        future, self._can_gather = _Future(loop=self), True
        future.number = self._number(self.branch().key("future", ""))
        return future

    def create_task(self, coro: Any, *, context: Context | None = None, **options: Any) -> asyncio.Task[Any]:
        if _called_by_as_completed(sys._getframe(1)):
            coro.close()
            raise NotReplayable(
                "`asyncio.as_completed` starts coroutines in a different order each time. "
                "Give it tasks: `as_completed([asyncio.create_task(...), ...])`."
            )
        self.had_tasks = self._can_gather = True
        parent, own = current_task(self) or next(iter(self.tasks), None), self.branch()
        context = copy_context() if context is None else context
        branch = Branch(context, own.next_path(), parent, self.is_cleaning_up(own))
        task = _Task(coro, self._number(branch.path), loop=self, context=context, **options)
        self.tasks[task] = branch
        task.add_done_callback(self.tasks.pop, context=context)
        return task

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if not self.closed:
            logger.warning("In a workflow: %s", context["message"], exc_info=context.get("exception"))

    def get_debug(self) -> bool:
        # `gather` does not ask the loop for its future. This call is all that the loop sees of it.
        if self._can_gather and (caller := sys._getframe(1)).f_code is _GatheringFuture.__init__.__code__:
            gathering = caller.f_locals["self"]
            gathering.__class__ = _Gathering
            gathering.number = self._number(self.branch().key("gather", ""))
        return False

    def is_running(self) -> bool:
        return True

    def is_closed(self) -> bool:
        return False

    def _number(self, place: str) -> int:
        """By its place in one branch, since a retry changes what the others do."""
        return zlib.crc32((self._run_id + place).encode())

    time = call_later = call_at = _refusal(_NO_TIMERS)
    run_in_executor = call_soon_threadsafe = getaddrinfo = getnameinfo = _refusal(_NO_IO)
    create_connection = create_unix_connection = create_datagram_endpoint = create_server = _refusal(_NO_IO)
    subprocess_exec = subprocess_shell = add_reader = add_writer = add_signal_handler = _refusal(_NO_IO)
    sock_connect = sock_accept = sock_recv = sock_sendall = connect_read_pipe = _refusal(_NO_IO)


def _forget_generator(generator: AsyncGenerator[Any, Any]) -> None:
    """Its run has left memory, so its clean-up is for a later replay."""


def _called_by_as_completed(frame: FrameType | None) -> bool:
    while frame and frame.f_globals.get("__name__") == "asyncio.tasks":
        if frame.f_code.co_name == "as_completed":
            return True
        frame = frame.f_back
    return False
