"""Worldgate for one measure: a gateway, its Redis, workers and a client."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Awaitable, Sequence
from dataclasses import dataclass
from typing import Any

import psutil
from redis.asyncio import Redis

from benchmarks.engine import Engine
from benchmarks.peers.restate import Restate, restate
from benchmarks.processes import child, family, free_port, once_ready, scratch
from benchmarks.timing import Parts
from worldgate import Client
from worldgate.v1.admin_pb2 import GetInfoRequest, GetInfoResponse
from worldgate_server.hosting.local_redis import LocalRedis

TOKEN = "a-token-for-the-benchmark-only"
WORLDGATE = (sys.executable, "-m", "worldgate_server")
PYTHON_WORKER = (*WORLDGATE, "worker", "benchmarks.flows")
_UPSTASH = """
import sys, uvicorn
from tests.vercel.stand_ins import upstash
upstash.TOKEN, url, port = sys.argv[1:]
uvicorn.run(upstash.Upstash(url), host="127.0.0.1", port=int(port), lifespan="off", access_log=False)
"""


@dataclass
class Stack(Engine):
    name: str
    client: Client
    gateway: psutil.Process
    workers: list[psutil.Process]
    address: str
    http_url: str
    redis_url: str

    @property
    def parts(self) -> Parts:
        servers = family(self.gateway)
        stores = [process for process in servers if process.name() in ("redis-server", "valkey-server")]
        # A Redis's own children come and go, and count in its time once they have ended.
        return {"Server": [*set(servers) - set(family(*stores))], "Redis": stores[:1], "Worker": self.workers}

    async def execute(self, workflow: str, input: Any) -> Any:
        return await self.client.execute(workflow, input)

    async def start(self, workflow: str, input: Any) -> str:
        return (await self.client.start(workflow, input)).id

    async def result(self, workflow: str, run_id: str) -> Any:
        return await self.client.run(run_id).result()

    async def send_event(self, workflow: str, run_id: str, value: Any) -> None:
        await self.client.run(run_id).send_event("event", value)

    async def send_message(self, body: Any) -> None:
        await self.client.queue("singles").send(body)

    def redis(self) -> Redis:
        return Redis.from_url(self.redis_url)

    async def growth_during(self, work: Awaitable[object], *counters: str) -> int:
        """How much these fields of Redis's INFO grew, together."""
        async with self.redis() as redis:
            before = await redis.info()
            await work
            after = await redis.info()
        return sum(after[counter] - before[counter] for counter in counters)

    async def commands_during(self, work: Awaitable[object]) -> int:
        """With those inside scripts, and without the INFO that counts them."""
        return await self.growth_during(work, "total_commands_processed") - 1


@contextlib.asynccontextmanager
async def stack(
    name: str = "Worldgate",
    *,
    workers: Sequence[Sequence[object]] = (PYTHON_WORKER,),
    wrapper: Sequence[str] = (),
    command: str = "dev",
    settings: dict[str, str] | None = None,
) -> AsyncIterator[Stack]:
    """`workers` has a command for each. `settings` are the gateway's environment variables."""
    grpc_port, http_port = free_port(), free_port()
    address = f"127.0.0.1:{grpc_port}"
    ports = ("--host", "127.0.0.1", "--grpc-port", grpc_port, "--http-port", http_port)
    env = {"WORLDGATE_TOKEN": TOKEN}
    with scratch() as folder, contextlib.ExitStack() as processes:
        serving = child([*wrapper, *WORLDGATE, command, *ports], folder, env | (settings or {}))
        gateway = processes.enter_context(serving)
        # A client that comes too early would back off.
        _, probe = await once_ready(lambda: asyncio.open_connection("127.0.0.1", grpc_port))
        probe.close()
        async with Client(address, token=TOKEN) as client:
            await once_ready(lambda: client.call(GetInfoRequest(), GetInfoResponse))
            env["WORLDGATE_ADDRESS"] = address
            working = [processes.enter_context(child(worker, folder, env)) for worker in workers]
            redis_url = f"unix://{folder}/.worldgate/redis/redis.sock"
            up = Stack(name, client, gateway, working, address, f"http://127.0.0.1:{http_port}", redis_url)
            if workers:
                await asyncio.wait_for(up.running().work(), 30)
            yield up


@contextlib.asynccontextmanager
async def stack_over_tcp() -> AsyncIterator[Stack]:
    with scratch() as folder, LocalRedis(folder / "redis", port=free_port()) as redis:
        async with stack(command="serve", settings={"REDIS_URL": redis.url}) as up:
            up.redis_url = redis.url
            yield up


@contextlib.asynccontextmanager
async def stack_over_rest() -> AsyncIterator[Stack]:
    """The gateway reaches Redis through the tests' stand-in for Upstash."""
    port = free_port()
    settings = {"UPSTASH_REDIS_REST_URL": f"http://127.0.0.1:{port}", "UPSTASH_REDIS_REST_TOKEN": TOKEN}
    with (
        scratch() as folder,
        LocalRedis(folder / "redis") as redis,
        child([sys.executable, "-c", _UPSTASH, TOKEN, redis.url, port], folder),
    ):
        _, probe = await once_ready(lambda: asyncio.open_connection("127.0.0.1", port))
        probe.close()
        async with stack(command="serve", settings=settings) as up:
            up.redis_url = redis.url
            yield up


@contextlib.asynccontextmanager
async def rivals(wrapper: Sequence[str] = ()) -> AsyncIterator[tuple[Stack, Restate]]:
    async with stack(wrapper=wrapper) as ours, restate(wrapper) as theirs:
        yield ours, theirs
