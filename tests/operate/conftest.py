import pytest

from tests.conformance.stored import Stored
from tests.operate import flows
from tests.world.bench import bench
from worldgate import Client, Worker


@pytest.fixture
async def world(gateway, redis, namespace):
    with redis.client() as client:
        async with bench(gateway, namespace, Stored(client, namespace)) as opened:
            yield opened


@pytest.fixture
async def client(gateway, namespace):
    """With a worker for `flows`."""
    flows.repaired.clear()
    flows.consumed.clear()
    async with (
        Client(gateway.address, token=gateway.token, namespace=namespace, timeout=60) as opened,
        Worker([flows], client=opened),
    ):
        yield opened
