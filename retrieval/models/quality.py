"""What is known about how well a collection answers."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agentdesk.core.models import User
from retrieval.models.collections import Collection


class Gap(models.Model):
    """A question that the documents did not answer. Rewordings with the same terms share a row."""

    key = models.CharField(max_length=64, unique=True)
    question = models.TextField()
    collections = models.ManyToManyField(Collection, related_name="gaps")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    times = models.PositiveIntegerField(default=1)
    asked_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.question


class GoldenQuestion(models.Model):
    """With neither `expected` nor `wrong` documents, the right answer is to abstain."""

    class Origin(models.TextChoices):
        TYPED = "typed"
        IMPORTED = "imported"
        REVIEWER = "reviewer"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="golden_questions")
    question = models.CharField(max_length=500)
    expected = ArrayField(models.TextField(), default=list, blank=True, help_text="Documents that answer it.")
    wrong = ArrayField(models.TextField(), default=list, blank=True, help_text="Documents that must not come first.")
    origin = models.CharField(max_length=10, choices=Origin.choices)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "question"], name="one_golden_question")]

    def __str__(self) -> str:
        return self.question


class AuditReport(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="audit_reports")
    started_at = models.DateTimeField()
    passed = models.BooleanField()
    reasons = models.JSONField(default=list, help_text="Why it did not pass.")
    recall = models.FloatField(null=True)
    ndcg = models.FloatField(null=True)
    answered = models.FloatField(null=True)
    abstained = models.FloatField(null=True)
    questions = models.JSONField(default=list)
    findings = models.JSONField(default=list)

    class Meta:
        get_latest_by = "started_at"

    def __str__(self) -> str:
        return f"Audit of {self.collection}"
