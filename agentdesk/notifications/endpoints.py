"""Adding and changing Slack and webhook endpoints."""

import base64
import secrets
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import audit, outbox
from agentdesk.core.encryption import encrypt
from agentdesk.core.errors import Forbidden, InvalidInput, NotFound
from agentdesk.core.models import OutboxMessage, User
from agentdesk.notifications import fanout
from agentdesk.notifications.models import Endpoint, Kind
from agentdesk.notifications.news import News
from connectors.outbound import check_url

OVERLAP = timedelta(days=1)
MOST_PER_PERSON = 5


def managed_by(user: User) -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(Q(owner=user) | Q(owner=None) if user.is_admin else Q(owner=user))


def get(user: User, endpoint_id: int) -> Endpoint:
    if (endpoint := managed_by(user).filter(pk=endpoint_id).first()) is None:
        raise NotFound("There is no such endpoint.")
    return endpoint


def failures(endpoint: Endpoint) -> QuerySet[OutboxMessage]:
    return outbox.troubled().filter(destination=audit.ref(endpoint))


def check_address(url: str) -> None:
    """This looks the name up, so it comes before `save` and its transaction. Each delivery checks it again."""
    try:
        check_url(url, trusted=False)
    except InvalidInput as refusal:
        raise InvalidInput(str(refusal), fields={"url": str(refusal)}) from None


def save(
    endpoint: Endpoint, *, actor: User, name: str, url: str, kinds: list[str], enabled: bool, group: Group | None = None
) -> str:
    """An empty `url` keeps the present one. Returns the signing secret of a new webhook, which is shown only now."""
    if endpoint.owner_id != actor.pk and not (endpoint.owner_id is None and actor.is_admin):
        raise Forbidden("Only an admin can set up a shared endpoint.")
    if not endpoint.pk and endpoint.owner_id and Endpoint.objects.filter(owner=actor).count() >= MOST_PER_PERSON:
        raise InvalidInput(f"You can have {MOST_PER_PERSON} endpoints at most. Remove one first.")
    before = _described(endpoint) if endpoint.pk else None
    if url or not endpoint.pk:
        endpoint.url, endpoint.host = encrypt(url), (urlsplit(url).hostname or "")[:255]
    endpoint.name, endpoint.kinds, endpoint.enabled, endpoint.group = name, kinds, enabled, group
    secret = _renew(endpoint) if endpoint.channel == Endpoint.Channel.WEBHOOK and not endpoint.secret else ""
    with transaction.atomic():
        endpoint.save()
        _record("saved", endpoint, actor, before=before, after=_described(endpoint), new_address=bool(url))
    return secret


@transaction.atomic
def rotate_secret(endpoint: Endpoint, *, actor: User) -> str:
    """For a day, messages carry a signature under each secret."""
    if not endpoint.secret:
        raise InvalidInput("Only a webhook has a signing secret.")
    endpoint.old_secret, endpoint.old_secret_until = endpoint.secret, timezone.now() + OVERLAP
    secret = _renew(endpoint)
    endpoint.save(update_fields=["secret", "old_secret", "old_secret_until"])
    _record("secret_rotated", endpoint, actor)
    return secret


@transaction.atomic
def remove(endpoint: Endpoint, *, actor: User) -> None:
    _record("removed", endpoint, actor, before=_described(endpoint))
    OutboxMessage.objects.filter(destination=audit.ref(endpoint)).delete()
    endpoint.delete()


def send_test(endpoint: Endpoint) -> None:
    if not endpoint.enabled:
        raise InvalidInput("Switch the endpoint on first.")
    outbox.post_all(
        [fanout.message_to(endpoint, News(kind=Kind.NOTICE, event="test", title="This is a test from agentdesk."))]
    )


def _renew(endpoint: Endpoint) -> str:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    endpoint.secret = encrypt(secret)
    return secret


def _described(endpoint: Endpoint) -> dict[str, Any]:
    return {name: getattr(endpoint, name) for name in ("name", "channel", "host", "kinds", "enabled", "group", "owner")}


def _record(verb: str, endpoint: Endpoint, actor: User, **payload: Any) -> None:
    audit.record(
        f"endpoint.{verb}", actor=actor, payload={"name": endpoint.name, **payload}, refs=[audit.ref(endpoint)]
    )
