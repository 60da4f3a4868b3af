"""A system that tools call."""

from django.db import models

from agentdesk.core.encryption import CiphertextField
from connectors.models.fields import OrderedJSONField
from connectors.models.names import Hashed, Titled


class Kind(models.TextChoices):
    HTTP = "http", "HTTP"
    MCP = "mcp", "MCP"
    SQL = "sql", "SQL"
    EMAIL = "email", "Email"
    PYTHON = "python", "Python"


class Health(models.TextChoices):
    UNTESTED = "untested", "Not tested"
    HEALTHY = "healthy", "Healthy"
    FAILING = "failing", "Failing"


class Connector(Titled, Hashed):
    kind = models.CharField(max_length=10, choices=Kind.choices, default=Kind.HTTP)
    settings = OrderedJSONField(default=dict, blank=True, help_text="The rest of its spec, with no secret in it.")
    timeout_seconds = models.FloatField(default=10)
    secrets = CiphertextField(blank=True, help_text="The secrets that the settings leave out, by their path.")
    from_web = models.BooleanField(default=False, help_text="Its address was typed in a web form.")
    health = models.CharField(max_length=10, choices=Health.choices, default=Health.UNTESTED)
    health_detail = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def takes_any_text(self) -> bool:
        """Its spec's `trusted`. Which addresses it may reach is another matter, which `from_web` decides."""
        return bool(self.settings.get("trusted"))


class Catalogue(models.Model):
    """What a target offered when it was last asked, for an admin to choose from."""

    connector = models.OneToOneField(Connector, models.CASCADE, primary_key=True)
    offers = OrderedJSONField(default=list)
    note = models.TextField(blank=True)
    read_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"What {self.connector} offers"
