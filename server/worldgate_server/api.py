"""The guarded way into the World, shared by every transport: authenticate, authorise, validate, call.

    caller = await api.authenticate(headers)
    response = await api.call(caller, GetRunRequest(run_id="order-7"))

A request's type says which method it is for. Nothing here raises anything but WorldError.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from protovalidate import Validator

from worldgate.v1.errors_pb2 import Reason
from worldgate.v1.events_pb2 import CreateRunRequest, ListEventsRequest
from worldgate.v1.runs_pb2 import StartRunRequest
from worldgate_server.auth import Authenticator, Principal
from worldgate_server.auth.principal import ANY_NAMESPACE, DEFAULT_NAMESPACE, NAMESPACE, NAMESPACE_RULE
from worldgate_server.errors import WorldError, invalid, too_large
from worldgate_server.methods import METHOD_OF_REQUEST, METHODS, Method
from worldgate_server.telemetry.counts import Counts
from worldgate_server.world import World

logger = logging.getLogger(__name__)

NAMESPACE_HEADER = "worldgate-namespace"
Request = TypeVar("Request", bound=Message)
_validator = Validator()
_STARTS = (StartRunRequest, CreateRunRequest)
# The log holds the result.
_READERS = METHOD_OF_REQUEST[ListEventsRequest].scopes


@dataclass(frozen=True, slots=True)
class Caller:
    """Who calls, and the namespace asked for. A public route builds one with the rights it needs."""

    principal: Principal
    namespace: str
    traceparent: str = ""

    def __post_init__(self) -> None:
        if not NAMESPACE.fullmatch(self.namespace):
            raise invalid(NAMESPACE_HEADER, f"must be {NAMESPACE_RULE}")

    @property
    def seconds_left(self) -> float | None:
        """Until the credential expires, if it ever does."""
        expires_at = self.principal.expires_at
        return None if expires_at == math.inf else expires_at - time.time()

    def require(self, scopes: frozenset[str]) -> None:
        """Refuses a caller without the namespace, or with none of the scopes."""
        principal = self.principal
        if principal.expires_at <= time.time():
            raise expired()
        if ANY_NAMESPACE not in principal.namespaces and self.namespace not in principal.namespaces:
            message = f"The token does not allow the namespace '{self.namespace}'."
            raise WorldError(Reason.REASON_PERMISSION_DENIED, message)
        if scopes.isdisjoint(principal.scopes):
            message = f"This call needs a token with the scope {' or '.join(sorted(scopes))}."
            raise WorldError(Reason.REASON_PERMISSION_DENIED, message)


class Api:
    traces = False

    def __init__(self, world: World, authenticator: Authenticator) -> None:
        self.world = world
        self.counts = Counts()
        self.request_bytes = world.settings.limits.request_bytes
        self._authenticator = authenticator
        self._handlers: dict[Method, Callable[..., Any]] = {
            method: world.handler(method.descriptor)
            for method in METHODS.values()
            if not method.client_streaming
        }

    async def authenticate(self, headers: Mapping[str, Any]) -> Caller:
        """`headers` must answer to lower-case names."""
        try:
            principal = await self._authenticator(headers.get("authorization") or "")
            return Caller(principal, headers.get(NAMESPACE_HEADER) or DEFAULT_NAMESPACE)
        except WorldError as error:
            self.counts.refused(None, error)
            raise
        except Exception as error:
            # Without its text, which may quote the token.
            mute = RuntimeError(type(error).__name__).with_traceback(error.__traceback__)
            raise self.counts.refused(None, internal(mute, "authentication")) from None

    def decode(self, caller: Caller, method: Method, data: bytes) -> Message:
        """Parses a serialised request, for a caller who may make it."""
        try:
            caller.require(method.scopes)
            if len(data) > self.request_bytes:
                raise too_large("The request", len(data), "request_bytes", self.request_bytes)
            return parse(method.request_type, data)
        except WorldError as error:
            self.counts.refused(method, error)
            raise

    async def call(self, caller: Caller, request: Message) -> Any:
        """Makes a unary call and returns its response."""
        method, began = METHOD_OF_REQUEST[type(request)], time.perf_counter()
        try:
            caller.require(method.scopes)
            validate(request)
            if isinstance(request, _STARTS) and _READERS.isdisjoint(caller.principal.scopes):
                return await self._start_without_reading(caller, method, request)
            return await self._handlers[method](caller.namespace, request)
        except WorldError as error:
            self.counts.refused(method, error)
            raise
        except Exception as error:
            raise self.counts.refused(method, internal(error, method.path)) from None
        finally:
            self.counts.answered(method, time.perf_counter() - began)

    async def _start_without_reading(self, caller: Caller, method: Method, request: Message) -> Any:
        """A start answers with the run, and that must not tell such a caller what the run has produced."""
        if isinstance(request, StartRunRequest) and request.wait.ToNanoseconds():
            message = "Waiting for a run's result needs a token with the scope read as well."
            raise WorldError(Reason.REASON_PERMISSION_DENIED, message)
        response = await self._handlers[method](caller.namespace, request)
        if response.replayed:
            for field in ("output", "error", "error_code", "cancel_reason", "attributes"):
                response.run.ClearField(field)
        return response

    async def stream(self, caller: Caller, request: Message) -> AsyncGenerator[Any, None]:
        """Yields a server stream's responses until it ends or the credential expires."""
        method = METHOD_OF_REQUEST[type(request)]
        self.counts.streamed(method)
        try:
            caller.require(method.scopes)
            validate(request)
            async with aclosing(self._handlers[method](caller.namespace, request)) as responses:
                while (response := await _next_response(caller, responses)) is not None:
                    caller.require(method.scopes)
                    yield response
        except WorldError as error:
            self.counts.refused(method, error)
            raise
        except Exception as error:
            raise self.counts.refused(method, internal(error, method.path)) from None


async def _next_response(caller: Caller, responses: AsyncGenerator[Message, None]) -> Message | None:
    try:
        async with asyncio.timeout(caller.seconds_left) as validity:
            return await anext(responses, None)
    except TimeoutError:
        if validity.expired():
            raise expired() from None
        raise


def parse(request_type: type[Request], data: bytes) -> Request:
    try:
        return request_type.FromString(data)
    except DecodeError:
        raise invalid("request", f"is not a valid {request_type.DESCRIPTOR.full_name}") from None


def validate(request: Message) -> None:
    """Applies the rules in the proto, and names the first field that breaks one."""
    if violations := _validator.collect_violations(request, fail_fast=True):
        violation = violations[0].proto
        parts = [
            part.field_name + (f"[{part.subscript.value}]" if part.subscript else "")
            for part in (violation.field.elements if violation.field else ())
        ]
        raise invalid(".".join(parts)[:200] or "request", violation.message)


def expired() -> WorldError:
    return WorldError(Reason.REASON_UNAUTHENTICATED, "The token has expired.")


def internal(error: Exception, during: str) -> WorldError:
    """Logs an unexpected error. The caller gets a fixed text, since the cause may hold anything."""
    logger.error("A call failed unexpectedly", exc_info=error, extra={"during": during})
    return WorldError(Reason.REASON_INTERNAL, "Internal error. The gateway's log has the cause.")
