"""What of a span leaves the process."""

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Status


class WithoutContent(BatchSpanProcessor):
    """Drops events and the text of errors, whoever made the span. A provider's error can quote the prompt."""

    def on_end(self, span: ReadableSpan) -> None:
        bare = ReadableSpan(
            name=span.name,
            context=span.context,
            parent=span.parent,
            resource=span.resource,
            attributes=span.attributes,
            links=span.links,
            kind=span.kind,
            status=Status(span.status.status_code),
            start_time=span.start_time,
            end_time=span.end_time,
            instrumentation_scope=span.instrumentation_scope,
        )
        super().on_end(bare)
