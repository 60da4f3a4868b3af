"""Shorthands for the database. The ORM does the rest."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import Model
from django.db.models.functions import Now


def query(statement: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[tuple[Any, ...]]:
    """For named SQL, where building a queryset would cost several times what running it does."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def update(row: Model, **fields: Any) -> None:
    """Set these fields, here and in the database."""
    type(row)._base_manager.filter(pk=row.pk).update(**fields)
    for name, value in fields.items():
        setattr(row, name, value)


def in_seconds(seconds: float) -> Any:
    """By the database's clock, the only one that all workers share."""
    return Now() + timedelta(seconds=seconds)
