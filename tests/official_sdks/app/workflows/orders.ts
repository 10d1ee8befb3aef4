// The same workflows as in ../orders.py.
import { createHook, FatalError, getStepMetadata, getWritable, RetryableError, setAttributes, sleep } from "workflow";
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
