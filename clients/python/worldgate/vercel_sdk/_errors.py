"""The gateway's refusals, as the errors that the SDK acts on."""

from vercel.workflow._internal import world as sdk

from worldgate import _errors as errors

_HTTP_STATUS = {
    errors.InvalidArgument: 400,
    errors.AccessDenied: 403,
    errors.NotFound: 404,
    errors.LimitExceeded: 413,
    errors.Unavailable: 503,
}
_CONFLICTS = ("RUN_CONFLICT", "RUN_FINISHED", "STEP_FINISHED", "HOOK_CONFLICT")


def sdk_error(error: errors.CallError) -> Exception:
    if error.reason in _CONFLICTS:
        return sdk.EntityConflictError(str(error))
    if error.reason == "TOO_EARLY":
        return sdk.TooEarlyError(str(error))
    status = 409 if error.reason == "STREAM_CLOSED" else _HTTP_STATUS.get(type(error), 500)
    return sdk.WorkflowWorldError(str(error), status=status, code=error.reason)


def refusal_of(event: sdk.CreateEventRequest, error: errors.CallError) -> Exception:
    finished = error.reason == "RUN_FINISHED"
    if error.reason in ("HOOK_NOT_ACTIVE", "HOOK_TAKEN_OVER") or (
        finished and event.event_type == "hook_received"
    ):
        return sdk.HookNotFoundError(hook_id=event.correlation_id)
    if finished and event.event_type in ("step_started", "step_retrying"):
        return sdk.RunExpiredError(str(error), status=410, code=error.reason)
    return sdk_error(error)
