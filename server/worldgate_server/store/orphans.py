"""Checks a namespace's keys against each other. It works out from the records what the indexes must hold."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from worldgate_server.store.codec import records
from worldgate_server.store.codec.records import Record
from worldgate_server.store.schedules import TICK_ALARM

FIXED = (
    "stats",
    "clock",
    "relayed",
    "limits",
    "limit-names",
    "workflows",
    "archive",
    "archiving",
    "catalog",
    "blocks",
    "payloads",
)
"""The namespace's own keys, which do not grow."""

_RUN_PARTS = ("log", "lists", "kept", "sends", "sends2", "streams", "stream", "chunks")
_UNRECORDED = re.compile(r"lane/[^/]*/!paused |retired |[^ ]* 9{16} |changed-limits ")
_CLAIMS = {"token": ("owner", "hook"), "dedupe": ("holder", "message")}


@dataclass
class Key:
    expires: bool = False
    cells: dict[str, str] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)

    def record(self, cell: str) -> Record:
        return dict(records.parse(self.cells.get(cell, "{}")))


def orphans_among(keys: Mapping[str, Key]) -> Iterator[str]:
    """`keys` are by their names within the namespace."""
    expected: set[str] = set()
    for name, key in keys.items():
        word, _, id = name.partition(":")
        if word == "run" and "run" in key.cells:
            expected.update(_run_entries(key.record("run"), key.record("attributes")))
            expected.update(
                _trouble_entries(id, {cell: key.record(cell) for cell in key.cells if _can_fail(cell)})
            )
            expected.update(_trouble_entries(id, {"flow": key.record("run").get("flow", {})}))
            yield from _run_problems(id, key, keys)
        elif word == "hook":
            expected.update(_hook_entries(hook := key.record("view")))
            listed = keys.get(f"lists:{hook['run']}", Key()).entries
            if not key.expires and _entry("hooks", hook["order"], id) not in listed:
                yield f"No run lists the hook {id}."
        elif word == "message":
            expected.update(_message_entries(message := key.record("state")))
            expected.update(_trouble_entries(message.get("run", ""), {name: message}))
        elif word == "schedule":
            expected.update(_schedule_entries(key.record("state")))
        elif word in _RUN_PARTS:
            if f"run:{id.partition(':')[0]}" not in keys:
                yield f"The key {name} has outlived its run."
        elif word == "gate" and "check" in (gate := key.record("state")):
            expected.add(_entry("watched-gates", gate["check"], id))
        elif (
            word in ("gate", "turns")
            or key.expires
            or name in (*FIXED, "index", "remains", "archived", "batches")
        ):
            continue
        elif word not in _CLAIMS:
            yield f"The key {name} is of no known kind, and never expires."
        elif f"{_CLAIMS[word][1]}:{key.record(_CLAIMS[word][0]).get('id')}" not in keys:
            yield f"The key {name} has outlived its holder."

    expected.update(_ticket_entry(ticket) for ticket in _tickets(keys))
    expected.update(_archive_entries(keys))
    yield from _archive_problems(keys)
    yield from _gate_problems(keys)
    yield from _turn_problems(keys)

    # These have no record besides the entry.
    found = {each for each in keys.get("index", Key()).entries if not _UNRECORDED.match(each)}
    yield from (f"The index lacks the entry {entry}." for entry in sorted(expected - found))
    yield from (f"The index has the stray entry {entry}." for entry in sorted(found - expected))
    expiring = {entry.rpartition(" ")[2] for entry in expected if entry.startswith("expiring ")}
    for order in expiring ^ keys.get("remains", Key()).cells.keys():
        yield f"The remains of the run {order} are {'missing' if order in expiring else 'left over'}."


def _entry(list_name: str, position: int | str, id: str) -> str:
    return f"{list_name} {int(position):016} {id}"


def _run_entries(run: Record, attributes: Record) -> Iterator[str]:
    workflow = run["lane"].rpartition("/")[2]
    lists = [run["status"], f"{run['status']}/{workflow}"]
    for key, value in attributes.items():
        lists += [f"attribute/{key}/{value}", f"keys//{key}", f"keys/{workflow}/{key}"]
    if "guardian" in run and ("finished" not in run or "children" in run):
        lists.append(f"family/{run['guardian']}")
    yield from (_entry(each, run["order"], run["id"]) for each in lists)
    if "deadline" in run and not run.keys() & {"finished", "cancel"}:
        yield _entry("deadlines", run["deadline"], run["id"])
    if "expires" in run:
        yield _entry("expiring", run["expires"], run["order"])
    if "flow" in run:
        yield from _message_entries(run["flow"])


