"""What every page shares: who is looking, security headers, and how a refusal is shown."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, TypeVar, cast

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from psycopg.errors import LockNotAvailable

from agentdesk.core.errors import Forbidden, Refusal, Unavailable
from agentdesk.core.models import User
from agentdesk.core.plain import plain

View = TypeVar("View", bound=Callable[..., HttpResponseBase])

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "font-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def viewer(request: HttpRequest) -> User:
    """The signed-in person. Every view needs one unless it is marked `login_not_required`."""
    return cast(User, request.user)


def _only_for(allowed: Callable[[User], bool], refusal: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not allowed(viewer(request)):
                raise Forbidden(refusal)
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return decorate


def admins_only(view: View) -> View:
    return _only_for(lambda user: user.is_admin, "This page is for admins.")(view)


def auditors_only(view: View) -> View:
    return _only_for(lambda user: user.may_audit, "This page is for auditors and admins.")(view)


class PageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error.__cause__, LockNotAvailable):
            error = Unavailable("Someone else is changing the same thing. Nothing was saved: try again in a moment.")
        if not isinstance(error, Refusal):
            return None
        if request.headers.get("HX-Request"):
            return HttpResponse(plain(error), status=error.status, content_type="text/plain; charset=utf-8")
        context = {"title": HTTPStatus(error.status).phrase, "message": plain(error)}
        return render(request, "core/refusal.html", context, status=error.status)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        if not getattr(response, "xframe_options_exempt", False):
            response.headers.setdefault("X-Frame-Options", "DENY")
        response.headers.setdefault("Cache-Control", "no-store")
        return response
