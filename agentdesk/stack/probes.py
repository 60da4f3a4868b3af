"""Answers `/healthz` and `/metrics` first of all: their callers know neither our host name nor our scheme."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.utils.deprecation import MiddlewareMixin
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from agentdesk.stack import health
from agentdesk.stack.observability import metrics


class ProbeMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        match request.path.rstrip("/"):
            case "/healthz":
                return _healthz()
            case "/metrics":
                return _metrics(request)
        return None


def _healthz() -> HttpResponse:
    parts = health.parts()
    healthy = all(parts.values())
    body = {"status": "ok" if healthy else "unavailable", **parts}
    response = JsonResponse(body, status=200 if healthy else 503, headers={"Cache-Control": "no-store"})
    response._has_been_logged = True  # type: ignore[attr-defined]  # A probe that says no is not an error of ours.
    return response


def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Set AGENTDESK_METRICS_TOKEN to turn metrics on.\n", "text/plain", 404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(
            "This needs the metrics token.\n", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"}
        )
    return HttpResponse(metrics.render(), CONTENT_TYPE_PLAIN_0_0_4)
