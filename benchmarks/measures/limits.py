"""What flow control costs: work that does without it, and work under limits that it does not reach."""

from benchmarks.rows import Row
from benchmarks.stack import PYTHON_WORKER, Stack, stack
from benchmarks.timing import Contender, expect, rates, repeat, scaled

_GROUPS = 100


def _running(up: Stack, name: str, workflow: str, group: str = "") -> Contender:
    async def work() -> None:
        expect(await up.client.execute(workflow, 0, group=group), 3)

    return Contender(name, work, up.parts)


async def limits() -> list[Row]:
    workers = [(*PYTHON_WORKER, "benchmarks.limited")]
    async with stack("No limits") as without, stack("Beside limits", workers=workers) as up:
        groups = (str(number % _GROUPS) for number in range(scaled(10_000)))

        async def add_to_backlog() -> None:
            await up.client.start("blocker", group=next(groups))

        await repeat(add_to_backlog, scaled(10_000), 50)
        base, beside, runs, steps = await rates(
            [
                without.running(),
                up.running(),
                _running(up, "Limited runs", "limited_runs", "tenant"),
                _running(up, "Limited steps", "limited_steps", "tenant"),
            ],
            # A few of them meet Redis rewriting its file.
            rounds=11,
        )
    return [
        Row(
            "Without a limit, beside 10,000 runs that wait for one, workflows a second",
            beside,
            base,
            ("at least", 0.95),
        ),
        Row("Runs under a limit that is not reached, workflows a second", runs, base, ("at least", 0.7)),
        Row("Steps under a limit that is not reached, workflows a second", steps, base, ("at least", 0.7)),
    ]
