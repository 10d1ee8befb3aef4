// One run: why it is where it is, what it has done, and its values.

import { call } from "../lib/api.js";
import { attributeLinks } from "../lib/attributes.js";
import { fill, h } from "../lib/dom.js";
import { count, exact, took } from "../lib/format.js";
import { live } from "../lib/live.js";
import { link, remember } from "../lib/routes.js";
import { tabList } from "../lib/tabs.js";
import { empty, facts, runLink, statusBadge } from "../lib/widgets.js";
import { refusalInWords, runActions } from "./actions.js";
import { causeView } from "./causes.js";
import { eventLog } from "./event-log.js";
import { History } from "./history.js";
import { children, state, unreadEvents, values } from "./related.js";
import { streams } from "./streams.js";
import { timeline } from "./timeline.js";

const TABS = { timeline, events: eventLog, streams };
const SDKS = { "vercel-python": "Vercel's, in Python", "vercel-typescript": "Vercel's, in TypeScript" };
const LABELS = { timeline: "Timeline", events: "Events", streams: "Streams" };

export function runPage({ id: runId, query }, signal) {
  const [head, about, causes, missing] = [h("header.heading"), h("div"), h("div.causes"), h("div")];
  const history = new History(runId, signal);
  const parts = [children, unreadEvents, state, values].map((part) => part(history));
  let tabName = Object.hasOwn(TABS, query.get("tab")) ? query.get("tab") : "timeline";
  let tab, createdAt, checked;

  const tabs = tabList(LABELS, tabName, (name) => {
    tabName = name;
    openTab();
    remember({ tab: name === "timeline" ? "" : name });
    refresh();
  });
  function openTab() {
    tab = TABS[tabName](history, signal);
    tabs.panel.replaceChildren(tab.element);
  }
  const body = h(
    "div.stack",
    { hidden: true },
    about,
    causes,
    tabs.element,
    parts.map((part) => part.element),
  );
  const notice = (title, advice) => h("section.card", null, empty(title, advice));
  const nothing = () =>
    notice("No such run", `This namespace has no run "${runId}". It may have expired, or been deleted.`);
  const outOfReach = () =>
    notice("The archive cannot be read", `The run "${runId}" exists, and shows here once the object store answers.`);

  // Finding out whether a retry would be refused reads the whole log, so that is done once for each failure.
  async function explain() {
    const ask = (checkRetry) => call("RunService/ExplainRun", { runId, checkRetry }, { signal });
    const answer = await ask(false);
    if (answer.run.status !== "RUN_STATUS_FAILED") return answer;
    if (checked?.run.completedAt !== answer.run.completedAt) checked = await ask(true);
    if (checked.retryRefused) answer.causes[0].remedy = refusalInWords(checked.causes[0].remedy);
    return answer;
  }

  const { problem, refresh } = live(signal, async () => {
    const answer = await explain().catch((error) => {
      if (error.code === "not_found") return;
      fill(missing, body.hidden && error.isAboutStore && outOfReach());
      throw error;
    });
    fill(missing, !answer && nothing());
    if (!answer) {
      body.hidden = head.hidden = true;
      return;
    }
    const { run } = answer;
    // Another time means another run, which has taken the ID of a deleted one.
    if (createdAt !== run.createdAt) openTab();
    createdAt = run.createdAt;
    const isBehind = await history.readOn(run);
    const actions = runActions(run, history, refresh);
    const title = h("div.title", null, h("h1", null, runId), statusBadge(run), run.archived && archivedTag());
    fill(head, title, h("div.actions", null, actions.buttons));
    fill(about, summary(run));
    fill(
      causes,
      answer.causes.map((cause) =>
        causeView({ ...cause, summary: history.inWords(cause.summary) }, run, history, actions),
      ),
    );
    body.hidden = head.hidden = false;
    await Promise.all([tab, ...parts].map((part) => part.update(run)));
    if (isBehind) refresh();
  });

  return [h("a.crumb", { href: link("runs") }, "Runs"), head, problem, missing, body];
}

const archivedTag = () =>
  h("span.tag", { title: "It is kept in the object store. Everything works on it as before." }, "archived");

function summary(run) {
  const { $parentRunId: parent, $schedule: schedule } = run.attributes ?? {};
  const attributes = attributeLinks(run);
  return facts({
    Workflow: h(
      "a",
      { href: link("runs", "", { workflow: run.workflowName }), "data-key": "workflow" },
      run.workflowName,
    ),
    SDK: SDKS[run.sdk],
    Parent: parent && runLink(parent),
    Schedule: schedule && h("a", { href: link("runs", "", { schedule }), "data-key": "schedule" }, schedule),
    Queue: h("a", { href: link("queues", run.queue), "data-key": "queue" }, run.queue),
    Deployment: run.deploymentId,
    Group: run.group,
    Priority: run.priority,
    "Cancelled by": run.cancelledBy,
    Created: exact(run.createdAt),
    [run.completedAt ? "Took" : "Age"]: took(run),
    "Continued as new": run.generation && (run.generation === 1 ? "once" : `${count(run.generation)} times`),
    [run.generation ? "Events since" : "Events"]: count(run.eventCount),
    Deadline: !run.completedAt && run.deadline && exact(run.deadline),
    "Unread events": run.unreadEvents && count(run.unreadEvents),
    "Events set aside": run.eventsSetAside && count(run.eventsSetAside),
    Attributes: attributes.length > 0 && attributes,
  });
}
