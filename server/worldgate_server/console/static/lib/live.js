// Keeps a page fresh. It polls briefly, since long polls in a few tabs would use up the browser's connections.

import { fill, h } from "./dom.js";

const PAUSE_MS = 1500;

/** Repeats `update` until `signal` ends. Returns the place where its failures show, and `refresh` to run it now. */
export function live(signal, update) {
  const problem = h("div", { role: "alert" });
  let wake = () => {};
  let isWanted = true;
  const refresh = () => {
    isWanted = true;
    wake();
  };
  document.addEventListener("visibilitychange", refresh, { signal });

  async function repeat() {
    while (!signal.aborted) {
      if (isWanted || !document.hidden) {
        isWanted = false;
        try {
          await update();
          fill(problem);
        } catch (error) {
          fill(problem, h("p.problem", null, error.message, error.code === "unavailable" && " Trying again…"));
        }
      }
      if (isWanted) continue;
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, PAUSE_MS);
      });
    }
  }
  queueMicrotask(repeat);
  return { problem, refresh };
}
