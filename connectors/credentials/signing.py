"""What a request carries to say who sends it."""

import time
from dataclasses import dataclass, field
from typing import Any

from django.utils.crypto import salted_hmac
from pydantic import BaseModel

from agentdesk.core.models import User
from agentdesk.core.values import canonical
from connectors.credentials import oauth, personal
from connectors.drivers.base import Target
from connectors.models import Connection, Connector
from connectors.specs.auth import Auth, ClientCredentials
from connectors.specs.values import FromEnvironment, peek, reveal


@dataclass(frozen=True, repr=False)
class Signature:
    headers: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)


_client_tokens: dict[str, tuple[str, float]] = {}


def sign(target: Target[Any], auth: Auth | None) -> Signature:
    if auth is None:
        return Signature()
    if auth.basic:
        header = oauth.basic_header(target, reveal(auth.basic.username), target.secret(auth.basic.password))
        return Signature({"Authorization": header})
    if key := auth.api_key:
        value = f"{key.prefix} {target.secret(key.value)}".strip()
        return Signature({key.header: value}) if key.header else Signature(query={str(key.query): value})
    if auth.client_credentials:
        token = _client_token(target, auth.client_credentials)
    else:
        token = personal.token(target, auth) if auth.personal else reveal(auth.bearer)
    name, prefix = (own.header, own.prefix) if (own := auth.personal_token) else ("Authorization", "Bearer")
    return Signature({name: f"{prefix} {target.secret(token)}".strip()})


def rejected(target: Target[Any], auth: Auth | None) -> bool:
    """After a 401: whether signing again would use a new token. Raises if the person has to connect again."""
    if auth and auth.client_credentials:
        _client_tokens.pop(_keyed_hash(auth.client_credentials), None)
        return True
    return personal.expire(target) if auth and auth.personal else False


def _client_token(target: Target[Any], client: ClientCredentials) -> str:
    key = _keyed_hash(client)
    token, good_until = _client_tokens.get(key, ("", 0))
    if time.monotonic() >= good_until:
        scope = {"scope": " ".join(client.scopes)} if client.scopes else {}
        grant = oauth.request_grant(target, client, {**client.extra, **scope, "grant_type": "client_credentials"})
        token = grant.access_token
        _client_tokens[key] = (token, time.monotonic() + (3600 if grant.lasts is None else grant.lasts))
    return token


def identity(connector: Connector, auth: Auth | None, other_secrets: Any, user: User | None) -> str:
    """Changes when another account or secret would be used. The hash is keyed, so it gives away no weak password."""
    if auth and auth.personal:
        own = Connection.objects.filter(connector=connector, user=user).values_list("identity", flat=True).first()
        return _keyed_hash([own, other_secrets])
    return _keyed_hash([auth, other_secrets]) if auth or other_secrets else ""


def _keyed_hash(value: Any) -> str:
    return salted_hmac("connectors.credential", canonical(_plain(value)), algorithm="sha256").hexdigest()[:32]


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel) and not isinstance(value, FromEnvironment):
        value = dict(value)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items() if item is not None}
    return [_plain(item) for item in value] if isinstance(value, list) else peek(value) or str(value)
