"""Each person's own connection to a target, so that the target sees who really acts."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core.audit import events
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.models import User
from agentdesk.core.plain import NO_ACCESS, Explained, joined
from connectors.credentials import oauth
from connectors.drivers.base import Target
from connectors.models import Connection, Connector
from connectors.outcomes import CallFailed, Cause
from connectors.specs.auth import Auth, PersonalOAuth


def is_personal(connector: Connector) -> bool:
    return bool({"oauth", "personal_token"} & set(connector.settings.get("auth") or {}))


def is_missing(connector: Connector, user: User | None) -> bool:
    """Whether this person has to connect an account before the connector can act for them."""
    return is_personal(connector) and not _own(connector, user).exists()


def ask_to_connect(connector: Connector, user: User | None = None) -> str:
    if user and user.is_customer:
        cause = f"{connector.name} acts with each person's own account, and an embed's customer cannot connect one."
        return Explained(cause, NO_ACCESS)
    cause = f"Connect your {connector.name} account first, on the Connections page (/connections/)."
    return Explained(cause, f"Connect your {connector.shown_name} account first, on the Connections page.")


@transaction.atomic
def connect(*, connector: Connector, user: User, grant: oauth.Grant) -> None:
    """A new row has a new identity: it may be another account, so what was approved for the old one goes stale."""
    _own(connector, user).delete()
    Connection.objects.create(connector=connector, user=user, **_columns(grant))
    _record("connection.made", connector, user)


@transaction.atomic
def disconnect(*, connector: Connector, user: User) -> None:
    if _own(connector, user).delete()[0]:
        _record("connection.removed", connector, user)


def token(target: Target[Any], auth: Auth) -> str:
    """The person's token, refreshed if need be by one caller at a time, since a refresh token may work only once."""
    while not target.deadline.passed:
        connection = _own(target.connector, target.user).first()
        if connection is None:
            raise CallFailed(ask_to_connect(target.connector, target.user), cause=Cause.NOT_CONNECTED)
        now = timezone.now()
        if auth.oauth is None or connection.expires_at is None or connection.expires_at > now:
            return str(decrypt(connection.tokens)["access"])
        if _lease(connection, now, target.deadline.left()):
            return _refresh(target, auth.oauth, connection)
        time.sleep(0.05)
    raise CallFailed(f"The sign-in to {target.name} is still being renewed.", cause=Cause.UNAVAILABLE, retry_after=1)


def expire(target: Target[Any]) -> bool:
    """The target turned the token down. Have it refreshed if it can be, and otherwise ask the person."""
    connection = _own(target.connector, target.user).first()
    if connection is None or not (tokens := decrypt(connection.tokens))["refresh"]:
        raise _ask_again(target.connector)
    if tokens["access"] in target.secrets:  # Otherwise someone else has refreshed it meanwhile.
        Connection.objects.filter(pk=connection.pk, tokens=connection.tokens).update(expires_at=timezone.now())
    return True


def _lease(connection: Connection, now: datetime, seconds: float) -> bool:
    free = Q(refreshing_until=None) | Q(refreshing_until__lt=now)
    unchanged = Connection.objects.filter(free, pk=connection.pk, tokens=connection.tokens)
    return bool(unchanged.update(refreshing_until=now + timedelta(seconds=seconds + 1)))


def _refresh(target: Target[Any], client: PersonalOAuth, connection: Connection) -> str:
    row = Connection.objects.filter(pk=connection.pk)
    refresh_token = target.secret(decrypt(connection.tokens)["refresh"])
    try:
        if not refresh_token:
            raise _ask_again(target.connector)
        grant = oauth.request_grant(target, client, {"grant_type": "refresh_token", "refresh_token": refresh_token})
    except CallFailed as failure:
        if failure.cause is Cause.NOT_CONNECTED:
            with transaction.atomic():
                row.delete()
                _record("connection.lapsed", target.connector, connection.user)
            raise _ask_again(target.connector) from None
        row.update(refreshing_until=None)
        raise
    row.update(refreshing_until=None, **_columns(grant, refresh_token))
    return grant.access_token


def _own(connector: Connector, user: User | None) -> QuerySet[Connection]:
    return Connection.objects.filter(connector=connector, user=user)


def _columns(grant: oauth.Grant, old_refresh_token: str = "") -> dict[str, Any]:
    return {
        "tokens": encrypt({"access": grant.access_token, "refresh": grant.refresh_token or old_refresh_token}),
        "expires_at": None if grant.lasts is None else timezone.now() + timedelta(seconds=grant.lasts),
    }


def _ask_again(connector: Connector) -> CallFailed:
    lapsed = Explained(f"{connector.name} no longer accepts your sign-in.", "Your sign-in is no longer accepted.")
    return CallFailed(joined([lapsed, ask_to_connect(connector)]), cause=Cause.NOT_CONNECTED)


def _record(kind: str, connector: Connector, user: User) -> None:
    events.record(kind, actor=user, payload={"connector": connector.name}, refs=[events.ref(connector)])
