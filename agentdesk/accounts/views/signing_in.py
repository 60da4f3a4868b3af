"""Signing in: a password or the provider, then a code for those who have an authenticator."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from agentdesk.accounts import authenticators, letting_in, oidc, passwords, provisioning, sessions, throttling
from agentdesk.accounts.forms import CodeForm, SignInForm
from agentdesk.accounts.naming import person_named
from agentdesk.accounts.sessions import HALFWAY
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import User
from agentdesk.core.pages import viewer

_HALFWAY_SECONDS = 300
_OIDC_VISIT = "oidc_visit"
_CLOCK_SKEW_SECONDS = 120


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    return _ask_who(request, again=None)


def confirm(request: HttpRequest) -> HttpResponse:
    """Sign in again, before something that a borrowed session must not do."""
    return _ask_who(request, again=viewer(request))


def needs_recent_sign_in(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if sessions.is_recent(request):
            return view(request, *args, **kwargs)
        return redirect(f"{reverse('accounts:confirm')}?{urlencode({'next': request.path})}")

    return guarded


@login_not_required
def code(request: HttpRequest) -> HttpResponse:
    halfway = request.session.get(HALFWAY, {})
    user = User.objects.filter(pk=halfway.get("user"), is_active=True).first()
    if user is None or time.time() > halfway["until"] or halfway["password"] != user.get_session_auth_hash():
        return redirect("accounts:login")
    form, status = CodeForm(request.POST or None), 200
    if form.is_valid():
        attempt: dict[str, Any] = {"purpose": "code", "who": user, "address": sessions.address(request)}
        try:
            throttling.count_attempt(**attempt)
        except throttling.TooManyAttempts as refusal:
            form.add_error(None, str(refusal))
            status = refusal.status
        else:
            if authenticators.use_code(user=user, code=form.cleaned_data["code"]):
                throttling.forgive(**attempt)
                del request.session[HALFWAY]
                return _let_in(request, user, halfway["next"], proved_at=time.time())
            sessions.note_failure(request, user, "wrong code")
            form.add_error("code", "That code is not right, or has been used.")
    return render(request, "accounts/code.html", {"form": form}, status=status)


@login_not_required
@require_GET
def oidc_start(request: HttpRequest) -> HttpResponse:
    afresh = "again" in request.GET
    response = oidc.start(request, afresh=afresh)
    request.session[_OIDC_VISIT] = {"next": destination(request), "afresh_since": time.time() if afresh else 0}
    return response


@login_not_required
@require_GET
def oidc_callback(request: HttpRequest) -> HttpResponse:
    claims = oidc.finish(request)
    visit = request.session.pop(_OIDC_VISIT, {})
    # The provider may let someone through on an old session. What counts is when it last saw proof.
    proved_at = min(float(claims.get("auth_time") or 0), time.time())
    if since := visit.get("afresh_since"):
        if proved_at < since - _CLOCK_SKEW_SECONDS:
            raise Forbidden("The sign-in provider did not say that it asked you to sign in again.")
        proved_at = time.time()
    try:
        user = provisioning.admit(claims=claims)
    except Forbidden:
        request.session.flush()  # It may be among those that just ended, and then could not be saved.
        raise
    return _first_step_passed(request, user, visit.get("next", "/"), proved_at)


def _ask_who(request: HttpRequest, *, again: User | None) -> HttpResponse:
    by_password = settings.PASSWORD_SIGN_IN and (not again or passwords.with_passwords().filter(pk=again.pk).exists())
    form, status = SignInForm(request.POST or None, initial={"username": again.username if again else ""}), 200
    if again:
        form.fields["username"].disabled = True
        form.fields["password"].widget.attrs["autofocus"] = True
    if by_password and form.is_valid():
        try:
            if user := _check_password(request, **form.cleaned_data):
                return _first_step_passed(request, user, destination(request), time.time())
            form.add_error(None, "That username and password do not match an active account.")
        except (throttling.TooManyAttempts, Forbidden) as refusal:
            form.add_error(None, str(refusal))
            status = refusal.status
    context = {
        "form": form if by_password else None,
        "again": again,
        "next": destination(request),
        "provider": settings.OIDC_NAME if settings.OIDC_ISSUER and not (again and by_password) else "",
    }
    return render(request, "accounts/login.html", context, status=status)


def _check_password(request: HttpRequest, *, username: str, password: str) -> User | None:
    named = person_named(username)
    attempt: dict[str, Any] = {"purpose": "password", "who": named or username, "address": sessions.address(request)}
    throttling.count_attempt(**attempt)
    user = authenticate(request, username=named.username if named else username, password=password)
    if user is None or not passwords.with_passwords().filter(pk=user.pk).exists():
        sessions.note_failure(request, named, "wrong password")
        if named and (news := letting_in.what_replaced(named, password)):
            raise Forbidden(news)
        return None
    throttling.forgive(**attempt)
    return user


def _first_step_passed(request: HttpRequest, user: User, page: str, proved_at: float) -> HttpResponse:
    if not authenticators.is_enrolled(user):
        return _let_in(request, user, page, proved_at=proved_at)
    request.session.cycle_key()
    request.session[HALFWAY] = {
        "user": user.pk,
        "password": user.get_session_auth_hash(),
        "next": page,
        "until": time.time() + _HALFWAY_SECONDS,
    }
    return redirect("accounts:code")


def _let_in(request: HttpRequest, user: User, page: str, *, proved_at: float) -> HttpResponse:
    login(request, user, sessions.BACKEND)
    request.session[sessions.SIGNED_IN_AT] = proved_at
    return HttpResponseRedirect(page)


def destination(request: HttpRequest) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    safe = wanted.isprintable() and len(wanted) < 2000 and url_has_allowed_host_and_scheme(wanted, {request.get_host()})
    return wanted if safe else "/"
