/** Keeps a second worker from starting a step that another message is running inline. */
import type * as sdk from "@workflow/world";
import { EventService } from "../gen/worldgate/v1/events_pb.js";
import { MessageState } from "../gen/worldgate/v1/messages_pb.js";
import { QueueService } from "../gen/worldgate/v1/queue_pb.js";
import { isCausedBy } from "./errors.js";
import type { Handler } from "./flow-route.js";
import type { Gateway } from "./gateway.js";
import { fromJson } from "./values.js";

/** Short, since the owner's retry of the step has the same key and so travels in this very message. */
const RECHECK_SECONDS = 5;

/** After 860 s the SDK takes a step's owner for dead, and queues the step. The gateway knows whether it is. */
export function deferringOwnedSteps(gateway: Gateway, handler: Handler): Handler {
  return async (message, about) => {
    const { runId, stepId } = message as sdk.WorkflowInvokePayload;
    if (stepId && (await hasLiveOwner(gateway, runId, stepId))) return { timeoutSeconds: RECHECK_SECONDS };
    return handler(message, about);
  };
}

/** An owner that is between two deliveries counts: its next one takes the step up again. */
async function hasLiveOwner(gateway: Gateway, runId: string, correlationId: string): Promise<boolean> {
  const request = { runId, correlationId, page: { limit: 1, descending: true }, omitPayloads: true };
  try {
    const [latest] = (await gateway.call(EventService.method.listEventsByCorrelationId, request)).events;
    const messageId = latest?.body.case === "stepStarted" && fromJson(latest.extra)?.ownerMessageId;
    if (typeof messageId !== "string") return false;
    const { message } = await gateway.call(QueueService.method.getMessage, { message: { messageId } });
    return message!.state !== MessageState.DEAD;
  } catch (error) {
    if (isCausedBy(error, "MESSAGE_NOT_FOUND") || isCausedBy(error, "RUN_NOT_FOUND")) return false;
    throw error;
  }
}
