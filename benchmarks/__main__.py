"""`python -m benchmarks [NAME...]` takes the measures in turn, and writes a table and a plot."""

import json
import shutil
import statistics
import subprocess
import sys
import time

from benchmarks import report
from benchmarks.processes import ROOT, TOOLS
from benchmarks.workload import Figures

MEASURES = {
    "worldgate": "measures.headline:workflows",
    "restate": "peers.restate:workflows",
    "dbos": "peers.dbos:workflows",
    "temporal": "peers.temporal:workflows",
    "worldgate-slow-sync": "measures.headline:slow_sync",
    "restate-slow-sync": "peers.restate:slow_sync",
    "go-worker": "measures.headline:go_worker",
    "unary": "measures.transports:unary",
    "connect-json": "measures.transports:connect_json",
    "rpc": "measures.transports:rpc",
    "appends": "measures.appends:appends",
    "queue": "measures.queue:queue",
    "long-runs": "measures.growth:long_runs",
    "many-runs": "measures.growth:many_runs",
    "idle-readers": "measures.waiting:idle_readers",
    "timers": "measures.waiting:timers",
}
# A shared machine's speed drifts, so the two that the targets compare take turns, and the medians count.
_RIVALS = ["worldgate", "restate"]
_TURNS = 3
RESULTS = ROOT / "benchmarks/results"
_PEERS_PYTHON = TOOLS / "peers/bin/python"


def take(name: str) -> Figures:
    python = _PEERS_PYTHON if MEASURES[name].startswith("peers.") else sys.executable
    file = RESULTS / f"{name}.json"
    command = [python, "-m", "benchmarks.one", MEASURES[name], file]
    subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    figures: Figures = json.loads(file.read_text())
    return figures


def medians(turns: list[Figures]) -> Figures:
    return {
        key: value if isinstance(value, str) else statistics.median(float(turn[key]) for turn in turns)
        for key, value in turns[0].items()
    }


def main(names: list[str]) -> None:
    if unknown := set(names) - set(MEASURES):
        sys.exit(f"There is no measure {', '.join(sorted(unknown))}. Choose from: {' '.join(MEASURES)}")
    if not names:
        names = list(MEASURES)
        if not shutil.which("temporal"):
            print("Leaving out Temporal, of which no native build was found for this machine.")
            names.remove("temporal")
    RESULTS.mkdir(exist_ok=True)
    if set(_RIVALS) <= set(names):
        names = _RIVALS * _TURNS + [name for name in names if name not in _RIVALS]
    turns: dict[str, list[Figures]] = {name: [] for name in names}
    for number, name in enumerate(names, 1):
        print(f"[{number}/{len(names)}] {name} ", end="", flush=True)
        start = time.monotonic()
        turns[name].append(figures := take(name))
        shown = ", ".join(f"{key} {report.number(value)}" for key, value in figures.items())
        print(f"({time.monotonic() - start:.0f} s): {shown}", flush=True)

    results = {name: medians(taken) for name, taken in turns.items()}
    table = report.tables(results)
    (RESULTS / "table.md").write_text(table)
    print(f"\n{table}")
    if engines := {label: results[name] for name, label in report.ENGINES.items() if name in results}:
        plot = (_PEERS_PYTHON, "-m", "benchmarks.plot", RESULTS / "plot.svg")
        subprocess.run(plot, cwd=ROOT, input=json.dumps(engines), text=True, check=True)
    print(f"The results are in {RESULTS.relative_to(ROOT)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
