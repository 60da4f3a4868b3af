"""A form made from a JSON Schema."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.core import money
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import as_text
from agentdesk.core.plain import plain
from agentdesk.core.sentences import retold, say
from approvals.forms.fields import Amount, Choice, Lines, Text, common_options, field_for
from approvals.forms.pickers import Option, Picker
from approvals.text import wording
from connectors import amounts, schemas

PICKED = "picked"
"""The name under which a page lists the fields that it drew as pickers."""


class ArgumentsForm(forms.Form):
    def __init__(
        self,
        data: QueryDict | None = None,
        *,
        schema: Mapping[str, Any],
        prefix: str,
        values: Mapping[str, Any] | None = None,
        pickers: Mapping[str, Picker] | None = None,
        currency: str = "",
    ) -> None:
        """Without `pickers`, it reads `data` as the page that sent it drew it. `currency` is that of the records."""
        super().__init__(data, prefix=prefix, initial=dict(values or {}), use_required_attribute=False, label_suffix="")
        self.required_names = list(schema.get("required", []))
        self.picked: list[str] = []
        self.amounts: list[str] = []
        self.nulls = [name for name, value in self.initial.items() if value is None]
        drawn = data.getlist(PICKED) if data else []
        for name, declared in schema.get("properties", {}).items():
            flat = schemas.flat(declared, schema)
            picker = (pickers or {}).get(name)
            if pickers is None and name in drawn:
                picker = Picker(multiple=flat["type"] == "array")
            if schemas.holds_secret(declared, schema):
                field = _secret(name, flat)
            elif picker and not picker.error:
                field = self._picker(name, flat, picker)
                self.picked.append(name)
            else:
                field = field_for(name, flat, schema, self._currency(name, schema) or currency)
                field.help_text = f"{field.help_text} {plain(picker.error) if picker else ''}".strip()
            if "default" in flat:
                self.initial.setdefault(name, flat["default"])
            if isinstance(amount := field.item if isinstance(field, Lines) else field, Amount):
                self.amounts.append(name)
                # A label would go on naming the old currency after someone had chosen another in the form.
                if money.declared(name, flat) or not money.currency_key(schema["properties"], name):
                    field.label = f"{field.label} ({amount.unit.currency})"
            if isinstance(field, Amount) and name in self.initial:
                self.initial[name] = field.shown(self.initial[name])
            if name in self.nulls:
                field.help_text = f"{field.help_text} {say('form.hint.empty_is_none')}".strip()
            if name not in self.required_names:
                field.label = say("form.optional", label=field.label)
            self.fields[name] = field

    def arguments(self) -> dict[str, Any]:
        """Those that are filled in and readable. The others have their errors."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value is not None or name in self.nulls}

    def missing(self, arguments: Mapping[str, Any]) -> list[str]:
        return [name for name in self.required_names if name not in arguments and name in self.fields]

    def add_error(self, field: str | None, error: Any) -> None:
        """Django's own messages are among the fixed sentences too."""
        super().add_error(field, forms.ValidationError(list(map(retold, forms.ValidationError(error).messages))))

    def blame(self, refusal: InvalidInput) -> None:
        for name, text in (refusal.fields or {"": str(refusal)}).items():
            if name not in self.fields:
                self.add_error(None, plain(text))
            elif name not in self.errors:
                self.add_error(name, plain(text))

    def _currency(self, name: str, schema: Mapping[str, Any]) -> str:
        """Where another field chooses the currency, an amount is read in the one that is chosen now."""
        listed = schema.get("properties", {})
        if key := money.currency_key(listed, name):
            chosen = self.data.get(self.add_prefix(key), "").strip(' "') if self.is_bound else self.initial.get(key)
            if stated := money.stated({key: chosen or schemas.flat(listed[key], schema).get("default")}, name):
                return stated
        return amounts.currency_of(schema)

    def _picker(self, name: str, schema: Mapping[str, Any], picker: Picker) -> Choice:
        # A value that the list lacks is still shown, so that the gate can say what is wrong with it.
        value = self.initial.get(name)
        chosen = value if isinstance(value, list) else [] if value is None else [value]
        listed = [option.value for option in picker.options]
        choices = [*picker.options, *(Option(each, as_text(each)) for each in chosen if each not in listed)]
        field = Choice(choices, multiple=picker.multiple, **common_options(name, schema))
        if picker.waiting_for:
            field.help_text = say("form.hint.fill_first", fields=", ".join(map(wording.label, picker.waiting_for)))
        elif not choices:
            field.help_text = say("form.hint.no_choices")
        return field


def _secret(name: str, schema: Mapping[str, Any]) -> forms.Field:
    widget = forms.PasswordInput({"autocomplete": "off"})
    if schema["type"] in ("object", "array"):
        return forms.JSONField(widget=widget, **common_options(name, schema))
    if schema["type"] == "integer":
        return forms.IntegerField(widget=widget, **common_options(name, schema))
    return Text(widget=widget, strip=False, **common_options(name, schema))
