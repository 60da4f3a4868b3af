"""What the workspace's entries are called: by files and programs, by people, inside hashes, and in the past."""

from typing import Any

from django.db import models

from connectors.wording import label


class Rename(models.Model):
    """The audit record cannot be rewritten, so the names in it are followed through these."""

    kind = models.CharField(max_length=30, help_text="The name of the entry's model.")
    old_name = models.CharField(max_length=150)
    new_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.old_name} to {self.new_name}"


class Named(models.Model):
    name = models.CharField(max_length=150, unique=True)

    class Meta:
        abstract = True


class Hashed(Named):
    hashed_as = models.TextField(
        blank=True, default="", db_default="", help_text="What digests, holds and totals know it by, if not its name."
    )

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        # Whatever gave this name up is still hashed under it. A number changes nothing that the name's words suggest.
        renames = Rename.objects.filter(kind=self._meta.model_name, old_name=self.name)
        if self._state.adding and (last := renames.last()):
            self.hashed_as = f"{self.name}\n{last.pk}"
        super().save(*args, **options)


class Titled(Named):
    title = models.CharField(max_length=150, blank=True, db_default="", default="")

    class Meta:
        abstract = True

    @property
    def shown_name(self) -> str:
        return self.title or label(self.name)
