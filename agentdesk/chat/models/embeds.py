"""The chat on a company's own site."""

from django.db import models

from agentdesk.core.encryption import CiphertextField
from agentdesk.core.models import Audience
from approvals.models import Agent
from connectors.models.names import Titled


class Embed(Titled):
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="embeds")
    # They outlive it, with their people, whom the record names.
    customers = models.OneToOneField(Audience, models.PROTECT, related_name="embed")
    visitors = models.OneToOneField(Audience, models.PROTECT, related_name="anonymous_embed")
    definition = models.JSONField(default=dict, help_text="Its other keys, without secrets.")
    secrets = CiphertextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
