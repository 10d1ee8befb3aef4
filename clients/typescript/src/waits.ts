/** Notices when a delivery waits for another run. It must then give up its slot, which that run may need. */
import { AsyncLocalStorage } from "node:async_hooks";
import * as sdk from "@workflow/world";

/** Those of the delivery that makes the current call. */
export const waits = new AsyncLocalStorage<Waits>();

export class Waits {
  readonly #ownRunId: string;
  readonly #onChange: (waiting: boolean) => void;
  readonly #seen = new Set<string>();
  /** The IDs of runs that are polled, and the long polls in progress. */
  readonly #open = new Set<unknown>();

  constructor(ownRunId: string, onChange: (waiting: boolean) => void) {
    this.#ownRunId = ownRunId;
    this.#onChange = onChange;
  }

  /** One look at an unfinished run is no wait. A second is polling, which lasts until the run is seen to end. */
  saw({ runId, status }: sdk.WorkflowRun): void {
    if (runId === this.#ownRunId) return;
    this.#set(runId, this.#seen.has(runId) && !sdk.isTerminalWorkflowRunStatus(status));
    this.#seen.add(runId);
  }

  during(runId: string, longPoll: Promise<unknown>): void {
    if (runId === this.#ownRunId) return;
    const end = () => this.#set(longPoll, false);
    this.#set(longPoll, true);
    longPoll.then(end, end);
  }

  #set(wait: unknown, isOpen: boolean): void {
    const wasWaiting = this.#open.size > 0;
    if (isOpen) this.#open.add(wait);
    else this.#open.delete(wait);
    if (wasWaiting !== this.#open.size > 0) this.#onChange(!wasWaiting);
  }
}
