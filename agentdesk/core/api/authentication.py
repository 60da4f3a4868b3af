"""Bearer tokens and their scopes."""

from typing import TYPE_CHECKING

from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from agentdesk.core.models import ApiToken, TokenScope, User
from agentdesk.core.sentences import say
from agentdesk.core.tokens import find_token

if TYPE_CHECKING:
    from rest_framework.views import APIView


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if (token := find_token(secret.strip())) is None:
            raise exceptions.AuthenticationFailed("This token is unknown, expired, revoked, or suspended by a restore.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasScope(BasePermission):
    """The token needs one of the view's `scopes`. The admin scope counts only while its owner is an admin."""

    def has_permission(self, request: Request, view: "APIView") -> bool:
        token = request.auth
        if not isinstance(token, ApiToken):
            return False
        accepted = getattr(view, "scopes", ())
        held = {scope for scope in token.scopes if scope != TokenScope.ADMIN or token.user.is_admin}
        scopes = " or ".join(each for each in accepted if each in TokenScope.values)
        self.message = (
            say("request.refused.closed") if token.user.is_customer else f"This needs a token with the scope {scopes}."
        )
        return bool(held.intersection(accepted))
