/** Both ends of the request that carries a delivery from the worker to the application's flow route. */
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { WorkflowRunNotFoundError } from "@workflow/errors";
import type * as sdk from "@workflow/world";
import type { Delivery } from "../gen/worldgate/v1/messages_pb.js";
import { QueueService } from "../gen/worldgate/v1/queue_pb.js";
import { type Gateway, patiently } from "./gateway.js";
import { fromBody, queueOf } from "./messages.js";

export const LEASE = durationFromMs(30_000);
const HEADER = "worldgate-delivery";
const LEASE_HEADER = "worldgate-lease";

export interface Answer {
  /** Deliver the message again after this long. */
  timeoutSeconds?: number;
}

/** Uses node:http, since `fetch` gives up on a step that takes five minutes. */
export async function post(url: URL, { message, leaseToken }: Delivery): Promise<Answer> {
  const { messageId, attempt, queue, workflowName, runId, body } = message!;
  const headers = {
    ...message!.headers,
    "content-type": "application/json",
    [LEASE_HEADER]: leaseToken,
    [HEADER]: `${new URLSearchParams({ messageId, attempt: `${attempt}`, queue, workflowName })}`,
  };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    (url.protocol === "https:" ? https : http)
      .request(url, { method: "POST", headers }, resolve)
      .on("error", reject)
      .end(body?.data ?? JSON.stringify({ runId }));
  });
  const answer = await text(response);
  if (response.statusCode !== 200 || !response.headers[HEADER]) {
    throw new Error(`${url.origin}${url.pathname} answered ${response.statusCode}: ${answer.slice(0, 500)}`);
  }
  return JSON.parse(answer);
}

export function flowRoute(gateway: Gateway): sdk.Queue["createQueueHandler"] {
  // The route is as public as the rest of the application, so a request has to show a lease that holds.
  async function holds(token: string | null): Promise<boolean> {
    if (!token || token.length > 2048) return false;
    const { lostLeaseTokens } = await gateway.call(QueueService.method.extend, { leaseTokens: [token], lease: LEASE });
    return lostLeaseTokens.length === 0;
  }

  return (prefix, handler) => async (request) => {
    if (!(await holds(request.headers.get(LEASE_HEADER)))) {
      return new Response("Only a Worldgate worker may call this route.", { status: 401 });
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
    let answer: Answer | undefined;
    try {
      answer = (await patiently.run(true, handler, fromBody(await request.text()), about)) as Answer | undefined;
    } catch (error) {
      if (!WorkflowRunNotFoundError.is(error)) return new Response(`${error}`, { status: 500 });
    }
    return Response.json({ timeoutSeconds: answer?.timeoutSeconds }, { headers: { [HEADER]: "handled" } });
  };
}
