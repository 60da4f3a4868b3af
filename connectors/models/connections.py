"""A person's own account on a target system."""

import uuid

from django.db import models

from agentdesk.core.encryption import CiphertextField
from agentdesk.core.models import User
from connectors.models.connectors import Connector


class Connection(models.Model):
    connector = models.ForeignKey(Connector, models.CASCADE, related_name="connections")
    user = models.ForeignKey(User, models.CASCADE, related_name="connections")
    identity = models.UUIDField(default=uuid.uuid4, help_text="New at each connect, and kept by a refresh.")
    tokens = CiphertextField()
    expires_at = models.DateTimeField(null=True, blank=True)
    refreshing_until = models.DateTimeField(null=True, blank=True, help_text="The lease of whoever is refreshing.")
    connected_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connector", "user"], name="one_connection_each")]

    def __str__(self) -> str:
        return f"{self.user} on {self.connector}"
