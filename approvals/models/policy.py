"""Rules, limits and stop switches."""

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models


class Effect(models.TextChoices):
    """From lax to strict."""

    ALLOW = "allow"
    CONFIRM = "confirm"
    REVIEW = "review"
    DRAFT = "draft"
    DENY = "deny"

    @property
    def strictness(self) -> int:
        return _STRICTNESS[self]


_STRICTNESS = {effect: rank for rank, effect in enumerate(Effect)}


class Rule(models.Model):
    name = models.CharField(max_length=150, unique=True)
    version = models.PositiveIntegerField(default=1)
    definition = models.JSONField(help_text="A RuleSpec.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class RuleVersion(models.Model):
    """Outlives its rule, so that an old decision can still be explained."""

    rule_id = models.BigIntegerField()
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    outdated_by = models.TextField(blank=True, default="", db_default="", help_text="A rename that it cannot follow.")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule_id", "number"], name="one_rule_version_per_number")]

    def __str__(self) -> str:
        return f"{self.definition['name']} v{self.number}"


class Limit(models.Model):
    name = models.CharField(max_length=150, unique=True)
    definition = models.JSONField(help_text="A LimitSpec.")
    needs_recount = models.BooleanField(default=False, help_text="An earlier release counted its shares.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Reservation(models.Model):
    """An action's share of a limit. It counts for as long as the action is open, and for one window after it ran."""

    limit = models.ForeignKey(Limit, models.CASCADE)
    buckets = ArrayField(models.CharField(max_length=64), default=list, help_text="Shares with one in common add up.")
    within = models.JSONField(default=dict, help_text="Of its record. Shares that disagree on this do not add up.")
    action_id = models.UUIDField(help_text="A bare id, since a read has a share but usually no row.")
    amount = models.DecimalField(max_digits=30, decimal_places=6, null=True, help_text="Null if no longer known.")
    spent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["action_id", "limit"], name="one_share_per_limit"),
            models.CheckConstraint(condition=models.Q(amount__gte=0), name="share_is_not_negative"),
        ]
        indexes = [
            GinIndex(fields=["buckets"], name="shares_by_buckets", fastupdate=False),
            models.Index(fields=["limit", "spent_at"], name="shares_by_time"),
        ]

    def __str__(self) -> str:
        return f"{self.amount} of {self.limit}"


class StopScope(models.TextChoices):
    EVERYTHING = "everything"
    AGENT = "agent"
    CONNECTOR = "connector"
    TOOL = "tool"


class Stop(models.Model):
    """A stop switch that is on."""

    scope = models.CharField(max_length=20, choices=StopScope.choices)
    name = models.CharField(max_length=150, blank=True)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "name"], name="one_stop_per_target")]

    def __str__(self) -> str:
        return f"the {self.scope} {self.name}" if self.name else "everything"
