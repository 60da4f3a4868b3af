"""Setting a password, and the links that let a person do so."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from agentdesk.core import audit, work
from agentdesk.core.models import User
from agentdesk.slack import linking

SEND_RESET = "accounts.send_reset"


class _LinkTokens(PasswordResetTokenGenerator):
    def check_token(self, user: Any, token: str | None) -> bool:
        return super().check_token(user, token) and user.is_active

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        ended = str(user.links_ended_at.timestamp()) if user.links_ended_at else ""
        return super()._make_hash_value(user, timestamp) + ended


link_tokens = _LinkTokens()


def with_passwords() -> QuerySet[User]:
    """Someone whom the OIDC provider vouches for has no password here, or leaving the company would not end it."""
    return User.objects.filter(is_active=True, external_identity=None)


def has_joined(user: User) -> bool:
    """From then on the account is its owner's, and an admin must have no quiet way into it."""
    return user.last_login is not None or user.has_usable_password() or user.tokens.exists()


def end_links(user: User) -> datetime:
    """Before a new link is made: the old one may have gone to the wrong person."""
    user.links_ended_at = timezone.now()
    user.save(update_fields=["links_ended_at"])
    return user.links_ended_at


def reset_link(user: User) -> str:
    """Works for a day, and only until the person next signs in, changes their password or has their links ended."""
    parts = [urlsafe_base64_encode(str(user.pk).encode()), link_tokens.make_token(user)]
    return settings.PUBLIC_URL + reverse("accounts:reset-confirm", args=parts)


@transaction.atomic
def request_reset(*, email: str) -> None:
    """A worker sends the mail, so the time that the page takes says nothing about who has an account."""
    for user in with_passwords().filter(email__iexact=email):
        audit.record("user.password_reset_requested", actor=None, refs=[audit.ref(user)])
        end_links(user)
        work.wake(SEND_RESET, work.Queue.UPKEEP, user.pk)


def send_reset(*, user_id: int) -> None:
    if user := with_passwords().filter(pk=user_id).first():
        body = render_to_string("accounts/reset_mail.txt", {"user": user, "link": reset_link(user)})
        send_mail("Choose a new agentdesk password", body, None, [user.email])


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    """Also ends the person's other sessions, which are tied to the old one, and their link to Slack."""
    user.set_password(password)
    user.save(update_fields=["password"])
    audit.record("user.password_changed", actor=user, refs=[audit.ref(user)])
    linking.end(user=user, actor=user)
