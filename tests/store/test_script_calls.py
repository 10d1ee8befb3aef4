"""Calls on their way to Redis."""

import pytest

from tests.vault.worlds import Worlds
from worldgate_server.store.codec.records import Blob


async def test_a_call_that_cannot_be_sent_fails_once_and_holds_up_no_other(redis, namespace):
    async with Worlds(redis, prefix=namespace) as worlds:
        world, answers = worlds(), []
        await world.start("before")
        unsendable = {"completions": [], "run_started": Blob("\ud800")}
        with pytest.raises(UnicodeError):
            await world.inner.context.db.run("complete_steps", "default", unsendable, answers.append)
        await world.start("after")
        assert answers == [None]
