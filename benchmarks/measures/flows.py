"""What the benchmark's worker runs."""

import time

from worldgate import Step, workflow


async def add_one(number: int) -> int:
    return number + 1


async def clock() -> float:
    return time.time()


@workflow
async def three(step: Step, number: int) -> int:
    for _ in range(3):
        number = await step.do("add", add_one, number)
    return number


@workflow
async def stepless(step: Step, number: int) -> int:
    return number


@workflow
async def long(step: Step, steps: int) -> tuple[float, float]:
    """The seconds that the first hundred steps took, and the last."""
    times = [await step.do("clock", clock) for _ in range(steps)]
    return times[100] - times[0], times[-1] - times[-101]


@workflow
async def sleeper(step: Step, seconds: float) -> float:
    """When the step after the sleep ran."""
    await step.sleep("sleep", seconds)
    return await step.do("clock", clock)
