import asyncio
import time
from pathlib import Path

import pytest
from starlette.responses import HTMLResponse, PlainTextResponse

from tests.support import WORLDGATE, Process, eventually
from tests.vercel.flows import approval, double, nap
from tests.vercel.rig import DAY, HOUR, MINUTE
from worldgate import Client, RunFailed, Step, Worker, workflow
from worldgate.v1.messages_pb2 import NewMessage
from worldgate.v1.queue_pb2 import EnqueueRequest, EnqueueResponse
from worldgate.v1.runs_pb2 import GetRunRequest, GetRunResponse
from worldgate_server.vercel import HTTP
from worldgate_server.world import deployments


def on(deployment_id):
    return {"VERCEL_DEPLOYMENT_ID": deployment_id, "VERCEL_ENV": "production"}


async def deployment_of(client, **options):
    run = await client.start(double, 1, **options)
    return (await client.call(GetRunRequest(run_id=run.id), GetRunResponse)).run.deployment_id


async def test_a_run_is_delivered_only_to_the_deployment_that_started_it(rig):
    run = await (await rig.deploy(approval, env=on("dpl_old"))).start(approval, DAY)
    await rig.push_all(deployment="dpl_old")
    old = rig.function_url
    new = await rig.deploy(approval, env=on("dpl_new"))
    await new.run(run.id).send_event("answer", "yes")
    assert {message.deployment for message in rig.queues.messages} == {"dpl_old"}
    await rig.push_all()
    assert await run.status() == "running"
    await rig.skip(MINUTE)
    await rig.push_all(url=old, deployment="dpl_old")
    assert await run.status() == "completed"


@pytest.mark.parametrize("sleep", [DAY, 8 * DAY], ids=["in the queue", "in QStash"])
async def test_a_run_whose_deployment_is_gone_fails_with_a_mismatch(rig, sleep):
    run = await (await rig.deploy(nap, env=on("dpl_old") | rig.qstash_env)).start(nap, sleep)
    await rig.push_all()
    rig.queues.deleted_deployments.add("dpl_old")
    await rig.deploy(nap, env=on("dpl_new") | rig.qstash_env)
    await rig.skip(sleep + 6 * MINUTE)
    await (rig.qstash.ring(rig.http) if rig.qstash.timers else rig.sweep())
    assert await run.status() == "failed"
    with pytest.raises(RunFailed, match="Deployment mismatch: this is pinned to dpl_old") as failure:
        await run.result()
    assert failure.value.type == "DeploymentMismatch"
    assert rig.outbox() == []


async def test_a_message_for_a_deployment_that_is_gone_becomes_a_dead_letter(rig):
    client = await rig.deploy(nap, env=on("dpl_new"))
    rig.queues.deleted_deployments.add("dpl_old")
    message = NewMessage(queue="photos", deployment_id="dpl_old")
    await client.call(EnqueueRequest(messages=[message]), EnqueueResponse)
    (letter,) = [letter async for letter in client.queue("photos").dead_letters()]
    assert "Deployment mismatch" in letter.reason and rig.outbox() == []


async def test_a_self_hosted_deployment_is_not_named_to_vercel(rig):
    rig.queues.deleted_deployments.add("v1")
    run = await rig.world(WORLDGATE_DEPLOYMENT_ID="v2").client.start(double, 1, deployment="v1")
    await rig.deploy(double, env={"WORLDGATE_DEPLOYMENT_ID": "v1"})
    assert await rig.finish(run) == 2


async def test_the_latest_deployment_is_asked_for_once_an_hour_in_production(rig, monkeypatch):
    client = rig.world(**on("dpl_old")).client
    rig.site = HTTP(rig.world(**on("dpl_new")))
    assert await deployment_of(client) == "dpl_old"
    assert await deployment_of(client, latest=True, deployment="dpl_named") == "dpl_named"
    assert await deployment_of(client, latest=True) == "dpl_new"
    assert rig.queues.messages[-1].deployment == "dpl_new"
    rig.site = PlainTextResponse("dpl_newer")
    assert await deployment_of(client, latest=True) == "dpl_new"

    class AnHourLater:
        monotonic = staticmethod(lambda: time.monotonic() + HOUR)

    monkeypatch.setattr(deployments, "time", AnHourLater)
    assert await deployment_of(client, latest=True) == "dpl_newer"
    preview = rig.world(**on("dpl_preview") | {"VERCEL_ENV": "preview"}).client
    assert await deployment_of(preview, latest=True) == "dpl_preview"


async def test_a_failure_to_find_the_latest_is_logged_and_not_kept(rig, caplog):
    client = rig.world(**on("dpl_own")).client
    answers = [
        PlainTextResponse("no", 404),
        PlainTextResponse(" "),
        PlainTextResponse("x" * 257),
        HTMLResponse("<p>"),
    ]
    for rig.site in answers:
        assert await deployment_of(client, latest=True) == "dpl_own"
    assert caplog.text.count("The latest deployment is unknown") == len(answers)
    rig.site = PlainTextResponse("dpl_new")
    assert await deployment_of(client, latest=True) == "dpl_new"


async def test_in_a_rolling_release_old_runs_finish_on_old_code(gateway, namespace):
    @workflow(name="approval")
    async def new_code(step: Step, seconds: int) -> str:
        return "new code says " + await step.wait_for_event("answer")

    old_worker = Process(
        *(*WORLDGATE, "worker", "flows", "--deployment", "v1"),
        env=gateway.client_env(namespace),
        cwd=Path(__file__).parent,
    )
    async with Client(gateway.address, token=gateway.token, namespace=namespace, timeout=60) as client:
        old, new = [await client.start(approval, DAY, deployment=name) for name in ("v1", "v2")]
        await asyncio.gather(old.send_event("answer", "yes"), new.send_event("answer", "yes"))
        async with Worker([new_code], client=client, deployment="v2"):
            assert await new.result() == "new code says yes"
            assert await old.status() == "pending"
            with old_worker:
                await eventually(lambda: "ready" in old_worker.output)
                assert await old.result() == "yes"
