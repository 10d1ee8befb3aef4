"""The workflows and consumers of the scenario suite. `clients/go/internal/scenarioworker` is their Go twin.

A workflow's input is a Job, unless its docstring says otherwise. To "mark x" is to append one line to the
file `<dir>/x`; the line is the process ID unless another text is given. To "pass the gate" is to wait,
looking every 10 ms, until the file `<dir>/gate` exists. "Quick retries" start at a delay of 10 ms.
"""

import asyncio
import os
import signal
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from worldgate import (
    Batch,
    FatalError,
    HookConflict,
    Retry,
    Step,
    StepFailed,
    WaitTimeout,
    WebhookResponse,
    consumer,
    current_step,
    workflow,
)

QUICK = timedelta(milliseconds=10)


@dataclass
class Job:
    """In JSON: {"dir": ..., "n": ..., "text": ...}. Any field may be absent."""

    dir: str = ""
    n: int = 0
    text: str = ""


def mark(job: Job, name: str, text: object = None) -> None:
    with Path(job.dir, name).open("a") as file:
        file.write(f"{os.getpid() if text is None else text}\n")


async def pass_gate(job: Job) -> None:
    while not Path(job.dir, "gate").exists():
        await asyncio.sleep(0.01)


async def same(value: Any) -> Any:
    return value


def ms(n: int) -> timedelta:
    return timedelta(milliseconds=n)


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
async def nap(step: Step, job: Job) -> str:
    """Step "before" marks `before`; sleep "nap" lasts n ms; step "after" marks `after`. Returns "rested"."""
    await step.do("before", mark, job, "before")
    await step.sleep("nap", ms(job.n))
    await step.do("after", mark, job, "after")
    return "rested"


@workflow
async def collect(step: Step, job: Job) -> list[Any]:
    """Step "gate" marks `entered` and passes the gate. Then it waits n times for the event "item", with no
    time limit, and returns the list of their values.
    """

    async def gate() -> None:
        mark(job, "entered")
        await pass_gate(job)

    await step.do("gate", gate)
    return [await step.wait_for_event("item") for _ in range(job.n)]


@workflow
async def patient(step: Step, job: Job) -> Any:
    """Waits n ms at most for the event "answer". Returns its value, or "timed out"."""
    try:
        return await step.wait_for_event("answer", timeout=ms(job.n))
    except WaitTimeout:
        return "timed out"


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
async def race(step: Step, job: Job) -> str:
    """Races step "work" (marks `entered`, passes the gate), sleep "limit" of n ms, and the event "stop".
    Step "note" then marks `winner` with "work", "limit" or "stop". It waits for the event "finish" and
    returns the winner, as the race (not the note) gave it.
    """

    async def work() -> None:
        mark(job, "entered")
        await pass_gate(job)

    entrants = {
        asyncio.create_task(step.do("work", work)): "work",
        asyncio.create_task(step.sleep("limit", ms(job.n))): "limit",
        asyncio.create_task(step.wait_for_event("stop")): "stop",
    }
    (first,), losers = await asyncio.wait(entrants, return_when=asyncio.FIRST_COMPLETED)
    for loser in losers:
        loser.cancel()
    await step.do("note", mark, job, "winner", entrants[first])
    await step.wait_for_event("finish")
    return entrants[first]


@workflow
async def stamps(step: Step, job: Job) -> str:
    """Takes the replay-safe time in Unix ms, a random number and a UUID, joined by spaces. Step "note" marks
    `stamps` with that text. It waits for the event "finish" and returns the text.
    """
    text = f"{round((await step.now()).timestamp() * 1000)} {step.random()} {step.uuid()}"
    await step.do("note", mark, job, "stamps", text)
    await step.wait_for_event("finish")
    return text


@workflow
async def hooked(step: Step, job: Job) -> Any:
    """Creates the hook "inbox" with the token text, or a random one if text is empty, and returns "conflict"
    if the token is taken. Step "publish" marks `token` with the token. It receives n payloads, disposes of
    the hook, waits for the event "finish" and returns the list of payloads.
    """
    try:
        hook = await step.hook("inbox", token=job.text or None)
    except HookConflict:
        return "conflict"
    await step.do("publish", mark, job, "token", hook.token)
    payloads = [await hook.receive() for _ in range(job.n)]
    await hook.dispose()
    await step.wait_for_event("finish")
    return payloads


