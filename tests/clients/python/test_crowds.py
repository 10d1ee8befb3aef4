"""Runs whose results are committed together behave as one that is alone."""

import asyncio
import gc
import weakref
from contextvars import ContextVar
from typing import Annotated

from pydantic import PlainSerializer

from tests.support import eventually
from worldgate import workflow

CURRENCY = ContextVar("currency", default="unset")


async def test_an_output_is_encoded_with_the_workers_context_variables(local_world):
    both = asyncio.Barrier(2)

    @workflow
    async def flow(step) -> Annotated[str, PlainSerializer(lambda amount: f"{amount} {CURRENCY.get()}")]:
        await step.do("meet", both.wait)
        return "5"

    CURRENCY.set("EUR")
    async with local_world.running(flow) as client:
        outputs = await asyncio.gather(client.execute("flow"), client.execute("flow"))
    assert outputs == ["5 EUR", "5 EUR"]


async def test_an_idle_worker_keeps_nothing_of_its_last_batch(local_world):
    both, arguments = asyncio.Barrier(2), weakref.WeakSet()

    class Argument:
        pass

    async def meet(argument):
        arguments.add(argument)
        await both.wait()

    def are_freed():
        if arguments:
            gc.collect()
        return not arguments

    @workflow
    async def flow(step):
        await step.do("meet", meet, Argument())

    async with local_world.running(flow) as client:
        await asyncio.gather(client.execute(flow), client.execute(flow))
        await eventually(are_freed)
