"""A short hash of a step's plain-data arguments, which is the same in every process."""

import dataclasses
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from hashlib import blake2s
from itertools import islice
from pathlib import PurePath
from types import FunctionType, MethodType
from typing import Any
from uuid import UUID

from google.protobuf.message import Message

_SCALARS = (str, bytes, int, float, type(None), Enum, Decimal, UUID, date, time, timedelta, PurePath)
# So that a large argument costs little. Beyond these, a container counts only with its length.
_MOST_ITEMS = 1000
_DEEPEST = 12
_LONG_TEXT = 200
_HASH = blake2s(digest_size=4)


def fingerprint(salt: str, function: Callable[..., Any] | str, args: tuple[Any, ...]) -> int:
    """`function` is a step's, or the name of a child's workflow. Never zero."""
    text = salt + (
        _describe(_identity(function), _MOST_ITEMS, 0) if _is_wrapped(function) else _name(function)
    )
    for value in args:
        text += "," + _describe(value, _MOST_ITEMS, 0)
    hashed = _HASH.copy()
    hashed.update(text.encode("utf-8", "replace"))
    return int.from_bytes(hashed.digest()) or 1


def _name(function: Any) -> str:
    """A function's own name does not count, so that a deploy can rename it."""
    return function if isinstance(function, str) else ""


def _is_wrapped(function: Any) -> bool:
    if type(function) is FunctionType:
        return function.__name__ == "<lambda>"
    return isinstance(function, partial | MethodType)


def _identity(function: Any) -> Any:
    """What tells a function from others of its kind: the arguments that are bound into it."""
    if not _is_wrapped(function):
        return _name(function)
    if isinstance(function, partial):
        return _identity(function.func), function.args, function.keywords
    if isinstance(function, MethodType):
        return (function.__self__,)
    values = [*function.__code__.co_consts, *(function.__defaults__ or ())]
    for cell in function.__closure__ or ():
        # A variable that has no value yet.
        with suppress(ValueError):
            values.append(cell.cell_contents)
    # What else it closes over may be changed by bodies, which a replay skips.
    return [value for value in values if isinstance(value, _SCALARS)]


def _describe(value: Any, room: int, depth: int) -> str:
    """`room` is how many items may be looked at. Siblings get equal shares, so their order does not count."""
    kind = type(value)
    if kind is int:
        return hex(value)
    if isinstance(value, str | bytes) and not isinstance(value, Enum):
        if len(value) <= _LONG_TEXT:
            return repr(value[:])
        data = value.encode(errors="replace") if isinstance(value, str) else value
        return f"{len(data)}~{zlib.crc32(data)}"
    if isinstance(value, _SCALARS):
        return str(value)
    if isinstance(value, Message):
        return str(zlib.crc32(value.SerializePartialToString(deterministic=True)))
    if dataclasses.is_dataclass(kind):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(kind)}
    elif hasattr(kind, "model_fields_set"):
        value = vars(value)
    elif not isinstance(value, list | tuple | dict | set | frozenset):
        return "?"
    size, is_ordered = len(value), isinstance(value, list | tuple)
    if depth == _DEEPEST or not room or (size > room and not is_ordered):
        return f"<{size}>"
    # A long list is known by its first items, which keep enough room to be told apart.
    count = size if size * 10 <= room or size <= 10 or not is_ordered else max(room // 10, 1)
    share = room // (count or 1)

    def each(items: Iterable[Any]) -> list[str]:
        return [_describe(item, share, depth + 1) for item in items]

    if isinstance(value, dict):
        parts = sorted(map(":".join, zip(each(value), each(value.values()), strict=True)))
    else:
        parts = each(islice(value, count)) if is_ordered else sorted(each(value))
    return f"<{size} {','.join(parts)}>"
