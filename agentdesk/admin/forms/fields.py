"""The fields and widgets that only workspace entries need."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from agentdesk.admin.marking import with_code
from agentdesk.workspace import grants, reading, writing
from agentdesk.workspace.problems import InvalidWorkspace, Problem
from connectors.forms import CODE, Area, Text, tidy


def _all(data: Any, name: str) -> list[str]:
    values: list[str] = data.getlist(name)
    return values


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


class Compound(Text):
    """Its value has parts, so a problem with it says which."""

    def explain(self, problem: Problem, typed: Any) -> str:
        raise NotImplementedError


class Several(Text):
    widget = Checkboxes

    def to_python(self, value: Any) -> Any:
        return sorted(value or []) or None


class Yaml(Compound):
    widget = Area(CODE)

    def shown(self, value: Any) -> Any:
        return "" if value in (None, {}, []) else writing.dump(value).rstrip("\n")

    def to_python(self, value: Any) -> Any:
        try:
            return reading.read(value or "").data
        except InvalidWorkspace as error:
            problem = error.problems[0]
            raise ValidationError(with_code(f"Line {problem.line or 1}: {problem.message}")) from None

    def explain(self, problem: Problem, typed: Any) -> str:
        return f"Line {reading.read(typed or '').line_of(problem.path) or 1}, `{problem.place}`: {problem.message}"


class Named(Compound):
    """A mapping of names to expressions."""

    def __init__(self, *, headings: Sequence[str] = ("Name", "Expression"), **options: Any) -> None:
        super().__init__(widget=Pairs(headings), **options)

    def shown(self, value: Any) -> Any:
        return list((value or {}).items())

    def to_python(self, value: Any) -> Any:
        names = [tidy(name) for name, _ in value or []]
        if "" in names or len(set(names)) < len(names):
            raise ValidationError("Each row needs a name, and one that no other row has.")
        return {tidy(name): tidy(source) for name, source in value or []} or None

    def explain(self, problem: Problem, typed: Any) -> str:
        return f"`{problem.path[0]}`: {problem.message}"


class Conditions(Compound):
    widget = Pairs(("Condition", "Message when it does not hold"))

    def shown(self, value: Any) -> Any:
        return [(check["that"], check.get("message", "")) for check in value or []]

    def to_python(self, value: Any) -> Any:
        return [{"that": tidy(that), "message": tidy(message)} for that, message in value or []] or None

    def explain(self, problem: Problem, typed: Any) -> str:
        return f"Row {int(problem.path[0]) + 1}: {problem.message}"
