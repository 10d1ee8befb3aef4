import os
from contextlib import AsyncExitStack

import pytest

from tests.vercel.rig import Rig


@pytest.fixture(autouse=True)
def _off_vercel(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("VERCEL", "QSTASH_", "UPSTASH_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
async def rig(redis):
    async with AsyncExitStack() as stack:
        rig = Rig(redis, stack)
        await rig.start()
        yield rig
