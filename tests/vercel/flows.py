from worldgate import Step, WebhookResponse, workflow


@workflow
async def double(step: Step, number: int) -> int:
    return await step.do("double", lambda: number * 2)


@workflow
async def nap(step: Step, seconds: int) -> str:
    await step.sleep("nap", seconds)
    return "awake"


@workflow
async def approval(step: Step, seconds: int) -> str:
    return await step.wait_for_event("answer", timeout=seconds)


@workflow
async def called_back(step: Step, manual: bool) -> str:
    webhook = await step.webhook("callback", manual=manual)
    await step.set_attributes({"url": webhook.url})
    request = await webhook.receive()
    if manual:
        await webhook.respond(WebhookResponse(201, b"got " + request.body))
    return request.body.decode()
