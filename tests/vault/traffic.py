"""Sends a marker of its own through each place that takes users' data, and looks for them in bytes."""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import zstandard

from tests.conformance import build as b
from tests.conformance.transport import Refused
from tests.world.bench import FLOWS, LEASE, begin
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.log_pb2 import StepCreated
from worldgate_server.store.codec.new_events import digest

OFFLOAD_BYTES = 4096
GUESSABLE = b.payload("yes")


class Markers:
    def __init__(self):
        self.sent = {"digest": digest("flow", GUESSABLE).encode()}

    def text(self, place):
        self.sent[place] = f"marker-{place}-end".encode()
        return f"é/{self.sent[place].decode()}"

    def data(self, place, size=0):
        return self.text(place).encode().ljust(size)

    def payload(self, place, size=0):
        return Payload(data=self.data(place, size), python_details=self.data(f"{place}-details"))

    def fingerprint(self, place, number):
        self.sent[place] = StepCreated(fingerprint=number).SerializeToString()
        return number

    def found_in(self, *blobs):
        views = [blob.replace(b"\\/", b"/") for blob in map(_inflated, blobs)]
        for _ in range(2):
            views += [decoded for view in views for decoded in _decodings(view)]
        whole = b"\n".join(views)
        return {place for place, marker in self.sent.items() if marker in whole}


def _inflated(blob):
    with suppress(zstandard.ZstdError):
        return zstandard.decompress(blob)
    return blob


def _decodings(blob):
    yield unquote_to_bytes(blob)
    yield b"\n".join(bytes.fromhex(run.decode()) for run in re.findall(rb"(?:[0-9a-f]{2}){12,}", blob))
    runs = set(re.findall(rb"[A-Za-z0-9+/_-]{12,}", blob))
    for start in range(4):
        yield b"\n".join(base64.urlsafe_b64decode(run[start:] + b"AA==") for run in _padded(runs, start))


def _padded(runs, start):
    return (run + b"A" * (-(len(run) - start) % 4) for run in runs)


async def send_everything(world, markers, name):
    """Leaves open and finished runs, messages and a schedule, with IDs that start with `name`."""
    for send in _holder, _continuation, _other_sdk, _ended, _queues:
        await send(world, _Named(markers, name), name)


class _Named:
    def __init__(self, markers, name):
        self._markers, self._name = markers, name

    def __getattr__(self, kind):
        return lambda place, *more: getattr(self._markers, kind)(f"{self._name}-{place}", *more)


async def _take(world, queue):
    return (await world.take(**FLOWS, queues=[queue], lease=LEASE)).lease_token


async def _holder(world, m, name):
    run = f"{name}-held"
    await world.start(run, queue=run, input=m.payload("input"), execution_context=m.data("context"))
    lease = await _take(world, run)
    first = {"step_name": "a", "fingerprint": m.fingerprint("short-fingerprint", 0xA1B2C3D4)}
    completion = {"run_id": run, "lease_token": lease, "known_event_count": 1, "step_id": "a#1", "attempt": 1}
    completion |= {"first": first, "result": m.payload("short-result"), "next_step_id": "b#1"}
    assert not (await world.complete_steps(completions=[completion])).declined
    for id in "answered", "refused":
        await world.send_request(run_id=run, name="ask", request_id=id, payload=m.payload(f"request-{id}"))
    await world.send_event(run_id=run, name="item", payload=m.payload("event", 2000), request_id="e")
    refused_slot = (await world.log(run))[-2].slot
    kid = {"workflow_name": "kid", "execution_context": m.data("child-context")}
    await world.append(
        run,
        b.step_retrying("b#1", data=m.payload("step-error"), extra=m.data("event-extra")),
        begin("c#1", fingerprint=m.fingerprint("fingerprint", 0xD4C3B2A1)),
        b.step_completed("c#1", data=m.payload("large-result", 2 * OFFLOAD_BYTES)),
        b.step_created("kid#1", data=m.payload("child-input"), child={"run_id": f"{run}-kid", "run": kid}),
        b.state_set(data=m.payload("state")),
        b.request_answered(name="ask", request_id="answered", data=m.payload("answer", 2000)),
        b.event_set_aside(slot=refused_slot, reason=m.text("set-aside").ljust(1500)),
        lease_token=lease,
    )
    await world.append(f"{run}-kid", b.run_failed(data=m.payload("child-error"), error_code=m.text("code")))
    await world.set_attributes(run_id=run, changes=b.changes(a="b"), extra=m.data("attributes-extra"))
    await world.write_chunk(run_id=run, name="out", chunk=m.data("chunk"))
    await world.write_chunks(run_id=run, name="out", chunks=[m.data("chunks"), m.data("large-chunk", 5000)])
    await world.cancel_run(run_id=run, reason=m.text("cancel-reason"))
    await world.reschedule(lease_token=lease, reason=m.text("flow-reason"), delay=365 * b.DAY)


