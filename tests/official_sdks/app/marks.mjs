import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

export function mark(name) {
  appendFileSync(`${process.env.FOLDER}/marks`, `${name}\n`);
}

export async function untilOpened(name) {
  while (!existsSync(`${process.env.FOLDER}/${name}`)) await setTimeout(20);
  mark(`${name} done`);
}
