// Rules of the World contract that the official suite does not check.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { EventSchema, HookSchema, StepSchema, WorkflowRunSchema } from "@workflow/world";
import { createWorld } from "worldgate-world";

const world = createWorld();
const bytes = (text) => new TextEncoder().encode(text);
const types = (events) => events.map(({ eventType }) => eventType);

async function newRun() {
  const runId = `wrun_${randomUUID()}`;
  const write = async (eventType, correlationId, eventData, params) => {
    const result = await world.events.create(runId, { eventType, correlationId, eventData }, params);
    for (const [schema, part] of [[EventSchema, "event"], [WorkflowRunSchema, "run"], [StepSchema, "step"], [HookSchema, "hook"]]) {
      if (result[part]) schema.parse(result[part]);
    }
    return result;
  };
  await write("run_created", undefined, { workflowName: "contract", deploymentId: "any", input: bytes("in") });
  await write("run_started");
  return [runId, write];
}

test("a step has one creator, one result, and no start before its retry time", async () => {
  const [, write] = await newRun();
  const lazy = { stepName: "pack", input: bytes("box"), ownerMessageId: "owner" };
  const { stepCreated, step, event } = await write("step_started", "s", lazy);
  assert.deepEqual([stepCreated, step.input, event.eventData.ownerMessageId], [true, bytes("box"), "owner"]);
  await assert.rejects(write("step_started", "s", lazy), { name: "EntityConflictError" });
  await assert.rejects(write("step_created", "s", lazy), { name: "EntityConflictError" });

  await write("step_retrying", "s", { error: bytes("busy"), retryAfter: new Date(Date.now() + 3600_000) });
  await assert.rejects(write("step_started", "s"), (error) => error.name === "TooEarlyError" && error.retryAfter > 3000);
  await write("step_completed", "s", { result: bytes("done") });
  await assert.rejects(write("step_failed", "s", { error: bytes("late") }), { name: "EntityConflictError" });
});

test("a stale writer is told what it missed, and a change of attributes is stored once", async () => {
  const [runId, write] = await newRun();
  const change = { changes: [{ key: "stage", value: "packed" }], writer: { type: "workflow" } };
  const resumeAt = new Date();
  await write("wait_created", "w", { resumeAt });
  await write("attr_set", "a", change, { eventCount: 3 });
  assert.deepEqual(types((await write("attr_set", "a", change, { eventCount: 2 })).events), ["wait_created"]);

  const { cursor } = await world.events.list({ runId, pagination: { limit: 3 } });
  const { events } = await write("wait_completed", "w", { resumeAt }, { sinceCursor: cursor });
  assert.deepEqual(types(events), ["attr_set", "wait_completed"]);
  assert.deepEqual(events[1].eventData, { resumeAt });
  assert.deepEqual(await world.events.get(runId, events[1].eventId), events[1]);
  const { data } = await world.events.listByCorrelationId({ runId, correlationId: "w" });
  assert.deepEqual(types(data), ["wait_created", "wait_completed"]);
});

test("a hook takes a resume once, and keeps a retained token after its run", async () => {
  const [runId, write] = await newRun();
  const [hookId, token] = [randomUUID(), randomUUID()];
  await write("hook_created", hookId, { token, tokenRetentionUntil: new Date(Date.now() + 3600_000) });
  assert.equal((await world.hooks.get(hookId)).isWebhook, false);
  const resume = () => write("hook_received", hookId, { payload: bytes("yes") }, { resumeId: "r" });
  assert.deepEqual((await resume()).event, (await resume()).event);

  await write("run_completed", undefined, { output: bytes("out") });
  await assert.rejects(write("step_created", "s", { stepName: "late" }), { name: "RunExpiredError" });
  const [, writeRival] = await newRun();
  const { event } = await writeRival("hook_created", randomUUID(), { token });
  assert.deepEqual([event.eventType, event.eventData.conflictingRunId], ["hook_conflict", runId]);
});

test("a message's key keeps a second one out", async () => {
  const [runId] = await newRun();
  const send = (idempotencyKey) => world.queue("__wkf_workflow_contract", { runId }, { idempotencyKey });
  assert.deepEqual(await send("one"), await send("one"));
  assert.notDeepEqual(await send("one"), await send("two"));
});

test("a stream keeps its chunks, and is read from any index", async () => {
  const [runId] = await newRun();
  const chunks = Array.from({ length: 1500 }, (_, index) => `${index}`);
  await world.streams.writeMulti(runId, "out", chunks);
  const tail = (await world.streams.get(runId, "out", -2)).getReader();
  assert.deepEqual((await tail.read()).value, bytes("1498"));
  await world.streams.close(runId, "out");
  assert.deepEqual([(await tail.read()).value, (await tail.read()).done], [bytes("1499"), true]);

  assert.deepEqual(await world.streams.getInfo(runId, "out"), { tailIndex: 1499, done: true });
  const { cursor } = await world.streams.getChunks(runId, "out", { limit: 7 });
  const { data } = await world.streams.getChunks(runId, "out", { limit: 1, cursor });
  assert.deepEqual(data, [{ index: 7, data: bytes("7") }]);
});

test("a worker needs its server's address, and ends on close", async () => {
  const own = createWorld();
  process.env.WORLDGATE_APPLICATION = "idle";
  await assert.rejects(own.start(), /Set PORT/);
  process.env.PORT = "1";
  await own.start();
  await own.close();
});
