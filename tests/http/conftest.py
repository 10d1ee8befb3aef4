import pytest

from tests.http import flows
from tests.http.rpc import Rpc
from tests.support import GatewayProcess
from tests.world.bench import bench
from worldgate import Client, Worker


@pytest.fixture(scope="package")
def gateway(redis):
    with GatewayProcess(redis.url, deployment_id="dpl_blue") as process:
        yield process


@pytest.fixture(scope="package")
def impatient(redis):
    """A gateway whose time limits a test can sit out."""
    with GatewayProcess(redis.url, http_read_timeout="0.3s", http_webhook_timeout="0.3s") as process:
        yield process


@pytest.fixture
async def http(gateway, namespace):
    async with gateway.http(namespace) as client:
        yield client


@pytest.fixture
async def stranger(gateway, namespace):
    """Without a token, at the namespace's public routes."""
    async with gateway.http(
        token=None, base_url=f"{gateway.http_url}/v1/workflow/namespaces/{namespace}"
    ) as client:
        yield client


@pytest.fixture
def rpc(http):
    return Rpc(http)


@pytest.fixture
async def world(gateway, namespace):
    async with bench(gateway, namespace, None) as opened:
        yield opened


@pytest.fixture
async def client(gateway, namespace):
    """With a worker for `flows`."""
    async with (
        Client(gateway.address, token=gateway.token, namespace=namespace, timeout=60) as opened,
        Worker([flows], client=opened, grace=0),
    ):
        yield opened
