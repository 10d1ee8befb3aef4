"""A call of a registered method, beside a StartRun that waits. Both are unary gRPC calls with a key."""

import json
import uuid
from typing import Any

import grpc

from benchmarks.rows import Row
from benchmarks.stack import PYTHON_WORKER, TOKEN, stack
from benchmarks.timing import Contender, expect, rates
from examples.orders.shop.v1.orders_pb2 import CheckoutRequest, Receipt
from worldgate.v1.runs_pb2 import StartRunRequest
from worldgate.v1.runs_pb2_grpc import RunServiceStub

_AUTHORIZATION = ("authorization", f"Bearer {TOKEN}")
_ORDER: dict[str, Any] = {"customer": "ada", "items": [{"sku": "tea", "quantity": 2}]}


async def registered_method() -> list[Row]:
    worker = (*PYTHON_WORKER, "benchmarks.orders")
    async with stack(workers=[worker]) as up, grpc.aio.insecure_channel(up.address) as channel:
        runs = RunServiceStub(channel)
        checkout: Any = channel.unary_unary(
            "/shop.v1.Orders/Checkout", CheckoutRequest.SerializeToString, Receipt.FromString
        )

        async def typed() -> None:
            headers = _AUTHORIZATION, ("idempotency-key", uuid.uuid4().hex)
            expect((await checkout(CheckoutRequest(**_ORDER), metadata=headers)).total_cents, 5)

        async def plain() -> None:
            request = StartRunRequest(
                run_id=uuid.uuid4().hex,
                workflow_name="plain",
                input={"data": json.dumps(_ORDER).encode(), "content_type": "application/json"},
                wait={"seconds": 30},
            )
            response = await runs.StartRun(request, metadata=(_AUTHORIZATION,))
            expect(json.loads(response.run.output.data)["total_cents"], 5)

        both = [Contender("Typed call", typed, up.parts), Contender("StartRun", plain, up.parts)]
        ours, base = await rates(both, rounds=13, seconds=0.6)
    return [Row("A registered method, workflows a second", ours, base, ("at least", 0.9))]
