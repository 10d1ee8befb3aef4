/** Payloads, JSON fields, times and pages, between the SDK's types and the API's. */
import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate, timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { PaginatedResponse, PaginationOptions } from "@workflow/world";
import type { PageInfo, PageSchema, Payload, PayloadSchema } from "../gen/worldgate/v1/common_pb.js";

/** The format of both official SDKs: a four-byte tag, then the data. */
export const CONTENT_TYPE = "application/vnd.workflow";

export type Fields = Record<string, unknown>;

export function toPayload(value: unknown): MessageInitShape<typeof PayloadSchema> | undefined {
  if (value === undefined) return undefined;
  if (!ArrayBuffer.isView(value)) throw new TypeError("Worldgate stores only the SDK's binary payloads.");
  return { data: new Uint8Array(value.buffer, value.byteOffset, value.byteLength), contentType: CONTENT_TYPE };
}

/** The values of other SDKs' runs become strings, so that the CLI and the web UI can show them. */
export function fromPayload(payload: Payload | undefined): Uint8Array | undefined {
  if (!payload) return undefined;
  if (payload.contentType === CONTENT_TYPE) return new Uint8Array(payload.data);
  return toBytes(`devl${JSON.stringify([new TextDecoder().decode(payload.data)])}`);
}

export const toBytes = (value: string | Uint8Array): Uint8Array =>
  typeof value === "string" ? new TextEncoder().encode(value) : value;

export function toJson(fields: object | undefined): Uint8Array {
  return toBytes(fields ? JSON.stringify(fields) : "");
}

/** The API lets other writers keep any bytes in these fields. */
export function fromJson(bytes: Uint8Array): Fields | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

export const toTime = (date: Date | undefined): Timestamp | undefined =>
  date && timestampFromMs(new Date(date).getTime());

export const fromTime = (time: Timestamp | undefined): Date | undefined => time && timestampDate(time);

/** The SDK tells a missing field from one that is undefined. */
export function defined(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

export const omitsPayloads = (params: { resolveData?: string } | undefined): boolean =>
  params?.resolveData === "none";

/** One page of the SDK's. The gateway's pages also stop at a size in bytes, so this may take several. */
export async function readPage<T>(
  { cursor = "", limit = 100, sortOrder }: PaginationOptions,
  read: (page: MessageInitShape<typeof PageSchema>) => Promise<[T[], PageInfo | undefined]>,
): Promise<PaginatedResponse<T>> {
  const data: T[] = [];
  let hasMore = true;
  while (hasMore && data.length < limit) {
    const descending = sortOrder === "desc";
    const [items, page] = await read({ cursor, limit: Math.min(limit - data.length, 1000), descending });
    data.push(...items);
    cursor = page?.cursor || cursor;
    hasMore = page?.hasMore ?? false;
  }
  return { data, cursor: cursor || null, hasMore };
}
