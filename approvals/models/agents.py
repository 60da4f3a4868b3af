from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from connectors.models.names import Hashed, Titled


class Stage(models.TextChoices):
    """A ceiling on what rules may allow an agent or a tool to do, from least to most."""

    OFF = "off"
    READ_ONLY = "read_only"
    DRAFT = "draft"
    WITH_APPROVAL = "with_approval"
    AUTONOMOUS = "autonomous"


class Agent(Titled, Hashed):
    description = models.TextField(blank=True)
    instructions = models.TextField(blank=True)
    model_name = models.CharField(max_length=150, blank=True, help_text="Empty for the guided planner.")
    options = models.JSONField(default=dict, blank=True, help_text="Settings that only planners read.")
    tools = models.ManyToManyField("connectors.Tool", related_name="agents", blank=True)
    collections = models.ManyToManyField("retrieval.Collection", related_name="agents", blank=True)
    stage = models.CharField(max_length=20, choices=Stage.choices, blank=True)
    enabled = models.BooleanField(default=True)

    class Meta:
        ordering = ["name"]
        permissions = [("use_agent", "Can use agent")]

    def __str__(self) -> str:
        return self.name


class AgentUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)


class AgentGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE)
