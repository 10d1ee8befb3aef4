/** The gateway's refusals, as the errors that the SDK acts on. */
import { Code, type ConnectError } from "@connectrpc/connect";
import {
  EntityConflictError,
  RunExpiredError,
  TooEarlyError,
  WorkflowWorldError,
} from "@workflow/errors";
import { ErrorDetailSchema, Reason } from "../gen/worldgate/v1/errors_pb.js";

const PASSING = [Reason.UNAVAILABLE, Reason.OVERLOADED, Reason.STORAGE_FULL];
const HTTP_STATUS: Partial<Record<Code, number>> = {
  [Code.InvalidArgument]: 400,
  [Code.Unauthenticated]: 401,
  [Code.PermissionDenied]: 403,
  [Code.NotFound]: 404,
  [Code.AlreadyExists]: 409,
  [Code.FailedPrecondition]: 409,
  [Code.Aborted]: 409,
  [Code.ResourceExhausted]: 413,
  [Code.Unimplemented]: 501,
};

/** The error's `code` is the API's name for the cause, such as `STEP_NOT_FOUND`. */
export function sdkError(error: ConnectError, address: string): WorkflowWorldError {
  const [detail] = error.findDetails(ErrorDetailSchema);
  const status = HTTP_STATUS[error.code];
  let message = error.rawMessage;
  if (detail ? PASSING.includes(detail.reason) : !status) {
    message = `Cannot reach a Worldgate gateway at ${address}: ${message.replace(/\.$/, "")}.`;
    message += " Start one with `worldgate dev`, or set WORLDGATE_ADDRESS.";
    return new WorkflowWorldError(message, { status: 503, code: "UNAVAILABLE" });
  }
  // Far over the limit, it is gRPC that refuses the request, and gives no reason.
  if (!detail && status === 413 && /larger than max/i.test(message)) {
    return overLimit(`The request is over the gateway's limits.request_bytes: ${message}`);
  }
  switch (detail?.reason) {
    case Reason.LIMIT_EXCEEDED:
      return overLimit(message);
    case Reason.RUN_CONFLICT:
    case Reason.STEP_EXISTS:
    case Reason.STEP_FINISHED:
    case Reason.HOOK_CONFLICT:
      return new EntityConflictError(message);
    case Reason.RUN_FINISHED:
      return new RunExpiredError(message);
    case Reason.TOO_EARLY:
      return new TooEarlyError(message, { retryAfter: Number(detail.retryAfter?.seconds ?? 0) + 1 });
  }
  if (status === 401) message += ` Set WORLDGATE_TOKEN for the gateway at ${address}.`;
  if (status === 501) message = `The server at ${address} is not a Worldgate gateway's gRPC port.`;
  return new WorkflowWorldError(message, { status: status ?? 500, code: detail && Reason[detail.reason] });
}

/** The SDK does not retry a step that throws an error marked `fatal`. */
function overLimit(message: string): WorkflowWorldError {
  return Object.assign(new WorkflowWorldError(message, { status: 413, code: "LIMIT_EXCEEDED" }), { fatal: true });
}

export const report = (what: string, error: unknown): void => console.error(`[worldgate] ${what}: ${error}`);

export function isCausedBy(error: unknown, reason: keyof typeof Reason): boolean {
  return WorkflowWorldError.is(error) && error.code === reason;
}

/** For `catch`: throws the SDK's own error in place of the one with this reason. */
export function instead(reason: keyof typeof Reason, own: () => Error): (error: unknown) => never {
  return (error) => {
    throw isCausedBy(error, reason) ? own() : error;
  };
}
