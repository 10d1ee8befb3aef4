"""Every scenario runs once for each SDK: the Python client drives, and a worker of that language works."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.scenarios.marks import Marks
from tests.support import WORLDGATE, Process
from worldgate import Client

LANGUAGES = ["python"]


@pytest.fixture(scope="session")
def worker_commands():
    """By language: the command of a worker that has the workflows and consumers of flows.py."""
    return {"python": (*WORLDGATE, "worker", "flows")}


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture
def launch_worker(worker_commands, gateway, namespace):
    """Starts a worker of a language, with flags. It is killed when the test ends."""
    with ExitStack() as stack:

        def launch(language, *flags, **env):
            env = {**gateway.client_env(namespace), **env}
            command = (*worker_commands[language], *flags)
            return stack.enter_context(Process(*command, env=env, cwd=Path(__file__).parent))

        yield launch


@pytest.fixture
def start_worker(launch_worker, language):
    return lambda *flags, **env: launch_worker(language, *flags, **env)


@pytest.fixture
def worker(start_worker):
    return start_worker()


@pytest.fixture
async def client(gateway, namespace):
    async with Client(gateway.address, token=gateway.token, namespace=namespace, timeout=60) as opened:
        yield opened


@pytest.fixture
def marks(tmp_path):
    return Marks(tmp_path)
