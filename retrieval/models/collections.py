"""Collections, and the sources that fill them."""

import uuid
from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from agentdesk.core import leases
from agentdesk.core.encryption import CiphertextField
from agentdesk.core.specs import duration
from connectors.models.names import Titled


class Collection(Titled):
    description = models.TextField(blank=True)
    public = models.BooleanField(default=False, help_text="Whoever may use an agent that has it may read it.")
    language = models.CharField(max_length=20, default="english")
    max_age = models.CharField(max_length=30, blank=True, help_text="As typed, such as 30d. Empty: no limit.")
    pass_mark = models.FloatField(default=0.8)
    changed_at = models.DateTimeField(null=True, blank=True, help_text="When something that an audit measures changed.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        permissions = [("read_collection", "Can read the collection")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("retrieval:collection", args=[self.pk])

    @property
    def greatest_age(self) -> timedelta | None:
        return duration(self.max_age) if self.max_age else None


class CollectionUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Collection, models.CASCADE)


class CollectionGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Collection, models.CASCADE)


class Source(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=150)
    kind = models.CharField(max_length=30)
    options = models.JSONField(default=dict, help_text="The kind's own settings, without secrets.")
    secrets = CiphertextField(blank=True)
    from_web = models.BooleanField(default=False, help_text="A form named it, so the operator has not vouched for it.")
    every = models.CharField(max_length=30, default="1h")
    webhook_id = models.UUIDField(default=uuid.uuid4, unique=True)
    due_at = models.DateTimeField(null=True, db_index=True, help_text="Empty while it is paused.")
    checked_at = models.DateTimeField(null=True, blank=True, help_text="The last sync that listed the whole source.")
    summary = models.TextField(blank=True)
    progress = models.TextField(blank=True, help_text="What the sync that is under way is doing.")
    problem = models.TextField(blank=True)
    failures = models.TextField(blank=True, help_text="What the last sync could not read, where it read the rest.")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["collection", "name"], name="one_source_per_name")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def behind(cls) -> models.QuerySet["Source"]:
        """Those whose last sync failed, in whole or in part."""
        return cls.objects.exclude(problem="", failures="").select_related("collection")

    @property
    def is_busy(self) -> bool:
        return self.due_at is not None and (
            self.due_at <= timezone.now() or leases.on(Source).filter(key=self.pk).exists()
        )


class SkippedFiles(models.Model):
    """The files of kinds that cannot be read, as the latest listing of a source or an ingested folder found them."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="skipped")
    source = models.ForeignKey(Source, models.CASCADE, null=True, blank=True, related_name="skipped")
    folder = models.TextField(blank=True)
    count = models.PositiveIntegerField()
    names = models.JSONField(help_text="The first of them.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.source or self.folder)

    @property
    def listed(self) -> str:
        more = self.count - len(self.names)
        return ", ".join(self.names) + (f" and {more} more" if more else "")
