"""The input of the scenario workflows, and the ways in which they show what they do."""

import asyncio
import os
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

QUICK = timedelta(milliseconds=10)


@dataclass
class Job:
    """In JSON: {"dir": ..., "n": ..., "text": ...}. Any field may be absent."""

    dir: str = ""
    n: int = 0
    text: str = ""


def mark(job: Job, name: str, text: object = None) -> None:
    with Path(job.dir, name).open("a") as file:
        file.write(f"{os.getpid() if text is None else text}\n")


async def pass_gate(job: Job) -> None:
    while not Path(job.dir, "gate").exists():
        await asyncio.sleep(0.01)


async def same(value: Any) -> Any:
    return value


def ms(n: int) -> timedelta:
    return timedelta(milliseconds=n)
