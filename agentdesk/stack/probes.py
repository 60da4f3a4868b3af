"""Answers `/healthz` ahead of all other middleware: a load balancer knows neither our host name nor our scheme."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from agentdesk.stack import health


class ProbeMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        return _healthz() if request.path.rstrip("/") == "/healthz" else None


def _healthz() -> HttpResponse:
    parts = health.parts()
    healthy = all(parts.values())
    body = {"status": "ok" if healthy else "unavailable", **parts}
    response = JsonResponse(body, status=200 if healthy else 503, headers={"Cache-Control": "no-store"})
    response._has_been_logged = True  # type: ignore[attr-defined]  # A probe that says no is not an error of ours.
    return response
