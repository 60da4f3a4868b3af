"""sessions/."""

from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.chat.embedded import assertions, door, embeds, sessions
from agentdesk.core.api.views import ApiView
from agentdesk.core.errors import InvalidInput, Unauthorized

_SHAPE = "The body is a JSON object with `embed`, a name, and `assertion`, a JWT."


class SessionRequest(serializers.Serializer[Any]):
    embed = serializers.CharField()
    assertion = serializers.CharField(required=False, help_text="A JWT. Only an anonymous visitor has none.")
    visitor = serializers.CharField(required=False, help_text="An anonymous visitor's, from their last session.")


class SessionReply(serializers.Serializer[Any]):
    token = serializers.CharField()
    expires_in = serializers.IntegerField(help_text="Seconds.")
    customer = serializers.CharField(help_text="Their username here, which is the same in each of their sessions.")
    agent = serializers.CharField(help_text="The name to start conversations with.")
    visitor = serializers.CharField(allow_null=True, help_text="For an anonymous visitor to come back with.")


class SessionsView(ApiView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(
        request=SessionRequest,
        responses={
            201: SessionReply,
            401: OpenApiResponse(description="Anything that is wrong with the request."),
            429: OpenApiResponse(description="A limit of the embed is reached."),
        },
        summary="Let an embed's customer in",
    )
    def post(self, request: Request) -> Response:
        try:
            body = request.data
        except (exceptions.APIException, InvalidInput):
            raise Unauthorized(_SHAPE) from None
        if not isinstance(body, dict) or not isinstance(body.get("embed"), str):
            raise Unauthorized(_SHAPE)
        if body.get("assertion") is not None:
            assertions.check_form(body["assertion"])
        if (site := embeds.running().get(body["embed"])) is None:
            raise Unauthorized(assertions.NOT_SIGNED)
        if not door.is_from(request, site):
            raise Unauthorized(door.NOT_LISTED)
        if body.get("assertion") is None:
            session = sessions.for_visitor(site, body.get("visitor"), address=request.META.get("REMOTE_ADDR", ""))
        else:
            session = sessions.for_customer(site, body["assertion"])
        return Response(SessionReply(vars(session) | {"agent": site.agent.name}).data, status=201)
