// What an operator can do to a run.

import { call, requestId } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { jsonPayload } from "../lib/payloads.js";
import { action, ask, field } from "../lib/widgets.js";

export function runActions({ runId, status, sdk, completedAt }, refresh) {
  async function change(method, request, words) {
    await call(`RunService/${method}`, { runId, ...request });
    refresh();
    return words;
  }

  function sendEvent(eventName = "") {
    // One ID for the dialog, so that sending again after a lost answer delivers the event once.
    const id = requestId();
    const fields = [
      field("Name", h("input", { name: "name", value: eventName, required: true, spellcheck: false })),
      field(
        "Value, as JSON (null for none)",
        h("textarea", {
          name: "value",
          rows: 6,
          placeholder: '{"approved": true}',
          // An event without the value that its workflow expects can fail the run for good.
          required: true,
          autofocus: Boolean(eventName),
          spellcheck: false,
        }),
      ),
    ];
    ask("Send an event", fields, h("button.primary", null, "Send"), ({ name, value }) => {
      const json = value.trim();
      try {
        JSON.parse(json);
      } catch (error) {
        throw new Error(`The value is not JSON. Text needs double quotes. ${error.message}`);
      }
      return change(
        "SendEvent",
        { name: name.trim(), payload: jsonPayload(json), requestId: id },
        "The event was sent.",
      );
    });
  }

  function cancel() {
    const content = [
      h("p.muted", null, "Its child runs are cancelled too. This cannot be undone."),
      field("Reason", h("input", { name: "reason" })),
    ];
    ask("Cancel this run?", content, h("button.danger", null, "Cancel run"), ({ reason }) =>
      change("CancelRun", { reason }, "The run was cancelled."),
    );
  }

  const isOurs = sdk === "worldgate";
  return {
    sendEvent,
    refresh,
    wake: () => change("WakeRun", { requestId: requestId() }, "The run was woken."),
    buttons: [
      isOurs &&
        status === "RUN_STATUS_FAILED" &&
        action("button.primary", "Retry", () =>
          change("RetryRun", { requestId: requestId() }, "The run goes on from where it failed."),
        ),
      isOurs && !completedAt && h("button", { onclick: () => sendEvent(), "data-key": "send" }, "Send event"),
      !completedAt && h("button", { onclick: cancel, "data-key": "cancel" }, "Cancel"),
    ],
  };
}
