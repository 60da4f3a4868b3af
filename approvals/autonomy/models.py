from django.conf import settings
from django.db import models

from approvals.models import Action
from connectors.models import Tool


class Appetite(models.Model):
    """How much error the admins accept. There is one row at most."""

    tolerance = models.FloatField(default=0.05, help_text="The highest error rate at which a promotion is advised.")
    sampled_share = models.FloatField(default=0.1, help_text="The share of unattended actions reviewed afterwards.")

    def __str__(self) -> str:
        return f"tolerance {self.tolerance:.1%}"

    @classmethod
    def current(cls) -> "Appetite":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Severity(models.TextChoices):
    LOW = "low", "Low: no harm done"
    MEDIUM = "medium", "Medium: someone had to put it right"
    HIGH = "high", "High: money, data or trust was lost"


class Cause(models.TextChoices):
    STALE_STATE = "stale_state", "An outdated record"
    EVIDENCE = "evidence", "Wrong or missing policy"
    ARGUMENT = "argument", "A wrong value"
    TOOL = "tool", "The wrong kind of action"
    RULE_GAP = "rule_gap", "A gap in the rules"
    TARGET = "target", "A fault in the other system"


class Incident(models.Model):
    action = models.ForeignKey(Action, models.CASCADE, related_name="incidents")
    reporter = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    severity = models.CharField(max_length=10, choices=Severity.choices)
    cause = models.CharField(max_length=20, choices=Cause.choices)
    description = models.TextField(blank=True)
    consequence = models.TextField(blank=True, help_text="What the demotion took back.")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Incident {self.pk}"

    @property
    def tone(self) -> str:
        return {"high": "danger", "medium": "warning"}.get(self.severity, "")


class Sample(models.Model):
    """An action that ran alone, picked for a review afterwards."""

    action = models.OneToOneField(Action, models.CASCADE, primary_key=True, related_name="sample")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"sample of {self.pk}"


class Promotion(models.Model):
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="promotions")
    words = models.TextField()
    condition = models.TextField(blank=True)
    rule_name = models.CharField(max_length=150)
    amended = models.JSONField(default=list, help_text="Each narrowed rule's definition, `before` and `after`.")
    accepted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.words


class Demotion(models.Model):
    """A tool's record starts afresh from its latest demotion."""

    tool = models.ForeignKey(Tool, models.CASCADE, related_name="demotions")
    reason = models.TextField()
    consequence = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.reason} {self.consequence}"


class Backtest(models.Model):
    changes = models.JSONField(help_text="Rule name to its new definition, or to null for its removal.")
    lifted_tool = models.CharField(max_length=150, blank=True, help_text="A tool whose stage is taken as autonomous.")
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    outcome = models.JSONField(null=True)
    heard_at = models.DateTimeField(null=True, help_text="A worker's last sign of life.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Backtest of {', '.join(self.changes)}"
