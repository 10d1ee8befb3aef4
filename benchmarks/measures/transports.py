"""The shared workload with the caller on each other transport. The worker stays on the exchange."""

import base64
import json
from pathlib import Path
from typing import Any

import aiohttp
import cbor2
import grpc

from benchmarks.measures.stack import TOKEN, stack
from benchmarks.workload import Figures, measure_workflows
from worldgate.v1.common_pb2 import Payload
from worldgate.v1.runs_pb2 import StartRunRequest
from worldgate.v1.runs_pb2_grpc import RunServiceStub

_AUTHORIZATION = {"authorization": f"Bearer {TOKEN}"}


async def unary(folder: Path) -> Figures:
    request = StartRunRequest(workflow_name="three", input=Payload(data=b"0"), wait={"seconds": 30})
    async with stack(folder) as up, grpc.aio.insecure_channel(up.address) as channel:
        runs = RunServiceStub(channel)

        async def execute() -> Any:
            response = await runs.StartRun(request, metadata=tuple(_AUTHORIZATION.items()))
            return json.loads(response.run.output.data)

        return await measure_workflows(execute, up.gateway)


async def connect_json(folder: Path) -> Figures:
    request = {"workflowName": "three", "input": {"data": base64.b64encode(b"0").decode()}, "wait": "30s"}
    async with stack(folder) as up, _session(up.http_url) as http:

        async def execute() -> Any:
            async with http.post("/worldgate.v1.RunService/StartRun", json=request) as response:
                return json.loads(base64.b64decode((await response.json())["run"]["output"]["data"]))

        return await measure_workflows(execute, up.gateway)


async def rpc(folder: Path) -> Figures:
    async with stack(folder) as up, _session(up.http_url) as http:

        async def call(method: str, **input: object) -> Any:
            body = cbor2.dumps({"method": method, "input": input, "specVersion": 1})
            headers = {"content-type": "application/cbor"}
            async with http.post("/v1/workflow/rpc", data=body, headers=headers) as response:
                return cbor2.loads(await response.read())["output"]

        async def execute() -> Any:
            run_id = await call("client.runs.create", WorkflowName="three", Input=b"0")
            return json.loads(
                (await call("runs.waitForTerminalStatus", RunID=run_id, Timeout=10**10))["Output"]
            )

        return await measure_workflows(execute, up.gateway)


def _session(url: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(url, headers=_AUTHORIZATION, raise_for_status=True)
