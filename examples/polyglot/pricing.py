"""The Python half of the pair: a workflow that main.go runs as a child."""

from dataclasses import dataclass

from worldgate import Step, workflow

CENTS = {"teapot": 2500, "cup": 400}


@dataclass
class Order:
    item: str
    quantity: int


@dataclass
class Quote:
    cents: int
    discount: bool


def look_up(item: str) -> int:
    return CENTS[item]


@workflow
async def quote(step: Step, order: Order) -> Quote:
    cents = order.quantity * await step.do("look up", look_up, order.item)
    return Quote(cents * 9 // 10, discount=True) if order.quantity >= 10 else Quote(cents, discount=False)
