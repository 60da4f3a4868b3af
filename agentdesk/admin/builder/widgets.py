"""The builder's form fields. The browser sends CEL, or a marked draft that is written to CEL here."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError
from pydantic import ValidationError as Malformed

from agentdesk.admin.marking import with_code
from agentdesk.core import money
from approvals.policy.conditions import drafts, writing
from approvals.policy.conditions.fields import Field, for_conditions, for_values
from approvals.policy.conditions.reading import Reader
from connectors.forms import Text, tidy

DRAFT = "#draft "
"""No expression starts like this."""


def _draft(text: str) -> drafts.Group | drafts.Value:
    try:
        data = json.loads(text.removeprefix(DRAFT))
        return (drafts.Group if "rows" in data else drafts.Value).model_validate(data)
    except (Malformed, ValueError, TypeError, RecursionError):
        raise writing.Unfinished("This could not be read. Load the page again.") from None


def written(text: str) -> str:
    """Raises Unfinished."""
    if not text.startswith(DRAFT):
        return text
    draft = _draft(text)
    return writing.condition(draft) if isinstance(draft, drafts.Group) else writing.value(draft)


def settled(text: str) -> str:
    """An unfinished draft stays one, so that the page can show it again."""
    try:
        return written(text)
    except writing.Unfinished:
        return text


def opened(text: str, fields: list[Field], target: drafts.Type | None) -> dict[str, Any]:
    """What the browser draws. `draft` is None for what only code can say."""
    currencies = {field.type.currency for field in fields if field.type.kind == "money"} or {money.DEFAULT}
    reader = Reader(fields, currencies.pop() if len(currencies) == 1 else "")
    source = settled(text)
    try:
        draft: Any = _draft(source) if source.startswith(DRAFT) else None
    except writing.Unfinished:
        draft, source = None, ""
    draft = draft or (reader.condition(source) if target is None else reader.value(source, target))
    return {"draft": draft and draft.model_dump(), "others": dumped(reader.others.values())}


def dumped(fields: Iterable[Field]) -> list[dict[str, Any]]:
    return [{**field.model_dump(exclude_defaults=True), "type": field.type.model_dump()} for field in fields]


def offered(fields: Iterable[Field], *, as_condition: bool) -> list[Field]:
    return list(for_conditions(fields) if as_condition else for_values(fields))


class Builder(forms.Textarea):
    template_name = "admin/builder/builder.html"
    use_fieldset = True

    def __init__(self, mode: str, fields: Iterable[Field], **settings: Any) -> None:
        super().__init__()
        self.mode, self.fields, self.settings = mode, offered(fields, as_condition=mode == "condition"), settings

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> str:
        return settled(data.get(name) or "")

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        settings = {**self.settings, "fields": dumped(self.fields)}
        target = settings.get("target") and drafts.Type(**settings["target"]["type"])
        if self.mode != "wording":
            settings |= opened(context["widget"]["value"] or "", self.fields, target)
        return {**context, "mode": self.mode, "settings": json.dumps(settings)}


class _Built(Text):
    mode: ClassVar[str]

    def __init__(self, *, fields: Iterable[Field], settings: Mapping[str, Any], **options: Any) -> None:
        super().__init__(widget=Builder(self.mode, fields, **settings), **{"required": False, **options})

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        bound = super().get_bound_field(form, field_name)
        self.widget.attrs.setdefault("aria-label", bound.label)
        return bound

    def shown(self, value: Any) -> Any:
        """YAML reads `5` and `true` as values."""
        return value if isinstance(value, str | None) else json.dumps(value)

    def to_python(self, value: Any) -> Any:
        try:
            return written(tidy(value)) or None
        except writing.Unfinished as error:
            raise ValidationError(with_code(str(error))) from None


class Condition(_Built):
    mode = "condition"

    def __init__(
        self, *, fields: Iterable[Field], earlier: Mapping[str, str] | None = None, follows: str = "", **options: Any
    ) -> None:
        """`earlier` has the tools whose earlier actions can be counted, with their titles.

        `follows` is an address that gives the fields anew, for the rest of the form as it is filled in.
        """
        super().__init__(fields=fields, settings={"earlier": earlier or {}, "follows": follows}, **options)


class Value(_Built):
    mode = "value"

    def __init__(
        self, *, fields: Iterable[Field], target: Field | None = None, settings: Mapping[str, str] = {}, **options: Any
    ) -> None:
        """`target` is what the value is for, if its type is known.

        In `settings`, `none` says what picking no field means, where nothing can be typed instead.
        """
        target = target or Field(source="", label="", type=drafts.Type(kind="unknown"))
        super().__init__(fields=fields, settings={**settings, "target": dumped([target])[0]}, **options)


class Wording(_Built):
    mode = "wording"

    def __init__(self, *, fields: Iterable[Field], **options: Any) -> None:
        super().__init__(fields=fields, settings={}, **options)
