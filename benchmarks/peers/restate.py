"""Restate at its fastest on a small machine: one partition, and its service under granian."""

import subprocess
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

import aiohttp

from benchmarks.processes import SLOW_SYNC, TOOLS, child, free_port, once_ready
from benchmarks.workload import Figures, measure_workflows

_CONFIG = """
base-dir = "data"
disable-telemetry = true
listen-mode = "tcp"
bind-ip = "127.0.0.1"
bind-port = {node}
advertised-host = "127.0.0.1"
log-filter = "warn"
default-num-partitions = 1
ingress.bind-address = "127.0.0.1:{ingress}"
admin.bind-address = "127.0.0.1:{admin}"
"""


async def workflows(folder: Path, wrapper: Sequence[str] = ()) -> Figures:
    program = next(TOOLS.glob("restate/node_modules/@restatedev/restate-server-*/bin/restate-server"))
    node, ingress, admin, service = (free_port() for _ in range(4))
    (folder / "restate.toml").write_text(_CONFIG.format(node=node, ingress=ingress, admin=admin))
    granian = (sys.executable, "-m", "granian", "--interface", "asginl", "--http", "2", "--loop", "uvloop")
    with (
        child([*wrapper, program, "--config-file", "restate.toml"], folder, {"DO_NOT_TRACK": "1"}) as server,
        child(
            [*granian, "--host", "127.0.0.1", "--port", service, "benchmarks.peers.restate_app:app"], folder
        ),
    ):
        async with aiohttp.ClientSession(raise_for_status=True) as http:

            async def post(url: str, body: object) -> object:
                async with http.post(url, json=body) as response:
                    return await response.json()

            async def execute() -> object:
                return await post(f"http://127.0.0.1:{ingress}/Three/{uuid.uuid4().hex}/run", 0)

            deployment = {"uri": f"http://127.0.0.1:{service}"}
            await once_ready(lambda: post(f"http://127.0.0.1:{admin}/deployments", deployment))
            await once_ready(execute)
            figures = await measure_workflows(execute, server)
    return {**figures, "version": subprocess.check_output([program, "--version"], text=True).split()[1]}


async def slow_sync(folder: Path) -> Figures:
    return await workflows(folder, SLOW_SYNC)
