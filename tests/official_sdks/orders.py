"""The same workflows and commands as in app/. Each command prints its result as JSON."""

import asyncio
import json
import logging
import os

import pydantic
from vercel import workflow as sdk

import worldgate.vercel_sdk

worldgate.vercel_sdk.install()
flows = sdk.Workflows(namespace=os.environ.get("WORKFLOW_QUEUE_NAMESPACE"))


class Approval(sdk.BaseHook, pydantic.BaseModel):
    by: str


def mark(name):
    with open(f"{os.environ['FOLDER']}/marks", "a") as marks:
        print(name, file=marks)


@flows.step
async def pack(item: int):
    mark(f"pack {item}")
    return item * 10


@flows.step
async def charge():
    mark("charge")
    if sdk.get_step_metadata().attempt == 1:
        raise sdk.RetryableError("The bank is busy", retry_after="1s")
    return "charged"


@flows.step
async def slow(name: str):
    mark(name)
    while not os.path.exists(f"{os.environ['FOLDER']}/{name}"):
        await asyncio.sleep(0.02)
    mark(f"{name} done")


@flows.step
async def announce(words: list[str]):
    mark("announce")
    writer = sdk.get_writable()
    for word in words:
        await writer.write(word)
    await writer.close()


@flows.step
async def decline():
    mark("decline")
    raise sdk.FatalError("The card was declined")


@flows.step
async def spawn(item: int):
    return (await sdk.start(child, item)).run_id


@flows.step
async def listen(run_id: str):
    return [word async for word in sdk.get_run(run_id).readable()]


@flows.step
async def look(run_id: str):
    await sdk.get_run(run_id).status()
    await slow.func("look")


@flows.workflow
async def order(token: str):
    approval = Approval.wait(token=token)
    packed = await asyncio.gather(*(pack(item) for item in range(1, 7)))
    await sdk.set_attributes({"stage": "packed"})
    payment = await charge()
    await slow("label")
    await slow("ship")
    await sdk.sleep("1s")
    by = (await approval).by
    await announce(["shipped", by])
    return {"packed": packed, "payment": payment, "by": by}


@flows.workflow
async def approve(token: str):
    return [(await Approval.wait(token=token)).by, await pack(1)]


@flows.workflow
async def fail():
    await decline()


@flows.workflow
async def oversize():
    return sdk.random().randbytes(1_000_000)


@flows.workflow
async def child(item: int):
    await announce(["packing"])
    return await pack(item)


@flows.workflow
async def parent():
    words = await listen(await spawn(1))
    children = await asyncio.gather(spawn(2), spawn(3))
    return [words, await asyncio.gather(*(sdk.get_run(run_id).return_value() for run_id in children))]


@flows.workflow
async def busy(other_run_id: str):
    await sdk.get_run(await spawn(1)).return_value()
    await look(other_run_id)


async def lose(*_, **__):
    return ""


async def main(command, *arguments):
    if os.environ.get("LOSE_MESSAGES"):
        sdk._internal.world.get_world().queue = lose
    match command, *arguments:
        case ["serve"]:
            logging.basicConfig(level=logging.INFO)
            await worldgate.vercel_sdk.serve(concurrency=int(os.environ.get("WORLDGATE_CONCURRENCY", 100)))
        case "start", name, *input:
            result = (await sdk.start(globals()[name], *input)).run_id
        case "resume", token, by:
            result = (await Approval(by=by).resume(token)).run_id
        case "result", run_id:
            result = await sdk.get_run(run_id).return_value()
        case "stream", run_id:
            result = [word async for word in sdk.get_run(run_id).readable()]
    print(json.dumps(result))
