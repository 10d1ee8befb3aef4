"""The scripts' shortcut for plain runs stores and announces what their libraries would."""

import asyncio
import json
import re

import pytest

from tests.conformance import build as b
from tests.support import eventually
from tests.vault.worlds import Worlds
from tests.world.bench import FLOWS, begin
from tests.world.test_completions import completion
from tests.world.test_parties import is_seating
from worldgate_server.store.script_calls import ScriptCalls

_TIMES_AND_SECRETS = re.compile(r"\b[0-9a-f]{33}\b|\b\d{13,16}\b|(?<=^\[)\d+|(?<=^lane:)\d+")


def timeless(value):
    """With records as dictionaries, since Lua writes their fields in any order."""
    if isinstance(value, bytes):
        value = json.loads(value) if value.startswith(b"{") else value.decode()
    if isinstance(value, dict):
        return {timeless(key): timeless(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [timeless(each) for each in value]
    return _TIMES_AND_SECRETS.sub("#", str(value))


async def story(redis, prefix, told, steps, *, is_spoilt, beside=(), **options):
    """What each commit stores and announces. A second member takes a call off the shortcut."""
    with redis.client() as connection:

        def state():
            key, news = f"{{{prefix}:default}}:", sorted(timeless(" ".join(told).split()))
            told.clear()
            parts = connection.hgetall(key + "run:r"), connection.lrange(key + "log:r", 0, -1)
            record = timeless(parts[0])
            # It is there if the millisecond turned while the script ran.
            record["run"].pop("created", None)
            return record, timeless(parts[1]), timeless(connection.zrange(key + "index", 0, -1)), news

        async with Worlds(redis, prefix=prefix) as worlds:
            world = worlds()
            # Otherwise the start polls, and a brief one that has polled answers in full.
            world.inner.context.notifications.listening = True
            await world.start("old", queue="elsewhere")
            await world.terminate_run(run_id="old")
            receiving = asyncio.create_task(
                world.receive(**FLOWS, worker_id="w", wait=b.LONG, max_messages=2)
            )
            await eventually(lambda: is_seating(world))
            told.clear()
            ids = ["r", "old"] if is_spoilt else ["r"]
            starting = asyncio.gather(*(world.start(id, wait=b.LONG, **options) for id in ids))
            (delivery,) = (await receiving).deliveries
            lease, states, known = delivery.lease_token, [state()], 1
            if beside:
                await world.append("r", b.run_started(), *beside, lease_token=lease)
                known = len(await world.log())
            for number in range(1, steps + 1):
                following, first = number < steps and f"add#{number + 1}", known == 1
                own = completion(lease, known, f"add#{number}", following, first=first)
                spoiler = [own | {"run_id": "absent"}] * is_spoilt
                answer = await world.complete_steps(completions=[own, *spoiler])
                assert list(answer.declined) == [1] * is_spoilt
                states.append(state())
                known += 6 if first else 3
            run = (await starting)[0].run
            counted = [(each.workflow, each.finished) for each in world.inner.context.db.outcomes.read()]
            return (
                states,
                [(field.name, field.message_type or value) for field, value in run.ListFields()],
                counted,
            )


@pytest.fixture
def told(monkeypatch):
    """The topics of the scripts' notifications."""
    topics, answer = [], ScriptCalls._answer

    def listen(calls, line, batch, news, *results):
        topics.extend(news.split()[2:])
        answer(calls, line, batch, news, *results)

    monkeypatch.setattr(ScriptCalls, "_answer", listen)
    return topics


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (1, {}),
        (3, {}),
        (2, {"group": "tenant", "priority": 5}),
        (2, {"brief": True, "attributes": {"shop": "a"}}),
        (2, {"attributes": {"shop": "a"}}),
        (2, {"beside": [begin("slow"), begin("add#1")]}),
    ],
)
async def test_both_ways_leave_the_same(redis, namespace, told, steps, options):
    short = await story(redis, f"{namespace}-a", told, steps, is_spoilt=False, **options)
    long = await story(redis, f"{namespace}-b", told, steps, is_spoilt=True, **options)
    assert short == long
