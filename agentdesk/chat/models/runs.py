"""Runs and their steps. These rows are all that a run is: any worker can pick one up from them."""

import uuid
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import Q
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.functional import cached_property

from agentdesk.chat.models.conversations import Conversation
from agentdesk.core import outside
from agentdesk.core.encryption import CiphertextField, decrypt
from agentdesk.planning import steps
from approvals.models import Action, Channel
from connectors.models.fields import OrderedJSONField


class RunStatus(models.TextChoices):
    RUNNING = "running"
    WAITING = "waiting"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (RunStatus.RUNNING, RunStatus.WAITING)


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    status = models.CharField(max_length=10, choices=RunStatus.choices, default=RunStatus.RUNNING)
    channel = models.CharField(max_length=20, choices=Channel.choices)
    text = models.TextField(help_text="The request.")
    key = models.CharField(max_length=200, blank=True, help_text="Starting a playbook again under it finds this run.")
    chosen = models.CharField(max_length=200, blank=True, help_text="The offered choice that the user clicked.")
    barred = ArrayField(models.BigIntegerField(), default=list, help_text="Who may not review its actions.")
    outside_agent = models.BooleanField(
        default=outside.is_marked, db_default=False, help_text="A bound token started it, or has steered it since."
    )
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True)

    # What its plans said.
    round = models.PositiveIntegerField(default=0, help_text="How many plans it has had.")
    plans_again = models.BooleanField(default=True)
    goal = models.TextField(blank=True)
    candidates = models.JSONField(default=list)
    confidence = models.FloatField(default=1.0)
    choices = models.JSONField(default=list)
    grounding = models.CharField(max_length=10, blank=True, help_text="Of a reply from documents.")
    notices = models.JSONField(default=list)
    remembered = models.JSONField(default=dict)
    basis = models.JSONField(default=dict, help_text="All that its planner was given, as a stored Basis.")
    draft = models.TextField(blank=True, help_text="The answer so far, while a model writes it.")
    error = models.TextField(blank=True)

    due_at = models.DateTimeField(null=True, help_text="When a worker should look.")
    held = models.BooleanField(default=False, help_text="Restored from a backup, and waiting for its owner.")

    helpful = models.BooleanField(null=True)
    feedback = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(fields=["key"], condition=~Q(key=""), name="runs_by_key"),
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="runs_due"),
        ]

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def is_unfinished(self) -> bool:
        return self.status in UNFINISHED


class StepStatus(models.TextChoices):
    PENDING = "pending"
    WAITING = "waiting"
    UNDOING = "undoing"
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    DENIED = "denied"
    REJECTED = "rejected"
    STALE = "stale"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


OPEN_STEPS = (StepStatus.PENDING, StepStatus.WAITING, StepStatus.UNDOING)


FILLED = Cast("filled", models.JSONField())
"""A step's `filled`, in a form that can be searched."""


class Step(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, related_name="children", help_text="Its playbook, or the step it repeats."
    )
    round = models.PositiveIntegerField()
    name = models.CharField(max_length=64)
    kind = models.CharField(max_length=20)
    title = models.TextField()
    written = OrderedJSONField(help_text="As it was planned, with secret arguments masked.")
    sealed = CiphertextField(blank=True, help_text="Those secret arguments.")
    reasoning = CiphertextField(
        blank=True, default="", db_default="", help_text="What the model's provider needs back with it."
    )
    origins = models.JSONField(default=dict, help_text="Origins of arguments that are known before it runs.")
    index = models.PositiveIntegerField(null=True, help_text="Its place in the list that its parent repeats over.")
    item = models.JSONField(null=True)

    status = models.CharField(max_length=10, choices=StepStatus.choices, default=StepStatus.PENDING)
    filled = OrderedJSONField(default=dict, help_text="As it ran, with its expressions worked out.")
    result = OrderedJSONField(default=dict, help_text="Under the key `value`. Fields keep the target's order.")
    detail = models.TextField(blank=True)
    notes = models.JSONField(default=list, help_text="Warnings to show with it.")
    passage_ids = ArrayField(models.BigIntegerField(), default=list, help_text="What it retrieved, or cites.")
    action = models.ForeignKey(Action, models.SET_NULL, null=True, related_name="steps")
    records = ArrayField(models.CharField(max_length=64), null=True, help_text="What a write will act on, once known.")
    tries = models.PositiveIntegerField(default=0)
    not_before = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        indexes = [
            GinIndex(OpClass(FILLED, name="jsonb_path_ops"), condition=Q(kind="playbook"), name="playbook_starts")
        ]

    def __str__(self) -> str:
        return self.title

    @cached_property
    def spec(self) -> steps.Step:
        return steps.STEP.validate_python(self.written)

    @property
    def value(self) -> Any:
        return self.result.get("value")

    @property
    def cause(self) -> str:
        """What `detail` puts in plain words, where the two differ."""
        return str(self.result.get("cause", ""))

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STEPS

    @property
    def went_wrong(self) -> bool:
        return not self.is_open and self.status not in (StepStatus.DONE, StepStatus.SKIPPED)

    @property
    def repeats(self) -> bool:
        return bool(self.written.get("for_each"))

    @property
    def is_offer(self) -> bool:
        """A form for a tool's arguments or a playbook's inputs."""
        return not self.repeats and (self.kind == "form" or bool(self.written.get("offer")))

    @property
    def is_open_offer(self) -> bool:
        """A form that has not been submitted."""
        return self.is_offer and self.status == StepStatus.DONE and not self.action_id and "started" not in self.result

    @property
    def is_playbook(self) -> bool:
        return self.kind == "playbook" and not self.is_offer and not self.repeats

    @property
    def is_live_read(self) -> bool:
        """A read that went straight through the gate."""
        return self.kind == "call" and not self.repeats and self.status == StepStatus.DONE and self.action_id is None

    @property
    def previewed_reads(self) -> list[list[Any]]:
        """The tool, arguments and reply of each read whose record a preview showed."""
        return list(self.result.get("reads", [])) if self.kind == "preview" else []

    def secrets(self) -> dict[str, Any]:
        return dict(decrypt(self.sealed)) if self.sealed else {}
