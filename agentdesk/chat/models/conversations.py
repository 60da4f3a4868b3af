"""Conversations and what people say in them. Everything in a conversation is deleted with it."""

import uuid
from contextlib import AbstractContextManager

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.core import sentences
from agentdesk.core.models import User
from approvals.models import Agent
from connectors.names import shown_name


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.CASCADE, related_name="conversations", db_index=False)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="conversations")
    agent_name = models.CharField(max_length=150)
    title = models.CharField(max_length=120, blank=True)
    record_title = models.CharField(
        max_length=120, blank=True, default="", db_default="", help_text="Its title, with its record's live name."
    )
    record_basis = models.JSONField(null=True, help_text="The read that gave that name, as a stored Basis.")
    key = models.CharField(max_length=200, blank=True, help_text="Starting again under this key finds this one.")
    subject = models.JSONField(null=True, help_text="The record that it is fixed to, as it was read at the start.")
    subject_label = models.TextField(blank=True)
    memory = models.TextField(blank=True, help_text="A summary of the turns up to `memory_until`.")
    memory_until = models.DateTimeField(null=True)
    memory_basis = models.JSONField(default=dict, help_text="What the summary was made from, as a stored Basis.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "key"], condition=~Q(key=""), name="one_conversation_per_key")
        ]
        indexes = [models.Index(fields=["owner", "-updated_at"], name="conversations_by_owner")]

    def __str__(self) -> str:
        return self.title or "New conversation"

    def get_absolute_url(self) -> str:
        return reverse("chat:conversation", args=[self.pk])

    def speaking(self, to: User | None = None) -> AbstractContextManager[None]:
        """Fixed sentences are in its agent's words, and for its owner unless someone else is named."""
        return sentences.of(self.agent.options if self.agent else None, customer=(to or self.owner).is_customer)

    @property
    def agent_title(self) -> str:
        return shown_name(Agent, self.agent_name)

    @cached_property
    def files(self) -> list["Attachment"]:
        """Oldest first, each with the time at which it was sent and without its text."""
        attached = Attachment.objects.filter(message__conversation=self).defer("text")
        return list(attached.select_related("message").defer("message__text"))


class Message(models.Model):
    """What a person wrote. What the agent says is in its run's steps."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    run = models.ForeignKey("Run", models.CASCADE, related_name="messages", help_text="The run it started or joined.")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    from_staff = models.BooleanField(default=False)
    text = models.TextField()
    key = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "key"], condition=~Q(key=""), name="one_message_per_key")
        ]

    def __str__(self) -> str:
        return self.text[:80]


class AttachmentManager(models.Manager["Attachment"]):
    def get_queryset(self) -> models.QuerySet["Attachment"]:
        return super().get_queryset().defer("content")


class Attachment(models.Model):
    """An attached file. Planners read only its text."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255)
    text = models.TextField()
    content = models.BinaryField(null=True, help_text="The file as it was sent, where that is kept.")

    objects = AttachmentManager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Handover(models.Model):
    """A conversation's stay in the staff queue. While it is open, messages go to staff and not to the agent."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="handovers")
    run = models.ForeignKey("Run", models.CASCADE, related_name="handovers")
    reason = models.TextField(blank=True)
    groups = ArrayField(models.CharField(max_length=150))
    taken_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["conversation"], condition=Q(closed_at=None), name="one_open_handover")
        ]

    def __str__(self) -> str:
        return self.reason
