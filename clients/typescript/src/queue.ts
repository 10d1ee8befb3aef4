/** Sends the SDK's messages. */
import { randomUUID } from "node:crypto";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import * as sdk from "@workflow/world";
import { Dedupe } from "../gen/worldgate/v1/messages_pb.js";
import { QueueService } from "../gen/worldgate/v1/queue_pb.js";
import type { Gateway } from "./gateway.js";
import { type NewMessage, queueOf, SDK, toBody } from "./messages.js";
import type { Starts } from "./starts.js";

export function queue(gateway: Gateway, starts: Starts): sdk.Queue["queue"] {
  return async (queueName, message, { idempotencyKey, delaySeconds = 0, headers } = {}) => {
    const { runId, stepId, runInput } = message as sdk.WorkflowInvokePayload;
    if (runInput) {
      await starts.create(runId, runInput, runInput.specVersion, queueName);
      return { messageId: null };
    }
    const sent: NewMessage = {
      runId,
      stepId,
      sdk: SDK,
      queue: queueOf(queueName),
      workflowName: sdk.parseQueueName(queueName).id,
      body: toBody(message),
      headers,
      key: idempotencyKey,
      dedupe: idempotencyKey ? Dedupe.UNTIL_ACK : Dedupe.NONE,
      due: { case: "delay", value: durationFromMs(Math.ceil(Math.max(delaySeconds, 0) * 1000)) },
    };
    const request = { messages: [sent], requestId: randomUUID() };
    const { enqueued } = await gateway.call(QueueService.method.enqueue, request);
    return { messageId: enqueued[0]!.messageId as sdk.MessageId };
  };
}