@workflow
async def called_back(step: Step, job: Job) -> str:
    """Creates the manual webhook "callback". Step "publish" marks `url` with its URL. It answers the request
    with status 201, the header `x-flow: called-back` and the body "got <request body>", and returns
    "<method> <request body>".
    """
    webhook = await step.webhook("callback", manual=True)
    await step.do("publish", mark, job, "url", webhook.url)
    request = await webhook.receive()
    await webhook.respond(WebhookResponse(201, b"got " + request.body, {"x-flow": "called-back"}))
    return f"{request.method} {request.body.decode()}"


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


@workflow
async def labelled(step: Step, job: Job) -> None:
    """Sets the attributes phase=waiting and owner=<text>, waits for the event "finish", then sets phase=done
    and deletes owner.
    """
    await step.set_attributes({"phase": "waiting", "owner": job.text})
    await step.wait_for_event("finish")
    await step.set_attributes({"phase": "done", "owner": None})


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
async def tidy(step: Step, job: Job) -> Any:
    """Creates the hook "inbox" with the token "in", and runs `repairable` as the child "work" with the ID
    "work". Whatever comes of that, it creates the hook "late" with the token "late". If the child failed, it
    disposes of "inbox", step "undo" does nothing, and the workflow fails with the child's error. Otherwise it
    receives a payload from "inbox", disposes of it, waits for the event "finish" and returns the payload.
    """
    hook = await step.hook("inbox", token="in")
    try:
        await step.child("work", repairable, job, id="work")
    except StepFailed:
        await step.hook("late", token="late")
        await hook.dispose()
        await step.do("undo", same, None)
        raise
    await step.hook("late", token="late")
    payload = await hook.receive()
    await hook.dispose()
    await step.wait_for_event("finish")
    return payload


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
async def usurper(step: Step, job: Job) -> list[Any]:
    """Takes the token text by force for the hook "inbox", and waits for the event "go". It then receives n
    times, waits for the event "finish", and returns the list of payloads, with "lost" for each conflict.
    """
    hook = await step.hook("inbox", token=job.text, force=True)
    await step.wait_for_event("go")
    payloads = []
    for _ in range(job.n):
        try:
            payloads.append(await hook.receive())
        except HookConflict:
            payloads.append("lost")
    await step.wait_for_event("finish")
    return payloads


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


@consumer("jobs", batch_size=10, max_retries=2, retry_delay=QUICK)
async def on_jobs(batch: Batch[Job]) -> None:
    """Batches of 10, 2 retries, 10 ms apart. For each message in turn it marks `seen` with
    "<message ID> <attempt>", where the ID is the command ID, and then acts on the body's text:

    - "ack": acknowledges the message.
    - "retry": on attempts up to n, asks for this message alone to be retried in 10 ms.
    - "fail": on attempts up to n, fails the batch with "cannot handle <ID>", after every message's turn.
    - "crash": kills its own process with SIGKILL, unless the file `<dir>/gate` exists.
    - "start": acknowledges and starts `count` (input: the body; run ID: the command ID), in one commit.
    - "event": acknowledges and sends the run "target" the event "item" with the value n, in one commit.
    - "forward": acknowledges and sends the body to the queue "forwarded", in one commit.
    - anything else: nothing, so the message is acknowledged with its batch.
    """
    failure = ""
    for message in batch:
        job = message.body
        mark(job, "seen", f"{message.id} {message.attempt}")
        match job.text:
            case "ack":
                await message.ack()
            case "retry" if message.attempt <= job.n:
                await message.retry(delay=QUICK)
            case "fail" if message.attempt <= job.n:
                failure = f"cannot handle {message.id}"
            case "crash" if not Path(job.dir, "gate").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            case "start":
                await message.ack_and_start(count, job)
            case "event":
                await message.ack_and_send_event("target", "item", job.n)
            case "forward":
                await message.ack_and_send("forwarded", job)
    if failure:
        raise OSError(failure)


@consumer("forwarded", batch_size=3, max_wait=timedelta(seconds=1))
async def on_forwarded(batch: Batch[Job]) -> None:
    """Batches of 3, waiting up to 1 s for one to fill. Marks `batches`, in the first message's dir, with the
    batch's size.
    """
    mark(batch[0].body, "batches", len(batch))


@consumer("disposable", max_retries=0, dead_letter=False)
async def on_disposable(batch: Batch[Job]) -> None:
    """No retries, and deletion in place of dead letters. Marks `seen` as `on_jobs` does, then fails."""
    for message in batch:
        mark(message.body, "seen", f"{message.id} {message.attempt}")
    raise OSError("cannot handle anything")
