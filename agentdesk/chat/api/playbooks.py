"""playbooks/."""

import io
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.core.api.parsing import StorableJsonParser
from agentdesk.core.api.views import ApiView, idempotent
from agentdesk.runs.playbooks import starting, webhooks
from approvals.policy import rights
from approvals.text.origins import Origin, Source


class PlaybookEntry(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    agent = serializers.CharField(source="agent.name")
    inputs = serializers.DictField(help_text="A JSON Schema.")


class PlaybookList(serializers.Serializer[Any]):
    results = PlaybookEntry(many=True)


class StartRequest(serializers.Serializer[Any]):
    inputs = serializers.DictField(default=dict)


class StartReply(serializers.Serializer[Any]):
    run = serializers.UUIDField(source="pk")
    conversation = serializers.UUIDField(source="conversation_id")


class PlaybooksView(ApiView):
    @extend_schema(responses=PlaybookList, summary="List the playbooks that the caller may start")
    def get(self, request: Request) -> Response:
        agents = [agent for agent in rights.usable_agents(self.caller) if self.token.agent_id in (None, agent.pk)]
        found = [playbook for agent in agents for playbook in starting.usable_playbooks(self.caller, agent)]
        return Response(PlaybookList({"results": found}).data)


class StartView(ApiView):
    @extend_schema(request=StartRequest, responses={201: StartReply}, summary="Start a playbook as the caller")
    @idempotent
    def post(self, request: Request, name: str) -> Response:
        run = starting.start(
            playbook=starting.find(user=self.caller, name=name, agent_id=self.token.agent_id),
            user=self.caller,
            inputs=self.read_body(StartRequest)["inputs"],
            origins=Origin(Source.CALLER),
            key=self.request_key,
            started_by="the API",
        )
        return Response(StartReply(run).data, status=201)


class WebhookView(ApiView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(request=dict, responses={201: StartReply}, summary="Start a playbook by a signed webhook")
    def post(self, request: Request, name: str) -> Response:
        playbook = webhooks.verified(name, request.body, request.headers)
        body = StorableJsonParser().parse(io.BytesIO(request.body))
        run = webhooks.start(playbook=playbook, body=body, delivery_id=request.headers["webhook-id"])
        return Response(StartReply(run).data, status=201)
