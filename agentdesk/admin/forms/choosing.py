"""The field that suits a key, going by its JSON Schema."""

from typing import Any

from django import forms

from agentdesk.admin.forms import fields
from agentdesk.admin.forms.layout import Key
from agentdesk.admin.forms.widgets import Area, Checkboxes, Holders
from agentdesk.core.templatetags.ui import label
from agentdesk.workspace.section import AnySection
from agentdesk.workspace.sections import all_sections
from connectors.schemas import alternatives

_EXPRESSION = {"string", "number", "boolean"}


def field_for(key: Key, *, section: AnySection, schema: dict[str, Any], value: Any) -> fields.EntryField:
    path = tuple(key.path.split("."))
    shapes = alternatives(schema, schema, path)
    types, items = _types(shapes), alternatives(schema, schema, (*path, 0))
    if key.path in section.grants:
        return fields.Several(widget=Holders(choices=[(name, name) for name in all_sections()["groups"].names()]))
    if (choices := _choices(key, section, [*shapes, *items])) is not None:
        return _picker(key, choices, is_list="array" in types, value=value)
    if any(shape.get("format") == "password" for shape in shapes):
        return fields.Secret()
    if any(list(item.get("properties", {})) == ["that", "message"] for item in items):
        return fields.Conditions()
    if types == {"object"} and _types(alternatives(schema, schema, (*path, "*"))) == _EXPRESSION:
        return fields.Named()
    if "array" in types and _types(items) == {"string"}:
        return fields.Lines()
    return _plain(key, types, value)


def _plain(key: Key, types: set[str], value: Any) -> fields.EntryField:
    if types == {"boolean"}:
        return fields.Flag()
    if types <= {"integer", "number"}:
        return fields.Number()
    if "string" not in types or "array" in types or isinstance(value, dict):
        return fields.Yaml()
    is_long = key.is_long or types == _EXPRESSION or "\n" in str(value)
    attributes = fields.CODE if key.is_code or types == _EXPRESSION else {"autocomplete": "off"}
    return fields.EntryField(widget=Area(attributes) if is_long else forms.TextInput(attributes))


def _types(shapes: list[dict[str, Any]]) -> set[str]:
    return {shape.get("type", "anything") for shape in shapes} - {"null"} or {"anything"}


def _choices(key: Key, section: AnySection, shapes: list[dict[str, Any]]) -> dict[str, str] | None:
    if key.choices is not None:
        return {name: name for name in key.choices}
    if key.path in section.references:
        return {name: name for name in all_sections()[section.references[key.path]].names()}
    return {str(name): label(name) for shape in shapes for name in shape.get("enum", [])} or None


def _picker(key: Key, choices: dict[str, str], *, is_list: bool, value: Any) -> fields.EntryField:
    # A saved value stays on offer even if it is no longer a choice, or opening the page and saving would drop it.
    saved = (value or []) if is_list else [value] if value else []
    options = list({**choices, **{name: name for name in saved if name not in choices}}.items())
    if is_list:
        if len(options) > Checkboxes.most_in_view:
            options.sort(key=lambda option: option[0] not in saved)
        return fields.Several(widget=Checkboxes(choices=options))
    return fields.EntryField(widget=forms.Select(choices=[("", key.empty), *options] if key.empty else options))
