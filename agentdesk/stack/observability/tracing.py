"""OpenTelemetry. Nothing is recorded unless an OTLP endpoint is set."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from celery import signals
from django.conf import settings
from opentelemetry import propagate, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

CARRIED = ("traceparent", "tracestate")

_tracer = trace.get_tracer("agentdesk")


@contextmanager
def exporting() -> Iterator[None]:
    """Entered once in each process, after any fork, since the exporter has a thread."""
    if not settings.OTLP_ENDPOINT:
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    from agentdesk.stack.observability.spans import WithoutContent

    provider = TracerProvider(resource=Resource.create({"service.name": settings.OTEL_SERVICE_NAME}))
    provider.add_span_processor(WithoutContent(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    signals.before_task_publish.connect(_pass_on)
    try:
        yield
    finally:
        provider.force_flush(2000)


@contextmanager
def span(name: str, kind: SpanKind, headers: Mapping[str, Any]) -> Iterator[Span]:
    """A failure is recorded by its type alone, since its message may quote a person or a record."""
    if not settings.OTLP_ENDPOINT:
        yield trace.INVALID_SPAN
        return
    parent = propagate.extract({header: headers[header] for header in CARRIED if headers.get(header)})
    with _tracer.start_as_current_span(
        name, parent, kind, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(StatusCode.ERROR)
            raise


def _pass_on(headers: dict[str, Any], **_: object) -> None:
    propagate.inject(headers)
