"""Workflows about steps, their failures and children."""

import asyncio
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.scenarios.flows.job import QUICK, Job, mark, ms, pass_gate, same
from worldgate import (
    FatalError,
    Retry,
    Step,
    StepFailed,
    current_step,
    workflow,
)


@workflow
async def echo(step: Step, value: Any) -> Any:
    """The input is any JSON value. Step "echo" returns it, and the workflow returns the step's result."""
    return await step.do("echo", same, value)


@workflow
async def count(step: Step, job: Job) -> int:
    """For i in 1..n, step "add" marks `add` with the text i and returns total + i. Returns the total."""

    async def add(total: int, i: int) -> int:
        mark(job, "add", i)
        return total + i

    total = 0
    for i in range(1, job.n + 1):
        total = await step.do("add", add, total, i)
    return total


@workflow
async def gated(step: Step, job: Job) -> int:
    """Step "first" marks `first`. Step "gate" marks `entered`, passes the gate and returns the process ID;
    if it is told to stop first, it marks `stopped`. Step "last" marks `last`. Returns the result of "gate".
    """

    async def gate() -> int:
        mark(job, "entered")
        try:
            await pass_gate(job)
        except asyncio.CancelledError:
            mark(job, "stopped")
            raise
        return os.getpid()

    await step.do("first", mark, job, "first")
    pid = await step.do("gate", gate)
    await step.do("last", mark, job, "last")
    return pid


@workflow
async def flaky(step: Step, job: Job) -> int:
    """Step "try" (3 attempts, quick retries) marks `try` with "<attempt> <idempotency key>". On attempts up
    to n it fails with the message "attempt <attempt> failed", fatally if text is "fatal". Later it returns
    the attempt, which the workflow returns.
    """

    def attempt() -> int:
        context = current_step()
        mark(job, "try", f"{context.attempt} {context.idempotency_key}")
        if context.attempt <= job.n:
            raise (FatalError if job.text == "fatal" else OSError)(f"attempt {context.attempt} failed")
        return context.attempt

    return await step.do("try", attempt, retry=Retry(attempts=3, delay=QUICK))


@workflow
async def overdue(step: Step, job: Job) -> None:
    """Step "slow" (2 attempts, quick retries, time limit 100 ms) marks `slow` and waits to be stopped."""

    async def slow() -> None:
        mark(job, "slow")
        await asyncio.Event().wait()

    await step.do("slow", slow, retry=Retry(attempts=2, delay=QUICK), timeout=ms(100))


@workflow
async def sized(step: Step, job: Job) -> str:
    """Step "make" (default retries) marks `make` and returns n times "x", which the workflow returns."""

    def make() -> str:
        mark(job, "make")
        return "x" * job.n

    return await step.do("make", make)


@workflow
async def unencodable(step: Step, job: Job) -> None:
    """Step "make" (default retries) marks `make` and returns the float NaN."""

    def make() -> float:
        mark(job, "make")
        return float("nan")

    await step.do("make", make)


@workflow
async def odd_error(step: Step, job: Job) -> None:
    """Step "fail" fails fatally with the message "odd", a NUL, invalid UTF-8, and n times "x"."""

    def fail() -> None:
        raise FatalError("odd\0\udcff" + "x" * job.n)

    await step.do("fail", fail)


@workflow
async def named(step: Step, job: Job) -> str:
    """A step whose name is text writes text to the stream of that name, closes it, and returns text."""

    async def write() -> str:
        stream = current_step().stream(job.text)
        await stream.write(job.text)
        await stream.close()
        return job.text

    return await step.do(job.text, write)


@workflow
async def fan_out(step: Step, job: Job) -> list[int]:
    """Runs n steps "square" at once. The one for i in 0..n-1 marks `square` with i, passes the gate and
    returns i * i. Returns the results in order of i.
    """

    async def square(i: int) -> int:
        mark(job, "square", i)
        await pass_gate(job)
        return i * i

    return await asyncio.gather(*(step.do("square", square, i) for i in range(job.n)))


@workflow
async def streamer(step: Step, job: Job) -> int:
    """Step "write" writes the chunks "0" to "<n-1>" to the stream "out", one write each, and closes it.
    Returns n.
    """

    async def write() -> None:
        stream = current_step().stream("out")
        for i in range(job.n):
            await stream.write(str(i))
        await stream.close()

    await step.do("write", write)
    return job.n


@dataclass
class Delegation:
    """In JSON: {"workflow": ..., "input": ..., "queue": ..., "id": ...}. The last two have defaults."""

    workflow: str
    input: Any = None
    queue: str = ""
    id: str = ""


@workflow
async def parent(step: Step, order: Delegation) -> Any:
    """The input is a Delegation. Runs that workflow as the child "child", and returns
    {"output": its output} or, if it fails, {"error": the error's text}.
    """
    try:
        output = await step.child("child", order.workflow, order.input, queue=order.queue, id=order.id)
        return {"output": output}
    except StepFailed as failure:
        return {"error": str(failure)}


@workflow
async def strict_parent(step: Step, order: Delegation) -> Any:
    """Runs the child as `parent` does, and ends as that does."""
    return await step.child("child", order.workflow, order.input, id=order.id)


