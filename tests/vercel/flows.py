from worldgate import Step, workflow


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
