"""The switch for deciding in Slack, and what the sweep remembers in order to notice a change."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from approvals.models import Action


class Deciding(models.Model):
    """Reviewers may decide in Slack while its one row exists."""

    id = models.BooleanField(primary_key=True, default=True)
    since = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=True), name="one_switch_for_deciding_in_slack")]

    def __str__(self) -> str:
        return f"on since {self.since}"


class WatchedAction(models.Model):
    """An action that has cards."""

    action = models.OneToOneField(Action, models.CASCADE, primary_key=True, related_name="+")
    mark = models.TextField(help_text="A hash of how it stood at the last sweep.")

    def __str__(self) -> str:
        return str(self.pk)


class WatchedLink(models.Model):
    """A linked person who has been given what already waited for them."""

    link = models.OneToOneField("slack.Link", models.CASCADE, primary_key=True, related_name="watch")
    mark = models.TextField(help_text="A hash of the rights that their cards rest on.")
    basis = models.TextField(help_text="The generations that it was made under.")

    def __str__(self) -> str:
        return str(self.pk)
