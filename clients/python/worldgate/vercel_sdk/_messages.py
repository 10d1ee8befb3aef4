"""The SDK's queue messages as the gateway's, and the message that each event calls for."""

from vercel.workflow._internal import world as sdk

from worldgate._transport.gateway import new_request_id
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.messages_pb2 import Dedupe, NewMessage

SDK = "vercel-python"


def queue_of(application: str, sdk_namespace: str | None) -> str:
    return f"{application}.{sdk_namespace}" if sdk_namespace else application


def wake_up(run_id: str) -> NewMessage:
    """Has the run replayed. It holds a key so that, once it turns into a timer, the timer's key is held."""
    return NewMessage(run_id=run_id, sdk=SDK, key=new_request_id(), dedupe=Dedupe.DEDUPE_UNTIL_ACK)


def step_message(run_id: str, step_id: str, step_name: str | None) -> NewMessage:
    """Concurrent replays each send this, and only its key keeps the step from running twice."""
    body = sdk.WorkflowInvokePayload(run_id=run_id, step_id=step_id, step_name=step_name).model_dump_json()
    return NewMessage(
        run_id=run_id,
        step_id=step_id,
        sdk=SDK,
        body=Payload(data=body.encode(), content_type="application/json"),
        key=step_id,
        dedupe=Dedupe.DEDUPE_UNTIL_RUN_END,
    )


def follow_up(run_id: str, event: sdk.CreateEventRequest) -> NewMessage | None:
    """What the SDK sends after this event. Queued with the event, no crash can fall between the two."""
    if isinstance(event, sdk.StepCreatedEvent):
        return step_message(run_id, event.correlation_id, event.event_data.step_name)
    if isinstance(event, sdk.StepCompletedEvent | sdk.StepFailedEvent | sdk.HookReceivedEvent):
        return wake_up(run_id)
    return None
