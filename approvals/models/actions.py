"""Actions, and what people and the gate said about them.

An action holds live state, so never show its fields directly: `approvals.display` decides what a viewer gets.
"""

import uuid
from typing import Any

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from agentdesk.core.encryption import CiphertextField, decrypt
from agentdesk.core.leases import Ticket
from approvals.models.agents import Agent
from approvals.models.policy import Effect
from connectors.models import Tool
from connectors.names import shown_name


class Status(models.TextChoices):
    AWAITING_CONFIRMATION = "awaiting_confirmation"
    AWAITING_REVIEW = "awaiting_review"
    DRAFTED = "drafted"
    APPROVED = "approved"
    EXECUTING = "executing"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    DENIED = "denied"
    STALE = "stale"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


WAITING = (Status.AWAITING_CONFIRMATION, Status.AWAITING_REVIEW)
UNSENT = (*WAITING, Status.DRAFTED, Status.APPROVED)
NEEDS_A_PERSON = (*WAITING, Status.DRAFTED, Status.UNKNOWN)
OPEN = (*UNSENT, Status.EXECUTING, Status.UNKNOWN)
OPEN_OR_DONE = (*OPEN, Status.SUCCEEDED)
# Certainly not applied, and not because anyone said no.
RETRIABLE = (Status.STALE, Status.EXPIRED, Status.FAILED)
# The writes that the gate let in, which are all that `approvals.policy.history` looks at.
_ADMITTED = ~Q(effect="deny") & ~Q(risk="read")


class UndoStatus(models.TextChoices):
    UNDER_WAY = "under_way", "Being undone"
    UNDONE = "undone", "Undone"
    UNVERIFIED = "unverified", "Undone, not verified"


class Channel(models.TextChoices):
    CHAT = "chat"
    PLAYBOOK = "playbook"
    API = "api", "API"
    MCP = "mcp", "MCP"
    CONSOLE = "console"
    SOURCE = "source"


