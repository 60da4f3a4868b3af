"""The audit record. Triggers refuse to change or remove an event or a seal."""

import json
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models


class AuditEvent(models.Model):
    """Holds ids only, with no foreign keys: it outlives its subjects, and says nothing about a person by itself."""

    at = models.DateTimeField(db_index=True)
    kind = models.CharField(max_length=64)
    actor_id = models.BigIntegerField(null=True)
    action_id = models.UUIDField(null=True, db_index=True)
    run_id = models.UUIDField(null=True, db_index=True)
    refs = ArrayField(models.TextField(), default=list, help_text='What it concerns, such as "tool:12".')
    payload_hash = models.CharField(max_length=64)

    class Meta:
        indexes = [
            models.Index(fields=["actor_id", "id"], name="audit_by_actor"),
            models.Index(fields=["kind", "id"], name="audit_by_kind"),
            GinIndex(fields=["refs"], name="audit_by_ref"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} #{self.pk}"


class AuditPayload(models.Model):
    event = models.OneToOneField(AuditEvent, models.DO_NOTHING, primary_key=True, related_name="payload")
    salt = models.CharField(max_length=32)
    text = models.TextField(help_text="JSON, kept as text so that its hash is of these very bytes.")

    def __str__(self) -> str:
        return f"payload #{self.pk}"

    @property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.text))


class UnsealedEvent(models.Model):
    """The sealer's queue. Ids commit out of order, so a high-water mark would skip events."""

    event_id = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return f"unsealed #{self.pk}"


class AuditSeal(models.Model):
    position = models.BigIntegerField(primary_key=True)
    event_id = models.BigIntegerField(unique=True)
    link = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"{self.position}:{self.link}"
