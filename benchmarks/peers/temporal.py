"""Temporal's development server on a database file."""

import re
import subprocess
import sys
import uuid
from pathlib import Path

from temporalio.client import Client

from benchmarks.processes import child, free_port, once_ready
from benchmarks.workload import Figures, measure_workflows

_WORKER = "import uvloop, benchmarks.peers.temporal_app as app; uvloop.run(app.work())"


async def workflows(folder: Path) -> Figures:
    program, port = "temporal", free_port()
    address = f"127.0.0.1:{port}"
    command = [
        *(program, "server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless"),
        *("--db-filename", "temporal.db", "--log-level", "error"),
        *("--dynamic-config-value", "frontend.enableServerVersionCheck=false"),
    ]
    with child(command, folder, {"HOME": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}) as server:
        client = await once_ready(lambda: Client.connect(address))

        async def execute() -> object:
            return await client.execute_workflow("Three", 0, id=uuid.uuid4().hex, task_queue="bench")

        with child([sys.executable, "-c", _WORKER, address], folder):
            await once_ready(execute)
            figures = await measure_workflows(execute, server)
    banner = subprocess.check_output([program, "--version"], text=True)
    return {**figures, "version": re.findall(r"Server ([\d.]+)", banner)[0]}
