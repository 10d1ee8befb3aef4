"""Which fields hold users' data, and a walk that visits only those."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from worldgate.v1.events_pb2 import StepBeginning
from worldgate.v1.log_pb2 import StepCreated
from worldgate_server.store.codec.wrapped import ERROR_CHARACTERS

Fingerprinted = StepCreated | StepBeginning


class Change(Protocol):
    """What to make of each kind of value. It never gets an empty one."""

    def data(self, value: bytes) -> bytes: ...

    def payload(self, value: bytes) -> bytes:
        """The data of a Payload, which an answer can leave out if it grows too long."""

    def text(self, value: str) -> str: ...

    def sentence(self, value: str) -> str:
        """The gateway's own words, which may quote a stored text."""

    def fingerprint(self, step: Fingerprinted) -> None: ...


Visit = Callable[[Any, str, Any, Change], None]
"""Gets the message, and the name and value of a field that is not empty."""


def _data(message: Any, name: str, value: bytes, change: Change) -> None:
    if (changed := change.data(value)) is not value:
        setattr(message, name, changed)


def _payload(message: Any, name: str, value: bytes, change: Change) -> None:
    if (changed := change.payload(value)) is not value:
        setattr(message, name, changed)


def _data_list(message: Any, name: str, values: Any, change: Change) -> None:
    for place, value in enumerate(values):
        if value and (changed := change.data(value)) is not value:
            values[place] = changed


def _text(message: Any, name: str, value: str, change: Change) -> None:
    setattr(message, name, change.text(value))


def _text_to_cut(message: Any, name: str, value: str, change: Change) -> None:
    setattr(message, name, change.text(value[:ERROR_CHARACTERS]))


def _text_map(message: Any, name: str, values: Any, change: Change) -> None:
    for key in list(values):
        values[key] = values[key] and change.text(values[key])


def _sentence(message: Any, name: str, value: str, change: Change) -> None:
    setattr(message, name, change.sentence(value))


def _fingerprint(message: Any, name: str, value: object, change: Change) -> None:
    change.fingerprint(message)


# A step has one of the two at most.
_FINGERPRINTS: dict[str, Visit] = {"sealed_fingerprint": _fingerprint, "fingerprint": _fingerprint}

PRIVATE: dict[str, dict[str, Visit]] = {
    "Payload": {"data": _payload, "python_details": _data},
    # Runs and their events
    "StartRunRequest": {"execution_context": _data},
    "CreateRunRequest": {"extra": _data},
    "SetAttributesRequest": {"extra": _data},
    "CancelRunRequest": {"reason": _text},
    "TerminateRunRequest": {"reason": _text},
    "Event": {"extra": _data},
    "RunCreated": {"execution_context": _data},
    "RunFailed": {"error_code": _text},
    "RunCancelled": {"reason": _text},
    "CancelRequested": {"reason": _text},
    "EventSetAside": {"reason": _text},
    "StepCreated": _FINGERPRINTS,
    "StepBeginning": _FINGERPRINTS,
    "Run": {"execution_context": _data, "extra": _data, "error_code": _text, "cancel_reason": _text},
    "UnreadEvent": {"set_aside_reason": _text},
    "Cause": {"summary": _sentence},
    # Hooks
    "Hook": {"extra": _data},
    "WebhookResponse": {"body": _data},
    "Header": {"value": _text},
    # Queues
    "NewMessage": {"headers": _text_map},
    "Message": {"headers": _text_map, "last_error": _text},
    "RetryRequest": {"error": _text_to_cut},
    "RescheduleRequest": {"reason": _text_to_cut},
    # Streams
    "WriteChunkRequest": {"chunk": _data},
    "WriteChunksRequest": {"chunks": _data_list},
    "Chunk": {"data": _data},
}
"""By message and field. Every other field stays readable."""


class Plan(NamedTuple):
    """The ways from one type of message to users' data."""

    own: tuple[tuple[str, Visit], ...]
    single: tuple[tuple[str, "Plan"], ...]
    repeated: tuple[tuple[str, "Plan"], ...]
    oneofs: tuple[tuple[str, dict[str, "Plan"]], ...]


@functools.cache
def plan_of(descriptor: Any) -> Plan | None:
    """None for a type that holds no users' data."""
    if descriptor.file.package != "worldgate.v1":
        return None
    single, repeated = [], []
    oneofs: dict[str, dict[str, Plan]] = {}
    field: FieldDescriptor
    for field in descriptor.fields:
        if not (inner := field.message_type and plan_of(field.message_type)):
            continue
        if field.containing_oneof:
            oneofs.setdefault(field.containing_oneof.name, {})[field.name] = inner
        elif field.is_repeated:
            repeated.append((field.name, inner))
        else:
            single.append((field.name, inner))
    own = PRIVATE.get(descriptor.name, {})
    plan = Plan(tuple(own.items()), tuple(single), tuple(repeated), tuple(oneofs.items()))
    return plan if any(plan) else None


def apply(change: Change, message: Message) -> None:
    """Changes the message in place."""
    if plan := plan_of(message.DESCRIPTOR):
        _walk(plan, message, change)


def _walk(plan: Plan, message: Any, change: Change) -> None:
    own, single, repeated, oneofs = plan
    for name, visit in own:
        if value := getattr(message, name):
            visit(message, name, value, change)
    for name, inner in single:
        if message.HasField(name):
            _walk(inner, getattr(message, name), change)
    for name, inner in repeated:
        for item in getattr(message, name):
            _walk(inner, item, change)
    for oneof, plans in oneofs:
        if (name := message.WhichOneof(oneof)) in plans:
            _walk(plans[name], getattr(message, name), change)
