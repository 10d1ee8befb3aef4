/**
 * The SDK's events as entries of the log. What the gateway acts on goes in typed fields, the one payload
 * stays bytes, and every other field travels as JSON in `extra`. The Python adapter writes the same.
 */
import type { MessageInitShape } from "@bufbuild/protobuf";
import * as sdk from "@workflow/world";
import type { Event, EventSchema } from "../gen/worldgate/v1/log_pb.js";
import { defined, type Fields, fromJson, fromPayload, fromTime, toJson, toPayload, toTime } from "./values.js";
import { DEPLOYMENT_ID } from "./views.js";

type NewEvent = MessageInitShape<typeof EventSchema>;

export const eventId = (slot: number): string => `evnt_${String(slot).padStart(26, "0")}`;

/** Zero, which no event has, for an ID that is not a slot. */
export const slotOf = (id: string): number => Number(/^evnt_0*(\d{1,9})$/.exec(id)?.[1] ?? 0);

export function toEvent(event: sdk.CreateEventRequest, params: sdk.CreateEventParams): NewEvent {
  const field = sdk.getEventDataPayloadField(event.eventType) ?? "";
  const { [field]: payload, changes: _typed, ...extra }: Fields = event.eventData ?? {};
  return {
    correlationId: event.correlationId,
    specVersion: event.specVersion ?? sdk.SPEC_VERSION_CURRENT,
    occurredAt: toTime(params.occurredAt),
    payload: toPayload(payload),
    extra: toJson(event.eventData && extra),
    body: toBody(event, params),
  };
}

function toBody(event: sdk.CreateEventRequest, { resumeId }: sdk.CreateEventParams): NewEvent["body"] {
  switch (event.eventType) {
    case "run_started":
      return { case: "runStarted", value: {} };
    case "run_completed":
      return { case: "runCompleted", value: {} };
    case "run_failed":
      return { case: "runFailed", value: { errorCode: event.eventData.errorCode } };
    case "run_cancelled":
      return { case: "runCancelled", value: { reason: event.eventData?.cancelReason } };
    case "attr_set": {
      const changes = event.eventData.changes.map(({ key, value }) => ({ key, value: value ?? undefined }));
      return { case: "attrSet", value: { changes } };
    }
    case "step_created":
      return { case: "stepCreated", value: { stepName: event.eventData.stepName } };
    case "step_started": {
      const { input, stepName } = event.eventData ?? {};
      return { case: "stepStarted", value: { createIfMissing: input === undefined ? undefined : { stepName } } };
    }
    case "step_retrying": {
      const value = toTime(event.eventData.retryAfter);
      return { case: "stepRetrying", value: { nextAttempt: value && { case: "retryAfter", value } } };
    }
    case "step_completed":
      return { case: "stepCompleted", value: {} };
    case "step_failed":
      return { case: "stepFailed", value: {} };
    case "hook_created": {
      const { token, isWebhook, isSystem } = event.eventData;
      const tokenRetentionUntil = toTime(event.eventData.tokenRetentionUntil);
      return { case: "hookCreated", value: { token, isWebhook, isSystem, tokenRetentionUntil } };
    }
    case "hook_received":
      return { case: "hookReceived", value: { resumeId } };
    case "hook_disposed":
      return { case: "hookDisposed", value: {} };
    case "wait_created":
      return { case: "waitCreated", value: { due: { case: "resumeAt", value: toTime(event.eventData.resumeAt)! } } };
    case "wait_completed":
      return { case: "waitCompleted", value: {} };
  }
}

export function fromEvent(event: Event): sdk.Event {
  const { body } = event;
  const name = body.case?.replace(/[A-Z]/, (capital) => `_${capital.toLowerCase()}`);
  const eventType = sdk.EventTypeSchema.safeParse(name).data ?? "noop";
  const field = sdk.getEventDataPayloadField(eventType);
  const eventData = {
    ...fromJson(event.extra),
    ...defined({ ...fromBody(body), ...(field && { [field]: fromPayload(event.payload) }) }),
  };
  if (eventType === "wait_completed" && eventData.resumeAt) eventData.resumeAt = new Date(`${eventData.resumeAt}`);
  return defined({
    eventType,
    eventId: eventId(event.slot),
    runId: event.runId,
    correlationId: event.correlationId || undefined,
    specVersion: event.specVersion || undefined,
    createdAt: fromTime(event.createdAt),
    occurredAt: fromTime(event.occurredAt),
    resumeId: (body.case === "hookReceived" && body.value.resumeId) || undefined,
    eventData,
  }) as sdk.Event;
}

function fromBody({ case: type, value }: Event["body"]): Fields {
  switch (type) {
    case "runCreated":
      return {
        workflowName: value.workflowName,
        deploymentId: value.deploymentId || DEPLOYMENT_ID,
        attributes: value.attributes,
        executionContext: fromJson(value.executionContext),
      };
    case "runFailed":
      return { errorCode: value.errorCode || undefined };
    case "runCancelled":
      return { cancelReason: value.reason || undefined };
    case "attrSet":
      return { changes: value.changes.map(({ key, value = null }) => ({ key, value })) };
    case "stepCreated":
      return { stepName: value.stepName };
    case "stepStarted":
      return { attempt: value.attempt };
    case "stepRetrying":
      return { retryAfter: value.nextAttempt.case === "retryAfter" ? fromTime(value.nextAttempt.value) : undefined };
    case "hookCreated":
      return { token: value.token, tokenRetentionUntil: fromTime(value.tokenRetentionUntil) };
    case "hookConflict":
      return { token: value.token, conflictingRunId: value.conflictingRunId };
    case "waitCreated":
      return { resumeAt: value.due.case === "resumeAt" ? fromTime(value.due.value) : undefined };
    default:
      return {};
  }
}
