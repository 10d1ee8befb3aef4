import pytest

from worldgate import Client


@pytest.fixture(scope="session")
def worldgate_redis_url(redis):
    """The test kit's `local_world` shares the run's Redis."""
    return redis.url


@pytest.fixture
async def client(gateway, namespace):
    async with Client(gateway.address, token=gateway.token, namespace=namespace, timeout=60) as opened:
        yield opened


@pytest.fixture
def blank_environment(monkeypatch, tmp_path):
    """No WORLDGATE_ variables, and an empty current folder."""
    for name in ("ADDRESS", "TOKEN", "NAMESPACE", "TLS", "TLS_CA", "TLS_CLIENT_CERT", "TLS_CLIENT_KEY"):
        monkeypatch.delenv(f"WORLDGATE_{name}", raising=False)
    monkeypatch.chdir(tmp_path)
