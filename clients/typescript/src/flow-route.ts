/** Both ends of the request that carries a delivery from the worker to the application's flow route. */
import { channel } from "node:diagnostics_channel";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { WorkflowRunNotFoundError } from "@workflow/errors";
import type * as sdk from "@workflow/world";
import type { Delivery } from "../gen/worldgate/v1/messages_pb.js";
import { QueueService } from "../gen/worldgate/v1/queue_pb.js";
import { isCausedBy, report } from "./errors.js";
import { type Gateway, patiently } from "./gateway.js";
import { fromBody, queueOf } from "./messages.js";
import { Waits, waits } from "./waits.js";

export const LEASE = durationFromMs(30_000);
const HEADER = "worldgate-delivery";
const LEASE_HEADER = "worldgate-lease";
const HANDLED = { [HEADER]: "handled", "content-type": "application/x-ndjson" };

export type Handler = Parameters<sdk.Queue["createQueueHandler"]>[1];

export interface Answer {
  /** Deliver the message again after this long. */
  timeoutSeconds?: number | undefined;
}

/** A response has a line for each start and end of a wait for another run, and then one for the outcome. */
type Line = { waiting: boolean } | { error: string } | { answer: Answer };

/** Tells of waits within the process too, since some servers, such as NestJS, hold a response back until it ends. */
const waitChannel = (messageId: string) => channel(`worldgate:waiting:${messageId}`);

/** Uses node:http, since `fetch` gives up on a step that takes five minutes. */
export async function post(url: URL, delivery: Delivery, onWait: (waiting: boolean) => void): Promise<Answer> {
  const { messageId, attempt, queue, workflowName, runId, body } = delivery.message!;
  const headers = {
    ...delivery.message!.headers,
    "content-type": "application/json",
    [LEASE_HEADER]: delivery.leaseToken,
    [HEADER]: `${new URLSearchParams({ messageId, attempt: `${attempt}`, queue, workflowName })}`,
  };
  const nearby = waitChannel(messageId);
  const listener = (waiting: unknown) => onWait(waiting as boolean);
  nearby.subscribe(listener);
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      (url.protocol === "https:" ? https : http)
        .request(url, { method: "POST", headers }, resolve)
        .on("error", reject)
        .end(body?.data ?? JSON.stringify({ runId }));
    });
    if (response.headers[HEADER]) return await readAnswer(response, onWait);
    const refusal = (await text(response)).slice(0, 500);
    throw new Error(`${url.origin}${url.pathname} answered ${response.statusCode}: ${refusal}`);
  } finally {
    nearby.unsubscribe(listener);
  }
}

async function readAnswer(response: http.IncomingMessage, onWait: (waiting: boolean) => void): Promise<Answer> {
  let last: Line | undefined;
  let rest = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop()!;
    for (const line of lines) {
      last = JSON.parse(line) as Line;
      if ("waiting" in last) onWait(last.waiting);
    }
  }
  if (last && "answer" in last) return last.answer;
  throw new Error(`The flow route failed: ${last && "error" in last ? last.error : "its response was cut short"}`);
}

export function flowRoute(gateway: Gateway, prefix: string, handler: Handler): (request: Request) => Promise<Response> {
  // The route is as public as the rest of the application, so a request has to show a lease that holds.
  async function holds(token: string | null): Promise<boolean> {
    if (!token || token.length > 2048) return false;
    const { lostLeaseTokens } = await gateway.call(QueueService.method.extend, { leaseTokens: [token], lease: LEASE });
    return lostLeaseTokens.length === 0;
  }

  async function handle(request: Request, about: Parameters<Handler>[1], write: (line: Line) => void): Promise<Line> {
    try {
      const message = fromBody(await request.text()) as sdk.WorkflowInvokePayload;
      const own = new Waits(message.runId, (waiting) => {
        waitChannel(about.messageId).publish(waiting);
        write({ waiting });
      });
      const answer = (await waits.run(own, () => patiently.run(true, handler, message, about))) as Answer | undefined;
      return { answer: { timeoutSeconds: answer?.timeoutSeconds } };
    } catch (error) {
      return WorkflowRunNotFoundError.is(error) ? { answer: {} } : { error: `${error}`.slice(0, 500) };
    }
  }

  return async (request) => {
    try {
      if (!(await holds(request.headers.get(LEASE_HEADER)))) {
        return new Response("Only a Worldgate worker may call this route.", { status: 401 });
      }
    } catch (error) {
      // The caller may be anyone. So it is not told why, and it is the worker that waits out an outage.
      report("Cannot check a lease", error);
      if (!isCausedBy(error, "UNAVAILABLE")) return new Response("See the server's log.", { status: 500 });
      return new Response(encode({ answer: { timeoutSeconds: 1 } }), { status: 503, headers: HANDLED });
    }
    const delivery = Object.fromEntries(new URLSearchParams(request.headers.get(HEADER) ?? ""));
    if (delivery.queue !== queueOf(prefix)) {
      return new Response("This server belongs to another application.", { status: 421 });
    }
    const about = {
      attempt: Number(delivery.attempt),
      messageId: delivery.messageId as sdk.MessageId,
      queueName: `${prefix}${delivery.workflowName}`,
    };
    return respond((write) => handle(request, about, write));
  };
}

const encode = (line: Line) => new TextEncoder().encode(`${JSON.stringify(line)}\n`);

/** Resolves at the first line, so that the request's trace spans all work that has no wait. */
function respond(work: (write: (line: Line) => void) => Promise<Line>): Promise<Response> {
  return new Promise((resolve) => {
    let open: ReadableStreamDefaultController<Uint8Array> | undefined;
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => void (open = controller),
      cancel: () => (open = undefined),
    });
    const response = new Response(body, { headers: HANDLED });
    const write = (line: Line) => {
      open?.enqueue(encode(line));
      resolve(response);
    };
    void work(write).then((outcome) => {
      write(outcome);
      open?.close();
      open = undefined;
    });
  });
}
