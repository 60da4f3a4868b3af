"""The base of every API view."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from agentdesk.core import outside
from agentdesk.core.errors import Conflict, Refusal
from agentdesk.core.locks import ProcessLocks
from agentdesk.core.models import CUSTOMER_SCOPE, ApiToken, StoredReply, TokenScope, User
from agentdesk.core.values import clean, digest

Handler = TypeVar("Handler", bound=Callable[..., Response])

_keys_in_use = ProcessLocks()


class KeyReused(Refusal):
    status = 422


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "agentdesk.core.api.authentication.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class ApiView(GenericAPIView[Any]):
    scopes: tuple[str, ...] = (TokenScope.USE,)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with outside.handling():
            return super().dispatch(request, *args, **kwargs)

    def perform_authentication(self, request: Request) -> None:
        if isinstance(request.auth, ApiToken) and request.auth.is_outside_agent:
            outside.mark()

    @property
    def token(self) -> ApiToken:
        return cast(ApiToken, self.request.auth)

    @property
    def caller(self) -> User:
        return self.token.user

    @property
    def request_key(self) -> str:
        """The Idempotency-Key, made unique to the caller and request, or "". Store it with what is created."""
        key = self.request.headers.get("Idempotency-Key")
        return digest([self.caller.pk, key, self.request.path, self.request.data]) if key else ""

    def replayed(self, body: Any) -> Any:
        """A stored reply, as it may be given again now."""
        return body

    def read_body(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        serializer = shape(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ChatView(ApiView):
    """Open to a customer's token too, so whatever it replies must be fit for a customer."""

    scopes = (TokenScope.USE, CUSTOMER_SCOPE)


def idempotent(handler: Handler) -> Handler:
    """Answer a repeated Idempotency-Key with the first reply.

    If the server died before storing that reply, the handler runs again, and `request_key` lets it find its own work.
    """

    @wraps(handler)
    def post(view: ApiView, request: Request, *args: Any, **kwargs: Any) -> Response:
        if not (request_hash := view.request_key):
            return handler(view, request, *args, **kwargs)
        key = digest([view.caller.pk, request.headers["Idempotency-Key"]])
        with _keys_in_use.trying(key) as is_free:
            if not is_free:
                raise Conflict("A request with this Idempotency-Key is still being handled. Try again shortly.")
            if stored := StoredReply.objects.filter(token=view.token, key=key).first():
                if stored.request_hash != request_hash:
                    raise KeyReused("This Idempotency-Key was already used for a different request.")
                return Response(
                    view.replayed(stored.body), status=stored.status, headers={"Idempotent-Replayed": "true"}
                )
            reply = handler(view, request, *args, **kwargs)
            StoredReply.objects.create(
                token=view.token, key=key, request_hash=request_hash, status=reply.status_code, body=clean(reply.data)
            )
            return reply

    return cast(Handler, post)
