"""Messages for the workers' consumer. A body says what the consumer is to do with it."""

from worldgate.v1.messages_pb2 import NewMessage
from worldgate.v1.queue_pb2 import EnqueueRequest
from worldgate_server.verify.workloads.caller import Caller, payload
from worldgate_server.verify.workloads.plans import JOBS, Move, name_of

_HEALTHY = (Move.STEP, Move.FLAKY, Move.CHILD)


async def messages(caller: Caller) -> None:
    """They are acknowledged, at once or after a retry, and some start a run in the same commit."""
    await _send(caller, caller.random.choices(_HEALTHY, k=caller.random.randint(1, 5)))


async def poison(caller: Caller) -> None:
    """The first fails every time."""
    await _send(caller, [Move.FAIL, Move.STEP])


async def _send(caller: Caller, bodies: list[Move]) -> None:
    batch = [
        NewMessage(queue=JOBS, key=name_of(caller.case, place), body=payload(body))
        for place, body in enumerate(bodies)
    ]
    batch[-1].delay.FromMilliseconds(caller.random.choice((0, 300)))
    await caller.call(EnqueueRequest(messages=batch, request_id=caller.new_id()))
    # Only its key tells that this is the same work.
    await caller.call(EnqueueRequest(messages=batch[:1]))
