"""The results as Markdown tables, held against the targets."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

Results = Mapping[str, Mapping[str, Any]]

ENGINES = {"worldgate": "Worldgate", "restate": "Restate", "dbos": "DBOS", "temporal": "Temporal"}
_VARIANTS = {
    "go-worker": "Worldgate, Go worker",
    "unary": "Worldgate, caller on unary gRPC",
    "connect-json": "Worldgate, caller on Connect JSON",
    "rpc": "Worldgate, caller on `/rpc`",
    "worldgate-slow-sync": "Worldgate, 1 ms added to each sync",
    "restate-slow-sync": "Restate, 1 ms added to each sync",
}
# Beyond this, something else was using the machine.
_QUIET = 0.2


def number(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _table(head: Iterable[str], rows: Iterable[Iterable[float | str]]) -> str:
    head = list(head)
    lines = [head, ["---"] * len(head), *(map(number, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _workflow_rows(results: Results) -> Iterator[list[float | str]]:
    for name, label in (ENGINES | _VARIANTS).items():
        if found := results.get(name):
            title = f"{label} {found['version']}" if name in ENGINES else label
            title += " (disturbed: measure again)" if found["other_cores_busy"] > _QUIET else ""
            idle = found["idle_mb"] if name in ENGINES else ""
            yield [title, found["per_second"], found["p50_ms"], found["p99_ms"], idle]


def _target_rows(results: Results) -> Iterator[list[float | str]]:
    def ratio(top: tuple[str, str], bottom: tuple[str, str]) -> Callable[[], tuple[float, str]]:
        def compute() -> tuple[float, str]:
            ours, theirs = results[top[0]][top[1]], results[bottom[0]][bottom[1]]
            return ours / theirs, f" ({number(ours)} / {number(theirs)})"

        return compute

    def to_restate(figure: str) -> Callable[[], tuple[float, str]]:
        return ratio(("worldgate", figure), ("restate", figure))

    def with_more_runs(figure: str) -> Callable[[], tuple[float, str]]:
        return ratio(("many-runs", f"{figure}_100000"), ("many-runs", f"{figure}_10000"))

    def plain(name: str, figure: str) -> Callable[[], tuple[float, str]]:
        return lambda: (results[name][figure], "")

    targets = [
        ("Workflows a second, to Restate's", to_restate("per_second"), "at least", 1.25),
        ("p50 ms, to Restate's", to_restate("p50_ms"), "at most", 0.75),
        ("p99 ms, to Restate's", to_restate("p99_ms"), "at most", 1),
        ("Idle MB, to Restate's", to_restate("idle_mb"), "at most", 0.75),
        (
            "Appends a second, to the script's alone",
            ratio(("appends", "exchange"), ("appends", "redis")),
            "at least",
            0.3,
        ),
        (
            "Messages a second, to Redis Streams'",
            ratio(("queue", "worldgate"), ("queue", "streams")),
            "at least",
            0.3,
        ),
        (
            "Last hundred of 2,000 steps, to the first",
            plain("long-runs", "last_to_first_2000"),
            "at most",
            1.5,
        ),
        (
            "Last hundred of 20,000 steps, to the first",
            plain("long-runs", "last_to_first_20000"),
            "at most",
            1.5,
        ),
        ("Start ms, with ten times the runs", with_more_runs("start_ms"), "at most", 1.2),
        ("List ms, with ten times the runs", with_more_runs("list_ms"), "at most", 1.2),
        ("Poll ms, with ten times the runs", with_more_runs("poll_ms"), "at most", 1.2),
        ("Gateway MB, with ten times the runs", with_more_runs("gateway_mb"), "at most", 1.05),
        (
            "Percent of a core, with 1,000 readers waiting",
            plain("idle-readers", "percent_of_a_core"),
            "at most",
            2,
        ),
    ]
    for label, compute, sense, target in targets:
        # Its measure was not taken.
        with contextlib.suppress(KeyError):
            value, parts = compute()
            met = value >= target if sense == "at least" else value <= target
            yield [label, number(value) + parts, f"{sense} {target}", "yes" if met else "**no**"]


def _other_rows(results: Results) -> Iterator[list[float | str]]:
    if "worldgate" in results:
        yield ["Redis bytes for a finished three-step run", results["worldgate"]["bytes_per_run"]]
    if timers := results.get("timers"):
        yield ["Timer lateness in ms, p50 / p99", f"{number(timers['p50_ms'])} / {number(timers['p99_ms'])}"]


def tables(results: Results) -> str:
    head = ["Three steps", "Workflows/s, 50 in flight", "p50 ms, 1 in flight", "p99 ms", "Idle server MB"]
    return "\n".join(
        [
            _table(head, _workflow_rows(results)),
            _table(["Measure", "Result", "Target", "Met"], _target_rows(results)),
            _table(["Also", "Result"], _other_rows(results)),
        ]
    )
