"""Making an embed's secret, and retiring the one before it.

A page carries a sealed ticket, with the secret that it would make and a digest of those that it stood for. So a
page that is sent twice makes one secret, and an old page changes nothing.
"""

import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agentdesk.chat.embedded.embeds import stored_secrets
from agentdesk.chat.models import Embed
from agentdesk.core import audit
from agentdesk.core.editing import unsealed
from agentdesk.core.encryption import encrypt
from agentdesk.core.errors import Conflict
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.values import digest
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.consistency import lock_workspace

SECOND_CLICK = timedelta(seconds=10)
_MADE = "embed.secret_made"
_CHANGED = "Nothing was changed, because the secret has changed since you opened that page."


def ticket_for(embed: Embed) -> str:
    return encrypt({"seen": _state(embed), "secret": secrets.token_hex(32)})


def variables_of(embed: Embed) -> list[str]:
    """The environment variables that hold its secrets. While there is one, the secrets are the operator's."""
    return [name for key in ("secret", "previous_secret") if (name := embed.definition.get(key, {}).get("env"))]


@transaction.atomic
def make_secret(*, embed: Embed, ticket: str, actor: User) -> str:
    """The secret that was in use keeps working. While two are, it is the newer that is replaced."""
    given, saved = _opened(embed, ticket), stored_secrets(embed)
    new = str(given.get("secret"))
    if saved.get("secret") == new:
        # After a double click, the browser shows only the second reply.
        made = AuditEvent.objects.filter(kind=_MADE, actor_id=actor.pk, refs__contains=[audit.ref(embed)])
        if made.filter(at__gt=timezone.now() - SECOND_CLICK).exists():
            return new
        raise Conflict("That secret was made already, and is not shown again.")
    if given.get("seen") != _state(embed):
        raise Conflict(_CHANGED)
    _save(embed, _MADE, actor, secret=new, previous_secret=saved.get("previous_secret") or saved.get("secret"))
    return new


@transaction.atomic
def retire_previous(*, embed: Embed, ticket: str, actor: User) -> None:
    given = _opened(embed, ticket)
    if "previous_secret" not in embed.definition:
        return
    if given.get("seen") != _state(embed):
        raise Conflict(_CHANGED)
    _save(embed, "embed.secret_retired", actor, previous_secret=None)


def _opened(embed: Embed, ticket: str) -> dict[str, Any]:
    lock_workspace()
    embed.refresh_from_db()
    if variables_of(embed):
        raise Conflict("Its secret comes from the environment, so only the operator can change it.")
    return found if isinstance(found := unsealed(ticket), dict) else {}


def _state(embed: Embed) -> str:
    return digest([embed.pk, stored_secrets(embed)])


def _save(embed: Embed, kind: str, actor: User, **keys: str | None) -> None:
    apply_data({"embeds": [{"name": embed.name, **keys}]}, actor=actor, from_web=True)
    audit.record(kind, actor=actor, payload={"name": embed.name}, refs=[audit.ref(embed)])
