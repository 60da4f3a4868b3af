"""Work that waits to be done, who is doing it, and how much has been asked for."""

from django.db import models
from django.utils import timezone


class OutboxMessage(models.Model):
    """Something to deliver, written in the transaction of the change that it reports."""

    channel = models.CharField(max_length=32)
    destination = models.CharField(
        max_length=64, blank=True, help_text="Messages to one destination back off together."
    )
    payload = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(null=True, default=timezone.now, help_text="Empty once delivered or given up.")
    attempts = models.PositiveSmallIntegerField(default=0)
    delivered_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="outbox_due")]

    def __str__(self) -> str:
        return f"{self.channel} #{self.pk}"


class Lease(models.Model):
    """It exists only while a worker has the row, or died with it. No index covers what a renewal changes."""

    pk = models.CompositePrimaryKey("kind", "key")
    kind = models.TextField(help_text="The label of the row's model.")
    key = models.TextField()
    token = models.UUIDField()
    until = models.DateTimeField()
    takeovers = models.PositiveIntegerField(default=0, help_text="Workers lost since it last made progress.")

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class Counter(models.Model):
    """How much of something has been used in the period that ends at `until`."""

    key = models.TextField(primary_key=True)
    amount = models.DecimalField(max_digits=30, decimal_places=8)
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
