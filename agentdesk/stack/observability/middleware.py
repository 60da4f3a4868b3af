"""A span, a timing and a log line for each request. They name the route and never the path, which may hold a token."""

import logging
import time
from collections.abc import Callable
from http import HTTPMethod

from django.http import HttpRequest, HttpResponseBase
from opentelemetry.trace import SpanKind, StatusCode

from agentdesk.stack.observability import logs, metrics, tracing

logger = logging.getLogger("agentdesk.requests")


def observe(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Keep this last. Being synchronous, it lets all the middleware above it run without changing threads."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
        with tracing.span(str(method), SpanKind.SERVER, request.headers) as span:
            response = get_response(request)
            seconds, status = time.perf_counter() - started, response.status_code
            match = request.resolver_match
            route, ids = (f"/{match.route}", logs.ids_among(match.kwargs)) if match else ("unmatched", {})
            span.update_name(f"{method} {route}")
            span.set_attributes(
                {"http.request.method": str(method), "http.route": route, "http.response.status_code": status, **ids}
            )
            if status >= 500:
                span.set_status(StatusCode.ERROR)
            metrics.REQUESTS.labels(method, route, status).observe(seconds)
            details = {"method": method, "route": route, "status": status, "milliseconds": round(seconds * 1000, 1)}
            with logs.about(ids):
                logger.info("%s %s %s", method, route, status, extra=details)
        return response

    return respond
