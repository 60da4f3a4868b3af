"""Who is who in Slack, what Slack has delivered, and which messages there are ours."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agentdesk.chat.models import Conversation, Run
from agentdesk.core.encryption import CiphertextField
from agentdesk.core.models import User
from agentdesk.slack.reviewing.models import Deciding, WatchedAction, WatchedLink  # noqa: F401


class Link(models.Model):
    """A Slack account that acts as a person here. Ending the link deletes the row."""

    user = models.OneToOneField(User, models.CASCADE, related_name="slack_link")
    team_id = models.CharField(max_length=32)
    slack_user_id = models.CharField(max_length=32)
    slack_name = models.TextField(blank=True)
    channel = models.CharField(max_length=32, help_text="Their direct messages with the app.")
    conversation = models.ForeignKey(
        Conversation, models.SET_NULL, null=True, related_name="+", help_text="The one that a message continues."
    )
    unsent = models.TextField(blank=True, help_text="What they wrote, while they choose whom it is for.")
    unsent_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team_id", "slack_user_id"], name="one_link_per_slack_account")]

    def __str__(self) -> str:
        return self.slack_name or self.slack_user_id


class Invitation(models.Model):
    """A link in the making. Opening its address sets `user`, and its code, sent from Slack, completes it."""

    slack_user_id = models.CharField(max_length=32, unique=True)
    slack_name = models.TextField()
    team_name = models.TextField()
    channel = models.CharField(max_length=32)
    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    code_hash = models.CharField(max_length=64, blank=True)
    wrong_codes = models.PositiveSmallIntegerField(default=0)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.slack_name


class Turn(models.Model):
    """A run that was asked for in Slack, and whose pieces are posted there as they come."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    link = models.ForeignKey(Link, models.CASCADE, related_name="turns")
    check_at = models.DateTimeField(null=True, db_index=True, help_text="Empty once nothing more is to come.")

    def __str__(self) -> str:
        return str(self.pk)


class Post(models.Model):
    """A message of ours that is kept current. What it says is not stored, but drawn anew for each send."""

    link = models.ForeignKey(Link, models.SET_NULL, null=True, related_name="posts")
    channel = models.CharField(max_length=32, db_index=True)
    kind = models.CharField(max_length=32)
    key = models.CharField(max_length=200)
    marker = models.UUIDField(default=uuid.uuid4, help_text="Finds the message if the reply to posting it was lost.")
    tried_at = models.DateTimeField(null=True, help_text="Since then it may be in Slack.")
    ts = models.CharField(max_length=32, blank=True, help_text="Slack's id for the message.")
    shown = models.CharField(max_length=64, blank=True, help_text="A keyed hash of what Slack has.")
    due_at = models.DateTimeField(null=True, default=timezone.now, help_text="Empty while there is nothing to do.")
    check_at = models.DateTimeField(default=timezone.now, db_index=True, help_text="When it is drawn again unasked.")
    basis = models.CharField(max_length=64, blank=True, help_text="The generations that it was last drawn under.")
    attempts = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key", "link"], name="one_post_per_key")]
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="slack_posts_due")]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Delivery(models.Model):
    """A message, click or submit that Slack delivered. Once it is dealt with, nothing of its content is kept."""

    key = models.CharField(max_length=64, unique=True)
    sender = models.CharField(max_length=32, blank=True, help_text="One person's are dealt with in order.")
    body = CiphertextField(blank=True, help_text="Encrypted, since a form may hold a secret.")
    modal = models.CharField(max_length=32, blank=True, help_text="Slack's id for the modal that it came from.")
    has_acted = models.BooleanField(default=False, help_text="It has done what must not be done twice.")
    view = CiphertextField(blank=True, help_text="Encrypted: the modal that answers it, until Slack has that.")
    due_at = models.DateTimeField(null=True, default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["sender"], condition=Q(due_at__isnull=False), name="slack_deliveries_due")]

    def __str__(self) -> str:
        return self.key


class Trouble(models.Model):
    """The last failure of one method of Slack's API, until that method works again."""

    method = models.CharField(max_length=64, primary_key=True)
    problem = models.TextField()
    at = models.DateTimeField()
    paused_until = models.DateTimeField(help_text="By Slack's rate limit. No process calls the method before then.")

    def __str__(self) -> str:
        return self.problem
