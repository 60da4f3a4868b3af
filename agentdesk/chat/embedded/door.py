"""What every request with a customer's token passes: a session that stands, a listed origin, and the limits."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import patch_vary_headers

from agentdesk.chat.embedded import embeds, limits, sessions
from agentdesk.chat.embedded.embeds import Site
from agentdesk.core import sentences
from agentdesk.core.api import problems
from agentdesk.core.errors import Forbidden, Refusal
from agentdesk.core.models import ApiToken
from agentdesk.core.tokens import CUSTOMER_PREFIX

NOT_LISTED = "This site is not among the embed's `origins`."
_SESSIONS = "/api/v1/sessions/"
_CALLED_BY_SITES = (_SESSIONS, "/api/v1/conversations/", "/api/v1/runs/", "/api/v1/actions/")
_DECIDING = ("/confirm/", "/decisions/", "/cancel/", "/dismiss/", "/stop/")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key",
    "Access-Control-Max-Age": "600",
}
Handler = Callable[[HttpRequest], HttpResponseBase]


@dataclass(frozen=True)
class Visit:
    token: ApiToken
    site: Site


def visit_of(request: HttpRequest) -> Visit | None:
    return getattr(request, "visit", None)


def is_from(request: HttpRequest, site: Site) -> bool:
    """A listed site, or the frame, which is ours. A call that names no origin is not another site's script."""
    ours = (*settings.CSRF_TRUSTED_ORIGINS, f"{request.scheme}://{request.get_host()}")
    return request.headers.get("Origin") in (None, *ours, *site.origins)


def middleware(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        secret = request.headers.get("Authorization", "").partition(" ")[2].strip()
        is_preflight = request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers
        if is_preflight and request.path.startswith(_CALLED_BY_SITES):
            return _shared(request, HttpResponse(status=204), _PREFLIGHT)
        if request.path == _SESSIONS:
            return _shared(request, get_response(request), {})
        if secret.startswith(CUSTOMER_PREFIX):
            return _shared(request, _admit(request, secret, get_response), {})
        return get_response(request)

    return handle


def _admit(request: HttpRequest, secret: str, get_response: Handler) -> HttpResponseBase:
    try:
        visit = Visit(*sessions.resume(secret))
        if not is_from(request, visit.site):
            raise Forbidden(NOT_LISTED)
        limits.count_request(visit.token.user, is_light=request.method == "GET" or request.path.endswith(_DECIDING))
        vars(request)["visit"] = visit
        with sentences.of(visit.site.agent.options, customer=True):
            response = get_response(request)
            if response.get("Content-Type") == "text/event-stream":  # It opens only once it is read.
                limits.check_streams(visit.token.user)
    except Refusal as refusal:
        return problems.reply_to(refusal)
    return response


def _shared(request: HttpRequest, response: HttpResponseBase, headers: dict[str, str]) -> HttpResponseBase:
    """Let a listed site's script read the reply. A preflight names no embed, so the call itself is checked again."""
    origin = request.headers.get("Origin")
    if origin and any(origin in site.origins for site in embeds.running().values()):
        for name, value in {"Access-Control-Allow-Origin": origin, **headers}.items():
            response[name] = value
        response["Access-Control-Expose-Headers"] = "Retry-After"
    patch_vary_headers(response, ["Origin"])
    return response
