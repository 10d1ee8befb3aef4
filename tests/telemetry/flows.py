"""For `worldgate worker`. As a program, a caller with a provider of its own. goworker/ is its twin."""

import sys

from opentelemetry import trace

from worldgate import Batch, Retry, Step, SyncClient, consumer, current_step, workflow

tracer = trace.get_tracer("user")


def inner() -> None:
    tracer.start_span("inner").end()


def flaky(secret: str) -> None:
    if current_step().attempt == 1:
        raise ValueError(secret)


@workflow
async def python_parent(step: Step, secret: str) -> str:
    await step.do("flaky", flaky, secret, retry=Retry(delay=0.01))
    await step.sleep("nap", 3600)
    await step.do("after", inner)
    return await step.child("child", "go_child", secret)


@workflow
async def python_child(step: Step, secret: str) -> str:
    await step.do("leaf", inner)
    return secret


@consumer("python_mail")
async def python_mail(batch: Batch[str]) -> None:
    inner()


if __name__ == "__main__":
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    with SyncClient(timeout=60) as client, tracer.start_as_current_span("checkout"):
        client.execute(sys.argv[1], sys.argv[2])
        client.queue("go_mail").send(sys.argv[2])
