"""Named SQL, for the statements that every run and action makes. The ORM does the rest.

Building a queryset costs several times what running it does, and PostgreSQL plans each one afresh. These go through a
psycopg cursor on Django's connection, in its transaction, and are prepared from their second use on. The server binds
their values, so one whose type it cannot infer needs a cast.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.db.models.functions import Now

Row = TypeVar("Row", bound=Model)
Values = Sequence[Any] | Mapping[str, Any]


def query(statement: str, values: Values = ()) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as wrapper:
        session = wrapper.cursor.connection
        cursor = wrapper.cursor = psycopg.Cursor(session)  # Django's own binds values in the client.
        session.prepare_threshold = 1  # Only for now, or psycopg would keep the text of the ORM's statements too.
        try:
            wrapper.execute(statement, values)
        finally:
            session.prepare_threshold = None
        return [] if cursor.rownumber is None else cursor.fetchall()


def columns(model: type[Model], table: str = "") -> str:
    """For a statement whose rows go to `build`."""
    return ", ".join(f'{table or model._meta.db_table}."{field.column}"' for field in model._meta.concrete_fields)


def build(model: type[Row], found: Sequence[Any]) -> Row:
    """A model from a row that ends with its `columns`."""
    names, converters = _reading(model)
    values = list(found[-len(names) :])
    for place, convert in converters:
        values[place] = convert(values[place], None, None)
    return model.from_db(DEFAULT_DB_ALIAS, names, values)


def select(model: type[Row], where: str, values: Values = ()) -> list[Row]:
    return [build(model, found) for found in query(f"{_selecting(model)} WHERE {where}", values)]


def insert(row: Row) -> Row:
    """`row.save(force_insert=True)`, for a model with no `save` of its own."""
    options = row._meta
    fields = [field for field in options.concrete_fields if not field.primary_key or row.pk is not None]
    slots, values = _writing(row, {field.name: field.pre_save(row, True) for field in fields})
    statement = f"INSERT INTO {options.db_table} ({', '.join(slots)}) VALUES ({', '.join(slots.values())}) RETURNING id"
    [(row.pk,)] = query(statement, values)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model, **fields: Any) -> None:
    """Set these fields, here and in the database."""
    if any(hasattr(value, "resolve_expression") and type(value) is not Now for value in fields.values()):
        type(row)._base_manager.filter(pk=row.pk).update(**fields)
    else:
        slots, values = _writing(row, fields)
        changes = ", ".join(f"{column} = {slot}" for column, slot in slots.items())
        query(f"UPDATE {row._meta.db_table} SET {changes} WHERE id = %s", [*values, row.pk])
    for name, value in fields.items():
        setattr(row, name, value)


def in_seconds(seconds: float) -> Any:
    """By the database's clock, the only one that all workers share."""
    return Now() + timedelta(seconds=seconds)


@cache
def _selecting(model: type[Model]) -> str:
    return f"SELECT {columns(model)} FROM {model._meta.db_table}"


@cache
def _reading(model: type[Model]) -> tuple[list[str], list[tuple[int, Any]]]:
    fields = model._meta.concrete_fields
    converters = [(place, getattr(field, "from_db_value", None)) for place, field in enumerate(fields)]
    return [field.attname for field in fields], [each for each in converters if each[1]]


def _writing(row: Model, fields: Mapping[str, Any]) -> tuple[dict[str, str], list[Any]]:
    database, slots, values = connections[DEFAULT_DB_ALIAS], {}, []
    for name, value in fields.items():
        field: Any = row._meta.get_field(name)
        slots[f'"{field.column}"'] = "statement_timestamp()" if type(value) is Now else "%s"
        if type(value) is not Now:
            values.append(field.get_db_prep_save(value.pk if isinstance(value, Model) else value, database))
    return slots, values
