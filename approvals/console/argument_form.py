"""A form made from a tool's JSON Schema. It only converts: the gate is what validates."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django import forms

from agentdesk.core.expressions import as_text
from approvals import wording
from approvals.console.forms import Form
from approvals.contract.spec import contract_of
from approvals.masking import MASK
from connectors import arguments as tool_arguments
from connectors import schemas
from connectors.models import Tool

_LONGEST_LINE = 80


class CentsField(forms.DecimalField):
    """Typed in the currency, kept in its smallest unit."""

    def __init__(self, currency: str) -> None:
        self.places = get_currency_precision(currency.upper())
        super().__init__(decimal_places=self.places, max_digits=18, help_text=f"In {currency.upper()}.")

    def prepare_value(self, value: Any) -> Any:
        return Decimal(value).scaleb(-self.places) if isinstance(value, int) else value

    def clean(self, value: Any) -> int | None:
        amount = super().clean(value)
        return None if amount is None else int(amount.scaleb(self.places))


class OneOfField(forms.ChoiceField):
    """Gives back the listed value itself, whatever its type."""

    def __init__(self, values: list[Any]) -> None:
        self.values = {as_text(value): value for value in values if value not in (None, "")}
        super().__init__(choices=[("", "—"), *((text, text) for text in self.values)])

    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else as_text(value)

    def clean(self, value: Any) -> Any:
        return self.values.get(super().clean(value))


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        return str(value).replace("\r\n", "\n") if value else None


class LinesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str] | None:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()] or None


class ArgumentForm(Form):
    def __init__(self, data: Any = None, *, tool: Tool, arguments: Mapping[str, Any], **options: Any) -> None:
        secret = tool_arguments.secret_names(tool)
        self.given = {name: value for name, value in arguments.items() if name not in secret}
        self.kept = {name: MASK for name in arguments if name in secret}
        super().__init__(data, **{"initial": self.given, "prefix": "argument", **options})
        root, bound = tool.parameters, contract_of(tool).bind
        listed = schemas.properties(schemas.parts(root, root))
        for name in [name for name in {**listed, **arguments} if name not in bound]:
            parts = schemas.parts(listed.get(name, {}), root)
            schema = {key: value for part in reversed(parts) for key, value in part.items()}
            field = _field(schema, schemas.types(parts) - {"null"}, self.given.get(name))
            if name in secret:
                field.widget = forms.PasswordInput(attrs={"autocomplete": "off"})
                field.help_text = "Leave it empty to keep the present value." if name in self.kept else ""
            field.label, field.required = wording.label(name, schema), False
            field.help_text = f"{schema.get('description', '')} {field.help_text}".strip()
            self.fields[name] = field

    def arguments(self) -> dict[str, Any]:
        """Every field as a JSON value, with None for an empty one."""
        values = {}
        for name, value in self.cleaned_data.items():
            given = self.given.get(name)
            # A browser cannot tell an empty value from a missing one, nor keep the kind of a line break.
            untouched = (value is None and given in ("", [], {})) or (
                isinstance(given, str) and value == given.replace("\r\n", "\n")
            )
            values[name] = given if untouched else self.kept.get(name) if value is None else value
        return values

    def changed_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments().items() if value not in (MASK, self.given.get(name))}


def _field(schema: Mapping[str, Any], types: set[str], value: Any) -> forms.Field:
    if "enum" in schema or types == {"boolean"}:
        return OneOfField(schema.get("enum", [True, False]))
    if types == {"integer"}:
        return CentsField(schema.get("currency", "USD")) if schema.get("format") == "cents" else forms.IntegerField()
    if types and types <= {"integer", "number"}:
        return forms.FloatField()
    if types == {"string"} or (not types and isinstance(value, str)):
        is_long = isinstance(value, str) and (len(value) > _LONGEST_LINE or "\n" in value)
        is_prose = is_long or schema.get("format") in ("text", "markdown")
        return TextField(widget=forms.Textarea(attrs={"rows": 5}) if is_prose else None)
    if types == {"array"} and schema.get("items") == {"type": "string"} and all(map(_is_line, value or [])):
        return LinesField(widget=forms.Textarea(attrs={"rows": 3}), help_text="One on each line.")
    return forms.JSONField(widget=forms.Textarea(attrs={"rows": 4, "class": "code"}), help_text="As JSON.")


def _is_line(text: str) -> bool:
    return text.strip().splitlines() == [text]
