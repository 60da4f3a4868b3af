"""Letting a customer in: the person is created on first sight, and gets a token that lasts for minutes."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.hashers import make_password
from django.core import signing
from django.db import transaction
from django.utils import timezone

from agentdesk.chat.embedded import assertions, embeds, limits
from agentdesk.chat.embedded.embeds import Site
from agentdesk.core import audit
from agentdesk.core.errors import Unauthorized
from agentdesk.core.models import ApiToken, Audience, User
from agentdesk.core.tokens import find_token, issue_customer_token
from agentdesk.core.values import clean_text

LIFE = timedelta(minutes=15)
VISITORS_ARE_KNOWN_FOR = timedelta(days=30)
_ANONYMOUS = "anonymous"


@dataclass(frozen=True)
class Session:
    token: str
    customer: str
    visitor: str | None = None
    """With it, an anonymous visitor comes back to their conversations."""
    expires_in: int = int(LIFE.total_seconds())


def for_customer(site: Site, assertion: str) -> Session:
    claims, key = assertions.verify(site, assertion)
    signed = {
        "first_name": " ".join(clean_text(claims.name or "").split())[:150],
        "claimed_email": clean_text(claims.email or "").strip()[:254],
        "attributes": claims.attributes or {},
    }
    user = _person(site, site.row.customers, str(claims.sub), signed)
    return Session(_token(site, user, embeds.mark_of(key)), user.username)


def for_visitor(site: Site, visitor: Any, *, address: str) -> Session:
    if not site.spec.anonymous_groups:
        raise Unauthorized("This needs an `assertion`.")
    signer = signing.TimestampSigner(salt=f"visitors of {site.row.visitors_id}")
    try:
        sub = signer.unsign(str(visitor), max_age=VISITORS_ARE_KNOWN_FOR)
    except signing.BadSignature:
        sub = secrets.token_urlsafe(16)
    user = _person(site, site.row.visitors, sub, {}, address)
    return Session(_token(site, user, _ANONYMOUS), user.username, signer.sign(sub))


def resume(secret: str) -> tuple[ApiToken, Site]:
    """A token ends with the secret that let its owner in, and when its embed is turned off or changes its agent."""
    token = find_token(secret)
    site = embeds.of_audience(token.user.audience_id) if token else None
    if token and site and token.agent_id == site.agent.pk:
        ways_in = [*map(embeds.mark_of, site.keys), *([_ANONYMOUS] if site.spec.anonymous_groups else [])]
        if token.name in ways_in:
            return token, site
    raise Unauthorized("This session has ended. Start another with POST sessions/.")


@transaction.atomic
def _person(site: Site, audience: Audience, sub: str, signed: dict[str, Any], address: str = "") -> User:
    username = f"{'visitor' if audience.is_anonymous else 'customer'}:{secrets.token_hex(10)}"
    new = {"username": username, "password": make_password(None), **signed}
    user, is_new = User.everyone.select_for_update(no_key=True).get_or_create(audience=audience, sub=sub, defaults=new)
    if not user.is_active:
        raise Unauthorized("This customer has been blocked.")
    limits.count_session(site, user)
    if is_new and audience.is_anonymous:
        limits.count_new_visitor(site, address)
    changed = {name: value for name, value in signed.items() if value != getattr(user, name)}
    User.everyone.filter(pk=user.pk).update(last_login=timezone.now(), **changed)
    if is_new or changed:
        kind, payload = "customer.created" if is_new else "customer.changed", {"embed": site.row.name, "sub": sub}
        audit.record(kind, actor=user, payload=payload | signed, refs=[audit.ref(user), audit.ref(site.row)])
    return user


def _token(site: Site, user: User, way_in: str) -> str:
    return issue_customer_token(user=user, agent_id=site.agent.pk, name=way_in, expires_at=timezone.now() + LIFE)
