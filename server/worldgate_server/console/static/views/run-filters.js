// The filters of the list of runs, which live in the address.

import { h } from "../lib/dom.js";
import { currentRoute, remember } from "../lib/routes.js";

const STATUSES = ["", "pending", "running", "completed", "failed", "cancelled"];
const PERIODS = {
  "": "Any time",
  15: "Last 15 minutes",
  60: "Last hour",
  1440: "Last 24 hours",
  10080: "Last 7 days",
  range: "Between…",
};

export function searchRequest(query) {
  const { workflow, status, attr, minutes, from, to } = Object.fromEntries(query);
  if (attr && !attr.includes("=")) throw new Error("Write the attribute as key=value.");
  const [key, ...value] = attr?.split("=") ?? [];
  return {
    workflowName: workflow,
    statuses: status ? [`RUN_STATUS_${status.toUpperCase()}`] : [],
    attributes: attr ? { [key]: value.join("=") } : {},
    startTime: minutes ? new Date(Date.now() - minutes * 60_000) : from,
    endTime: to,
  };
}

export function runFilters(onChange) {
  const given = Object.fromEntries(currentRoute().query);
  function change(values) {
    remember({ ...values, cursor: "" });
    onChange();
  }

  const text = (name, label, more) =>
    h("input", {
      type: "search",
      value: given[name] ?? "",
      placeholder: label,
      "aria-label": label,
      spellcheck: false,
      onchange: ({ target }) => change({ [name]: target.value.trim() }),
      ...more,
    });

  // The address holds UTC, so that a link means the same in every time zone.
  function bound(name, label) {
    const moment = new Date(given[name]);
    const local = new Date(moment - moment.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
    return h("input", {
      type: "datetime-local",
      value: local,
      "aria-label": label,
      onchange: ({ target }) => change({ [name]: new Date(target.value).toJSON() }),
    });
  }

  const statuses = STATUSES.map((status) =>
    h(
      "label",
      null,
      h("input", {
        type: "radio",
        name: "status",
        checked: status === (given.status ?? ""),
        onchange: () => change({ status }),
      }),
      status || "all",
    ),
  );

  const range = h(
    "span.range",
    { hidden: !(given.from || given.to) },
    bound("from", "Created from"),
    bound("to", "Created until"),
  );
  function choosePeriod({ target: { value } }) {
    range.hidden = value !== "range";
    for (const input of range.children) input.value = "";
    change({ minutes: range.hidden && value, from: "", to: "" });
  }
  const period = range.hidden ? (given.minutes ?? "") : "range";
  const periods = Object.entries(PERIODS)
    .sort(([a], [b]) => Boolean(a) - Boolean(b))
    .map(([value, label]) => h("option", { value, selected: value === period }, label));

  return h(
    "div.filters",
    { role: "search" },
    h("div.segments", { role: "radiogroup", "aria-label": "Status" }, statuses),
    text("workflow", "Workflow", { list: "workflows" }),
    text("attr", "Attribute, as key=value"),
    h("select", { "aria-label": "Created", onchange: choosePeriod }, periods),
    range,
  );
}
