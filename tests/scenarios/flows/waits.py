"""Workflows that wait: for time, events, hooks and webhooks."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from tests.scenarios.flows.job import Job, mark, ms, pass_gate, same
from tests.scenarios.flows.steps import repairable
from worldgate import (
    HookConflict,
    Step,
    StepFailed,
    WaitTimeout,
    WebhookResponse,
    workflow,
)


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
async def race(step: Step, job: Job) -> str:
    """Races step "work" (marks `entered`, passes the gate), sleep "limit" of n ms, and the event "stop".
    Step "note" then marks `winner` with "work", "limit" or "stop". It waits for the event "finish" and
    returns the winner, as the race (not the note) gave it.
    """

    async def work() -> None:
        mark(job, "entered")
        await pass_gate(job)

    async def enter(operation: Callable[..., Awaitable[Any]], *args: Any) -> None:
        """Calls it within the task, as Go must, so that the two give it the same key."""
        await operation(*args)

    entrants = {
        asyncio.create_task(enter(step.do, "work", work)): "work",
        asyncio.create_task(enter(step.sleep, "limit", ms(job.n))): "limit",
        asyncio.create_task(enter(step.wait_for_event, "stop")): "stop",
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
async def labelled(step: Step, job: Job) -> None:
    """Sets the attributes phase=waiting and owner=<text>, waits for the event "finish", then sets phase=done
    and deletes owner.
    """
    await step.set_attributes({"phase": "waiting", "owner": job.text})
    await step.wait_for_event("finish")
    await step.set_attributes({"phase": "done", "owner": None})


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
