"""A Redis at its maxmemory."""

import asyncio

from tests.conformance import build as b
from tests.resilience.rig import ask, info, is_ready, replicated
from tests.support import GatewayProcess, eventually
from tests.world.bench import bench
from worldgate import Client, Worker, workflow


async def test_a_full_redis_is_not_ready_and_accepted_work_finishes_once_there_is_room(own_redis):
    bodies, full = [], asyncio.Event()

    async def work(number):
        bodies.append(number)
        await full.wait()
        return number

    @workflow
    async def job(step, number: int) -> int:
        return await step.do("work", work, number)

    with GatewayProcess(own_redis.url) as gateway:
        async with Client(gateway.address, token=gateway.token, timeout=60) as client:
            working = asyncio.create_task(Worker([job], client=client).run())
            runs = [await client.start(job, number) for number in range(5)]
            await eventually(lambda: len(bodies) == 5)
            assert await is_ready(gateway)
            ask(own_redis, "CONFIG", "SET", "maxmemory", 1)
            full.set()
            assert not await is_ready(gateway)
            await eventually(
                lambda: info(own_redis, "errorstats").get("errorstat_OOM", {}).get("count", 0) > 15
            )
            ask(own_redis, "CONFIG", "SET", "maxmemory", 0)
            assert [await run.result() for run in runs] == sorted(bodies) == list(range(5))
            assert await is_ready(gateway)
            working.cancel()
            await asyncio.wait([working])


async def test_a_gateway_started_on_a_full_redis_can_read_and_delete_runs(tmp_path):
    with replicated(tmp_path) as (primary, _), GatewayProcess(primary.url) as gateway:
        async with bench(gateway, "default", None) as world:
            await world.create("r", b.run_completed(), attributes={"a": "1"})
        ask(primary, "CONFIG", "SET", "maxmemory", 1)
        gateway.restart()
        async with bench(gateway, "default", None) as world:
            assert await world.run_ids() == ["r"]
            assert (await world.delete_run(run_id="r")).deleted
            assert await world.run_ids() == []
