"""Notifications hold no words about an action: those are written when shown or sent, under the reader's rights."""

from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from agentdesk.core.encryption import CiphertextField
from approvals.models import Action


class Kind(models.TextChoices):
    WAITING = "waiting", "Something waits for a decision"
    REMINDER = "reminder", "It still waits, halfway to its deadline"
    ESCALATED = "escalated", "It was escalated"
    QUESTION = "question", "A question was asked or answered"
    DECIDED = "decided", "A request was decided, or expired"
    FAILED = "failed", "An action failed, or was stopped"
    UNKNOWN = "unknown", "An outcome is unknown"
    NOTICE = "notice", "A notice from the system"

    @property
    def icon(self) -> str:
        return _ICONS[self]


_ICONS = {
    Kind.WAITING: "inbox",
    Kind.REMINDER: "alarm-clock",
    Kind.ESCALATED: "chevrons-up",
    Kind.QUESTION: "message-circle",
    Kind.DECIDED: "gavel",
    Kind.FAILED: "circle-x",
    Kind.UNKNOWN: "circle-question-mark",
    Kind.NOTICE: "megaphone",
}
CALLS_FOR_A_DECISION = (Kind.WAITING, Kind.REMINDER, Kind.ESCALATED)


class Notification(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind.choices)
    action = models.ForeignKey(Action, models.CASCADE, null=True, related_name="+")
    news = models.JSONField(help_text="A News.")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    read_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "-id"], name="notifications_by_user"),
            models.Index(fields=["user"], condition=Q(read_at=None), name="notifications_unread"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} #{self.pk}"


class Preference(models.Model):
    """It lists what is switched off, so that a new kind of notification starts switched on."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    not_in_product = ArrayField(models.CharField(max_length=12), default=list)
    not_by_email = ArrayField(models.CharField(max_length=12), default=list)
    not_in_slack = models.BooleanField(default=False, db_default=False, help_text="No cards to review.")

    def __str__(self) -> str:
        return f"preferences of {self.pk}"


class Endpoint(models.Model):
    """A person's endpoint gets that person's notifications. A shared one has no owner, and is told no details."""

    class Channel(models.TextChoices):
        SLACK = "slack"
        WEBHOOK = "webhook"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, null=True, related_name="+", help_text="Narrows a shared one.")
    channel = models.CharField(max_length=10, choices=Channel.choices)
    name = models.CharField(max_length=100)
    host = models.CharField(max_length=255)
    url = CiphertextField(help_text="Slack's addresses are secrets.")
    secret = CiphertextField(blank=True)
    old_secret = CiphertextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)
    kinds = ArrayField(models.CharField(max_length=12, choices=Kind.choices))
    enabled = models.BooleanField(default=True)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name
