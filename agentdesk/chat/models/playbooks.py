"""Stored plans, and what starts them unattended."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agentdesk.core.encryption import CiphertextField
from agentdesk.core.models import User
from approvals.models import Agent
from connectors.models.fields import OrderedJSONField
from connectors.models.names import Titled


class Playbook(Titled):
    description = models.TextField(blank=True)
    examples = models.JSONField(default=list)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="playbooks")
    inputs = OrderedJSONField(default=dict)
    steps = OrderedJSONField(default=list)
    enabled = models.BooleanField(default=True)
    webhook_user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    webhook_secret = CiphertextField(blank=True)
    webhook_secret_env = models.CharField(max_length=200, blank=True)
    set_up_by = ArrayField(
        models.BigIntegerField(), default=list, help_text="Who shaped what its schedules and its webhook do."
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Schedule(models.Model):
    playbook = models.ForeignKey(Playbook, models.CASCADE, related_name="schedules")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    cron = models.CharField(max_length=200)
    timezone = models.CharField(max_length=64)
    inputs = models.JSONField(default=dict)
    next_at = models.DateTimeField(db_index=True)
    held = models.BooleanField(default=False, help_text="Restored from a backup, and waiting for an admin.")
    problem = models.TextField(blank=True, help_text="Why it did not start last time.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.cron} ({self.timezone})"
