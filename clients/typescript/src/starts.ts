/**
 * The SDK starts a run with two calls at once: `run_created`, and a message that repeats the input in case
 * that fails. Here they become one commit.
 */
import { setImmediate } from "node:timers/promises";
import * as sdk from "@workflow/world";
import { EventService } from "../gen/worldgate/v1/events_pb.js";
import { RunService } from "../gen/worldgate/v1/runs_pb.js";
import { fromEvent } from "./event-format.js";
import type { Gateway } from "./gateway.js";
import { ownPrefix, queueOf, SDK, toBody } from "./messages.js";
import { CONTENT_TYPE, toJson, toPayload } from "./values.js";
import { fromRun } from "./views.js";

type RunData = sdk.RunCreatedEventRequest["eventData"];

interface Start {
  queueName: string;
  created: Promise<sdk.EventResult>;
}

export class Starts {
  readonly #gateway: Gateway;
  readonly #underWay = new Map<string, Start>();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  /** Only the message tells `queueName`, so the commit waits a moment for it. */
  create(runId: string, data: RunData, specVersion?: number, queueName?: string): Promise<sdk.EventResult> {
    const start: Start = this.#underWay.get(runId) ?? {
      queueName: ownPrefix(),
      created: setImmediate()
        .then(() => this.#commit(runId, data, specVersion, start.queueName))
        .finally(() => this.#underWay.delete(runId)),
    };
    start.queueName = queueName ?? start.queueName;
    this.#underWay.set(runId, start);
    return start.created;
  }

  async #commit(runId: string, data: RunData, specVersion: number | undefined, queueName: string) {
    const { input, workflowName, attributes, executionContext } = data;
    const lane = await this.#laneOf(executionContext?.replayedFromRunId, queueName);
    // The message leaves the input out. With it, the SDK would take a repeated delivery's log to be empty.
    const body = toBody({ runId, traceCarrier: executionContext?.traceCarrier });
    const { run, event } = await this.#gateway.call(EventService.method.createRun, {
      runId,
      run: {
        workflowName,
        attributes,
        ...lane,
        executionContext: toJson(executionContext),
        acceptedContentType: CONTENT_TYPE,
      },
      input: toPayload(input),
      specVersion: specVersion ?? sdk.SPEC_VERSION_CURRENT,
      enqueue: [{ runId, sdk: SDK, body }],
    });
    return { run: fromRun(run!), event: fromEvent(event!) };
  }

  /** The web UI can run any run again. The copy goes to the workers of the original. */
  async #laneOf(originalId: string | undefined, queueName: string): Promise<{ sdk: string; queue: string }> {
    if (!originalId) return { sdk: SDK, queue: queueOf(queueName) };
    const { run } = await this.#gateway.call(RunService.method.getRun, { runId: originalId, omitPayloads: true });
    if (run!.acceptedContentType !== CONTENT_TYPE) {
      throw new Error(`Run ${originalId} was not started by a Workflow SDK, so this one cannot start it again.`);
    }
    return { sdk: run!.sdk, queue: run!.queue };
  }
}
