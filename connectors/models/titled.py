"""A display name beside the name that files, expressions and programs use."""

from django.db import models

from connectors.wording import label


class Titled(models.Model):
    name = models.CharField(max_length=150, unique=True)
    title = models.CharField(max_length=150, blank=True, db_default="", default="")

    class Meta:
        abstract = True

    @property
    def shown_name(self) -> str:
        return self.title or label(self.name)
