"""A source's announcement that something changed, signed as Standard Webhooks has it."""

from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from standardwebhooks import Webhook, WebhookVerificationError

from agentdesk.core.errors import Forbidden, NotFound
from connectors.specs.values import peek
from retrieval.models import Source
from retrieval.sources.saving import spec_of
from retrieval.sources.scheduling import request_sync


class SourceChangedView(APIView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(request=None, responses={202: None}, summary="Sync a source now", auth=[])
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """The body is signed but never read as content, so a replay costs one more sync and nothing else."""
        source = Source.objects.filter(webhook_id=webhook_id).first()
        if source is None or not (secret := peek(spec_of(source).webhook_secret)):
            raise NotFound("There is no such webhook.")
        try:
            Webhook(secret).verify(request.body, dict(request.headers), json_parse=False)
        except (WebhookVerificationError, ValueError, OverflowError):
            raise Forbidden("The signature is missing, wrong or more than five minutes old.") from None
        if source.due_at is not None:  # Only an admin resumes one that is paused.
            request_sync(source)
        return Response(status=202)
