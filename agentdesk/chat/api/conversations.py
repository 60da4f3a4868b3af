"""conversations/ and their messages."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Conversation
from agentdesk.core.api.views import ChatView, idempotent
from agentdesk.core.models import User
from agentdesk.runs import derivation
from agentdesk.runs.playbooks import naming
from approvals.display.presentation import Viewer
from approvals.models import Channel


class ConversationRequest(serializers.Serializer[Any]):
    agent = serializers.CharField(max_length=150)
    subject = serializers.DictField(required=False, help_text="The arguments of the agent's subject lookup.")


class ConversationReply(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    agent = serializers.CharField(source="agent_name")
    title = serializers.SerializerMethodField()
    subject = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_title(self, conversation: Conversation) -> str:
        return conversation.title and naming.of_conversation(self.context["viewer"], conversation)

    def get_subject(self, conversation: Conversation) -> str:
        return derivation.subject_label(self.context["viewer"], conversation)


class MessageRequest(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=messages.LONGEST_MESSAGE)
    chosen = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="The `name` of one of the run's `choices`."
    )


class MessageReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    run = serializers.UUIDField(source="run_id")
    text = serializers.CharField()
    from_staff = serializers.BooleanField()
    created_at = serializers.DateTimeField()


def _described(found: Any, user: User, *, many: bool = False) -> Any:
    return ConversationReply(found, many=many, context={"viewer": Viewer(user)}).data


class ConversationsView(ChatView):
    serializer_class = ConversationReply

    @extend_schema(responses=ConversationReply(many=True), summary="List the caller's conversations")
    def get(self, request: Request) -> Response:
        rows = conversations.owned(self.caller).select_related("agent")
        page = self.paginate_queryset(rows.filter(agent=self.token.agent_id) if self.token.agent_id else rows)
        return self.get_paginated_response(_described(page, self.caller, many=True))

    @extend_schema(request=ConversationRequest, responses={201: ConversationReply}, summary="Start a conversation")
    @idempotent
    def post(self, request: Request) -> Response:
        body = self.read_body(ConversationRequest)
        agent = conversations.usable_agent(user=self.caller, name=body["agent"], bound_to=self.token.agent_id)
        conversation = conversations.start(
            user=self.caller, agent=agent, channel=Channel.CHAT, key=self.request_key, subject=body.get("subject")
        )
        return Response(_described(conversation, self.caller), status=201)


class _InConversation(ChatView):
    def conversation(self, pk: UUID) -> Conversation:
        return conversations.find(user=self.caller, conversation_id=pk, agent_id=self.token.agent_id)


class ConversationView(_InConversation):
    @extend_schema(responses=ConversationReply, summary="Read a conversation")
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_described(self.conversation(pk), self.caller))

    @extend_schema(responses={204: None}, summary="Stop a conversation's runs and delete it")
    def delete(self, request: Request, pk: UUID) -> Response:
        conversations.delete(conversation=self.conversation(pk), actor=self.caller)
        return Response(status=204)


class MessagesView(_InConversation):
    serializer_class = MessageReply

    @extend_schema(responses=MessageReply(many=True), summary="List what people wrote in a conversation")
    def get(self, request: Request, pk: UUID) -> Response:
        page = self.paginate_queryset(self.conversation(pk).messages.all())
        return self.get_paginated_response(MessageReply(page, many=True).data)

    @extend_schema(request=MessageRequest, responses={201: MessageReply}, summary="Send a message")
    @idempotent
    def post(self, request: Request, pk: UUID) -> Response:
        conversation, body = self.conversation(pk), self.read_body(MessageRequest)
        message = messages.send(conversation=conversation, channel=Channel.CHAT, key=self.request_key, **body)
        return Response(MessageReply(message).data, status=201)
