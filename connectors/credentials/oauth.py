"""Talking to an OAuth 2 provider (RFC 6749, with the PKCE of RFC 7636)."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus, urlencode

from connectors import outbound
from connectors.drivers.base import Target
from connectors.outcomes import CallFailed, Cause
from connectors.specs.auth import OAuthClient, PersonalOAuth
from connectors.specs.values import reveal

_KNOWN_ERRORS = ("invalid_client", "invalid_scope", "unauthorized_client", "unsupported_grant_type", "invalid_request")


@dataclass(frozen=True, repr=False)
class Grant:
    access_token: str
    refresh_token: str
    lasts: float | None
    """Seconds for which it can be relied on, which is a little less than its life."""


def basic_header(target: Target[Any], username: str, password: str) -> str:
    return f"Basic {target.secret(base64.b64encode(f'{username}:{password}'.encode()).decode())}"


def authorization_url(client: PersonalOAuth, *, redirect_uri: str, state: str, verifier: str) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()
    query = {
        **client.extra,
        **({"scope": " ".join(client.scopes)} if client.scopes else {}),
        "response_type": "code",
        "client_id": reveal(client.client_id),
        "redirect_uri": redirect_uri,
        "state": state,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
    }
    url = reveal(client.authorize_url)
    return f"{url}{'&' if '?' in url else '?'}{urlencode(query)}"


def request_grant(target: Target[Any], client: OAuthClient, form: dict[str, str]) -> Grant:
    """Never UNCERTAIN: whatever became of this request, the call that needs the token has not been made."""
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    client_id, secret = reveal(client.client_id), target.secret(client.client_secret)
    if secret and not client.secret_in_body:
        headers["Authorization"] = basic_header(target, quote_plus(client_id), quote_plus(secret))
    else:
        form = {**form, "client_id": client_id, **({"client_secret": secret} if secret else {})}
    try:
        response = outbound.fetch(
            "POST",
            reveal(client.token_url),
            trusted=target.trusted,
            headers=headers,
            content=urlencode(form).encode(),
            timeout=target.deadline.left(),
            max_bytes=100_000,
        )
    except CallFailed as failure:
        cause = Cause.UNAVAILABLE if failure.may_have_applied else failure.cause
        raise CallFailed(f"Signing in to {target.name} failed. {failure}", cause=cause) from None
    return _grant(target.name, response)


def _grant(name: str, response: outbound.Response) -> Grant:
    try:
        body = dict(json.loads(response.content))
    except (ValueError, TypeError):
        body = {}
    if response.ok and isinstance(body.get("access_token"), str) and body["access_token"]:
        life = str(body.get("expires_in", "")).partition(".")[0]
        seconds = min(int(life), 10**8) if life.isdecimal() else None
        lasts = None if seconds is None else seconds - min(30, seconds / 2)
        return Grant(body["access_token"], str(body.get("refresh_token") or ""), lasts)
    if body.get("error") == "invalid_grant" and response.status != 429:
        raise CallFailed(f"{name} no longer accepts this sign-in.", cause=Cause.NOT_CONNECTED)
    reason = body["error"] if body.get("error") in _KNOWN_ERRORS else f"HTTP {response.status}"
    busy = response.status >= 500 or response.status == 429 or response.truncated
    raise CallFailed(
        f"The sign-in service of {name} gave no token ({reason}).",
        cause=Cause.UNAVAILABLE if busy else Cause.REFUSED,
        retry_after=response.retry_after or (1 if response.status == 429 else None),
    )
