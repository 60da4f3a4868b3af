"""One form field for one JSON Schema property. Every field cleans to plain JSON data, or to None when left empty."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from agentdesk.core import long_numbers, money
from agentdesk.core.expressions import as_text
from agentdesk.core.money import written_amounts
from agentdesk.core.sentences import say
from agentdesk.core.sentences.objections import Objection
from agentdesk.core.values import canonical
from approvals.forms.pickers import Option
from approvals.text import wording
from connectors import schemas

_LONG_TEXT = re.compile(r"(?:^|_)(?:body|comment|content|description|message|notes?|text)$")
_SCALARS = {"string", "integer", "number"}


class Text(forms.CharField):
    def to_python(self, value: Any) -> Any:
        # Browsers send line breaks as CRLF, which would make an untouched field look changed.
        return (super().to_python(value) or "").replace("\r\n", "\n") or None


class Amount(Text):
    """Typed as 45.50, whether the tool wants 4550, 45.5 or "45.50"."""

    def __init__(self, unit: money.Unit, schema: Mapping[str, Any], **options: Any) -> None:
        self.unit, self.kind = unit, schema["type"]
        if unit.is_minor and re.search(r"(?i)\b(?:cents?|pence|minor|smallest|lowest)\b", options["help_text"]):
            # The target's description asks for cents, and nobody must type them here.
            options["help_text"] = say("form.hint.whole_units", example=unit.digits(Decimal(600)))
        super().__init__(widget=forms.TextInput({"inputmode": "decimal"}), **options)

    def shown(self, value: Any) -> Any:
        """A tool's value as it would be typed."""
        number = money.exact(value)
        return value if number is None else self.unit.digits(self.unit.amount(number))

    def to_python(self, value: Any) -> Any:
        if (text := super().to_python(value)) is None:
            return None
        try:
            return self.unit.value(written_amounts.read(text, self.unit.currency), self.kind)
        except written_amounts.Unreadable as refusal:
            raise forms.ValidationError(str(refusal)) from None
        except money.Unsendable as refusal:
            raise forms.ValidationError(refusal.objection.about()) from None


class Number(forms.FloatField):
    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        if number is None or not math.isfinite(number):
            return number
        if isinstance(exact := long_numbers.number(Decimal(str(value).strip())), long_numbers.Digits):
            raise forms.ValidationError(Objection("field.too_many_digits").about())
        return exact


class _ExactDecoder(json.JSONDecoder):
    """Keeps long decimals whole, so that the tool's schema can refuse them."""

    def __init__(self) -> None:
        super().__init__(parse_float=long_numbers.number)


