"""Plain SQL for the small reads that every call makes. Building such a query in the ORM costs more than running it."""

from typing import Any

from django.db import connection


def rows_of(query: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return list(cursor.fetchall())
