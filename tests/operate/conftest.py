import pytest

from tests.conformance.stored import Stored
from tests.world.bench import bench


@pytest.fixture
async def world(gateway, redis, namespace):
    with redis.client() as client:
        async with bench(gateway, namespace, Stored(client, namespace)) as opened:
            yield opened
