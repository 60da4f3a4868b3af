"""A page outlives its session. Whatever it then sends leads to the sign-in page, and from there back to the page."""

from collections.abc import Callable
from http import HTTPStatus

from django.contrib.auth import middleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh


class LoginRequiredMiddleware(middleware.LoginRequiredMiddleware):
    """Comes before the CSRF check, which a browser that has lost all its cookies would fail."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]) -> HttpResponse:  # type: ignore[override]
        by_script = "HX-Request" in request.headers
        if request.method in ("GET", "HEAD") and not by_script:
            return super().handle_no_permission(request, view_func)
        # What was asked for may be a part of a page, or take only a POST. Signing in checks where it leads.
        address = request.headers.get("HX-Current-URL") or request.headers.get("Referer", "")
        sign_in = redirect_to_login("/" + address.partition("#")[0].partition("://")[2].partition("/")[2])
        return leave_page(sign_in.url) if by_script else sign_in


def leave_page(url: str) -> HttpResponse:
    """A script would follow an ordinary redirect, and take the page that it led to for a success."""
    return HttpResponse(
        "Nothing was sent: sign in first.", "text/plain", HTTPStatus.UNAUTHORIZED, headers={"HX-Redirect": url}
    )


def outdated_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The CSRF check failed, as it does for a page that was opened before someone signed in again in another tab."""
    if "HX-Request" in request.headers:
        refresh = HttpResponseClientRefresh()
        refresh.status_code = HTTPStatus.FORBIDDEN
        return refresh
    message = "Nothing was changed. Go back and send it again: what you typed is kept."
    context = {"title": "This form has expired", "message": message}
    return render(request, "core/refusal.html", context, status=HTTPStatus.FORBIDDEN)
