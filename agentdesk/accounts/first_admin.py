"""The link that creates the first admin. It works only while there is none, and until another is made."""

from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.urls import reverse

from agentdesk.core import audit
from agentdesk.core.errors import NotFound
from agentdesk.core.locks import lock
from agentdesk.core.models import AuditEvent, User

LIFETIME = timedelta(days=1)
_SALT = "first admin"
_LINK_MADE = "user.first_admin_link_made"


def is_needed() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def link() -> str:
    audit.record(_LINK_MADE, actor=None)
    return settings.PUBLIC_URL + reverse("accounts:first-admin", args=[signing.dumps(_links_made(), salt=_SALT)])


def require_valid(token: str) -> None:
    try:
        number = signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        raise NotFound("This link is incomplete or has expired. `agentdesk link` prints a new one.") from None
    if not is_needed():
        raise NotFound("This link has been used: there is an admin already.")
    if number != _links_made():
        raise NotFound("A newer link has replaced this one. `agentdesk link` prints another.")


@transaction.atomic
def create_first_admin(*, token: str, user: User) -> None:
    lock([_SALT])
    require_valid(token)
    user.is_superuser = True
    user.save()
    audit.record("user.first_admin_created", actor=user, refs=[audit.ref(user)])


def _links_made() -> int:
    return AuditEvent.objects.filter(kind=_LINK_MADE).count()
