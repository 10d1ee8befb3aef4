"""The work. It is the same code that `worldgate worker flows` would run."""

from datetime import timedelta
from pathlib import PurePath

from worldgate import Step, workflow


@workflow
async def caption(step: Step, photo: str) -> str:
    text = await step.do("model", describe, photo)
    await step.sleep("review period", timedelta(seconds=10))  # No Function runs meanwhile.
    return text


def describe(photo: str) -> str:
    """YOUR MODEL GOES HERE."""
    return f"A {PurePath(photo).stem}"
