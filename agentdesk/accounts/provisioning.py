"""Turns the provider's claims into a person, with their groups and attributes, at every sign-in."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from agentdesk.accounts.deactivation import end_access
from agentdesk.accounts.memberships import set_groups
from agentdesk.accounts.models import ExternalIdentity
from agentdesk.core import audit
from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.locks import lock
from agentdesk.core.models import User
from agentdesk.core.twins import Twins
from agentdesk.core.values import clean

logger = logging.getLogger(__name__)

Claims = Mapping[str, Any]


def admit(*, claims: Claims) -> User:
    """Return the person, up to date. One whom the provider no longer lets in is refused, and their access ends."""
    claims = clean(dict(claims))
    named = _claim(claims, settings.OIDC_GROUPS_CLAIM) or []
    theirs = {str(name) for name in named} if isinstance(named, list) else {str(named)}
    welcome = not settings.OIDC_REQUIRED_GROUP or settings.OIDC_REQUIRED_GROUP in theirs
    with transaction.atomic():
        lock(["provisioning"])
        user = (
            _locked().filter(external_identity__issuer=claims["iss"], external_identity__subject=claims["sub"]).first()
        )
        if user is None and welcome:
            user = _first_visit(claims)
        if user:
            _update(user, claims, theirs if welcome else set())
        if user and not welcome:
            end_access(user=user, actor=None)
    if user is None or not welcome:
        raise Forbidden("You are not in the group that may use agentdesk. Ask an admin.")
    if not user.is_active:
        raise Forbidden("Your account here is deactivated. Ask an admin.")
    return user


def _locked() -> QuerySet[User]:
    """The whole row is saved, which would otherwise undo a deactivation made meanwhile."""
    return User.objects.select_for_update(of=["self"], no_key=True)


def _first_visit(claims: Claims) -> User:
    user = _by_verified_email(claims) or _new_person(claims)
    user.set_unusable_password()
    user.save()
    ExternalIdentity.objects.create(user=user, issuer=claims["iss"], subject=claims["sub"])
    audit.record(
        "user.linked", actor=user, payload={"issuer": claims["iss"], "subject": claims["sub"]}, refs=[audit.ref(user)]
    )
    return user


def _by_verified_email(claims: Claims) -> User | None:
    if not (settings.OIDC_LINK_BY_EMAIL and claims.get("email") and claims.get("email_verified") is True):
        return None
    matches = list(_locked().filter(email__iexact=claims["email"], external_identity=None))
    return matches[0] if len(matches) == 1 else None


def _new_person(claims: Claims) -> User:
    name = User.normalize_username(
        str(_claim(claims, settings.OIDC_USERNAME_CLAIM) or claims.get("email") or claims["sub"])
    )
    try:
        User._meta.get_field("username").run_validators(name)
    except ValidationError:
        raise Forbidden(f"“{name}” cannot be a username. An admin can set AGENTDESK_OIDC_USERNAME_CLAIM.") from None
    # People can often choose their name at the provider, so a matching name proves nothing.
    if Twins("user", User.objects.values_list("username", flat=True)).of(name):
        raise Conflict(f"Another account here is named {name}. An admin can link accounts by their verified email.")
    return User(username=name)


def _update(user: User, claims: Claims, theirs: set[str]) -> None:
    """Only what the settings map is managed here. Groups and attributes that an admin gave by hand stay."""
    before = _rights(user)
    for field, claim in {"email": "email", "first_name": "given_name", "last_name": "family_name"}.items():
        if claims.get(claim) and not (field == "email" and claims.get("email_verified") is False):
            setattr(user, field, str(claims[claim])[: 254 if field == "email" else 150])
    if settings.OIDC_ADMIN_GROUP:
        user.is_superuser = settings.OIDC_ADMIN_GROUP in theirs
    if settings.OIDC_AUDITOR_GROUP:
        user.is_auditor = settings.OIDC_AUDITOR_GROUP in theirs
    for claim, attribute in settings.OIDC_ATTRIBUTES:
        user.attributes.pop(attribute, None)
        if (value := _claim(claims, claim)) is not None:
            user.attributes[attribute] = value
    user.save()
    wanted = {ours for name, ours in settings.OIDC_GROUPS if name in theirs}
    unmapped = user.groups.exclude(name__in={ours for _, ours in settings.OIDC_GROUPS})
    set_groups(user=user, groups=[*unmapped, *_groups(wanted)], actor=None, by_provider=True)
    if (after := _rights(user)) != before:
        audit.record("user.provisioned", actor=None, payload={"before": before, "after": after}, refs=[audit.ref(user)])


def _groups(names: set[str]) -> Iterator[Group]:
    """A name that only looks like that of a group here gives none of that group's rights, and makes no second one."""
    for name in sorted(names):
        if group := Group.objects.filter(name=name).first():
            yield group
        elif twin := Twins("group", Group.objects.values_list("name", flat=True)).of(name):
            logger.error("AGENTDESK_OIDC_GROUPS names the group %r, but it is spelt %r here.", name, twin)
        else:
            yield Group.objects.create(name=name)


def _rights(user: User) -> dict[str, Any]:
    groups = sorted(user.groups.values_list("name", flat=True))
    return {
        "groups": groups,
        "attributes": dict(user.attributes),
        "admin": user.is_superuser,
        "auditor": user.is_auditor,
    }


def _claim(claims: Claims, name: str) -> Any:
    """A claim by its name, which may be a URL, or by a dotted path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: Any = claims
    for key in name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
