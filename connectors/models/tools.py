"""Tools, who holds rights on them, and the kinds of record that they return."""

from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from connectors.models.connectors import Connector
from connectors.models.fields import OrderedJSONField
from connectors.models.names import Hashed, Titled


class Risk(models.TextChoices):
    READ = "read", "Read"
    REVERSIBLE = "reversible", "Reversible"
    HIGH_STAKES = "high_stakes", "High stakes"


class Tool(Titled, Hashed):
    connector = models.ForeignKey(Connector, models.PROTECT, related_name="tools")
    description = models.TextField(blank=True)
    examples = models.JSONField(default=list, blank=True)
    risk = models.CharField(max_length=12, choices=Risk.choices, default=Risk.HIGH_STAKES)
    call = OrderedJSONField(default=dict, blank=True)
    parameters = OrderedJSONField(default=dict, blank=True)
    returns = OrderedJSONField(default=dict, blank=True, help_text="The shape of its reply.")
    contract = OrderedJSONField(default=dict, blank=True)
    enabled = models.BooleanField(default=True)
    stage = models.CharField(max_length=20, blank=True)
    record_type = models.CharField(max_length=150, blank=True)
    record_type_hashed_as = models.TextField(blank=True, default="", db_default="", help_text="Copied from the type.")
    renamed_parts = models.JSONField(
        default=dict,
        db_default={},
        blank=True,
        help_text="By part of the digest: its hash, to the one before.",
    )
    upstream = OrderedJSONField(default=dict, blank=True, help_text="The target's own definition, as last accepted.")
    held = OrderedJSONField(default=dict, blank=True, help_text="A newer definition that waits for an admin.")
    suggested_contract = OrderedJSONField(default=dict, blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        permissions = [
            ("use_tool", "Can use the tool"),
            ("review_tool", "Can review the tool's actions"),
            ("audit_tool", "Can read the tool's actions"),
        ]
        constraints = [models.CheckConstraint(condition=models.Q(risk__in=Risk.values), name="tool_has_a_known_risk")]

    def __str__(self) -> str:
        return self.name

    @property
    def writes(self) -> bool:
        return self.risk != Risk.READ


class ToolUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Tool, models.CASCADE)


class ToolGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Tool, models.CASCADE)


class RecordType(Hashed):
    """A kind of record that the workspace defines, beside the built-in ticket, contact and file."""

    description = models.TextField(blank=True)
    fields = models.JSONField(default=list)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