class Action(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.CharField(max_length=24, choices=Status.choices)

    # The request. Names are copied in, so that history outlives a deleted agent or tool.
    requester = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="actions", db_index=False)
    agent = models.ForeignKey("Agent", models.SET_NULL, null=True, related_name="actions")
    agent_name = models.CharField(max_length=150)
    tool = models.ForeignKey("connectors.Tool", models.SET_NULL, null=True, related_name="actions")
    tool_name = models.CharField(max_length=150)
    risk = models.CharField(max_length=20)
    channel = models.CharField(max_length=20, choices=Channel.choices)
    outside_agent = models.BooleanField(default=False, db_default=False, help_text="A bound token proposed it.")
    run_id = models.UUIDField(null=True, db_index=True)
    conversation_id = models.UUIDField(null=True)
    request_key = models.CharField(max_length=200, blank=True)
    request_text = models.TextField(blank=True)
    arguments = models.JSONField(default=dict, help_text="With secret ones masked.")
    secret_arguments = CiphertextField(blank=True)
    origins = models.JSONField(default=dict)
    subject = models.JSONField(null=True)
    routing_confidence = models.FloatField(default=1.0)
    intent = models.CharField(max_length=64, help_text="A hash of tool and arguments, to find duplicates.")
    undoes = models.ForeignKey("self", models.PROTECT, null=True, related_name="undos")
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="replacements")
    editor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    edit_reason = models.TextField(blank=True, default="", db_default="")

    # What the gate found.
    summary = models.JSONField(default=dict, help_text="A Sentence.")
    lookups = models.JSONField(default=list, help_text="The reads that gave `state`.")
    state = models.JSONField(default=dict)
    watched = models.JSONField(default=dict)
    changes = models.JSONField(default=dict)
    checks = models.JSONField(default=list, help_text="The conditions that held.")
    records = ArrayField(models.CharField(max_length=64), default=list)
    main_records = models.JSONField(null=True, help_text="Identities: what a limit per record counts it under.")
    own_records = ArrayField(
        models.CharField(max_length=64), default=list, db_default=[], help_text="Those of `records` that it is about."
    )
    record_places = models.JSONField(default=dict, db_default={}, help_text="By key: where its number is counted.")
    evidence = models.JSONField(default=dict, help_text="The query, and how well it was answered.")
    passage_ids = ArrayField(models.BigIntegerField(), default=list)
    binding = models.JSONField(default=dict, help_text="A hash of each part of the digest.")
    digest = models.CharField(max_length=64)
    effect = models.CharField(max_length=10, choices=Effect.choices)
    reasons = models.JSONField(default=list, help_text="Sentences.")
    is_unreadable = models.BooleanField(default=False, help_text="Refused only because the target could not be read.")
    warnings = models.JSONField(default=dict, help_text="Code to sentence. Never holds state.")

    # For lists: see `approvals.text.listing`.
    amount = models.TextField(blank=True, default="", db_default="", help_text="As people read it.")
    amount_size = models.FloatField(null=True, help_text="In whole units and without its sign, only to sort by.")
    currency = models.TextField(blank=True, default="", db_default="")
    amount_is_restricted = models.BooleanField(default=False, db_default=False, help_text="It is taken from state.")
    words = models.TextField(blank=True, default="", db_default="", help_text="To search by. Some are state.")

    # Who must agree, and by when.
    requirements = models.JSONField(default=list)
    reviewer_groups = ArrayField(models.CharField(max_length=150), default=list)
    needs_tool_reviewer = models.BooleanField(default=False)
    barred = ArrayField(models.BigIntegerField(), default=list, help_text="Who may not review, besides the requester.")
    escalated = models.BooleanField(default=False)
    known_reviewers = ArrayField(models.BigIntegerField(), null=True, help_text="Who knows that it waits for them.")
    reviewers_lacking = models.IntegerField(default=0, db_default=0, help_text="As the admins were last told.")
    remind_at = models.DateTimeField(null=True)
    escalate_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    approved_at = models.DateTimeField(null=True)

    # What would happen if it were approved now. All of it is dropped when the real re-check has been made.
    outlook = models.JSONField(default=dict, db_default={}, help_text="An Outlook. Never holds state.")
    outlook_basis = models.TextField(default="", db_default="", help_text="The generations that it was made under.")
    last_read = models.JSONField(default=dict, db_default={}, help_text="What the latest read of its records found.")
    next_read_at = models.DateTimeField(null=True, help_text="When its records are next read in the background.")

    # Execution.
    due_at = models.DateTimeField(null=True, help_text="When a worker should look.")
    retries = models.PositiveIntegerField(default=0)
    waiting_for = models.TextField(blank=True)
    differences = models.JSONField(default=list, help_text="What made it stale, or what the read-back contradicts.")
    result = models.JSONField(null=True)
    after = models.JSONField(null=True)
    is_verified = models.BooleanField(default=False, db_default=False, help_text="The read-back showed the write.")
    finished_at = models.DateTimeField(null=True)
    undo_status = models.CharField(max_length=12, choices=UndoStatus.choices, blank=True, default="", db_default="")

    ticket: Ticket
    """Of the worker that claimed it. It is not stored."""

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(status__in=Status.values), name="action_status_is_known"),
            models.CheckConstraint(
                condition=~Q(status__in=[Status.APPROVED, Status.EXECUTING]) | Q(due_at__isnull=False),
                name="approved_work_is_never_lost",
            ),
            models.CheckConstraint(
                condition=~Q(risk="high_stakes", effect=Effect.ALLOW), name="high_stakes_needs_a_person"
            ),
            models.CheckConstraint(condition=~Q(editor=F("requester")), name="requester_is_not_the_editor"),
            models.UniqueConstraint(
                fields=["requester", "request_key"], condition=~Q(request_key=""), name="one_action_per_request"
            ),
            models.UniqueConstraint(fields=["undoes"], condition=Q(status__in=OPEN_OR_DONE), name="one_undo"),
            models.UniqueConstraint(fields=["replaces"], condition=Q(status__in=OPEN_OR_DONE), name="one_replacement"),
        ]
        indexes = [
            models.Index(fields=["requester", "-created_at"], name="actions_by_requester"),
            models.Index(fields=["status", "expires_at"], name="actions_by_status"),
            models.Index(fields=["intent"], name="actions_by_intent"),
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="actions_due"),
            models.Index(fields=["remind_at"], condition=Q(remind_at__isnull=False), name="actions_to_remind"),
            models.Index(fields=["escalate_at"], condition=Q(escalate_at__isnull=False), name="actions_to_escalate"),
            GinIndex(fields=["records"], name="actions_by_record", fastupdate=False),
            GinIndex(fields=["own_records"], condition=_ADMITTED, name="history_by_record", fastupdate=False),
            models.Index(fields=["tool_name", "requester", "finished_at"], condition=_ADMITTED, name="history_by_user"),
            models.Index(
                fields=["conversation_id", "tool_name"],
                condition=_ADMITTED & Q(conversation_id__isnull=False),
                name="history_by_conversation",
            ),
            GinIndex(fields=["words"], opclasses=["gin_trgm_ops"], name="actions_by_folded_words"),
            models.Index(
                fields=["currency", "-amount_size", "-created_at"],
                condition=Q(amount_size__isnull=False),
                name="actions_by_amount",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tool_name} {self.pk}"

    @property
    def key(self) -> str:
        """The idempotency key: one per action, whatever the number of attempts."""
        return str(self.pk)

    @property
    def tool_title(self) -> str:
        return shown_name(Tool, self.tool_name)

    @property
    def agent_title(self) -> str:
        return shown_name(Agent, self.agent_name)

    @property
    def writes(self) -> bool:
        return self.risk != "read"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    def successor(self) -> "Action | None":
        """The newest action that an edit or a new proposal has put in this one's place, however many steps away."""
        following = self.replacements.exclude(status=Status.DENIED).order_by("created_at").last()
        return following and (following.successor() or following)

    def secrets(self) -> dict[str, Any]:
        return dict(decrypt(self.secret_arguments)) if self.secret_arguments else {}

    def real_arguments(self) -> dict[str, Any]:
        return {**self.arguments, **self.secrets()}


