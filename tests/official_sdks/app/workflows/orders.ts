// The same workflows as in ../orders.py.
import { createHook, FatalError, getStepMetadata, getWritable, RetryableError, setAttributes, sleep } from "workflow";
import { getRun, start } from "workflow/api";
import { mark, untilOpened } from "../marks.mjs";

async function pack(item: number) {
  "use step";
  mark(`pack ${item}`);
  return item * 10;
}

async function charge() {
  "use step";
  mark("charge");
  if (getStepMetadata().attempt === 1) throw new RetryableError("The bank is busy", { retryAfter: "1s" });
  return "charged";
}

async function slow(name: string) {
  "use step";
  mark(name);
  await untilOpened(name);
}

async function announce(words: string[]) {
  "use step";
  mark("announce");
  const writer = getWritable<string>().getWriter();
  for (const word of words) await writer.write(word);
  await writer.close();
}

async function decline() {
  "use step";
  mark("decline");
  throw new FatalError("The card was declined");
}

async function listen(runId: string) {
  "use step";
  const words = [];
  for await (const word of getRun(runId).getReadable()) words.push(word);
  return words;
}

async function look(runId: string) {
  "use step";
  await getRun(runId).status;
  mark("look");
  await untilOpened("look");
}

async function bulky(use: string, length: number) {
  "use step";
  mark(use);
  const { randomBytes } = await import("node:crypto");
  const value = randomBytes(length).toString("base64");
  if (use === "error") throw new FatalError(value);
  if (use !== "chunk") return value;
  const writer = getWritable<string>().getWriter();
  await writer.write(value);
  await writer.close();
}

export async function order(token: string) {
  "use workflow";
  const approval = createHook<{ by: string }>({ token });
  const packed = await Promise.all([1, 2, 3, 4, 5, 6].map((item) => pack(item)));
  await setAttributes({ stage: "packed" });
  const payment = await charge();
  await slow("label");
  await slow("ship");
  await sleep("1s");
  const { by } = await approval;
  await announce(["shipped", by]);
  return { packed, payment, by };
}

export async function approve(token: string) {
  "use workflow";
  const { by } = await createHook<{ by: string }>({ token });
  return [by, await pack(1)];
}

export async function fail() {
  "use workflow";
  await decline();
}

export async function oversize() {
  "use workflow";
  return Array.from({ length: 100_000 }, () => Math.random().toString(36)).join("");
}

export async function child(item: number) {
  "use workflow";
  await announce(["packing"]);
  return await pack(item);
}

export async function parent() {
  "use workflow";
  const words = await listen((await start(child, [1])).runId);
  const children = await Promise.all([2, 3].map((item) => start(child, [item])));
  return [words, await Promise.all(children.map((run) => run.returnValue))];
}

export async function busy(otherRunId: string) {
  "use workflow";
  const run = await start(child, [1]);
  await run.returnValue;
  await look(otherRunId);
}

// Only in TypeScript.

export async function woken(token: string) {
  "use workflow";
  await Promise.all([createHook({ token }), slow("label")]);
}

export async function overflow(use: string, length: string) {
  "use workflow";
  if (use === "input") await slow(await oversize());
  else await bulky(use, Number(length));
}
