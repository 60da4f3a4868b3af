"""One form field for one JSON Schema property. Every field cleans to plain JSON data, or to None when left empty."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django import forms

from agentdesk.core.expressions import as_text
from agentdesk.core.values import canonical
from approvals import wording
from approvals.options import Option
from connectors import schemas

_AMOUNT = re.compile(r"(-?)[$€£¥]?\s*(\d{1,3}(?:,\d{3})+|\d{1,15})?(?:\.(\d*)|,(\d{1,2}))?\s*(?:[A-Za-z]{3}|[$€£¥])?")
_LONG_TEXT = re.compile(r"(?:^|_)(?:body|comment|content|description|message|notes?|text)$")
_SCALARS = {"string", "integer", "number"}


class Text(forms.CharField):
    def to_python(self, value: Any) -> Any:
        # Browsers send line breaks as CRLF, which would make an untouched field look changed.
        return (super().to_python(value) or "").replace("\r\n", "\n") or None


class Amount(Text):
    """Typed as 45.50, whether the tool wants 4550, 45.5 or "45.50"."""

    def __init__(self, schema: Mapping[str, Any], **options: Any) -> None:
        self.currency = str(schema.get("currency", "USD")).upper()
        self.places = get_currency_precision(self.currency)
        self.in_cents, self.as_text = schema.get("format") == "cents", schema.get("type") == "string"
        options["label"] = f"{options['label']} ({self.currency})"
        super().__init__(widget=forms.TextInput({"inputmode": "decimal"}), **options)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, int | float):
            return f"{Decimal(str(value)).scaleb(-self.places if self.in_cents else 0):.{self.places}f}"
        return value

    def to_python(self, value: Any) -> Any:
        if (text := super().to_python(value)) is None:
            return None
        found = _AMOUNT.fullmatch(text)
        fraction = (found[3] or found[4] or "") if found else ""
        if not found or not (found[2] or fraction) or len(fraction) > self.places:
            raise forms.ValidationError(f"Write an amount like {45.5 if self.places else 45:.{self.places}f}.")
        amount = Decimal(f"{found[1]}{(found[2] or '0').replace(',', '')}.{fraction or 0}")
        if self.in_cents:
            return int(amount.scaleb(self.places))
        return f"{amount:.{self.places}f}" if self.as_text else float(amount)


class Lines(Text):
    """A list of plain values, one on each line."""

    def __init__(self, item: forms.Field, **options: Any) -> None:
        self.item = item
        options["help_text"] = f"{options['help_text']} One on each line.".strip()
        super().__init__(widget=forms.Textarea({"rows": 2}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(str(self.item.prepare_value(each)) for each in value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        lines = (super().to_python(value) or "").split("\n")
        return [self.item.to_python(line) for line in lines if line.strip()] or None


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
            raise forms.ValidationError("Choose from the list.") from None


def _keys(values: Sequence[Any]) -> list[str]:
    """A list may hold one value twice, and each needs its own box. JSON ignores the spaces that tell them apart."""
    seen: Counter[str] = Counter()
    keys = []
    for key in map(canonical, values):
        keys.append(key + " " * seen[key])
        seen[key] += 1
    return keys


def flattened(schema: Any, root: Mapping[str, Any]) -> dict[str, Any]:
    """A property with its references and alternatives folded in, and `null` left out of its type."""
    parts = schemas.parts(schema, root)
    flat = {key: value for part in reversed(parts) for key, value in part.items()}
    kinds = schemas.types(parts) - {"null"}
    return {**flat, "type": kinds.pop() if len(kinds) == 1 else None}


def common_options(name: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    # Nothing is required here: the tool's own schema judges the whole, in its own words.
    return {"label": wording.label(name, schema), "help_text": str(schema.get("description", "")), "required": False}


def field_for(name: str, schema: Mapping[str, Any], root: Mapping[str, Any]) -> forms.Field:
    options, kind, shape = common_options(name, schema), schema["type"], schema.get("format")
    item = flattened(schema.get("items"), root) if kind == "array" else schema
    if "enum" in item or kind == "boolean":
        values = [value for value in item.get("enum", [True, False]) if value is not None]
        choices = [Option(value, _choice_label(value)) for value in values]
        return Choice(choices, multiple=kind == "array", **options)
    if kind == "array" and item["type"] in _SCALARS:
        return Lines(field_for(name, item, root), **options)
    if shape in ("cents", "money"):
        return Amount(schema, **options)
    if kind in ("integer", "number"):
        return forms.IntegerField(**options) if kind == "integer" else forms.FloatField(**options)
    if kind != "string":
        options["help_text"] = f"{options['help_text']} Written as JSON.".strip()
        return forms.JSONField(widget=forms.Textarea({"rows": 3, "class": "code"}), **options)
    if shape in ("text", "markdown") or (_LONG_TEXT.search(name) and "pattern" not in schema):
        return Text(widget=forms.Textarea({"rows": 3}), **options)
    return Text(widget=forms.TextInput({"type": shape if shape in ("date", "email") else "text"}), **options)


def _choice_label(value: Any) -> str:
    words = as_text(value).replace("_", " ")
    return words[:1].upper() + words[1:]
