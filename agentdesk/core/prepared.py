"""Querysets that are built and compiled once. Doing that in the ORM costs several times what running them does.

    @prepared
    def tools_named(name: str) -> QuerySet[Tool]:
        return Tool.objects.filter(name=name)

    tools_named("get_order").first()

Only the SQL is kept, never a result. The function runs once, with a slot in place of each argument, so it can neither
branch on one nor read the clock or a setting. An argument is a plain value, or a row that stands for its key.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import connections
from django.db.models import BooleanField, Expression, F, Field, Func, Model, QuerySet, sql
from django.db.models import query as django_query
from django.utils.functional import cached_property

from agentdesk.core.sql import execute

Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)
Arguments = ParamSpec("Arguments")
Shape = tuple[tuple[str, Any], ...]
"""The fields that a write sets, each with its expression, or None where it is given a value."""


class Slot(Expression):
    def __init__(self, number: int) -> None:
        super().__init__(output_field=Field())
        self.number = number

    @property
    def pk(self) -> "Slot":
        return self

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, "Rows[Row]"]:
    query = _Query(build)

    def rows(*values: Any) -> Rows[Row]:
        return Rows(query, [_key_of(value) for value in values])

    return rows  # type: ignore[return-value]


@dataclass(frozen=True)
class Rows(Generic[Row]):
    _query: "_Query"
    _values: list[Any]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.all())

    def all(self) -> list[Row]:
        select = self._query.select
        return [select.make(row) for row in execute(select.statement, self._values)[0]]

    def first(self) -> Row | None:
        """It adds no order and no limit, so slice a queryset that may find many."""
        return next(iter(self), None)

    def exists(self) -> bool:
        return bool(execute(self._query.exists, self._values)[0])

    def update(self, **fields: Any) -> int:
        shape = _shape(fields)
        statement, columns = _update(self._query, shape)
        return execute(statement, self._values + _values(columns, shape, fields))[1]


def among(field: str, values: Any) -> Func:
    """`field__in`, for a list that is an argument."""
    return Func(F(field), values, arg_joiner=" = ANY(", template="%(expressions)s)", output_field=BooleanField())


def insert(row: Stored) -> Stored:
    """`row.save(force_insert=True)`, for a model with no `save` of its own."""
    options = row._meta
    row._prepare_related_fields_for_save(operation_name="insert")  # type: ignore[attr-defined]
    given = [field for field in options.concrete_fields if field is not options.auto_field or row.pk is not None]
    fields = {field.name: field.pre_save(row, True) for field in given}
    shape = _shape(fields)
    statement, columns = _insert(type(row), shape)
    [(row.pk,)], _ = execute(statement, _values(columns, shape, fields))
    row._state.adding, row._state.db = False, "default"
    return row


def update(row: Model, **fields: Any) -> None:
    """Set these fields, here and in the database."""
    _by_key(type(row))(row).update(**fields)
    for name, value in fields.items():
        setattr(row, name, value)


@lru_cache(maxsize=64)
def _by_key(model: Any) -> Callable[[Model], Rows[Any]]:
    return prepared(lambda row: model._base_manager.filter(pk=row.pk))


class _Query:
    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build, self.slots = build, build.__code__.co_argcount

    def queryset(self) -> Any:
        return self._build(*(Slot(number + 1) for number in range(self.slots)))

    @cached_property
    def select(self) -> "_Select":
        return _Select(self.queryset())

    @cached_property
    def exists(self) -> str:
        return _inlined(*self.queryset().query.exists().get_compiler("default").as_sql())


class _Select:
    """Makes models, tuples or flat values of rows, as the queryset's own iterable would."""

    def __init__(self, queryset: Any) -> None:
        compiler = queryset.query.get_compiler("default")
        self.statement = _inlined(*compiler.as_sql())
        self._converters = compiler.get_converters([column[0] for column in compiler.select]).items()
        self._kind = queryset._iterable_class
        if self._kind is django_query.ModelIterable and not queryset.query.annotations:
            about = compiler.klass_info
            self._model, self._own = about["model"], slice(about["select_fields"][0], about["select_fields"][-1] + 1)
            self._names = [column[0].target.attname for column in compiler.select[self._own]]
            self._related = django_query.get_related_populators(about, compiler.select, "default")  # type: ignore[call-arg]
        elif self._kind not in (django_query.ValuesListIterable, django_query.FlatValuesListIterable):
            raise TypeError("A prepared queryset gives models without annotations, or `values_list`.")

    def make(self, found: tuple[Any, ...]) -> Any:
        row = list(found)
        for place, (converters, expression) in self._converters:
            for convert in converters:
                row[place] = convert(row[place], expression, None)
        if self._kind is not django_query.ModelIterable:
            return tuple(row) if self._kind is django_query.ValuesListIterable else row[0]
        made = self._model.from_db("default", self._names, row[self._own])
        for related in self._related:
            related.populate(row, made)
        return made


@lru_cache(maxsize=512)
def _update(rows: _Query, shape: Shape) -> tuple[str, list[Any]]:
    query = rows.queryset().query.chain(sql.UpdateQuery)
    query.add_update_values(_slotted(shape, after=rows.slots))
    return _inlined(*query.get_compiler("default").as_sql()), _columns(query.model, shape)


@lru_cache(maxsize=128)
def _insert(model: Any, shape: Shape) -> tuple[str, list[Any]]:
    query, columns = sql.InsertQuery(model), _columns(model, shape)
    stand_in = model.__new__(model)
    vars(stand_in).update(zip((column.attname for column in columns), _slotted(shape).values(), strict=True))
    query.insert_values(columns, [stand_in], raw=True)
    compiler: Any = query.get_compiler("default")
    compiler.returning_fields = [model._meta.pk]
    return _inlined(*compiler.as_sql()[0]), columns


def _shape(fields: Mapping[str, Any]) -> Shape:
    return tuple((name, value if hasattr(value, "resolve_expression") else None) for name, value in fields.items())


def _slotted(shape: Shape, after: int = 0) -> dict[str, Any]:
    slots = (Slot(after + number + 1) for number in range(len(shape)))
    return {name: next(slots) if expression is None else expression for name, expression in shape}


def _columns(model: Any, shape: Shape) -> list[Any]:
    return [model._meta.get_field(name) for name, _ in shape]


def _values(columns: Sequence[Any], shape: Shape, fields: Mapping[str, Any]) -> list[Any]:
    database = connections["default"]
    return [
        column.get_db_prep_save(_key_of(fields[name]), database)
        for column, (name, expression) in zip(columns, shape, strict=True)
        if expression is None
    ]


def _key_of(value: Any) -> Any:
    return value.pk if isinstance(value, Model) else value


def _inlined(template: str, values: Sequence[Any]) -> str:
    """Constants go into the text, where the planner can match them with a partial index."""
    if any(isinstance(value, date) for value in values):
        raise TypeError("A prepared queryset would keep this time for ever. Use `Now()`, or an argument.")
    operations: Any = connections["default"].ops
    return template % tuple(
        f"${value.number}" if isinstance(value, Slot) else operations.compose_sql("%s", [value]) for value in values
    )
