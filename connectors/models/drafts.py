"""Mail that is written and not yet sent. SMTP has no drafts, so they are kept here."""

from django.db import models

from agentdesk.core.models import User
from connectors.models.connectors import Connector


class EmailDraft(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        DISCARDED = "discarded"
        SENDING = "sending"
        SENT = "sent"

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="drafts")
    owner = models.ForeignKey(User, models.CASCADE, related_name="email_drafts")
    key = models.CharField(max_length=255, unique=True, help_text="The idempotency key of the action that wrote it.")
    message = models.JSONField(help_text="It never changes, so what a reviewer read is what is sent.")
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.DRAFT)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Draft {self.pk}"
