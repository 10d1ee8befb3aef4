"""`worldgate dev`, a worker and a client."""

import contextlib
import sys
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from redis.asyncio import Redis

from benchmarks.processes import child, family, free_port, once_ready
from worldgate import Client
from worldgate.v1.admin_pb2 import GetInfoRequest, GetInfoResponse

TOKEN = "a-token-for-the-benchmark-only"
WORLDGATE = (sys.executable, "-m", "worldgate_server")
PYTHON_WORKER = (*WORLDGATE, "worker", "benchmarks.measures.flows")


@dataclass
class Stack:
    client: Client
    gateway: psutil.Process
    address: str
    http_url: str
    redis_url: str

    @property
    def servers(self) -> list[psutil.Process]:
        return family(self.gateway)

    def redis(self) -> Redis:
        return Redis.from_url(self.redis_url)


@contextlib.asynccontextmanager
async def stack(
    folder: Path, *, worker: Sequence[object] = PYTHON_WORKER, wrapper: Sequence[str] = ()
) -> AsyncIterator[Stack]:
    grpc_port, http_port = free_port(), free_port()
    address = f"127.0.0.1:{grpc_port}"
    dev = [*wrapper, *WORLDGATE, "dev", "--grpc-port", grpc_port, "--http-port", http_port]
    with contextlib.ExitStack() as processes:
        gateway = processes.enter_context(child(dev, folder, {"WORLDGATE_TOKEN": TOKEN}))
        async with Client(address, token=TOKEN) as client:
            await once_ready(lambda: client.call(GetInfoRequest(), GetInfoResponse))
            if worker:
                processes.enter_context(
                    child(worker, folder, {"WORLDGATE_TOKEN": TOKEN, "WORLDGATE_ADDRESS": address})
                )
            redis_url = f"unix://{folder}/.worldgate/redis/redis.sock"
            yield Stack(client, gateway, address, f"http://127.0.0.1:{http_port}", redis_url)