@workflow
async def repairable(step: Step, job: Job) -> str:
    """Step "first" marks `first`. Step "fragile" marks `fragile`, then fails fatally with "not repaired"
    unless the file `<dir>/gate` exists. If it failed, step "undo" marks `undo` and the workflow fails with
    the error of "fragile". Otherwise it returns "repaired".
    """

    def fragile() -> None:
        mark(job, "fragile")
        if not Path(job.dir, "gate").exists():
            raise FatalError("not repaired")

    await step.do("first", mark, job, "first")
    try:
        await step.do("fragile", fragile)
    except StepFailed:
        await step.do("undo", mark, job, "undo")
        raise
    return "repaired"


@workflow
async def payroll(step: Step, job: Job) -> list[str]:
    """Two branches, for "ann" and "bob", each run step "look up" and then step "pay", which marks `pay` with
    "<name> <idempotency key>" and returns the name. Ann's "look up" fails fatally with "not repaired" unless
    the file `<dir>/repaired` exists, and Bob's passes the gate. If text is "in turn", Bob's branch first
    waits for Ann's. After Bob's, the workflow sleeps 10 ms and step "tally" marks `tally`. It then waits for
    Ann's, step "report" marks `report` with "true" or "false", and it returns both results or Ann's error.
    """

    async def look_up(who: str) -> None:
        if who != "ann":
            await pass_gate(job)
        elif not Path(job.dir, "repaired").exists():
            raise FatalError("not repaired")

    def transfer(who: str) -> str:
        mark(job, "pay", f"{who} {current_step().idempotency_key}")
        return who

    async def pay(who: str) -> str:
        if who == "bob" and job.text == "in turn":
            await asyncio.wait([ann])
        await step.do("look up", look_up, who)
        return await step.do("pay", transfer, who)

    ann = asyncio.create_task(pay("ann"))
    second = await asyncio.create_task(pay("bob"))
    await step.sleep("rest", QUICK)
    await step.do("tally", mark, job, "tally")
    await asyncio.wait([ann])
    await step.do("report", mark, job, "report", "false" if ann.exception() else "true")
    return [ann.result(), second]


@workflow
async def pool(step: Step, job: Job) -> dict[int, int]:
    """Two branches take the items 0 to n-1 as they get free, and go on past failures. Step "copy" returns its
    item: for 0 only if the file `<dir>/repaired` exists, failing fatally with "not repaired" otherwise, and
    for the others after the gate. Returns each item's result, or the error.
    """
    items, results, failures = iter(range(job.n)), {}, []

    async def copy(item: int) -> int:
        if item:
            await pass_gate(job)
        elif not Path(job.dir, "repaired").exists():
            raise FatalError("not repaired")
        return item

    async def work() -> None:
        for item in items:
            try:
                results[item] = await step.do("copy", copy, item)
            except StepFailed as failure:
                failures.append(failure)

    await asyncio.gather(work(), work())
    if failures:
        raise failures[0]
    return results


@workflow
async def fallback(step: Step, job: Job) -> str:
    """Step "card" marks `card` and fails fatally. The workflow handles that with `repairable` as the child
    "invoice", and ends as that does.
    """

    def card() -> str:
        mark(job, "card")
        raise FatalError("declined")

    try:
        return await step.do("card", card)
    except StepFailed:
        return await step.child("invoice", repairable, job)


@workflow
async def lineage(step: Step, job: Job) -> str:
    """Starts n branches, each within the last. The innermost runs `echo` of text as the child "leaf"."""

    async def descend(depth: int) -> str:
        if depth:
            return await asyncio.create_task(descend(depth - 1))
        return await step.child("leaf", echo, job.text)

    return await descend(job.n)


@workflow
async def siblings(step: Step, job: Job) -> None:
    """Runs two steps at once. "sibling" (2 attempts, quick retries) marks `sibling` with its attempt; the
    first waits to be stopped, the second fails, and the third succeeds. "fragile" waits for that mark, and
    fails fatally with "not repaired" unless the file `<dir>/gate` exists.
    """

    async def sibling() -> None:
        mark(job, "sibling", attempt := current_step().attempt)
        if attempt == 1:
            await asyncio.Event().wait()
        if attempt == 2:
            raise OSError("not yet")

    async def fragile() -> None:
        while not Path(job.dir, "sibling").exists():
            await asyncio.sleep(0.01)
        if not Path(job.dir, "gate").exists():
            raise FatalError("not repaired")

    await asyncio.gather(
        step.do("sibling", sibling, retry=Retry(attempts=2, delay=QUICK)), step.do("fragile", fragile)
    )


@workflow
async def changing(step: Step, job: Job) -> str:
    """Stands in for a release that renames a step. Its one step marks `step`, and is named "new" if the file
    `<dir>/changed` exists, else "old". It then waits for the event "finish" and returns the step's name.
    """
    name = "new" if Path(job.dir, "changed").exists() else "old"
    await step.do(name, mark, job, "step")
    await step.wait_for_event("finish")
    return name


@workflow
async def blocking(step: Step, job: Job) -> None:
    """Step "block" marks `block` and blocks its thread for n ms."""

    def block() -> None:
        mark(job, "block")
        time.sleep(job.n / 1000)

    await step.do("block", block)
