/** Writes and reads a run's streams. */
import { randomUUID } from "node:crypto";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type * as sdk from "@workflow/world";
import { StreamService } from "../gen/worldgate/v1/streams_pb.js";
import { type Gateway, LONG_POLL_MS } from "./gateway.js";
import { toBytes } from "./values.js";
import { waits } from "./waits.js";

const { writeChunks, closeStream, getChunks, getStreamInfo, listStreams } = StreamService.method;
const BATCH_CHUNKS = 1000;
const BATCH_BYTES = 1 << 20;

/** A chunk over the size of a batch goes alone. */
function* batches(chunks: Uint8Array[]): Generator<Uint8Array[]> {
  let batch: Uint8Array[] = [];
  let size = 0;
  for (const chunk of chunks) {
    if (batch.length === BATCH_CHUNKS || (batch.length > 0 && size + chunk.length > BATCH_BYTES)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(chunk);
    size += chunk.length;
  }
  if (batch.length > 0) yield batch;
}

export function streams(gateway: Gateway): sdk.Streamer["streams"] {
  // Streams among a workflow's arguments are written before its run exists, and health checks have no run.
  const allowMissingRun = true;

  async function writeMulti(runId: string, name: string, written: (string | Uint8Array)[]): Promise<void> {
    for (const chunks of batches(written.map(toBytes))) {
      await gateway.call(writeChunks, { runId, name, chunks, allowMissingRun, requestId: randomUUID() });
    }
  }

  return {
    write: (runId, name, chunk) => writeMulti(runId, name, [chunk]),
    writeMulti,
    async close(runId, name) {
      await gateway.call(closeStream, { runId, name, allowMissingRun });
    },
    async get(runId, name, start = 0) {
      const cancelled = new AbortController();
      const options = { waitMs: LONG_POLL_MS, signal: cancelled.signal };
      const request = { runId, name, startIndex: BigInt(start), limit: 1000, wait: durationFromMs(LONG_POLL_MS) };
      // The SDK watches an abort signal's stream in the background, while the step works.
      const reader = name.endsWith("_system_abort") ? undefined : waits.getStore();
      return new ReadableStream<Uint8Array>({
        async pull(controller) {
          for (;;) {
            const page = gateway.call(getChunks, request, options);
            reader?.during(runId, page);
            const { chunks, nextIndex, done, hasMore } = await page;
            request.startIndex = nextIndex;
            for (const { data } of chunks) controller.enqueue(new Uint8Array(data));
            if (done && !hasMore) return controller.close();
            if (chunks.length > 0) return;
          }
        },
        cancel: () => cancelled.abort(),
      });
    },
    list: async (runId) => (await gateway.call(listStreams, { runId })).names,
    async getChunks(runId, name, { limit, cursor } = {}) {
      const page = await gateway.call(getChunks, { runId, name, limit, startIndex: BigInt(cursor ?? 0) });
      return {
        data: page.chunks.map(({ index, data }) => ({ index: Number(index), data: new Uint8Array(data) })),
        cursor: page.hasMore ? `${page.nextIndex}` : null,
        hasMore: page.hasMore,
        done: page.done,
      };
    },
    async getInfo(runId, name) {
      const { tailIndex, done } = await gateway.call(getStreamInfo, { runId, name });
      return { tailIndex: Number(tailIndex), done };
    },
  };
}
