"""A stand-in for an OTLP collector, on loopback. It takes traces over HTTP and over gRPC."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc
from opentelemetry.proto.trace.v1 import trace_pb2


@dataclass
class Span:
    service: str
    name: str
    trace: str
    id: str
    parent: str
    attributes: dict
    failed: bool
    links: list


def _plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


class Collector:
    def __init__(self):
        self.spans = []
        self.raw = b""
        self._lock = threading.Lock()

    def Export(self, request, context=None):
        with self._lock:
            self.raw += request.SerializeToString()
            self.spans = self.spans + [
                Span(
                    _plain(source.resource.attributes)["service.name"],
                    span.name,
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    span.parent_span_id.hex(),
                    _plain(span.attributes),
                    span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
                    [link.trace_id.hex() for link in span.links],
                )
                for source in request.resource_spans
                for scope in source.scope_spans
                for span in scope.spans
            ]
        return otlp.ExportTraceServiceResponse()

    def named(self, name, trace=None):
        return [span for span in self.spans if span.name == name and trace in (None, span.trace)]

    def lineage(self, span):
        """`service: name` of the span and of those of its ancestors that have arrived, oldest first."""
        parents = [each for each in self.spans if (each.trace, each.id) == (span.trace, span.parent)]
        return [*(self.lineage(parents[0]) if parents else ()), f"{span.service}: {span.name}"]

    def env(self, service=None):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.http_url,
            "OTEL_BSP_SCHEDULE_DELAY": 20,
            "OTEL_SERVICE_NAME": service,
        }


@contextmanager
def collecting():
    collector = Collector()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/traces"
            body = self.rfile.read(int(self.headers["content-length"]))
            collector.Export(otlp.ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    over_grpc = grpc.server(ThreadPoolExecutor(1))
    otlp_grpc.add_TraceServiceServicer_to_server(collector, over_grpc)
    collector.grpc_url = f"http://127.0.0.1:{over_grpc.add_insecure_port('127.0.0.1:0')}"
    over_grpc.start()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as over_http:
        collector.http_url = f"http://127.0.0.1:{over_http.server_port}"
        threading.Thread(target=over_http.serve_forever, daemon=True).start()
        try:
            yield collector
        finally:
            over_http.shutdown()
            over_grpc.stop(0)
