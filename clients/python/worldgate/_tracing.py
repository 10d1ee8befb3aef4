"""OpenTelemetry spans, made with the program's global provider. docs/worker-protocol.md has the convention.

Ask `enabled` before anything else here: OpenTelemetry is imported only once the program has imported it.
"""

import sys
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import Message

from worldgate.v1.admin_pb2 import GetInfoRequest
from worldgate.v1.events_pb2 import AppendEventsRequest, CreateRunRequest, PollEventsRequest
from worldgate.v1.messages_pb2 import Delivery
from worldgate.v1.queue_pb2 import EnqueueRequest, ExtendRequest, ReceiveRequest
from worldgate.v1.runs_pb2 import StartRunRequest

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, Tracer

T = TypeVar("T")

HEADER = "traceparent"
outgoing: ContextVar[str] = ContextVar("outgoing", default="")
"""The trace context of the call that is being made, for its transport to send."""

_BEGINNINGS = (StartRunRequest, CreateRunRequest, EnqueueRequest)
_CHORES = (GetInfoRequest, ReceiveRequest, ExtendRequest, PollEventsRequest)
_MOST_HEADERS = 32
_HEADER_LENGTH = 55


def enabled() -> bool:
    """Whether the program has set a tracer provider."""
    if "opentelemetry.trace" not in sys.modules:
        return False
    from opentelemetry import trace

    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


def resume(traceparent: str) -> None:
    """Puts the rest of this task in the trace of a run."""
    from opentelemetry import context

    context.attach(_extract(traceparent))


@contextmanager
def sending(request: Message) -> Iterator[Message]:
    """Around a call. Gives the request to send."""
    with call_span(request, "CLIENT") as (stamped, traceparent):
        token = outgoing.set(traceparent)
        try:
            yield stamped
        finally:
            outgoing.reset(token)


@contextmanager
def call_span(
    request: Message, kind: str, caller: str = "", namespace: str = ""
) -> Iterator[tuple[Message, str]]:
    """The span of a call, on either side. Gives the request with the span's context in it, and that context.

    Only a call that brings new work begins a trace. Others join one or get no span.
    """
    from opentelemetry import trace

    parent = _extract(caller) if kind == "SERVER" else None
    joins = trace.get_current_span(parent).get_span_context().is_valid
    if isinstance(request, _CHORES) or not (joins or isinstance(request, _BEGINNINGS)):
        yield request, ""
        return
    service, method = _method(request.DESCRIPTOR)
    attributes = {
        "rpc.system": "worldgate",
        "rpc.service": service,
        "rpc.method": method,
        "worldgate.namespace": namespace,
        "worldgate.run_id": getattr(request, "run_id", "")[:512],
        "worldgate.workflow": getattr(request, "workflow_name", "")[:512],
    }
    with _span(f"{service}/{method}", kind, attributes, context=parent) as span:
        own = _inject(span)
        yield _stamped(request, own, replacing=caller), own


async def step(attempt: Awaitable[T], run_id: str, name: str, step_id: str, number: int) -> T:
    attributes = {"worldgate.run_id": run_id, "worldgate.step_id": step_id, "worldgate.attempt": number}
    with _span(f"step {name}", "INTERNAL", attributes):
        return await attempt


async def batch(handling: Awaitable[None], queue: str, deliveries: Sequence[Delivery]) -> None:
    """A batch from one call continues that call's trace. A mixed batch begins one, with links."""
    from opentelemetry import trace

    headers = dict.fromkeys(delivery.message.headers.get(HEADER, "") for delivery in deliveries)
    senders = [_extract(header) for header in headers]
    linked = [trace.get_current_span(sender).get_span_context() for sender in senders]
    links = [trace.Link(each) for each in linked if each.is_valid and len(senders) > 1]
    parent = senders[0] if len(senders) == 1 else _extract("")
    attributes = {"messaging.destination.name": queue, "messaging.batch.message_count": len(deliveries)}
    with _span(f"process {queue}", "CONSUMER", attributes, context=parent, links=links):
        await handling


def mark_failed(error: BaseException) -> None:
    """Names only the kind of error, since its text may quote a payload or a secret."""
    from opentelemetry import trace

    span = trace.get_current_span()
    span.set_status(trace.StatusCode.ERROR)
    span.set_attribute("error.type", type(error).__name__)


@contextmanager
def _span(name: str, kind: str, attributes: dict[str, Any], **options: Any) -> Iterator["Span"]:
    from opentelemetry import trace

    with _tracer().start_as_current_span(
        name,
        kind=trace.SpanKind[kind],
        attributes={key: value for key, value in attributes.items() if value},
        record_exception=False,
        set_status_on_exception=False,
        **options,
    ) as span:
        try:
            yield span
        except Exception as error:
            mark_failed(error)
            raise


def _stamped(request: Message, traceparent: str, replacing: str) -> Message:
    """A copy whose new runs and messages descend from `traceparent`, unless they name another parent."""
    if not isinstance(request, (*_BEGINNINGS, AppendEventsRequest)):
        return request
    request = copy(request)
    runs: list[Any] = []
    match request:
        case StartRunRequest():
            runs = [request]
        case CreateRunRequest() if request.HasField("run"):
            runs = [request.run]
        case AppendEventsRequest():
            steps = [event.step_started.create_if_missing for event in request.events]
            steps += [event.step_created for event in request.events]
            runs = [each.child.run for each in steps if each.child.HasField("run")]
        case EnqueueRequest():
            for headers in (message.headers for message in request.messages):
                fits = HEADER in headers or len(headers) < _MOST_HEADERS
                if fits and headers.get(HEADER, "") in ("", replacing):
                    headers[HEADER] = traceparent
    for run in runs:
        if run.traceparent in ("", replacing):
            run.traceparent = traceparent
    return request


def _extract(traceparent: str) -> "Context":
    """An empty context, if the text is no valid header."""
    from opentelemetry.context import Context

    context: Context = _propagator().extract({HEADER: traceparent[:_HEADER_LENGTH]}, Context())
    return context


def _inject(span: "Span") -> str:
    from opentelemetry import trace

    carrier: dict[str, str] = {}
    _propagator().inject(carrier, trace.set_span_in_context(span))
    return carrier.get(HEADER, "")


@cache
def _propagator() -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()


@cache
def _tracer() -> "Tracer":
    from opentelemetry import trace

    return trace.get_tracer("worldgate")


@cache
def _method(request: Any) -> tuple[str, str]:
    """The service and method that take the message with this descriptor."""
    return next(iter(request.file.services_by_name.values())).full_name, request.name.removesuffix("Request")
