"""Splits a list into requests that the gateway will take."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from google.protobuf.message import Message

M = TypeVar("M", bound=Message)

MOST_ITEMS = 1000


def batches(items: Sequence[M], max_bytes: int) -> Iterator[Sequence[M]]:
    """Yields at least one batch. An item over `max_bytes` goes alone."""
    start = size = 0
    for index, item in enumerate(items):
        item_size = item.ByteSize()
        if index > start and (size + item_size > max_bytes or index - start == MOST_ITEMS):
            yield items[start:index]
            start, size = index, 0
        size += item_size
    yield items[start:]
