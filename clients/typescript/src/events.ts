/** Appends to a run's log, and reads it. */
import { randomUUID } from "node:crypto";
import { EntityConflictError, HookNotFoundError, RunExpiredError } from "@workflow/errors";
import * as sdk from "@workflow/world";
import { type AppendEventsResponse, EventService } from "../gen/worldgate/v1/events_pb.js";
import { isCausedBy } from "./errors.js";
import { fromEvent, slotOf, toEvent } from "./event-format.js";
import type { Gateway } from "./gateway.js";
import { wakeUp } from "./messages.js";
import type { Starts } from "./starts.js";
import { omitsPayloads, readPage } from "./values.js";
import { fromHook, fromRun, fromStep, runNotFound } from "./views.js";

const { appendEvents, getEvent, listEvents, listEventsByCorrelationId } = EventService.method;

/** A repeat of these succeeds. A repeat of any other event tells the SDK that another replay was first. */
const REPEATABLE = ["run_started", "run_cancelled", "hook_received"];

export function events(gateway: Gateway, starts: Starts): sdk.Storage["events"] {
  async function append(runId: string, event: sdk.CreateEventRequest, params: sdk.CreateEventParams) {
    const { eventType, correlationId } = event;
    const deltaAfter = deltaStart(eventType, params);
    const known = deltaAfter ?? params.eventCount;
    const appended = await gateway
      .call(appendEvents, {
        runId,
        events: [toEvent(event, params)],
        // Every replay that reaches a change of attributes writes it, and it must be stored once.
        requestId: eventType === "attr_set" && correlationId ? correlationId : randomUUID(),
        // The key is that of the message which `resumeHook` sends next.
        enqueue: eventType === "hook_received" ? [wakeUp(runId, params.resumeId && `hook-${params.resumeId}`)] : [],
        knownEventCount: known,
        honorRetryAfter: true,
        returnViews: true,
      })
      .catch((error) => {
        throw refusalOf(event, error);
      });
    const { replayed, slot, stepCreated, step, hook, event: stored } = appended.outcomes[0]!;
    if (replayed && !REPEATABLE.includes(eventType)) {
      throw new EntityConflictError(`The log of run ${runId} already has ${eventType} for ${correlationId}.`);
    }
    const result = {
      event: fromEvent(stored!),
      run: fromRun(appended.run!),
      ...(step && { step: fromStep(step) }),
      ...(hook && { hook: fromHook(hook) }),
      ...(stepCreated && eventType === "step_started" && { stepCreated }),
    };
    const last = deltaAfter === undefined ? slot - 1 : appended.eventCount;
    if (known === undefined || last <= known) return result;
    return { ...result, events: await slice(runId, known, last, appended), cursor: `${last}`, hasMore: false };
  }

  /** The events in the slots after `known` up to `last`, which the append has usually brought along. */
  async function slice(runId: string, known: number, last: number, appended: AppendEventsResponse) {
    const { replayed, event } = appended.outcomes[0]!;
    const atHand = [...appended.missed, ...(replayed ? [] : [event!])]
      .filter(({ slot }) => slot > known && slot <= last)
      .sort((one, other) => one.slot - other.slot);
    if (atHand.length === last - known) return atHand.map(fromEvent);
    return (await list({ runId, pagination: { cursor: `${known}`, limit: last - known } })).data;
  }

  function list({ runId, pagination, ...params }: sdk.ListEventsParams) {
    return readPage({ ...pagination, limit: pagination?.limit ?? Infinity }, async (page) => {
      const found = await gateway.call(listEvents, { runId, page, omitPayloads: omitsPayloads(params) });
      return [found.events.map(fromEvent), found.page];
    }).catch(runNotFound(runId));
  }

  return {
    async create(runId: string | null, event: sdk.AnyEventRequest, params: sdk.CreateEventParams = {}) {
      if (event.eventType !== "run_created") return append(runId!, event, params);
      if (!runId) throw new TypeError("Worldgate needs the caller to name a new run, as `start` does.");
      return starts.create(runId, event.eventData, event.specVersion);
    },
    async get(runId, eventId, params) {
      const request = { runId, slot: slotOf(eventId), omitPayloads: omitsPayloads(params) };
      return fromEvent((await gateway.call(getEvent, request).catch(runNotFound(runId))).event!);
    },
    list,
    listByCorrelationId({ runId, correlationId, pagination = {}, ...params }) {
      return readPage(pagination, async (page) => {
        const request = { runId, correlationId, page, omitPayloads: omitsPayloads(params) };
        const found = await gateway.call(listEventsByCorrelationId, request);
        return [found.events.map(fromEvent), found.page];
      }).catch(runNotFound(runId));
    },
  } as sdk.Storage["events"];
}

/** The slot after which the SDK wants the whole log with the answer, to spare a read. */
function deltaStart(eventType: string, params: sdk.CreateEventParams): number | undefined {
  if (params.sinceCursor) return Number(params.sinceCursor);
  return eventType === "run_started" && !params.skipPreload ? 0 : undefined;
}

function refusalOf({ eventType, correlationId }: sdk.CreateEventRequest, error: unknown): unknown {
  if (isCausedBy(error, "HOOK_NOT_ACTIVE") || isCausedBy(error, "HOOK_TAKEN_OVER")) {
    return new HookNotFoundError(`${correlationId}`);
  }
  // A delayed message can outlive its run.
  if (isCausedBy(error, "RUN_NOT_FOUND")) return new RunExpiredError((error as Error).message);
  if (RunExpiredError.is(error) && sdk.isTerminalRunEventType(eventType)) return new EntityConflictError(error.message);
  return error;
}
