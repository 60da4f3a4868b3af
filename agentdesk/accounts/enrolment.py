"""Where the operator requires an authenticator, someone who has none can do nothing but add one."""

from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from agentdesk.accounts import authenticators
from agentdesk.core.pages import viewer

_STILL_OPEN = {"accounts:authenticator", "accounts:confirm", "accounts:logout", "events"}


class EnrolmentMiddleware(MiddlewareMixin):
    """Comes after the middleware that requires a login."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        if not settings.REQUIRE_AUTHENTICATOR:
            raise MiddlewareNotUsed
        super().__init__(get_response)

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        name = request.resolver_match.view_name if request.resolver_match else ""
        if name in _STILL_OPEN or not getattr(view, "login_required", True):
            return None
        if authenticators.is_enrolled(user := viewer(request)) or not authenticators.is_required(user):
            return None
        page = reverse("accounts:authenticator")
        return HttpResponseClientRedirect(page) if request.headers.get("HX-Request") else redirect(page)
