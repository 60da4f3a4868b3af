"""Attempts to call a target, and the holds that keep writes to one record in turn."""

from django.db import models

from agentdesk.core.encryption import CiphertextField
from approvals.models.actions import Action


class Outcome(models.TextChoices):
    PENDING = "pending", "No reply recorded"
    APPLIED = "applied", "Said to be done"
    ACCEPTED = "accepted", "Accepted for later"
    UNCLEAR = "unclear", "Answered, but not with a success"
    ERROR = "error", "Answered with an error under a success status"
    DECLINED = "declined", "Said to have failed"
    NOT_SENT = "not_sent"
    REFUSED = "refused"
    OUTDATED = "outdated", "Refused: the record had changed"
    UNCERTAIN = "uncertain", "May have been applied"


class Attempt(models.Model):
    """Committed before its request leaves, so a crash can never hide that it might have."""

    action = models.ForeignKey(Action, models.CASCADE, related_name="attempts", db_index=False)
    number = models.PositiveSmallIntegerField()
    request = CiphertextField(help_text="The exact request, without credentials.")
    shown_request = models.JSONField(help_text="The same, with secret arguments masked.")
    state = models.JSONField(help_text="As the re-check read it.")
    changes = models.JSONField(help_text="As predicted from that state.")
    started_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=10, choices=Outcome.choices, default=Outcome.PENDING)
    status_code = models.IntegerField(null=True)
    reply = models.JSONField(null=True)
    error = models.TextField(blank=True)
    first_look = models.JSONField(null=True, help_text="The changed fields just after the reply, if not as predicted.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["action", "number"], name="one_attempt_per_number")]

    def __str__(self) -> str:
        return f"attempt {self.number} of {self.action_id}"

    @property
    def is_in_doubt(self) -> bool:
        return self.outcome in (Outcome.PENDING, Outcome.UNCERTAIN)

    @property
    def was_taken(self) -> bool:
        """The target answered with a success status. Whatever the reply says, the request is never sent again."""
        return self.was_acknowledged or self.outcome in (Outcome.UNCLEAR, Outcome.ERROR, Outcome.DECLINED)

    @property
    def was_acknowledged(self) -> bool:
        return self.outcome in (Outcome.APPLIED, Outcome.ACCEPTED)

    @property
    def was_turned_away(self) -> bool:
        """It reached the target, which said "not now". Some say that after they have acted."""
        return self.outcome == Outcome.NOT_SENT and self.status_code is not None


class Hold(models.Model):
    record = models.CharField(max_length=64, primary_key=True)
    action = models.ForeignKey(Action, models.CASCADE, related_name="holds")

    def __str__(self) -> str:
        return self.record
