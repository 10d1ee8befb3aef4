import sys
from datetime import timedelta

from temporalio import activity, workflow


@activity.defn
async def add_one(number: int) -> int:
    return number + 1


@workflow.defn
class Three:
    @workflow.run
    async def run(self, number: int) -> int:
        # Local activities are Temporal's fastest steps.
        for _ in range(3):
            number = await workflow.execute_local_activity(
                add_one, number, start_to_close_timeout=timedelta(seconds=60)
            )
        return number


async def work() -> None:
    from temporalio.client import Client
    from temporalio.worker import Worker

    await Worker(
        await Client.connect(sys.argv[1]), task_queue="bench", workflows=[Three], activities=[add_one]
    ).run()
