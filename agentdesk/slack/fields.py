"""An `ArgumentsForm` as the inputs of a modal, and a modal's state as the data that a browser would have posted."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.core.errors import TooLarge
from agentdesk.slack import blocks
from agentdesk.slack.blocks import Block
from approvals.forms.arguments import PICKED, ArgumentsForm
from approvals.forms.fields import Choice, Parts

TOO_LARGE = "This form holds more than Slack can show. Fill it in in agentdesk."
_MOST_OPTIONS = 100
_LONGEST_OPTION = 75
_PICKER = " list:"
_HASHED = "option-sha256:"


def inputs(form: ArgumentsForm, *, on_pick: str = "") -> list[Block]:
    """`on_pick` is the handler that hears of each choice from a picker."""
    found = [blocks.section(f"⚠ {error}") for error in form.non_field_errors()]
    for bound in form:
        field, value, label = bound.field, bound.value(), str(bound.label).removesuffix(" (optional)")
        is_optional = bound.name not in form.required_names or bound.name in form.nulls
        if isinstance(field, Parts) and isinstance(value, dict):
            for key, part in field.parts.items():
                given = value.get(key)
                found += _input(f"{bound.html_name}.{key}", f"{label}: {part.label}", part, given, True)
        elif bound.name in form.picked:
            # Slack keeps what an input holds for as long as its id stays, so another list needs another id.
            name = f"{bound.html_name}{_PICKER}{_hash(str(_choices(field)))}"
            found += _input(name, label, field, value, is_optional, on_pick)
        else:
            found += _input(bound.html_name, label, field, value, is_optional)
        found += [blocks.context(f"⚠ {error}") for error in bound.errors]
    return found


def entered(values: Mapping[str, list[str]], build: Callable[[QueryDict], ArgumentsForm]) -> QueryDict:
    """A choice too long for Slack came as a hash. `build` gives the lists to find it in, which may depend on others."""
    data, hashed = QueryDict(mutable=True), {}
    for block_id, given in values.items():
        name, is_picker, _ = block_id.partition(_PICKER)
        if is_picker:
            data.appendlist(PICKED, name.partition("-")[2])
        if any(each.startswith(_HASHED) for each in given):
            hashed[name] = given
        elif given:
            data.setlist(name, given)
    for name, given in hashed.items():
        keys = {_short(key): key for field in _all_fields(build(data)) for key, _ in _choices(field)}
        data.setlist(name, [keys.get(each, each) for each in given])
    return data


def has_secret(form: ArgumentsForm) -> bool:
    """Whether one was typed."""
    return any(_is_secret(bound.field) and bound.data for bound in form)


def _input(name: str, label: str, field: forms.Field, value: Any, is_optional: bool, on_pick: str = "") -> list[Block]:
    hint, numbered = field.help_text, _numbered(field)
    if isinstance(field, Choice):
        if not _choices(field):
            return [blocks.context(f"{label}: {hint}")]
        element = _select(field, [value] if isinstance(value, str) else value or [], numbered)
    elif _is_secret(field):
        element, hint = blocks.text_box(), f"{hint} Slack shows this as you type it.".strip()
    else:
        text = "" if value is None or (value == "null" and isinstance(field, forms.JSONField)) else str(value)
        if len(text) > blocks.LONGEST_TEXT:
            raise TooLarge(TOO_LARGE)
        element = blocks.text_box(text, multiline=isinstance(field.widget, forms.Textarea) or "\n" in text)
    element |= {"action_id": on_pick} if on_pick else {}
    box = {**blocks.field(name, label, element, optional=is_optional, hint=hint), "dispatch_action": bool(on_pick)}
    return [box, *blocks.sections("\n".join(numbered.values()))]


def _numbered(field: forms.Field) -> dict[str, str]:
    """Labels that look alike once they are cut short get a number, by which they are listed whole below their field."""
    cut = {label: blocks.escaped(label, _LONGEST_OPTION) for _, label in _choices(field)}
    counts = Counter(cut.values())
    alike = [label for label in cut if counts[cut[label]] > 1]
    return {label: f"({number}) {label}" for number, label in enumerate(alike, 1)}


def _select(field: Choice, chosen: list[str], numbered: Mapping[str, str]) -> Block:
    options = {
        key: {"text": blocks.plain(numbered.get(label, label), _LONGEST_OPTION), "value": _short(key)}
        for key, label in _choices(field)
    }
    listed, picked = list(options.values()), [options[key] for key in chosen if key in options]
    element: Block = {"type": "multi_static_select" if field.multiple else "static_select"}
    if len(listed) <= _MOST_OPTIONS:
        element["options"] = listed
    else:
        element["option_groups"] = [
            {"label": blocks.plain(f"From {start + 1}"), "options": listed[start : start + _MOST_OPTIONS]}
            for start in range(0, len(listed), _MOST_OPTIONS)
        ]
    if picked:
        element |= {"initial_options": picked} if field.multiple else {"initial_option": picked[0]}
    return element


def _all_fields(form: ArgumentsForm) -> Iterator[forms.Field]:
    for field in form.fields.values():
        yield from field.parts.values() if isinstance(field, Parts) else [field]


def _choices(field: forms.Field) -> list[tuple[str, str]]:
    return [(key, label) for key, label in getattr(field.widget, "choices", ()) if key]


def _is_secret(field: forms.Field) -> bool:
    return isinstance(field.widget, forms.PasswordInput)


def _short(key: str) -> str:
    return key if len(key) <= _LONGEST_OPTION and key == key.strip() else _HASHED + _hash(key)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
