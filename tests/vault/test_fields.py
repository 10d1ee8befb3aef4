"""Each string or bytes field of the API is either sealed or known to stay readable."""

from worldgate_server.api.methods import METHODS
from worldgate_server.vault.fields import PRIVATE

NAMES_AND_IDS = """
    name names workflow_name workflow_names step_name event_name request_name limit_name queue queues
    sdk group next_step_id run_ids
    run_id child_run_id conflicting_run_id last_run_id step_id step_ids from_step hook_id wait_id wait_ids
    message_id message_ids correlation_id request_id resume_id session_id deployment_id worker_id log_id key
    token lease_token lease_tokens ack_lease_token lost_lease_tokens actor cancelled_by traceparent
    content_type accepted_content_type cursor cron zone rpc
"""
READABLE = {
    # Attributes, which lists are filtered by.
    *("AttributeChange.value", "attributes"),
    # What describes the code, and not its data.
    *("Workflow.input_schema", "Workflow.output_schema", "RegisterWorkflowsRequest.files"),
    *("WaitCreated.value_schema", "Wait.value_schema", "Webhook.method", "Webhook.keep_headers"),
    "ExtendRequest.full_with",
    # The gateway's own words.
    *("GetInfoResponse.version", "GetInfoResponse.base_url", "Schedule.problem"),
    *("Cause.remedy", "Cause.subject", "Cause.holders"),
    *("Refusal.message", "ErrorDetail.field", "ErrorDetail.status", "ErrorDetail.subjects"),
    *NAMES_AND_IDS.split(),
}


def text_fields(descriptor, seen):
    if descriptor in seen or descriptor.file.package != "worldgate.v1":
        return
    seen.add(descriptor)
    for field in descriptor.fields:
        inner = field.message_type
        value = inner.fields_by_name["value"] if inner and inner.GetOptions().map_entry else field
        if value.type in (field.TYPE_STRING, field.TYPE_BYTES):
            yield descriptor.name, field.name
        elif value.message_type:
            yield from text_fields(value.message_type, seen)


def fields_of(*sides):
    seen, methods = set(), [each for each in METHODS.values() if not each.client_streaming]
    types = [getattr(method, side).DESCRIPTOR for method in methods for side in sides]
    return {found for each in types for found in text_fields(each, seen)}


def test_every_field_is_sealed_or_listed_as_readable():
    fields = fields_of("request_type", "response_type")
    sealed = {
        (message, name) for message, names in PRIVATE.items() for name in names if name != "fingerprint"
    }
    readable = {(message, name) for message, name in fields if {name, f"{message}.{name}"} & READABLE}
    assert sealed <= fields
    assert not sealed & readable
    assert fields - sealed - readable == set()