def _can_fail(cell: str) -> bool:
    return cell == "run" or cell.startswith("step:")


def _trouble_entries(run_id: str, parts: Mapping[str, Record]) -> Iterator[str]:
    for what, part in parts.items():
        if "trouble" in part:
            yield _entry("troubled", part["trouble"], f"{run_id} {what}")


def _hook_entries(hook: Record) -> Iterator[str]:
    yield _entry("hooks", hook["order"], hook["id"])
    if "expires" in hook:
        yield _entry("expiring-hooks", hook["expires"], f"{hook['id']} {hook['order']}")


def _schedule_entries(schedule: Record) -> Iterator[str]:
    yield _entry("schedules", 0, schedule["name"])
    if "listed" in schedule:
        yield _entry("ticks", schedule["listed"], schedule["name"])


def _message_entries(message: Record) -> Iterator[str]:
    lane, id = message["lane"], message["id"]
    if "dead" in message:
        yield _entry(f"dead/{lane.partition('/')[0]}", message["dead"], id)
    elif "turn" in message:
        rank = 1000 - message.get("priority", 0)
        yield _entry(f"lane/{lane}/arrived", rank * 10**12 + message["turn"], id)
        if "flow" in message:
            yield _entry(f"ready/{message.get('group', '')}/{lane}", rank, id)
    elif id != TICK_ALARM:
        kinds = {"lease": "leased", "parked": "parked", "group": "coming", "priority": "coming"}
        kind = next((kind for field, kind in kinds.items() if field in message), "due")
        yield _entry(f"lane/{lane}/{kind}", message["due"], id)
    if "check" in message:
        yield _entry("outbox", message["check"], id)


def _run_problems(id: str, key: Key, keys: Mapping[str, Key]) -> Iterator[str]:
    run, expected = key.record("run"), set()
    for cell in key.cells:
        if cell.startswith("wait:") and "slot" in (wait := key.record(cell)):
            places = {"waits": wait["slot"]}
            if "closing" not in wait:
                places |= {"open": wait["slot"], "timers": wait.get("timer")}
            expected |= {
                _entry(name, at, cell[len("wait:") :]) for name, at in places.items() if at is not None
            }
    entries = keys.get(f"lists:{id}", Key()).entries
    found = {entry for entry in entries if entry.startswith(("waits ", "open ", "timers "))}
    yield from (f"The waits of run {id} do not agree with the entry {each}." for each in expected ^ found)

    listed = [entry.split(" ") for entry in entries]
    for name in "unread", "aside", "hooks":
        if run.get(name, 0) != sum(each[0] == name for each in listed):
            yield f"The run {id} miscounts its list {name}."
    steps = {cell.removeprefix("step:"): key.record(cell) for cell in key.cells if cell.startswith("step:")}
    with_slot = [
        name for name, step in steps.items() if step.get("ticket", {}).get("state") in ("called", "begun")
    ]
    holding = [run.get("holding"), *(each[2] for each in listed if each[0] == "holding")]
    if sorted(with_slot) != sorted(filter(None, holding)):
        yield f"The run {id} does not know which of its steps have a slot."
    for name, _, hook_id in listed:
        if name == "hooks" and f"hook:{hook_id}" not in keys:
            yield f"The run {id} lists the missing hook {hook_id}."
    if f"log:{id}" not in keys:
        yield f"The run {id} has no log."


def _messages(keys: Mapping[str, Key]) -> Iterator[Record]:
    for name, key in keys.items():
        if name.startswith("message:"):
            yield key.record("state")
        elif name.startswith("run:") and "flow" in (run := key.record("run")):
            yield run["flow"]


def _tickets(keys: Mapping[str, Key]) -> Iterator[Record]:
    for name, key in keys.items():
        if name.startswith(("run:", "message:")):
            owners = (cell for cell in key.cells if cell in ("run", "state") or cell.startswith("step:"))
            yield from (owner["ticket"] for owner in map(key.record, owners) if "ticket" in owner)


