/** Ends a run that the gateway would refuse in the same way at every delivery. */
import { EntityConflictError, RunExpiredError } from "@workflow/errors";
import type * as sdk from "@workflow/world";
import { isCausedBy } from "./errors.js";
import type { Handler } from "./flow-route.js";
import { toBytes } from "./values.js";

export function failingRefusedRuns(events: sdk.Storage["events"], handler: Handler): Handler {
  return async (message, about) => {
    try {
      return await handler(message, about);
    } catch (error) {
      if (!isCausedBy(error, "LIMIT_EXCEEDED") && !isCausedBy(error, "INVALID_ARGUMENT")) throw error;
      const { runId } = message as sdk.WorkflowInvokePayload;
      const eventData = { error: fatalError((error as Error).message), errorCode: "RUNTIME_ERROR" };
      await events.create(runId, { eventType: "run_failed", eventData }).catch((late) => {
        if (!EntityConflictError.is(late) && !RunExpiredError.is(late)) throw late;
      });
    }
  };
}

/** In the SDK's format, whose writer is not among this package's dependencies. */
const fatalError = (message: string): Uint8Array =>
  toBytes(`devl${JSON.stringify([["FatalError", 1], { message: 2, stack: 3 }, message, `FatalError: ${message}`])}`);
