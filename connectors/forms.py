"""A form made from a spec. Its JSON Schema chooses each key's field and default, and the spec judges what was typed."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django import forms

from agentdesk.core.editing import EditForm
from agentdesk.core.templatetags.ui import label
from agentdesk.core.values import clean
from connectors import schemas

CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}


@dataclass(frozen=True)
class Key:
    """How a page words one key of a spec."""

    path: str
    """With a dot for a key inside another, such as `call.method`."""
    label: str = ""
    hint: str | None = None
    """Default: the spec's own description."""
    example: str = ""
    choices: Mapping[str, str] | Sequence[str] | None = None
    """Values, or values with their labels. Default: the spec's own choices."""
    empty: str = "None"
    """What choosing nothing is called."""
    is_long: bool = False
    is_code: bool = False
    field: forms.Field | None = None
    """Default: the one that suits its type."""


class TitledChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return str(obj.shown_name)


class Area(forms.Textarea):
    """As tall as what it holds."""

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        text = str(value or self.attrs.get("placeholder", ""))
        rows = sum(1 + len(line) // 64 for line in text.split("\n"))
        return super().get_context(name, value, {**(attrs or {}), "rows": min(max(rows, 2), 24)})


def tidy(value: Any) -> str:
    """A browser sends every line end as CRLF, which must not count as an edit."""
    return re.sub(r"\r+\n|\r", "\n", str(value or "").lstrip("\ufeff")).strip()


class Text(forms.Field):
    """The base of the fields. Each turns what was typed into plain data, or into None."""

    def shown(self, value: Any) -> Any:
        """A saved value as the widget takes it."""
        return value

    def clean(self, value: Any) -> Any:
        return super().clean(clean(value))

    def to_python(self, value: Any) -> Any:
        return tidy(value) or None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


class Flag(Text):
    widget = forms.CheckboxInput

    def to_python(self, value: Any) -> Any:
        return bool(value)


class Number(Text):
    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        text = str("" if value is None else value).strip()
        try:
            number = json.loads(text)
        except ValueError:
            number = None
        return clean(number) if type(number) in (int, float) else text or None


class Lines(Text):
    widget = Area
    between = "\n"

    def shown(self, value: Any) -> Any:
        return self.between.join(value or [])

    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in str(value or "").splitlines() if line.strip()] or None


class Secret(Text):
    """It never shows what is saved. Left empty, it counts as unchanged."""

    widget = forms.PasswordInput({"autocomplete": "new-password"})

    def shown(self, value: Any) -> Any:
        return ""


class SpecForm(EditForm):
    joint = "."
    """What stands for each dot of a path in its field's name."""

    def __init__(self, data: Any, *, schema: dict[str, Any], start: Mapping[str, Any], **options: Any) -> None:
        """`start` is what the fields hold at first."""
        super().__init__(data, **options)
        self.schema, self.start = schema, dict(start)

    def name_of(self, path: str) -> str:
        return path.replace(".", self.joint)

    def add(self, key: Key) -> forms.Field:
        outer, _, last = key.path.rpartition(".")
        holder = next((each for each in self.shapes(outer) if last in each.get("properties", {})), {})
        declared, value = holder.get("properties", {}).get(last, {}), value_at(self.start, key.path)
        if value is None and "$ref" not in declared:
            value = declared.get("default")
        if declared.get("default") or (not outer and last in holder.get("required", [])):
            key = replace(key, empty="" if value else "Choose…")
        name = self.name_of(key.path)
        field = self.fields[name] = key.field or self.field_for(key, value)
        field.required, field.label = False, key.label or label(last)
        field.help_text = declared.get("description", "") if key.hint is None else key.hint
        if key.example:
            field.widget.attrs["placeholder"] = key.example
        if isinstance(field, Lines):
            self.text_lists = {**self.text_lists, name: field.between}
        self.initial[name] = field.shown(value) if isinstance(field, Text) else value or None
        return field

    def field_for(self, key: Key, value: Any) -> forms.Field:
        types = self.types(key.path)
        if (options := self.options(key, [value] if value else [])) is not None:
            return Text(widget=forms.Select(choices=[("", key.empty), *options] if key.empty else options))
        if any(shape.get("format") == "password" for shape in self.shapes(key.path)):
            return Secret()
        if "array" in types and self.types(key.path, 0) == {"string"}:
            return Lines()
        if types == {"boolean"}:
            return Flag()
        return Number() if types <= {"integer", "number"} else self.free_field(key, value)

    def free_field(self, key: Key, value: Any) -> forms.Field:
        """For text, and for whatever has no field of its own."""
        attributes = CODE if key.is_code else {"autocomplete": "off"}
        return Text(widget=Area(attributes) if key.is_long or "\n" in str(value) else forms.TextInput(attributes))

    def options(self, key: Key, saved: Sequence[Any]) -> list[tuple[str, str]] | None:
        """A saved value stays on offer even if it is no longer a choice, or saving the page would drop it."""
        shapes, choices = [*self.shapes(key.path), *self.shapes(key.path, 0)], key.choices
        if choices is None and not (choices := {str(n): label(n) for each in shapes for n in each.get("enum", [])}):
            return None
        labels = choices if isinstance(choices, Mapping) else {}
        return [(name, labels.get(name, name)) for name in dict.fromkeys([*choices, *saved])]

    def shapes(self, path: str, *inside: str | int) -> list[dict[str, Any]]:
        return schemas.alternatives(self.schema, self.schema, [*filter(None, path.split(".")), *inside])

    def types(self, path: str, *inside: str | int) -> set[str]:
        return {shape.get("type", "anything") for shape in self.shapes(path, *inside)} - {"null"} or {"anything"}


def value_at(data: Any, path: str) -> Any:
    for step in path.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def with_value(data: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    """A copy with the value at this path. None removes the key."""
    first, _, rest = path.partition(".")
    value = with_value(data.get(first) or {}, rest, value) if rest else value
    return {key: item for key, item in {**data, first: value}.items() if item is not None}
