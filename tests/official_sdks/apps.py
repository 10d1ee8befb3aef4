"""One application written twice, for each official SDK, and driven as processes."""

import json
import sys
from collections import Counter
from pathlib import Path

import grpc

from tests.support import Process, eventually, free_port
from worldgate.v1.hooks_pb2 import GetHookByTokenRequest
from worldgate.v1.runs_pb2 import GetRunRequest
from worldgate.v1.views_pb2 import RunStatus

HERE = Path(__file__).parent
WORKFLOW_CLI = HERE / "app/node_modules/.bin/workflow"
OFFLINE = {"WORKFLOW_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "NO_COLOR": "1"}


class App:
    def __init__(self, gateway, namespace, folder):
        self.folder = folder
        self.env = {
            **gateway.client_env(namespace),
            **OFFLINE,
            "WORKFLOW_TARGET_WORLD": "worldgate-world",
            "FOLDER": folder,
        }
        (folder / "marks").touch()

    def process(self, *command, ready=None, **env):
        return Process(*command, env={**self.env, **env}, cwd=self.cwd, ready=ready)

    def worker(self, **env):
        return self.process(*self.server, ready="Worker is ready", PORT=free_port(), **env)

    def call(self, *arguments, **env):
        client = self.process(*self.client, *arguments, **env)
        assert client.run() == 0, client.output
        return json.loads(client.output.splitlines()[-1])

    def error_of(self, *arguments, **env):
        client = self.process(*self.client, *arguments, **env)
        assert client.run() != 0, client.output
        return client.output

    @property
    def marks(self):
        """How often each step's body has run."""
        return Counter((self.folder / "marks").read_text().splitlines())

    def let_finish(self, *steps):
        for step in steps:
            (self.folder / step).touch()


class Python(App):
    cwd = HERE
    client = (sys.executable, "-c", "import asyncio, orders, sys; asyncio.run(orders.main(*sys.argv[1:]))")
    server = (*client, "serve")


class TypeScript(App):
    cwd = HERE / "app"
    client = ("node", "client.mjs")
    server = ("node", "server.mjs")

    def route(self):
        """A server without a worker, and the setting that makes a worker use it."""
        port = free_port()
        route = self.process(*self.server, ready="Worker is ready", PORT=port, **preload("without-worker"))
        return route, {"WORKFLOW_LOCAL_BASE_URL": f"http://127.0.0.1:{port}"}


def preload(name):
    return {"NODE_OPTIONS": f"--import=./{name}.mjs"}


async def until_hook(connection, token):
    await eventually(lambda: connection.call(GetHookByTokenRequest(token=token)), ignoring=[grpc.RpcError])


async def run_of(connection, run_id):
    return (await connection.call(GetRunRequest(run_id=run_id))).run


async def until_status(connection, run_id, status):
    async def reached():
        run = await run_of(connection, run_id)
        return run.status == RunStatus.Value(f"RUN_STATUS_{status.upper()}") and run

    return await eventually(reached)
