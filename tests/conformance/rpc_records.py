"""go-workflow's records as the API's messages, so that one suite can judge `/rpc`. No server code helps."""

import base64
import json
import re
from datetime import UTC, datetime

from google.protobuf import json_format

from tests.conformance import build as b
from worldgate.v1.log_pb2 import Event

_PAYLOAD_KEYS = {"created": "input", "started": "input", "failed": "error", "retrying": "error"}
_PAYLOAD_KEYS |= {"run_completed": "output", "step_completed": "result", "hook_received": "payload"}
_PAYLOAD_KEYS |= {"hook_created": "metadata", "hook_conflict": "metadata"}
_DATA_KEYS = {"messageId": "queueMessageId", "claimedFrom": "forceClaimedFrom", "claimedBy": "forceClaimedBy"}
_FIELDS = {
    "InBandCount": "fence",
    "ForceClaimedBy": "claimed_by",
    "DueAt": "resume_at",
    "QueueMessageID": "message_id",
}


def event_id(slot):
    return f"evnt_{int(slot):026d}"


def slot(identifier):
    assert re.fullmatch(r"evnt_\d{26}", identifier)
    return int(identifier[5:])


def optional(message, field):
    if not message.HasField(field):
        return None
    value = getattr(message, field)
    return value.ToDatetime(UTC) if hasattr(value, "nanos") else getattr(value, "data", value)


def _payload_key(kind):
    return _PAYLOAD_KEYS.get(kind) or _PAYLOAD_KEYS.get(kind.partition("_")[2])


def new_event(event):
    kind = b.kind(event) or ""
    body = json_format.MessageToDict(getattr(event, kind)) if kind else {}
    data = {_DATA_KEYS.get(key, key): value for key, value in body.items()}
    if event.HasField("payload"):
        key = _payload_key(kind)
        data[key] = (
            base64.b64encode(event.payload.data).decode() if key == "metadata" else b.value(event.payload)
        )
    if kind == "hook_received":
        data.pop("request", None)
        if answered := data.pop("responseTo", None):
            data["payload"]["responseTo"] = event_id(answered)
    return {"EventType": kind, "CorrelationID": event.correlation_id, "Data": json.dumps(data).encode()}


def event(record):
    kind, data = record["EventType"], json.loads(record["Data"] or "{}")
    stored = Event(
        slot=slot(record["EventID"]),
        run_id=record["RunID"],
        correlation_id=record["CorrelationID"],
        created_at=record["CreatedAt"],
    )
    if (value := data.pop(key := _payload_key(kind), None)) is not None:
        stored.payload.CopyFrom(
            b.payload(json.loads(base64.b64decode(value)) if key == "metadata" else value)
        )
    data.pop("writer", None)
    names = {theirs: ours for ours, theirs in _DATA_KEYS.items()}
    json_format.ParseDict({kind: {names.get(key, key): value for key, value in data.items()}}, stored)
    return stored


def view(record, kind=""):
    """The fields of a run, step, hook, wait or attribute key."""
    fields = {}
    for key, value in {**record, **record.get("ResumeContext", {})}.items():
        name = _FIELDS.get(key) or re.sub(r"\B([A-Z])", r"_\1", key.replace("ID", "Id")).lower()
        if value is None or key == "ResumeContext":
            continue
        if key.endswith(("At", "After", "Until")):
            assert isinstance(value, datetime)
        elif key == "Status":
            value = f"{kind}_STATUS_{value.upper()}"
        elif isinstance(value, bytes):
            value = {"data": value}
        elif key == "WebhookEventID":
            name, value = "request_slot", slot(value) if value else 0
        elif "Claimed" in key:
            value = {"run_id": value["runId"], "hook_id": value["hookId"]}
        fields[name] = value
    return fields


def run(record):
    return view(record, "RUN")


def step(record):
    return view(record, "STEP")


def outcome(result):
    views = {
        "step": result.get("Step") and step(result["Step"]),
        "hook": result.get("Hook") and view(result["Hook"]),
    }
    stored = event(result["Event"])
    return {
        **views,
        "slot": stored.slot,
        "event": stored,
        "replayed": result.get("Allocated") == 0,
        "step_created": result.get("StepCreated"),
        "hook_conflict": b.kind(stored) == "hook_conflict",
    }
