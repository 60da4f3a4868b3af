"""The builders of a rule and of a limit."""

from collections.abc import Mapping
from typing import Any

from django.urls import reverse

from agentdesk.admin.builder.widgets import Condition, Value
from approvals.policy.conditions import catalogue
from approvals.policy.conditions.drafts import Type
from approvals.policy.conditions.fields import Field, for_values
from approvals.policy.conditions.reading import Reader
from connectors.forms import Number


def policy_fields(entry: Mapping[str, Any]) -> list[Field]:
    return [*catalogue.of_covered(entry.get("tool"), entry.get("record_type")), *catalogue.of_setting(in_rule=True)]


def summable(entry: Mapping[str, Any]) -> list[Field]:
    fields = catalogue.of_covered(entry.get("tool"), entry.get("record_type"))
    return [field for field in fields if field.type.kind in ("number", "money") and not field.type.quoted]


def when(entry: Mapping[str, Any]) -> Condition:
    return Condition(
        fields=policy_fields(entry), earlier=catalogue.writes(), follows=f"{reverse('admin:fields')}?for=when"
    )


def total(entry: Mapping[str, Any]) -> Value:
    settings = {"none": "The number of calls", "follows": f"{reverse('admin:fields')}?for=sum"}
    return Value(fields=summable(entry), settings=settings)


class Ceiling(Value):
    """A limit's `max`, which is typed in the unit of its `sum`."""

    def __init__(self, entry: Mapping[str, Any]) -> None:
        summed = Reader(for_values(summable(entry)), currency="").value(entry.get("sum") or "", Type(kind="unknown"))
        kind = summed.type if summed and summed.type.kind == "money" else Type(kind="number")
        super().__init__(fields=(), target=Field(source="", label="", type=kind), settings={"unit_from": "sum"})

    def to_python(self, value: Any) -> Any:
        return Number().to_python(super().to_python(value))