class Lines(Text):
    """A list of plain values, one on each line."""

    def __init__(self, item: forms.Field, **options: Any) -> None:
        self.item = item
        own = item.help_text if isinstance(item, Amount) else options["help_text"]
        options["help_text"] = f"{own} {say('form.hint.lines')}".strip()
        super().__init__(widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        shown = self.item.shown if isinstance(self.item, Amount) else self.item.prepare_value
        return "\n".join(str(shown(each)) for each in value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        lines = (super().to_python(value) or "").split("\n")
        return [self.item.to_python(line) for line in lines if line.strip()] or None


class _Typed(dict[str, Any]):
    """What each box of a Parts field holds."""


class _Boxes(forms.Textarea):
    use_fieldset = True

    def __init__(self, parts: Mapping[str, forms.Field]) -> None:
        super().__init__({"rows": 3, "class": "code"})
        self.parts = parts

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        return data[name] if name in data else _Typed({key: data.get(f"{name}.{key}", "") for key in self.parts})

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if not isinstance(value, _Typed):
            return super().render(name, value, {**(attrs or {}), "aria-label": say("form.json_box")}, renderer)
        boxes = ((part.label, part.widget.render(f"{name}.{key}", value.get(key))) for key, part in self.parts.items())
        return format_html_join("", '<label class="part-box"><span>{}</span>{}</label>', boxes)


class Parts(forms.JSONField):
    """A small object, with a box for each field. One that holds more than its boxes can show is JSON."""

    def __init__(self, parts: Mapping[str, forms.Field], **options: Any) -> None:
        self.parts = parts
        super().__init__(decoder=_ExactDecoder, widget=_Boxes(parts), **options)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data if isinstance(data, _Typed) else super().bound_data(data, initial)

    def prepare_value(self, value: Any) -> Any:
        if value is None or isinstance(value, _Typed):
            return value or _Typed()
        if isinstance(value, dict) and value.keys() <= self.parts.keys() and all(map(as_text, value.values())):
            return _Typed({key: self.parts[key].prepare_value(item) for key, item in value.items()})
        return super().prepare_value(value)

    def to_python(self, value: Any) -> Any:
        if not isinstance(value, _Typed):
            return super().to_python(value)
        given = {key: part.clean(value[key]) for key, part in self.parts.items()}
        return {key: item for key, item in given.items() if item is not None} or None


class Choice(forms.Field):
    """One or several of some options. Each is sent as JSON, so it can be read before the options are known."""

    def __init__(self, choices: Sequence[Option], *, multiple: bool, **options: Any) -> None:
        self.multiple = multiple
        keyed = list(zip(_keys([each.value for each in choices]), (each.label for each in choices), strict=True))
        widget = forms.CheckboxSelectMultiple(choices=keyed) if multiple else forms.Select(choices=[("", "—"), *keyed])
        super().__init__(widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return [] if value is None else _keys(value if self.multiple and isinstance(value, list) else [value])

    def bound_data(self, data: Any, initial: Any) -> Any:
        try:
            return self.to_python(data)
        except forms.ValidationError:
            return None

    def to_python(self, value: Any) -> Any:
        try:
            if not value:
                return None
            return [json.loads(each) for each in value] if self.multiple else json.loads(value)
        except (ValueError, RecursionError):
            raise forms.ValidationError(say("form.error.choose")) from None


def _keys(values: Sequence[Any]) -> list[str]:
    """A list may hold one value twice, and each needs its own box. JSON ignores the spaces that tell them apart."""
    seen: Counter[str] = Counter()
    keys = []
    for key in map(canonical, values):
        keys.append(key + " " * seen[key])
        seen[key] += 1
    return keys


def common_options(name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    # Nothing is required here: the tool's own schema judges the whole, in its own words.
    return {"label": wording.label(name, schema), "help_text": str(schema.get("description", "")), "required": False}


def field_for(name: str, schema: Mapping[str, Any], root: Mapping[str, Any], currency: str = "") -> forms.Field:
    """`currency` is for an amount that names none."""
    options, kind, shape = common_options(name, schema), schema["type"], schema.get("format")
    item = schemas.flat(schema.get("items"), root) if kind == "array" else schema
    unit = money.unit_of(name, item, currency)
    if "enum" in item or kind == "boolean":
        values = [value for value in item.get("enum", [True, False]) if value is not None]
        choices = [
            Option(each, wording.show(name, each, item, currency) if unit else _choice_label(each)) for each in values
        ]
        return Choice(choices, multiple=kind == "array", **options)
    if kind == "array" and item["type"] in _SCALARS:
        return Lines(field_for(name, item, root, currency), **options)
    if unit and kind != "array":
        return Amount(unit, schema, **options)
    if kind in ("integer", "number"):
        return forms.IntegerField(**options) if kind == "integer" else Number(**options)
    inner = {key: schemas.flat(each, root) for key, each in schema.get("properties", {}).items()}
    # An amount in it could be in a currency that stands beside it.
    is_plain = all(
        each["type"] in (*_SCALARS, "boolean") and not money.unit_of(key, each) for key, each in inner.items()
    )
    if kind == "object" and inner and is_plain:
        return Parts({key: field_for(key, each, root) for key, each in inner.items()}, **options)
    if kind != "string":
        options["help_text"] = f"{options['help_text']} {say('form.hint.json')}".strip()
        return forms.JSONField(decoder=_ExactDecoder, widget=forms.Textarea({"rows": 3, "class": "code"}), **options)
    if shape in ("text", "markdown") or (_LONG_TEXT.search(name) and "pattern" not in schema):
        return Text(widget=forms.Textarea({"rows": 3}), **options)
    return Text(widget=forms.TextInput({"type": shape if shape in ("date", "email") else "text"}), **options)


def _choice_label(value: Any) -> str:
    if isinstance(value, bool):
        return say("value.yes" if value else "value.no")
    words = as_text(value).replace("_", " ")
    return words[:1].upper() + words[1:]
