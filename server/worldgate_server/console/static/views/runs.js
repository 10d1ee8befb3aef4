// The list of runs, newest first, narrowed by the filters in its address.

import { fetchPage } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { time, took, word } from "../lib/format.js";
import { live } from "../lib/live.js";
import { errorOf } from "../lib/payloads.js";
import { currentRoute, link } from "../lib/routes.js";
import { badge, empty, heading, pager, runLink, table, tag } from "../lib/widgets.js";
import { runFilters, searchRequest } from "./run-filters.js";

const COLUMNS = {
  Status: "narrow",
  Run: "identifier",
  Workflow: "qualified",
  Details: "rest",
  Created: "number",
  Took: "number",
};

export function attributeLinks(run) {
  const pairs = Object.entries(run.attributes ?? {})
    .map(([key, value]) => `${key}=${value}`)
    .sort();
  return pairs.map((attr) =>
    h("a", { href: link("runs", "", { attr }), "data-key": `${run.runId} ${attr}` }, tag(attr)),
  );
}

export function runsPage(_route, signal) {
  const results = h("section.card");
  const workflows = new Set();
  const suggestions = h("datalist", { id: "workflows" });

  const { problem, refresh } = live(signal, async () => {
    const { query } = currentRoute();
    const cursor = query.get("cursor") ?? "";
    const options = { cursor, size: 50, descending: true, signal };
    const { items, next } = await fetchPage("AnalyticsService/SearchRuns", searchRequest(query), "runs", options);
    const address = (at) => link("runs", "", { ...Object.fromEntries(query), cursor: at });
    const isFiltered = [...query.keys()].some((name) => name !== "namespace");
    for (const run of items) workflows.add(run.workflowName);
    fill(
      suggestions,
      [...workflows].sort().map((value) => h("option", { value })),
    );
    fill(
      results,
      items.length ? table(COLUMNS, items.map(cells)) : nothing(isFiltered),
      pager(cursor, next, address, ["Newest", "Older"]),
    );
  });

  const id = h("input", {
    placeholder: "Go to a run by its ID",
    "aria-label": "Run ID",
    required: true,
    spellcheck: false,
  });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = link("runs", id.value.trim());
  }
  return [
    heading("Runs", "Newest first, and kept up to date.", h("form.jump", { onsubmit }, id)),
    runFilters(refresh),
    suggestions,
    problem,
    results,
  ];
}

const cells = (run) => [
  badge(word(run.status)),
  runLink(run.runId),
  h("bdi", { title: run.workflowName }, run.workflowName),
  [run.error && errorLine(errorOf(run.error).headline.slice(0, 500)), attributeLinks(run)],
  time(run.createdAt),
  took(run),
];

const errorLine = (text) => h("p.error.text", { title: text }, text);

const nothing = (isFiltered) =>
  isFiltered
    ? empty("No runs match", [
        "Names and attributes must match exactly. ",
        h("a", { href: link("runs"), "data-key": "all" }, "Show all runs"),
      ])
    : empty(
        "No runs yet",
        "Start one from your code or from a terminal, and it appears here.",
        "worldgate runs start WORKFLOW",
      );