def _ticket_entry(ticket: Record) -> str:
    if ticket["state"] == "waiting":
        line = f"line/{ticket['gate']}/{ticket['lane']}"
        return _entry(line, ticket["rank"], f"{ticket['order']} {ticket['who']}")
    return _entry(f"slots/{ticket['gate']}", ticket["order"], ticket["who"])


def _gate_problems(keys: Mapping[str, Key]) -> Iterator[str]:
    states = Counter((ticket["gate"], ticket["state"]) for ticket in _tickets(keys))
    stored = {name.removeprefix("gate:") for name in keys if name.startswith("gate:")}
    for name in sorted(stored | {gate for gate, _ in states}):
        key = keys.get(f"gate:{name}", Key())
        called, begun, waiting = (states[name, state] for state in ("called", "begun", "waiting"))
        counted = [key.record("state").get(count) for count in ("called", "held", "waiting")]
        in_lines = sum((key.record("state").get("lines") or {}).values())
        if counted != [called, called + begun, waiting] or in_lines != waiting:
            yield f"The gate {name} miscounts its tickets."
        elif key.expires == bool(called + begun + waiting):
            yield f"The gate {name} should expire when, and only when, it has no tickets."
    for name, key in keys.items():
        run = key.record("run") if name.startswith("run:") else {}
        is_over = "dead" in run["flow"] if "flow" in run else "finished" in run
        if is_over and run.keys() & {"ticket", "tickets"}:
            yield f"The run {run['id']} has ended, but keeps a slot or a place in a line."


def _turn_problems(keys: Mapping[str, Key]) -> Iterator[str]:
    expected: Counter[tuple[str, str]] = Counter()
    for message in _messages(keys):
        if "turn" in message:
            name, priority = f"turns:{message['lane']}", str(message.get("priority", 0))
            expected.update([(name, priority), (name, f"{priority}/{message.get('group', '')}")])
    lanes = {name: key for name, key in keys.items() if name.startswith("turns:")}
    found = {(name, cell): key.record(cell)["messages"] for name, key in lanes.items() for cell in key.cells}
    for (name, cell), _ in sorted(expected.items() ^ found.items()):
        yield f"The key {name} miscounts the messages of {cell}."


def _stubs(keys: Mapping[str, Key]) -> list[list[Any]]:
    return [records.parse(text) for text in keys.get("archived", Key()).cells.values()]


def _archive_entries(keys: Mapping[str, Key]) -> Iterator[str]:
    batches = keys.get("batches", Key())
    for number in batches.cells:
        if check := batches.record(number).get("check"):
            yield _entry("batches", check, number)
    # A stub does not have its run's ID.
    listed = {entry.rpartition(" ")[0] + " ": entry for entry in keys.get("index", Key()).entries}
    for order, _, *rare in _stubs(keys):
        if rare and "guardian" in rare[0]:
            start = _entry(f"family/{rare[0]['guardian']}", order, "")
            yield listed.get(start, start)


def _archive_problems(keys: Mapping[str, Key]) -> Iterator[str]:
    batches, blocks = keys.get("batches", Key()), keys.get("blocks", Key()).cells
    archived = {(int(order), batch) for order, batch, *_ in _stubs(keys)}
    counted = {int(number): batches.record(number)["runs"] for number in batches.cells}
    for number, _ in sorted(Counter(batch for _, batch in archived).items() ^ counted.items()):
        yield f"The batch {number} miscounts its runs."
    if keys.get("archiving", Key()).record("state").get("runs", 0) != len(archived):
        yield "The archive miscounts its runs."
    steps = {
        bound: [step[:2] if isinstance(step, list) else [step, 0] for step in records.parse(text)]
        for bound, text in blocks.items()
    }
    if {f"{bound} {len(each)}" for bound, each in steps.items()} != {*keys.get("catalog", Key()).entries}:
        yield "The catalog does not agree with its blocks."
    listed = Counter(
        place
        for each in steps.values()
        for place in zip(*map(accumulate, zip(*each, strict=True)), strict=True)
    )
    yield from (f"The catalog lacks the run {place[0]}." for place in archived if listed[place] < 2)
    # Each stub beyond a run's own is a hook's, which has one entry.
    if len(listed) != len(_stubs(keys)):
        yield f"The catalog lists {len(listed)} runs and hooks, and there are {len(_stubs(keys))}."
