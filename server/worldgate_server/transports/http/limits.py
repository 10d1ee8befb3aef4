"""Bounds on what a body may hold, checked before it is built in memory."""

import json
from typing import Any

from worldgate.v1.errors_pb2 import Reason
from worldgate_server.errors import WorldError, invalid

MOST_ITEMS = 131_072
"""As in go-workflow's decoder. An empty list is a byte or three on the wire, and 56 in memory."""


def over_limit(name: str, limit: int, unit: str = "bytes") -> WorldError:
    message = f"The request is over the limit ({name}) of {limit} {unit}."
    return WorldError(Reason.REASON_LIMIT_EXCEEDED, message, field=name, limit=limit)


def too_many_items() -> WorldError:
    return over_limit("request_items", MOST_ITEMS, "items")


def load_json(body: bytes | bytearray, **options: Any) -> Any:
    # Payloads are base64 here, so hardly any of these marks lie inside strings.
    if len(body) > MOST_ITEMS and sum(map(body.count, b",[{")) > MOST_ITEMS:
        raise too_many_items()
    try:
        return json.loads(body, **options)
    except RecursionError:
        raise invalid("request", "is nested too deeply") from None
    except ValueError as error:
        raise invalid("request", f"is not valid JSON: {error}") from None
