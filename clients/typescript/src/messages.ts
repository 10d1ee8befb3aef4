/** The SDK's queue messages as the gateway's. */
import type { MessageInitShape } from "@bufbuild/protobuf";
import * as sdk from "@workflow/world";
import { Dedupe, type NewMessageSchema } from "../gen/worldgate/v1/messages_pb.js";
import { application } from "./settings.js";
import { type Fields, toBytes } from "./values.js";

export const SDK = "vercel-typescript";

export type NewMessage = MessageInitShape<typeof NewMessageSchema>;

export const ownPrefix = (): string => sdk.getQueueTopicPrefix("workflow", sdk.resolveQueueNamespace());

/** The gateway's queue for one of the SDK's: the application, then the SDK's queue namespace, if any. */
export function queueOf(name: string): string {
  const namespace = /^__([a-z][a-z0-9]*)_wkf_/.exec(name)?.[1];
  return namespace ? `${application()}.${namespace}` : application();
}

/** Has the run replayed. Queued with the event that calls for it, so that no crash falls between the two. */
export function wakeUp(runId: string, key?: string): NewMessage {
  return { runId, key, dedupe: key ? Dedupe.UNTIL_RUN_END : Dedupe.NONE, sdk: SDK };
}

export function toBody(message: object): NewMessage["body"] {
  const text = JSON.stringify(message, function (this: Fields, key, value) {
    const original = this[key];
    if (!ArrayBuffer.isView(original)) return value;
    return { $bytes: Buffer.from(original.buffer, original.byteOffset, original.byteLength).toString("base64") };
  });
  return { data: toBytes(text), contentType: "application/json" };
}

export function fromBody(text: string): unknown {
  return JSON.parse(text, (_, value) => (value?.$bytes ? new Uint8Array(Buffer.from(value.$bytes, "base64")) : value));
}
