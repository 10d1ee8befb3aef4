/** Receives the application's messages, holds their leases while the flow route works, and settles them. */
import { randomUUID } from "node:crypto";
import { EventEmitter, once, setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Delivery } from "../gen/worldgate/v1/messages_pb.js";
import { QueueService } from "../gen/worldgate/v1/queue_pb.js";
import { isCausedBy, report } from "./errors.js";
import { type Answer, LEASE, post } from "./flow-route.js";
import { type Gateway, LONG_POLL_MS, patiently } from "./gateway.js";
import { ownPrefix, queueOf, SDK } from "./messages.js";
import { concurrency, flowUrl } from "./settings.js";

const { receive, extend, ack, retry, reschedule } = QueueService.method;
/** After a reconnect, the gateway keeps the leases for only two seconds. */
const RENEWAL_MS = 1000;
const GRACE_MS = 25_000;
const RECOVERY_MS = 5000;

export class Worker {
  readonly #gateway: Gateway;
  readonly #url = flowUrl();
  readonly #concurrency = concurrency();
  readonly #lane = { sdk: SDK, queues: [queueOf(ownPrefix())] };
  readonly #id = `${hostname().slice(0, 200)}:${process.pid}:${randomUUID().slice(0, 8)}`;
  /** The lease token of each message in progress, by message ID. */
  readonly #held = new Map<string, string>();
  /** Those of them that wait for another run, and so take up no slot. */
  readonly #waiting = new Set<string>();
  readonly #progress = new EventEmitter();
  readonly #stopping = new AbortController();
  readonly #stopped = new AbortController();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
    // Every message that is being settled listens.
    setMaxListeners(0, this.#stopped.signal);
  }

  /** Throws if the gateway is out of reach or refuses the worker. From then on it outlasts any outage. */
  async start(): Promise<void> {
    await this.#gateway.call(extend, {});
    const signal = this.#stopping.signal;
    void this.#keep("Cannot receive work", RECOVERY_MS, signal, () =>
      this.#gateway.poll(
        receive,
        () => this.#nextRequest(),
        ({ deliveries }) => deliveries.forEach((delivery) => this.#accept(delivery)),
        signal,
      ),
    );
    void this.#keep("Cannot renew leases", RENEWAL_MS, this.#stopped.signal, () => this.#renew());
  }

  /** Takes no more work, and gives the work in progress some time to end. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#until(() => this.#held.size === 0, AbortSignal.timeout(GRACE_MS)).catch(() => undefined);
    this.#stopped.abort();
  }

  async #keep(failure: string, pauseMs: number, signal: AbortSignal, duty: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await patiently.run(true, duty).catch((error) => signal.aborted || report(failure, error));
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) await once(this.#progress, "change", { signal });
  }

  async #nextRequest() {
    const freeSlots = () => this.#concurrency - this.#held.size + this.#waiting.size;
    await this.#until(() => freeSlots() > 0, this.#stopping.signal);
    const maxMessages = Math.max(freeSlots(), 1);
    return { ...this.#lane, maxMessages, workerId: this.#id, lease: LEASE, wait: durationFromMs(LONG_POLL_MS) };
  }

  async #renew(): Promise<void> {
    const tokens = [...this.#held.values()];
    while (tokens.length > 0) {
      const request = { leaseTokens: tokens.splice(0, 1000), lease: LEASE };
      await this.#gateway.call(extend, request, { signal: this.#stopped.signal });
    }
  }

  #accept(delivery: Delivery): void {
    const { messageId, runId } = delivery.message!;
    // After an outage, a message that is still in progress here can come again. Only its lease is new.
    const inProgress = this.#held.has(messageId);
    this.#held.set(messageId, delivery.leaseToken);
    if (inProgress) return;
    this.#work(delivery)
      .catch((error) => isCausedBy(error, "LEASE_LOST") || report(`Cannot settle a message of run ${runId}`, error))
      .finally(() => {
        this.#held.delete(messageId);
        this.#setWaiting(messageId, false);
      });
  }

  #setWaiting(messageId: string, waiting: boolean): void {
    if (waiting) this.#waiting.add(messageId);
    else this.#waiting.delete(messageId);
    this.#progress.emit("change");
  }

  async #work(delivery: Delivery): Promise<unknown> {
    const { messageId, runId } = delivery.message!;
    const lease = () => ({ leaseToken: this.#held.get(messageId)!, requestId: randomUUID() });
    const options = { signal: this.#stopped.signal };
    let answer: Answer;
    try {
      answer = await post(this.#url, delivery, (waiting) => this.#setWaiting(messageId, waiting));
    } catch (error) {
      report(`A message of run ${runId} will be delivered again`, error);
      const isServerDown = (error as NodeJS.ErrnoException).code === "ECONNREFUSED";
      if (!isServerDown) return this.#gateway.call(retry, { ...lease(), error: `${error}` }, options);
      answer = { timeoutSeconds: 1 };
    }
    const { leaseToken, requestId } = lease();
    if (answer.timeoutSeconds === undefined) {
      return this.#gateway.call(ack, { leaseTokens: [leaseToken], requestId }, options);
    }
    const due = { case: "delay", value: durationFromMs(Math.ceil(answer.timeoutSeconds * 1000)) } as const;
    return this.#gateway.call(reschedule, { leaseToken, requestId, due }, options);
  }
}
