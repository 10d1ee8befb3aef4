"""`Worker`: runs workflows and consumers."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from types import ModuleType
from typing import Any, Self, TypeAlias

from worldgate._client.client import Client
from worldgate._errors import CallError
from worldgate._interrupts import contain_exits
from worldgate._queue.definition import Consumer
from worldgate._time import Span, seconds
from worldgate._transport.gateway import LONG_POLL, Gateway
from worldgate._worker.cache import RunCache
from worldgate._worker.consumers import ConsumerSource
from worldgate._worker.fullness import Fullness
from worldgate._worker.leases import Leases
from worldgate._worker.metrics import Metrics
from worldgate._worker.registration import register
from worldgate._worker.room import Room
from worldgate._worker.runs import RunSource
from worldgate._worker.runtime import Runtime
from worldgate._worker.source import Source
from worldgate._workflow.definition import Workflow
from worldgate._workflow.facts import GatewayFacts
from worldgate.v1.admin_pb2 import GetInfoRequest, GetInfoResponse
from worldgate.v1.queue_pb2 import ReceiveRequest

logger = logging.getLogger("worldgate")

Definition: TypeAlias = Workflow[Any, Any] | Consumer[Any] | ModuleType

_MAX_STEPS = 1000
_LAST_WORDS = 2
_PROTOCOL = 2


class Worker:
    """Runs the given workflows and consumers, and all those of the given modules.

    `concurrency` limits the runs in progress, and each consumer's batches. `queues` defaults to `default`
    and the queues that the workflows name. When it stops, steps and batches in progress get `grace` to end.
    `max_steps` limits the step bodies in progress: by default to 1,000, or to `concurrency` if that is more.
    Waiting runs stay in memory to spare their replay: up to `cache_size` of them, and about `cache_bytes`.
    """

    def __init__(
        self,
        definitions: Iterable[Definition],
        *,
        client: Client | None = None,
        queues: Sequence[str] = (),
        concurrency: int = 100,
        max_steps: int | None = None,
        lease: Span = timedelta(seconds=30),
        grace: Span = timedelta(seconds=25),
        deployment: str = "",
        cache_size: int = 2000,
        cache_bytes: int = 256 << 20,
    ) -> None:
        self._max_steps = max(_MAX_STEPS, concurrency) if max_steps is None else max_steps
        if concurrency < 1 or self._max_steps < 1 or seconds(lease) <= 0:
            raise ValueError("`concurrency`, `max_steps` and `lease` must be more than zero.")
        if cache_size < 0 or cache_bytes < 0:
            raise ValueError("The cache cannot be smaller than zero.")
        self.workflows, self.consumers = _sort_out(definitions)
        for consumer in self.consumers.values():
            # A wrong annotation is raised here, where a worker in the background would only log it.
            _ = consumer.codec
        for workflow in self.workflows.values():
            _ = workflow.method
        self._is_registered = not self.workflows
        named = [queues] if isinstance(queues, str) else queues
        self.queues = sorted(
            {*named} or {workflow.queue or "default" for workflow in self.workflows.values()}
        )
        self.id = f"{socket.gethostname()[:200]}:{os.getpid()}:{os.urandom(3).hex()}"
        self._client = client
        self._concurrency = concurrency
        self._lease = seconds(lease)
        self._grace = seconds(grace)
        self._deployment = deployment
        self._cache = RunCache(cache_size, cache_bytes)
        self._lives_in_real_time = True
        self._stopping = asyncio.Event()
        self._background: asyncio.Task[None]
        self._runtime: Runtime | None = None
        self._runs: Source | None = None
        self._metrics = Metrics()
        self._keepers: set[asyncio.Task[None]] = set()

    @property
    def has_stuck_steps(self) -> bool:
        """It has stopped, and keeps the runs of steps that would not, until they end or the process does."""
        return bool(self._keepers)

    async def is_ready(self) -> bool:
        """It takes work, and the gateway answers."""
        if not self._runtime or self._runtime.draining:
            return False
        with suppress(CallError):
            await self._runtime.gateway.connection.call(GetInfoRequest(), GetInfoResponse, 0)
            return True
        return False

    def metrics(self) -> str:
        """Its metrics, as Prometheus's text. Any thread may ask."""
        steps = self._max_steps - self._runtime.room.free if self._runtime else 0
        return self._metrics.text(
            {
                "runs": ("Runs in progress.", self._runs.count() if self._runs else 0),
                "runs_limit": ("The most runs in progress.", self._concurrency),
                "steps": ("Steps in progress.", steps),
                "steps_limit": ("The most steps in progress.", self._max_steps),
                "cached_runs": ("Waiting runs that are kept in memory.", self._cache.count()),
            }
        )

    async def run(self) -> None:
        """Works until `stop`, through any outage of the gateway. Raises if the gateway refuses the worker."""
        await self._work_until_stopped(self._serve())

    async def run_until_idle(self, *, timeout: Span | None = None) -> None:
        """Does the work that is due, waiting for none.

        At `timeout` it acts as on `stop`, except that a batch which it has to cut off spends an attempt.
        """
        await self._work_until_stopped(
            self._work_off(timeout is not None), None if timeout is None else seconds(timeout)
        )

    def stop(self) -> None:
        """Starts no more steps or batches, lets those in progress end, and hands the runs back."""
        self._stopping.set()

    async def __aenter__(self) -> Self:
        """Works in the background for the length of the block."""
        self._background = asyncio.create_task(self.run())
        self._background.add_done_callback(_report_failure)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        await self._background

    async def _work_until_stopped(
        self, work: Coroutine[Any, Any, None], timeout: float | None = None
    ) -> None:
        working = asyncio.create_task(work)
        stopping = asyncio.create_task(self._stopping.wait())
        try:
            await asyncio.wait([working, stopping], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopping.cancel()
            working.cancel()
            await asyncio.wait([working])
            self._stopping.clear()
        if not working.cancelled():
            working.result()

    async def _serve(self) -> None:
        async def keep_receiving(source: Source) -> None:
            while not runtime.draining:
                await source.receive(LONG_POLL)
                for _ in range(source.turns_before_next()):
                    await asyncio.sleep(0)

        async with self._session() as (runtime, sources):
            runtime.may_nap = self._lives_in_real_time
            names = (", ".join(named) or "none" for named in (list(self.workflows), list(self.consumers)))
            logger.info("Worker is ready. Workflows: %s. Consumers: %s.", *names)
            await self._receive(
                runtime, [keep_receiving(each) for each in sources for _ in range(each.receivers)]
            )

    async def _work_off(self, has_time_limit: bool) -> None:
        async def receive_until_idle() -> None:
            while not runtime.draining:
                # Work that ends during the look may have queued more, too late to be seen.
                was_busy = bool(runtime.tasks)
                if sum(await asyncio.gather(*(source.receive(0) for source in sources))):
                    continue
                if runtime.tasks:
                    await asyncio.wait(runtime.tasks, return_when=asyncio.FIRST_COMPLETED)
                elif not was_busy:
                    return

        async with self._session() as (runtime, sources):
            runtime.has_time_limit = has_time_limit
            await self._receive(runtime, [receive_until_idle()])

    async def _receive(self, runtime: Runtime, receivers: Iterable[Coroutine[Any, Any, None]]) -> None:
        """Runs them until they end, one fails, or this task is cancelled."""
        tasks = [asyncio.create_task(receiver) for receiver in receivers]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            await asyncio.gather(*ended)
        finally:
            runtime.draining = True
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[tuple[Runtime, list[Source]]]:
        """Keeps the leases of what the block receives, and drains when the block ends."""
        async with AsyncExitStack() as stack:
            client = self._client or await stack.enter_async_context(Client())
            runtime = self._runtime = await self._connect(Gateway(client.connection))
            stack.callback(runtime.threads.close)
            stack.callback(runtime.completions.close)
            contain_exits(runtime.loop)
            stack.callback(asyncio.create_task(runtime.leases.keep()).cancel)
            sources: list[Source] = [
                ConsumerSource(consumer, self._receive_request(runtime), self._concurrency, runtime)
                for consumer in self.consumers.values()
            ]
            if self.workflows:
                request = self._receive_request(runtime)
                request.MergeFrom(
                    ReceiveRequest(
                        sdk="worldgate", queues=self.queues, workflow_names=self.workflows, protocol=_PROTOCOL
                    )
                )
                stack.callback(self._cache.close)
                sources.append(RunSource(self.workflows, request, self._concurrency, self._cache, runtime))
                self._runs = sources[-1]
                runtime.leases.full_with = Fullness(runtime, sources[-1].is_full).oldest_steps
            stack.push_async_callback(self._drain, runtime)
            yield runtime, sources

    async def _connect(self, gateway: Gateway) -> Runtime:
        facts = await GatewayFacts.ask(gateway)
        if not self._is_registered:
            await register(gateway, self.workflows.values(), self.queues)
            self._is_registered = True
        return Runtime(gateway, Leases(gateway, self._lease), Room(self._max_steps), facts, self._metrics)

    def _receive_request(self, runtime: Runtime) -> ReceiveRequest:
        return ReceiveRequest(
            worker_id=self.id, lease=runtime.leases.length, deployment_id=self._deployment, reprieve=True
        )

    async def _drain(self, runtime: Runtime) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._grace):
                while runtime.tasks:
                    await asyncio.wait(runtime.tasks)
        for abort in list(runtime.leases.held.values()):
            if abort:
                abort()
        for task in runtime.tasks:
            task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WORDS / 2):
                while runtime.tasks:
                    await asyncio.wait(runtime.tasks)
        stuck = {token: ends for token in runtime.leases.held if (ends := runtime.leftovers.under(token))}
        if stuck:
            logger.warning(
                "%d runs have steps that have not stopped. They are not handed on yet.", len(stuck)
            )
            self._keepers.add(keeper := asyncio.create_task(self._keep(runtime, stuck)))
            keeper.add_done_callback(self._keepers.discard)
        with suppress(TimeoutError, CallError):
            async with asyncio.timeout(_LAST_WORDS / 2):
                await runtime.leases.hand_all_back(runtime.leases.held.keys() - stuck)
                # The answer shows that the gateway has the cancels of the Receives, and will undo them.
                await runtime.gateway.connection.call(GetInfoRequest(), GetInfoResponse, 0)

    async def _keep(self, runtime: Runtime, stuck: dict[str, list[asyncio.Future[Any]]]) -> None:
        async def hand_back_after(token: str) -> None:
            await asyncio.wait(stuck[token])
            await runtime.leases.hand_all_back([token])

        renewing = asyncio.create_task(runtime.leases.keep())
        try:
            await asyncio.gather(*map(hand_back_after, stuck))
        finally:
            renewing.cancel()
            if not self._client:
                await runtime.gateway.connection.close()


def _report_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and task.exception():
        logger.error("The worker has stopped: %s", task.exception())


def _sort_out(
    definitions: Iterable[Definition],
) -> tuple[dict[str, Workflow[Any, Any]], dict[str, Consumer[Any]]]:
    workflows: dict[str, Workflow[Any, Any]] = {}
    consumers: dict[str, Consumer[Any]] = {}
    for given in definitions:
        if not isinstance(given, Workflow | Consumer | ModuleType):
            raise TypeError(f"{given!r} is not a workflow, a consumer or a module.")
        for item in vars(given).values() if isinstance(given, ModuleType) else [given]:
            if isinstance(item, Workflow) and workflows.setdefault(item.name, item) is not item:
                raise ValueError(
                    f'Two workflows are named "{item.name}". Rename one with @workflow(name=...).'
                )
            if isinstance(item, Consumer) and consumers.setdefault(item.queue, item) is not item:
                raise ValueError(
                    f'The queue "{item.queue}" has two consumers. Each message goes to only one.'
                )
    if not workflows and not consumers:
        raise ValueError("There is nothing to run. Mark functions with @workflow or @consumer.")
    return workflows, consumers
