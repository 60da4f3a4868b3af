from django.db import models


class AppliedFile(models.Model):
    """The keys that a workspace file has set, so that it is told when it drops one whose saved value stays."""

    name = models.TextField(unique=True)
    """Without its folder, which differs from one checkout to the next. Empty for pasted text and standard input."""
    keys = models.JSONField(default=dict)
    """By the audit reference of each entry's row."""

    def __str__(self) -> str:
        return self.name
