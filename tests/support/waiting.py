"""Waiting on conditions. The deadlines are generous, for loaded machines."""

import asyncio
import inspect
import time


async def eventually(condition, *, timeout=60.0, ignoring=()):
    """Calls `condition`, sync or async, until it gives something true, and returns that.

    A failed assertion, or an exception in `ignoring`, counts as "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            value = condition()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
        except (AssertionError, *ignoring) as error:
            failure = error
        if time.monotonic() > deadline:
            raise AssertionError(f"Still not true after {timeout} s: {condition}") from failure
        await asyncio.sleep(0.02)


def wait_until(condition, *, timeout=60.0):
    """Blocks until `condition()` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not true after {timeout} s: {condition}"
        time.sleep(0.02)
    return value
