// What an operator can do to a run.

import { askToSend } from "../forms/send-event.js";
import { call, requestId } from "../lib/api.js";
import { action, ask, opener } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { field } from "../lib/widgets.js";

// REASON_RETRY_REFUSED in errors.proto.
const RETRY_REFUSED = 56;
const SUGGESTED_STEPS = 1000;

/** Why a retry is refused, without the API's name for a rewind. */
export const refusalInWords = (message) =>
  message.replace("with from_step:", "to a step:").replace("with from_step", "to the step");

export function runActions({ runId, status, sdk, completedAt, cancelRequested }, history, refresh) {
  const isOurs = sdk === "worldgate";
  const change = (method, request) => call(`RunService/${method}`, { runId, ...request }).finally(refresh);

  const sendEvent = (name) => askToSend(history.eventSchemas(), (request) => change("SendEvent", request), name);

  function end(verb, explanation, report) {
    const content = [h("p.muted", null, explanation), field("Reason", h("input", { name: "reason" }))];
    ask(`${verb} this run?`, content, h("button.danger", null, `${verb} run`), async ({ reason }) =>
      report(await change(`${verb}Run`, { reason: reason.trim() })),
    );
  }

  const cancel = () =>
    end(
      "Cancel",
      isOurs
        ? "If its code has started, it gets to clean up first. Its child runs are cancelled too. This cannot be undone."
        : "It ends at once. The runs that it has started go on. This cannot be undone.",
      ({ replayed, cleaningUp }) => {
        if (replayed) return "The run had been asked to cancel already.";
        return cleaningUp ? "The run ends once it has cleaned up." : "The run was cancelled.";
      },
    );
  const terminate = () =>
    end("Terminate", "It ends at once with its child runs, and its clean-up is left undone.", ({ replayed }) =>
      replayed ? "The run had ended already." : "The run was terminated.",
    );

  async function retry() {
    try {
      // The ID names this failure, so that however often it is clicked, it is retried once.
      await change("RetryRun", { requestId: `console ${completedAt}` });
      return "The run was retried.";
    } catch (error) {
      if (error.reason !== RETRY_REFUSED) throw error;
      return chooseStep("This run was not retried", h("p.problem", null, refusalInWords(error.message)));
    }
  }

  const rewind = () =>
    chooseStep("Rewind this run", h("p.muted", null, "The step that you choose, and all after it, run again."));

  function chooseStep(title, explanation) {
    const steps = history.stepIds().slice(-SUGGESTED_STEPS);
    const input = h("input", { name: "step", list: "steps", required: true, spellcheck: false, autocomplete: "off" });
    const content = [
      explanation,
      field("Rewind to the step", input),
      h(
        "datalist",
        { id: "steps" },
        steps.map((value) => h("option", { value })),
      ),
      h("p.muted", null, "Choose the earliest step whose work was undone."),
    ];
    ask(title, content, h("button.primary", null, "See what would run again"), ({ step }) =>
      confirmRewind(step.trim()),
    );
  }

  async function confirmRewind(fromStep) {
    const preview = await call("RunService/RetryRun", { runId, fromStep, dryRun: true });
    const { steps = [], stepCount = 0, eventCount } = preview;
    const lines = steps.map(({ stepId, hadResult }) => (hadResult ? `${stepId} (done before)` : stepId));
    if (stepCount > steps.length) lines.push(`and ${count(stepCount - steps.length)} more`);
    const content = [
      h("p.muted", null, "These steps run again. Those that were done before get new idempotency keys."),
      h("pre.stream", { tabIndex: 0 }, lines.join("\n")),
    ];
    const request = { fromStep, eventCount, requestId: requestId() };
    ask("Rewind this run?", content, h("button.danger", null, "Rewind run"), async () => {
      await change("RetryRun", request);
      return "The run was rewound.";
    });
  }

  /** `wait` names the one to end, as in WakeRunRequest. */
  async function wake(wait) {
    const { completedWaits } = await change("WakeRun", { ...wait, requestId: requestId() });
    return wait && !completedWaits ? "That wait had ended already." : "The run was woken.";
  }

  const hasFailed = status === "RUN_STATUS_FAILED";
  return {
    sendEvent,
    rewind,
    wake,
    refresh,
    buttons: [
      isOurs && hasFailed && [action("button.primary", "Retry", retry), opener("Rewind", rewind)],
      isOurs && !completedAt && opener("Send event", sendEvent),
      !completedAt && !cancelRequested && opener("Cancel", cancel),
      isOurs && !completedAt && opener("Terminate", terminate),
    ],
  };
}
