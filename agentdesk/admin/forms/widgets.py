from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from agentdesk.workspace import grants


def _all(data: Any, name: str) -> list[str]:
    values: list[str] = data.getlist(name)
    return values


class Area(forms.Textarea):
    """As tall as what it holds."""

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        text = str(value or self.attrs.get("placeholder", ""))
        rows = sum(1 + len(line) // 64 for line in text.split("\n"))
        return super().get_context(name, value, {**(attrs or {}), "rows": min(max(rows, 2), 24)})


class Checkboxes(forms.CheckboxSelectMultiple):
    template_name = "admin/widgets/checkboxes.html"
    most_in_view = 12

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        return {**context, "is_long": len(context["widget"]["optgroups"]) > self.most_in_view}


class Holders(Checkboxes):
    """Groups to tick, and a line for single people."""

    template_name = "admin/widgets/holders.html"

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        people = filter(None, map(grants.person, value or []))
        return {**super().get_context(name, value, attrs), "people": ", ".join(people)}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[str]:
        people = data.get(f"{name}-people", "").replace(",", " ").split()
        return [*_all(data, name), *(grants.PERSON + person.removeprefix(grants.PERSON) for person in people)]


class Pairs(forms.Widget):
    """Rows of two texts. There is always an empty one to fill."""

    template_name = "admin/widgets/pairs.html"
    use_fieldset = True

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__()
        self.headings = headings

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        return {"name": name, "headings": self.headings, "rows": [*(value or []), ("", "")]}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[tuple[str, str]]:
        rows = zip(_all(data, f"{name}-left"), _all(data, f"{name}-right"), strict=False)
        return [(left, right) for left, right in rows if left.strip() or right.strip()]
