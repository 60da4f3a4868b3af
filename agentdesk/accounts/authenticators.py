"""Time-based one-time passwords, and recovery codes."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Callable

import pyotp
from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from agentdesk.accounts import passwords
from agentdesk.accounts.ended_sessions import leave_page
from agentdesk.accounts.models import Authenticator
from agentdesk.core import audit, encryption
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.core.pages import viewer

RECOVERY_CODES = 8
_STEP_SECONDS = 30
_STILL_OPEN = {"accounts:authenticator", "accounts:confirm", "accounts:logout", "events"}


def new_secret() -> str:
    return pyotp.random_base32()


def setup_uri(user: User, secret: str) -> str:
    return pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="agentdesk")


def is_enrolled(user: User) -> bool:
    return Authenticator.objects.filter(user=user).exists()


def is_required(user: User) -> bool:
    """Under single sign-on, a second factor is the provider's to require."""
    return settings.REQUIRE_AUTHENTICATOR and passwords.with_passwords().filter(pk=user.pk).exists()


@transaction.atomic
def enrol(*, user: User, secret: str, code: str) -> list[str]:
    """Turn the second step on, and return recovery codes, which cannot be had again."""
    if (step := _matching_step(secret, _plain(code))) is None:
        raise InvalidInput("That code is not right. Check the clock on your device, and type the newest one.")
    codes = ["-".join(secrets.token_hex(2) for _ in range(4)) for _ in range(RECOVERY_CODES)]
    fields = {"secret": encryption.encrypt(secret), "last_step": step, "recovery_hashes": list(map(_hash, codes))}
    Authenticator.objects.update_or_create(user=user, defaults=fields)
    audit.record("user.authenticator_added", actor=user, refs=[audit.ref(user)])
    return codes


@transaction.atomic
def remove(*, user: User, actor: User | None) -> None:
    if Authenticator.objects.filter(user=user).delete()[0]:
        audit.record("user.authenticator_removed", actor=actor, refs=[audit.ref(user)])


@transaction.atomic
def use_code(*, user: User, code: str) -> bool:
    """Accept a code from the app or a recovery code, each only once."""
    if (authenticator := Authenticator.objects.select_for_update().filter(user=user).first()) is None:
        return False
    if _hash(code) in authenticator.recovery_hashes:
        authenticator.recovery_hashes.remove(_hash(code))
        audit.record("user.recovery_code_used", actor=user, refs=[audit.ref(user)])
    elif (
        step := _matching_step(encryption.decrypt(authenticator.secret), _plain(code)) or 0
    ) > authenticator.last_step:
        authenticator.last_step = step
    else:
        return False
    authenticator.save()
    return True


def _matching_step(secret: str, code: str) -> int | None:
    now = int(time.time() // _STEP_SECONDS)
    codes = pyotp.HOTP(secret)
    return next(
        (step for step in (now, now - 1, now + 1) if hmac.compare_digest(codes.at(step).encode(), code.encode())), None
    )


def _plain(code: str) -> str:
    return "".join(code.lower().replace("-", " ").split())


def _hash(code: str) -> str:
    return hashlib.sha256(_plain(code).encode()).hexdigest()


class EnrolmentMiddleware(MiddlewareMixin):
    """Someone who must have an authenticator can do nothing but add one. Comes after the login middleware."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        if not settings.REQUIRE_AUTHENTICATOR:
            raise MiddlewareNotUsed
        super().__init__(get_response)

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        name = request.resolver_match.view_name if request.resolver_match else ""
        if name in _STILL_OPEN or not getattr(view, "login_required", True):
            return None
        if is_enrolled(user := viewer(request)) or not is_required(user):
            return None
        page = reverse("accounts:authenticator")
        return leave_page(page) if request.headers.get("HX-Request") else redirect(page)
