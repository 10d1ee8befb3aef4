"""A call of a method that a worker has registered. It is a StartRun, with all of that one's checks."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import orjson
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.code_pb2 import Code

from worldgate._proto_json import read_message
from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.runs_pb2 import StartRunRequest, WaitRunRequest
from worldgate.v1.views_pb2 import RUN_STATUS_CANCELLED, RUN_STATUS_COMPLETED, RUN_STATUS_RUNNING, Run
from worldgate.v1.workflows_pb2 import ListWorkflowsRequest
from worldgate_server.api.api import Api
from worldgate_server.api.caller import Caller
from worldgate_server.api.limits import MOST_ITEMS, too_many_items
from worldgate_server.api.methods import METHOD_OF_REQUEST
from worldgate_server.errors import WorldError, invalid, too_large
from worldgate_server.world import ids
from worldgate_server.world.registry import RegisteredMethod
from worldgate_server.world.registry.schemas import is_map
from worldgate_server.world.validation import parse

logger = logging.getLogger(__name__)

KEY_HEADER = "idempotency-key"
RUN_ID_HEADER = "worldgate-run-id"

_START = METHOD_OF_REQUEST[StartRunRequest]
_MAY_LIST = METHOD_OF_REQUEST[ListWorkflowsRequest].scopes
_WAIT_SECONDS = 60
_KEY = re.compile(r"[ -~]{1,512}")
_ASYNC = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE)
_CHOSEN_CODE = re.compile(r"RpcError\((\w+)\)")
_NOT_JSON = (json_format.Error, DecodeError, ValueError, TypeError, RecursionError)


async def methods_shown_to(api: Api, caller: Caller) -> list[RegisteredMethod]:
    try:
        caller.require(_MAY_LIST)
    except WorldError:
        return []
    return await api.world.registry.methods(caller.namespace)


class RegisteredCall:
    """A transport calls `admit`, then `prepare` with the request, and then `answer`."""

    def __init__(
        self, api: Api, caller: Caller, method: RegisteredMethod, headers: Mapping[str, Any]
    ) -> None:
        self._api = api
        self._caller = caller
        self.method = method
        key = headers.get(KEY_HEADER)
        if key is not None and not _KEY.fullmatch(key):
            raise invalid(KEY_HEADER, "must be 1 to 512 printable ASCII characters")
        self.has_key = key is not None
        self.run_id: str = key or ids.run_id("")
        self.is_async = "prefer" in headers and bool(_ASYNC.search(headers["prefer"]))

    @classmethod
    async def admit(cls, api: Api, rpc: str, headers: Mapping[str, Any]) -> "RegisteredCall":
        """Only a caller who may start runs in the namespace learns whether it has the method."""
        caller = await api.authenticate(headers)
        try:
            caller.require(_START.scopes)
            return cls(api, caller, await api.world.registry.method(caller.namespace, rpc), headers)
        except WorldError as error:
            raise api.counts.refused(_START.name, error) from None

    async def prepare(self, request: Message | bytes) -> StartRunRequest:
        """Checks the request, and stores nothing."""
        try:
            if isinstance(request, bytes):
                if len(request) > (limit := self._api.request_bytes):
                    raise too_large("The request", len(request), "request_bytes", limit)
                request = parse(self.method.request_type, request)
            if request.ByteSize() > MOST_ITEMS and _has_too_many_items(request):
                raise too_many_items()
            workflow, text = self.method.workflow, self._as_json(request)
            await self._api.world.registry.check_request(self._caller.namespace, self.method, request, text)
            return StartRunRequest(
                run_id=self.run_id,
                workflow_name=workflow.name,
                queue=workflow.queue,
                input={"data": text, "content_type": "application/json"},
                wait={"seconds": 0 if self.is_async else _WAIT_SECONDS},
                brief=True,
            )
        except WorldError as error:
            raise self._api.counts.refused(_START.name, error) from None

    async def answer(self, start: StartRunRequest) -> Message:
        """Waits for as long as the caller does. Cancelling this leaves the run alone."""
        run: Run = (await self._api.call(self._caller, start)).run
        if self.is_async:
            return self.method.response_type()
        while run.status <= RUN_STATUS_RUNNING:
            if self._api.world.context.draining:
                message = f"The gateway is stopping. Repeat the call with the {KEY_HEADER} {self.run_id!r}."
                raise WorldError(Reason.REASON_UNAVAILABLE, message)
            # `start` was admitted with a wait, so the caller may have the result.
            self._caller.require(_START.scopes)
            waiting = WaitRunRequest(run_id=self.run_id, wait={"seconds": _WAIT_SECONDS}, omit_input=True)
            run = (await self._api.world.handler(WaitRunRequest)(self._caller.namespace, waiting)).run
        if run.status == RUN_STATUS_COMPLETED:
            return self._response(run)
        if run.status == RUN_STATUS_CANCELLED:
            raise WorldError(Reason.REASON_RUN_CANCELLED, subject=self.run_id, status="cancelled")
        raise _chosen_failure(run) or self._failure()

    def _as_json(self, request: Any) -> bytes:
        """Enums are numbers, so that a worker which does not know a value cannot take it for the default."""
        try:
            if not request.IsInitialized():
                raise invalid(request.FindInitializationErrors()[0][:200], "is required")
            fields = json_format.MessageToDict(
                request, use_integers_for_enums=True, descriptor_pool=self.method.files.pool
            )
            return orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)
        except _NOT_JSON as error:
            raise invalid("request", str(error)[:200]) from None

    def _response(self, run: Run) -> Message:
        kind = self.method.response_type
        try:
            fields = orjson.loads(run.output.data)
            if not isinstance(fields, dict) and kind.DESCRIPTOR.file.package != "google.protobuf":
                raise TypeError("not an object")
            return read_message(kind, fields, skip_unknown=True)
        except _NOT_JSON:
            about = {"run_id": self.run_id, "rpc": self.method.workflow.rpc}
            logger.warning("A run's output is not its method's response", extra=about)
            raise self._failure() from None

    def _failure(self) -> WorldError:
        return WorldError(Reason.REASON_RUN_FAILED, subject=self.run_id, status="failed")


def _has_too_many_items(request: Message) -> bool:
    """Writing JSON takes microseconds for each item, and holds up every other call meanwhile."""
    count, waiting = 0, [request]
    while waiting:
        for field, value in waiting.pop().ListFields():
            if (count := count + (len(value) if field.is_repeated else 1)) > MOST_ITEMS:
                return True
            if field.message_type:
                items = [value] if not field.is_repeated else value.values() if is_map(field) else value
                waiting += [item for item in items if isinstance(item, Message)]
    return False


def _chosen_failure(run: Run) -> WorldError | None:
    """The code and message that the workflow chose for its caller, if it did."""
    try:
        failure = orjson.loads(run.error.data)
        chosen = _CHOSEN_CODE.fullmatch(failure["type"])
        if not (chosen and (code := Code.Value(chosen[1]))):
            return None
        error = WorldError(Reason.REASON_RUN_FAILED, str(failure["message"]) or chosen[1], status="failed")
    except (ValueError, TypeError, KeyError):
        return None
    error.code = code
    return error
