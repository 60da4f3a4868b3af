"""API tokens. Only a hash is stored."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import CUSTOMER_SCOPE, ApiToken, TokenScope, User

CUSTOMER_PREFIX = "adc_"


@transaction.atomic
def issue_token(
    *,
    user: User,
    actor: User | None,
    scopes: Iterable[str] = (TokenScope.USE,),
    agent_id: int | None = None,
    name: str = "",
    expires_at: datetime | None = None,
) -> str:
    """Return the new token's secret, which cannot be had again."""
    wanted = sorted({scope.strip().lower() for scope in scopes} - {""})
    if not wanted or not set(wanted) <= set(TokenScope.values):
        raise InvalidInput(
            f"Scopes are one or more of {', '.join(TokenScope.values)}; got {', '.join(wanted) or 'none'}."
        )
    if not user.is_active:
        raise InvalidInput(f"{user.username} is deactivated.")
    if user.is_customer:
        raise InvalidInput("A customer gets a token only from their embed.")
    secret = f"adk_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(
        user=user,
        name=name,
        secret_hash=_hash(secret),
        hint=secret[:10],
        scopes=wanted,
        agent_id=agent_id,
        expires_at=expires_at,
    )
    payload = {"user": user.username, "scopes": wanted, "agent_id": agent_id, "expires_at": expires_at}
    audit.record("token.issued", actor=actor, payload=payload, refs=[audit.ref(token), audit.ref(user)])
    return secret


def issue_customer_token(*, user: User, agent_id: int, name: str, expires_at: datetime) -> str:
    """There is one for every visit, so the audit record names only those that confirm something."""
    secret = f"{CUSTOMER_PREFIX}{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(
        user=user,
        name=name,
        secret_hash=_hash(secret),
        hint=secret[:10],
        scopes=[CUSTOMER_SCOPE],
        agent_id=agent_id,
        expires_at=expires_at,
    )
    return secret


@transaction.atomic
def revoke_token(*, token: ApiToken, actor: User | None) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record("token.revoked", actor=actor, refs=[audit.ref(token), audit.ref(token.user)])


def find_token(secret: str) -> ApiToken | None:
    """The token with this secret, if it and its owner are still in force."""
    now = timezone.now()
    token = ApiToken.objects.select_related("user").filter(secret_hash=_hash(secret)).first()
    if token is None or token.revoked_at or token.is_suspended or not token.user.is_active:
        return None
    if token.expires_at and token.expires_at <= now:
        return None
    if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=1):
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