async def _continuation(world, m, name):
    run = f"{name}-continued"
    await world.start(
        run, queue=run, input=m.payload("origin", 2000), execution_context=m.data("origin-context")
    )
    lease = await _take(world, run)
    await world.append(run, b.run_continued(data=m.payload("next-input")), lease_token=lease, ack=True)


async def _other_sdk(world, m, name):
    run = f"{name}-other"
    await world.create_run(
        run_id=run,
        run={"workflow_name": "flow", "sdk": "other"},
        input=GUESSABLE,
        extra=m.data("run-extra"),
        enqueue=[{"queue": "idle", "body": m.payload("first-message")}],
    )
    response = {"headers": [{"name": "x", "value": m.text("webhook-header")}], "body": m.data("webhook-body")}
    hook = {"token": f"{run}-webhook", "webhook": {"response": response}}
    await world.claim_hook(run_id=run, hook_id=f"{run}-1", hook=hook, metadata=m.payload("metadata", 2000))
    await world.resume_hook(token=hook["token"], request=True, payload=m.payload("webhook-request"))
    await world.append(run, b.hook_created(f"{run}-2", token=f"{run}-token", extra=m.data("hook-extra")))
    await world.resume_hook(token=f"{run}-token", payload=m.payload("resume"), request_id=name)
    await world.append(run, b.run_cancelled(reason=m.text("appended-reason")))


async def _ended(world, m, name):
    await world.start(f"{name}-terminated", queue="idle")
    await world.terminate_run(run_id=f"{name}-terminated", reason=m.text("terminate-reason"))
    created = {"workflow_name": "flow", "execution_context": m.data("late-context")}
    await world.append(
        f"{name}-completed", b.run_started(create_if_missing=created, data=m.payload("late-input"))
    )
    await world.write_chunk(run_id=f"{name}-completed", name="out", chunk=m.data("finished-chunk"))
    await world.append(f"{name}-completed", b.run_completed(data=m.payload("output", 2 * OFFLOAD_BYTES)))


async def _queues(world, m, name):
    await world.enqueue(
        messages=[{"queue": name, "body": m.payload("body"), "headers": {"h": m.text("header")}}]
    )
    lease = (await world.take(queues=[name])).lease_token
    await world.retry(lease_token=lease, error=m.text("message-error").ljust(3000), give_up=True)
    start = {
        "workflow_name": "flow",
        "input": m.payload("schedule"),
        "execution_context": m.data("tick-context"),
    }
    await world.set_schedule(name=name, spec={"start": start | {"queue": "idle"}, "every": 365 * b.DAY})
    await world.trigger_schedule(name=name)


async def read_everything(world):
    """Every answer that holds users' data, serialised."""
    answers = []

    async def ask(method, **fields):
        try:
            answers.append(await getattr(world, method)(**fields))
        except Refused as refusal:
            answers.append(Payload(data=refusal.message.encode()))
        return answers[-1]

    for run in (await ask("list_runs")).runs:
        for method in "get_run", "list_events", "list_steps", "list_hooks", "list_unread_events":
            await ask(method, run_id=run.run_id)
        await ask("get_run_state", run_id=run.run_id)
        await ask("explain_run", run_id=run.run_id)
        await ask("get_chunks", run_id=run.run_id, name="out")
        for id in ("answered", "refused") if run.run_id.endswith("-held") else ():
            await ask("send_request", run_id=run.run_id, name="ask", request_id=id)
    for schedule in (await ask("list_schedules")).schedules:
        await ask("get_schedule", name=schedule.name)
        await ask("list_dead_letters", queue=schedule.name)
    return [each.SerializeToString(deterministic=True) for each in answers]
