"""A form control's value as a browser sends it, so that an untouched one can be told from an edited one."""

import re
from typing import Any

from django import forms

from agentdesk.core.values import clean_text


def takes_several(widget: forms.Widget) -> bool:
    return bool(getattr(widget, "allow_multiple_selected", False))


def as_sent(bound: forms.BoundField) -> Any:
    """What comes back from a field that shows its initial value, if nobody touches it."""
    widget, value = bound.field.widget, bound.field.prepare_value(bound.initial)
    if isinstance(widget, forms.CheckboxInput):
        return bool(value)
    if takes_several(widget):
        return [str(item) for item in value or []]
    if isinstance(value, list):
        return [list(row) for row in value]
    if isinstance(widget, forms.Select | forms.RadioSelect):
        if value is None and isinstance(widget, forms.Select):  # The browser picks the first.
            value = next((key for key, _ in widget.choices), None)
        return "" if value is None else str(value)
    return widget.format_value(value) or ""


def comparable(widget: forms.Widget, value: Any) -> Any:
    """Without what a browser changes by itself: line ends, and the order of ticks."""
    if isinstance(widget, forms.CheckboxInput):
        return bool(value)
    if takes_several(widget):
        return sorted(set(value or []))
    if isinstance(value, list | tuple):
        return [comparable(widget, item) for item in value]
    is_one_line = isinstance(widget, forms.TextInput)
    return re.sub(r"\r\n?|\n", "" if is_one_line else "\n", str(value or "")).strip()


def items(value: Any, between: str) -> list[str]:
    """The items of a list that was ticked, or typed with `between` between them."""
    if not between:
        return list(value or [])
    parts = re.split({"\n": r"[\r\n]", ", ": ","}.get(between, r"[\s,]"), value or "")
    return [part.strip() for part in parts if part.strip()]


def in_words(bound: forms.BoundField, value: Any) -> str:
    if isinstance(bound.field.widget, forms.CheckboxInput):
        return "Ticked" if value else "Not ticked"
    labels = {str(key): str(label) for key, label in getattr(bound.field.widget, "choices", ())}
    rows = value if isinstance(value, list) else [value or ""]
    lines = [labels.get(row, row) if isinstance(row, str) else ": ".join(row) for row in rows]
    return clean_text("\n".join(lines)).strip() or "Nothing"
