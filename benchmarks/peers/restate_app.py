import restate

three = restate.Workflow("Three")


async def add_one(number: int) -> int:
    return number + 1


@three.main()
async def run(context: restate.WorkflowContext, number: int) -> int:
    for index in range(3):
        number = await context.run_typed(f"step {index}", add_one, number=number)
    return number


app = restate.app([three])
