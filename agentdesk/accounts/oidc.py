"""The OpenID Connect exchange: authorization code with PKCE, state and nonce."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from agentdesk.core.errors import Forbidden, NotFound, Unavailable

logger = logging.getLogger(__name__)


def start(request: HttpRequest, *, afresh: bool) -> HttpResponse:
    """Send the browser to the provider. `afresh` makes it ask who they are even if they are signed in there."""
    insist = {"prompt": "login", "max_age": "0"} if afresh else {}
    with _explained():
        callback = settings.PUBLIC_URL + reverse("accounts:oidc-callback")
        response: HttpResponse = _provider().authorize_redirect(request, callback, **insist)
    return response


def finish(request: HttpRequest) -> dict[str, Any]:
    """Return the claims about the person who came back."""
    with _explained():
        provider = _provider()
        token = provider.authorize_access_token(request)
        if not (claims := token.get("userinfo")):
            raise Forbidden("The sign-in provider sent no ID token.")
        # Many providers keep groups out of the ID token.
        more = provider.userinfo(token=token) if provider.load_server_metadata().get("userinfo_endpoint") else {}
    return {**more, **claims} if more.get("sub") == claims["sub"] else dict(claims)


def require_reachable() -> None:
    with _explained():
        _provider().load_server_metadata()


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise NotFound("Single sign-on is not set up here.")
    return _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)


@lru_cache(maxsize=1)
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    scope = " ".join(dict.fromkeys(["openid", *settings.OIDC_SCOPES]))
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=client_secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": scope, "code_challenge_method": "S256", "default_timeout": 10},
    )


@contextmanager
def _explained() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        logger.warning("Single sign-on was refused: %r", str(error))
        raise Forbidden("Single sign-on was cancelled or refused. Start again from the sign-in page.") from error
    except OSError as error:
        logger.warning("The sign-in provider cannot be reached: %s", error)
        raise Unavailable("The sign-in provider cannot be reached. Try again shortly.") from error
