"""The SDK's events and entities as the API's.

What the gateway acts on goes in typed fields, an event's one payload stays bytes, and every other field
travels as JSON in `extra`. The TypeScript adapter writes the same.
"""

import json
from typing import Any

from pydantic_core import to_json
from vercel.workflow._internal import world as sdk

from worldgate._time import moment, timestamp
from worldgate.v1 import log_pb2 as log
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.views_pb2 import Hook, Run, RunStatus, Step, StepStatus

CONTENT_TYPE = "application/vnd.workflow"
"""The format of both official SDKs: a four-byte tag, then the data."""

DEPLOYMENT_ID = "worldgate"
"""Runs are not pinned to a deployment, but the SDK wants a name for one."""

_PAYLOAD_FIELDS = {
    "run_created": "input",
    "run_completed": "output",
    "run_failed": "error",
    "step_created": "input",
    "step_retrying": "error",
    "step_completed": "result",
    "step_failed": "error",
    "hook_created": "metadata",
    "hook_received": "payload",
}


def to_payload(data: bytes | None) -> Payload | None:
    return None if data is None else Payload(data=data, content_type=CONTENT_TYPE)


def to_event(event: sdk.CreateEventRequest) -> log.Event:
    data = event.model_dump().get("eventData", {})
    payload = data.pop(_PAYLOAD_FIELDS.get(event.event_type), None)
    data.pop("changes", None)
    return log.Event(
        correlation_id=event.correlation_id,
        spec_version=event.spec_version,
        payload=to_payload(payload),
        extra=to_json(data) if data else None,
        **{event.event_type: _to_body(event)},  # type: ignore[arg-type]
    )


def _to_body(event: sdk.CreateEventRequest) -> dict[str, Any]:
    match event:
        case sdk.RunFailedEvent(event_data=failure):
            return {"error_code": failure.error_code}
        case sdk.RunCancelledEvent(event_data=sdk.RunCancelledEventData(cancel_reason=reason)):
            return {"reason": reason}
        case sdk.AttrSetEvent(event_data=attributes):
            return {"changes": [change.model_dump() for change in attributes.changes]}
        case sdk.StepCreatedEvent(event_data=step):
            return {"step_name": step.step_name}
        case sdk.StepRetryingEvent(event_data=retry) if retry.retry_after:
            return {"retry_after": timestamp(retry.retry_after)}
        case sdk.HookCreatedEvent(event_data=hook):
            return {"token": hook.token, "is_webhook": hook.is_webhook, "is_system": hook.is_system}
        case sdk.WaitCreatedEvent(event_data=wait):
            return {"resume_at": timestamp(wait.resume_at)}
    return {}


def from_event(event: log.Event) -> sdk.Event:
    kind = str(event.WhichOneof("body"))
    data = {**_from_json(event.extra), **_from_body(event)}
    if kind in _PAYLOAD_FIELDS and event.HasField("payload"):
        data[_PAYLOAD_FIELDS[kind]] = event.payload.data
    # The spec version is left out: the official CLI stamps one that this SDK would refuse to read.
    return sdk.EventAdaptor.from_wire(
        {
            "eventType": kind,
            "eventId": f"evnt_{event.slot:026}",
            "runId": event.run_id,
            "correlationId": event.correlation_id or None,
            "createdAt": moment(event.created_at),
            "eventData": data,
        }
    )


def _from_body(event: log.Event) -> dict[str, Any]:
    """What `extra` lacks, since it is large or the gateway wrote it."""
    match event.WhichOneof("body"):
        case "run_created":
            return {"workflowName": event.run_created.workflow_name, "deploymentId": DEPLOYMENT_ID}
        case "attr_set":
            changes = [
                {"key": change.key, "value": change.value if change.HasField("value") else None}
                for change in event.attr_set.changes
            ]
            # A change made through the API has no writer. Like a step's, it is nothing that a replay awaits.
            outsider = {"type": "step", "stepId": "", "attempt": 0}
            return {"changes": changes, "writer": _from_json(event.extra).get("writer", outsider)}
        case "hook_conflict":
            conflict = event.hook_conflict
            return {"token": conflict.token, "conflictingRunId": conflict.conflicting_run_id}
    return {}


def from_run(run: Run) -> sdk.WorkflowRun:
    return sdk.WorkflowRunAdaptor.from_wire(
        {
            "runId": run.run_id,
            "status": RunStatus.Name(run.status).removeprefix("RUN_STATUS_").lower(),
            "workflowName": run.workflow_name,
            "deploymentId": run.deployment_id or DEPLOYMENT_ID,
            "specVersion": run.spec_version or None,
            "executionContext": _from_json(run.execution_context),
            "attributes": dict(run.attributes),
            "errorCode": run.error_code or None,
            **_payloads_and_times(run),
        }
    )


def from_step(step: Step) -> sdk.WorkflowStep:
    return sdk.WorkflowStepAdaptor.from_wire(
        {
            "runId": step.run_id,
            "stepId": step.step_id,
            "stepName": step.step_name,
            "status": StepStatus.Name(step.status).removeprefix("STEP_STATUS_").lower(),
            "attempt": step.attempt,
            "specVersion": step.spec_version or None,
            **_payloads_and_times(step),
        }
    )


def from_hook(hook: Hook) -> sdk.Hook:
    return sdk.Hook.from_wire(
        {
            "runId": hook.run_id,
            "hookId": hook.hook_id,
            "token": hook.token,
            "ownerId": "",
            "projectId": "",
            "environment": "",
            "specVersion": hook.spec_version or None,
            "isWebhook": hook.is_webhook,
            "isSystem": hook.is_system,
            **_payloads_and_times(hook),
        }
    )


def _payloads_and_times(view: Run | Step | Hook) -> dict[str, Any]:
    """The SDK has the API's names for these."""
    return {
        field.json_name: value.data if isinstance(value, Payload) else moment(value)
        for field, value in view.ListFields()
        if field.message_type and field.message_type.name in ("Payload", "Timestamp")
    }


def _from_json(data: bytes) -> dict[str, Any]:
    return json.loads(data) if data else {}
