"""How reviewers share out the work. Neither a claim nor cover gives anyone a right, or takes one away."""

from django.conf import settings
from django.db import models
from django.db.models import F, Q

from approvals.models import Action


class Claim(models.Model):
    action = models.OneToOneField(Action, models.CASCADE, primary_key=True, related_name="claim")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    lapses_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"claim on {self.pk}"


class Absence(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    cover = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(first_day__lte=F("last_day")), name="absence_ends_after_it_starts"),
            models.CheckConstraint(condition=~Q(cover=F("user")), name="nobody_covers_for_themselves"),
        ]

    def __str__(self) -> str:
        return f"away until {self.last_day}"
