"""The record of signing in and out, whichever way it was done, and how long ago a person proved who they are."""

import time

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from agentdesk.accounts.models import Session
from agentdesk.core import audit, live
from agentdesk.core.models import User

BACKEND = "django.contrib.auth.backends.ModelBackend"
SIGNED_IN_AT = "signed_in_at"
RECENT_SECONDS = 15 * 60


def address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))[:64]


def is_recent(request: HttpRequest) -> bool:
    """Fresh enough to make a token or change a second factor, either of which outlives the session."""
    limit = min(RECENT_SECONDS, settings.REAUTHENTICATION_SECONDS or RECENT_SECONDS)
    return bool(time.time() - request.session.get(SIGNED_IN_AT, 0) <= limit)


def end_all(user: User) -> int:
    """Also a sign-in that still waits for its code, and the streams of their open pages."""
    live.announce(live.SIGNED_OUT, user_id=user.pk)
    return Session.objects.filter(user_id=user.pk, expire_date__gt=timezone.now()).delete()[0]


def note_sign_in(request: HttpRequest, user: User, **_: object) -> None:
    request.session[SIGNED_IN_AT] = time.time()
    audit.record("user.signed_in", actor=user, payload={"address": address(request)}, refs=[audit.ref(user)])


def note_sign_out(user: User | None, **_: object) -> None:
    if user:
        audit.record("user.signed_out", actor=user, refs=[audit.ref(user)])


def note_failure(request: HttpRequest, username: str, reason: str) -> None:
    # What was typed is left out unless it is someone's name: it may be a password.
    refs = [audit.ref(user) for user in User.objects.filter(username=username)]
    audit.record("user.sign_in_failed", actor=None, payload={"address": address(request), "reason": reason}, refs=refs)
