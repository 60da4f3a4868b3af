"""Configured language models, and a row for each time that one was asked."""

from django.db import models

from agentdesk.core.encryption import CiphertextField
from approvals.models import Agent
from connectors.models.names import Titled


class ModelConfig(Titled):
    definition = models.JSONField(help_text="Its spec, without the key.")
    api_key = CiphertextField(blank=True)
    from_web = models.BooleanField(default=False, help_text="Its address was typed in a browser, so it is checked.")

    class Meta:
        ordering = ["name"]
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name


class ModelCall(models.Model):
    """It holds no prompt and no reply: the run's steps are the record of those."""

    run_id = models.UUIDField(null=True, db_index=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", db_index=False)
    model_name = models.CharField(max_length=150)
    provider = models.CharField(max_length=30)
    purpose = models.CharField(max_length=20)
    started_at = models.DateTimeField()
    duration_ms = models.PositiveIntegerField()
    input_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0, help_text="The input that was read from a cache.")
    output_tokens = models.PositiveBigIntegerField(default=0)
    estimated = models.BooleanField(default=False, help_text="The provider gave no token counts.")
    cost = models.DecimalField(max_digits=20, decimal_places=8, null=True, help_text="Empty if no price is known.")
    error = models.TextField(blank=True, help_text="Why the reply could not be used.")
    gave_up = models.BooleanField(default=False, help_text="The run does not ask this model again.")

    class Meta:
        ordering = ["started_at", "pk"]
        indexes = [models.Index(fields=["agent", "started_at"], name="model_call_by_agent_and_time")]

    def __str__(self) -> str:
        return f"{self.model_name}: {self.purpose}"