class GatePass(models.Model):
    """One run of the rules, with all that it needs to be run again."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="passes")
    created_at = models.DateTimeField(auto_now_add=True)
    is_recheck = models.BooleanField(default=False)
    effect = models.CharField(max_length=10, choices=Effect.choices)
    reasons = models.JSONField()
    rule_versions = models.JSONField(help_text="Rule id to version, for every rule that applied to this call.")
    matched = ArrayField(models.BigIntegerField(), default=list, help_text="The rules whose condition held.")
    shadow_effect = models.CharField(max_length=10, blank=True, help_text="The effect, had shadow rules been live.")
    context = models.JSONField()
    floors = models.JSONField()

    def __str__(self) -> str:
        return f"{self.effect} for {self.action_id}"


class Verdict(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"


class Decision(models.Model):
    action = models.ForeignKey(Action, models.CASCADE, related_name="decisions", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="decisions")
    is_confirmation = models.BooleanField(help_text="Made by the requester. It never counts as a review.")
    verdict = models.CharField(max_length=10, choices=Verdict.choices)
    digest = models.CharField(max_length=64)
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["action", "user"], name="one_vote_per_person")]

    def __str__(self) -> str:
        return f"{self.verdict} {self.action_id}"


class Comment(models.Model):
    """A reviewer's question, or the requester's answer. An edit takes copies along."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="comments")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    is_question = models.BooleanField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at", "pk"]

    def __str__(self) -> str:
        return self.text[:80]
