"""`Limit`, and the groups and priorities that order waiting work."""

from dataclasses import dataclass, field
from datetime import timedelta

from worldgate._time import Span, duration, seconds
from worldgate.v1 import limits_pb2

_NAME_BYTES = 256
_MOST = 2**32 - 1
_PRIORITIES = range(-1000, 1001)


@dataclass(frozen=True)
class Limit:
    """At most `concurrency` pieces of work in progress, and at most `rate` begun in any stretch of `per`.

    It holds across all workers, is shared by all that give its name, and counts separately for each group.
    """

    name: str
    concurrency: int | None = field(default=None, kw_only=True)
    rate: int | None = field(default=None, kw_only=True)
    per: Span = field(default=timedelta(seconds=1), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not 0 < len(self.name.encode()) <= _NAME_BYTES:
            raise ValueError(f"A limit's name is text of 1 to {_NAME_BYTES} bytes.")
        if self.concurrency is None and self.rate is None:
            raise ValueError(f'The limit "{self.name}" needs a `concurrency`, a `rate` or both.')
        for bound in self.concurrency, self.rate:
            if bound is not None and not (type(bound) is int and 1 <= bound <= _MOST):
                raise ValueError(
                    f'The bounds of the limit "{self.name}" are whole numbers from 1, not {bound!r}.'
                )
        if not duration(self.per).ByteSize() or seconds(self.per) > timedelta(days=366).total_seconds():
            raise ValueError(
                f'`per` of the limit "{self.name}" must be more than zero, and at most 366 days.'
            )


def require_limit(limit: Limit) -> Limit:
    if not isinstance(limit, Limit):
        raise TypeError(f'`limit` is a Limit, such as Limit("name", concurrency=5), not {limit!r}.')
    return limit


def declared(limit: Limit | None) -> limits_pb2.Limit | None:
    if limit is None:
        return None
    require_limit(limit)
    per = duration(limit.per) if limit.rate else None
    return limits_pb2.Limit(name=limit.name, concurrency=limit.concurrency, rate=limit.rate, per=per)


def require_rank(group: str | None, priority: int | None = None) -> None:
    if not (group is None or isinstance(group, str)):
        raise TypeError(f"A group is text, not {type(group).__name__}. Convert it with `str`.")
    if group and len(group.encode()) > _NAME_BYTES:
        raise ValueError(f"A group's name is at most {_NAME_BYTES} bytes.")
    if priority is not None and not (isinstance(priority, int) and priority in _PRIORITIES):
        raise ValueError(f"A priority is a whole number from -1000 to 1000, not {priority!r}.")
