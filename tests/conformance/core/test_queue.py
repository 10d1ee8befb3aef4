from datetime import UTC, datetime

from tests.conformance import build as b
from worldgate.v1.messages_pb2 import DEDUPE_NONE


def message(**fields):
    return {"run_id": "r", "key": "wake:r", "dedupe": DEDUPE_NONE, **fields}


async def test_a_delayed_message_can_be_cancelled_once(world):
    await world.create("r")
    (queued,) = (await world.enqueue(messages=[message(not_before=datetime.now(UTC) + b.HOUR)])).enqueued
    await world.cancel_message(message={"message_id": queued.message_id})
    for message_id in queued.message_id, "unknown":
        with world.refused("MESSAGE_NOT_FOUND"):
            await world.cancel_message(message={"message_id": message_id})


async def test_a_batch_gets_one_distinct_message_id_for_each_item(world):
    await world.create("r")
    batch = await world.enqueue(messages=[message(), message(), message(step_id="s"), message(run_id="x")])
    assert len({queued.message_id for queued in batch.enqueued} - {""}) == 4
