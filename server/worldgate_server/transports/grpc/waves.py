"""Starts a crowd of calls in waves, so that Redis works on one while the gateway reads the next.

Started all at once, they would move as a convoy, and worker, gateway and Redis would take turns on one core.
"""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import groupby

from worldgate.v1.exchange_pb2 import Call

FEW_CALLS = 4
"""A frame with no more than these is not worth waiting for."""

_WAVE_CALLS = 18
_LARGE_BYTES = 2048
_TICKS_TO_REDIS = 4


def split(calls: Sequence[Call]) -> Iterator[list[Call]]:
    """Evenly, since a small wave costs as much to send as a large one."""
    # A large call is likely a batch in itself, so it shares a wave only with its like.
    for _, group in groupby(calls, lambda call: len(call.request) > _LARGE_BYTES and call.method):
        alike = list(group)
        count = max(round(len(alike) / _WAVE_CALLS), 1)
        for number in range(count):
            yield alike[len(alike) * number // count : len(alike) * (number + 1) // count]


async def let_pass() -> None:
    """Gives the calls that have just started the loop ticks that they need to reach Redis."""
    for _ in range(_TICKS_TO_REDIS):
        await asyncio.sleep(0)
