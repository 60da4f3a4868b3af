"""The record of signing in and out, whichever way it was done."""

from django.http import HttpRequest

from agentdesk.core import audit
from agentdesk.core.models import User


def address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def note_sign_in(request: HttpRequest, user: User, **_: object) -> None:
    audit.record("user.signed_in", actor=user, payload={"address": address(request)}, refs=[audit.ref(user)])


def note_sign_out(user: User | None, **_: object) -> None:
    if user:
        audit.record("user.signed_out", actor=user, refs=[audit.ref(user)])
