"""Sessions: where they are kept, the record of signing in and out, and how long ago a person proved who they are."""

import time
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.http import HttpRequest
from django.utils import timezone

from agentdesk.accounts.models import Session
from agentdesk.core import audit, live
from agentdesk.core.models import User

BACKEND = "django.contrib.auth.backends.ModelBackend"
SIGNED_IN_AT = "signed_in_at"
RECENT_SECONDS = 15 * 60
HALFWAY = "halfway"
"""The key of a sign-in that still waits for its code."""


class SessionStore(db.SessionStore):
    """Django's own, in a table that holds only a hash of each key and says whose session it is."""

    @classmethod
    def get_model_class(cls) -> type[Session]:
        return Session

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        return _owned(super().create_model_instance(data), data)

    async def acreate_model_instance(self, data: dict[str, Any]) -> Any:
        return _owned(await super().acreate_model_instance(data), data)


def _owned(session: Any, data: dict[str, Any]) -> Any:
    session.user_id = data.get(SESSION_KEY) or data.get(HALFWAY, {}).get("user")
    return session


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


def note_failure(request: HttpRequest, user: User | None, reason: str) -> None:
    # What was typed is left out: it may be a password.
    refs = [audit.ref(user)] if user else []
    audit.record("user.sign_in_failed", actor=None, payload={"address": address(request), "reason": reason}, refs=refs)
