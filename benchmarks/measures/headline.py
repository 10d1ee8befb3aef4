"""The shared workload, through the Python client."""

import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.measures.flows import three
from benchmarks.measures.stack import PYTHON_WORKER, stack
from benchmarks.processes import ROOT, SLOW_SYNC
from benchmarks.workload import Figures, measure_workflows


async def workflows(
    folder: Path, worker: Sequence[object] = PYTHON_WORKER, wrapper: Sequence[str] = ()
) -> Figures:
    async with stack(folder, worker=worker, wrapper=wrapper) as up, up.redis() as redis:
        empty = (await redis.info("memory"))["used_memory"]
        figures = await measure_workflows(lambda: up.client.execute(three, 0), up.gateway)
        info, runs = await redis.info(), await redis.zcard("{worldgate:default}:runs")
    return {
        **figures,
        "bytes_per_run": (info["used_memory"] - empty) / runs,
        "version": version("worldgate"),
        "redis": info["redis_version"],
    }


async def slow_sync(folder: Path) -> Figures:
    return await workflows(folder, wrapper=SLOW_SYNC)


async def go_worker(folder: Path) -> Figures:
    program = folder / "worker"
    subprocess.run(
        ["go", "build", "-o", program, "./internal/benchworker"], cwd=ROOT / "clients/go", check=True
    )
    return await workflows(folder, worker=[program])
