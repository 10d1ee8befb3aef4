/** A World for the Workflow SDK on a Worldgate gateway. Name this package in WORKFLOW_TARGET_WORLD. */
import * as sdk from "@workflow/world";
import { events } from "./events.js";
import { flowRoute } from "./flow-route.js";
import { Gateway } from "./gateway.js";
import { deferringOwnedSteps } from "./ownership.js";
import { queue } from "./queue.js";
import { failingRefusedRuns } from "./refusals.js";
import { Starts } from "./starts.js";
import { streams } from "./streams.js";
import { DEPLOYMENT_ID, hooks, runs, steps } from "./views.js";
import { Worker } from "./worker.js";

const SPEC_VERSIONS = { oldest: 5, newest: 8 };
const specVersion: number = sdk.SPEC_VERSION_CURRENT;

// Checked on import, and settings at their first use: the SDK hides any error that `createWorld` throws.
if (!(specVersion >= SPEC_VERSIONS.oldest && specVersion <= SPEC_VERSIONS.newest)) {
  throw new Error(
    `worldgate-world supports spec versions ${SPEC_VERSIONS.oldest} to ${SPEC_VERSIONS.newest} of the Workflow ` +
      `SDK, but the installed @workflow/world writes ${specVersion}. Install workflow@5.1.0.`,
  );
}

export function createWorld(): sdk.World {
  const gateway = new Gateway();
  const starts = new Starts(gateway);
  const log = events(gateway, starts);
  let working: Promise<Worker> | undefined;

  async function startWorker(): Promise<Worker> {
    const worker = new Worker(gateway);
    await worker.start();
    return worker;
  }

  return {
    specVersion,
    capabilities: { hookResumeDedup: true, hookRetention: { active: true } },
    runs: runs(gateway),
    steps: steps(gateway),
    hooks: hooks(gateway),
    events: log,
    streams: streams(gateway),
    queue: queue(gateway, starts),
    createQueueHandler: (prefix, handler) =>
      flowRoute(gateway, prefix, deferringOwnedSteps(gateway, failingRefusedRuns(log, handler))),
    getDeploymentId: async () => DEPLOYMENT_ID,
    async start() {
      await (working ??= startWorker()).catch((error) => {
        working = undefined;
        throw error;
      });
    },
    async close() {
      await (await working)?.stop();
      working = undefined;
      gateway.close();
    },
  };
}
