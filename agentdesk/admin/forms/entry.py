"""The form of one entry. It has a field for every key of the spec, so nothing needs a file."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.admin.forms import fields
from agentdesk.admin.impact import Impact
from agentdesk.admin.marking import with_code
from agentdesk.core.errors import Refusal
from agentdesk.core.values import digest
from agentdesk.workspace.changes import Entry, same
from agentdesk.workspace.editing import Overtaken
from agentdesk.workspace.problems import Problem, problems_of, sentence
from agentdesk.workspace.reconciling import NARROWING
from agentdesk.workspace.section import AnySection
from agentdesk.workspace.sections import all_sections
from connectors.forms import Key, Secret, SpecForm, value_at, with_value

_EXPRESSION = {"string", "number", "boolean"}


@dataclass(frozen=True)
class Part:
    title: str
    keys: Sequence[Key]
    hint: str = ""
    is_folded: bool = False
    """Closed until it holds a value or an error."""
    stays_folded: bool = False
    """Only an edit opens it, since its value is long and seldom wanted."""


@dataclass(frozen=True)
class DrawnPart:
    part: Part
    fields: list[forms.BoundField]
    is_open: bool


class EntryForm(SpecForm):
    def __init__(
        self,
        data: QueryDict | None,
        *,
        section: AnySection,
        schema: dict[str, Any],
        parts: Sequence[Part],
        saved: Entry | None,
        start: Entry,
    ) -> None:
        """`saved` is None for a new entry."""
        super().__init__(data, schema=schema, start=start, use_required_attribute=False)
        self.section, self.saved, self.parts = section, saved, parts
        self.seen, self.is_overtaken = digest(saved), False
        self.unseen_impact: Impact | None = None
        for key in (key for part in parts for key in part.keys):
            if saved is None or key.path != section.identity:
                self.add(key)
        self.row = section.find(saved[section.identity]) if saved else None
        secrets = [path for path, field in self.fields.items() if isinstance(field, Secret)]
        self.unshown = dict.fromkeys(secrets, section.secrets(self.row)) if self.row and secrets else {}
        self.empty_means_all = NARROWING.get(section.key, ())

    def relies_on(self, name: str) -> Collection[str]:
        return ("provider", "base_url") if name in self.unshown else ()

    def add(self, key: Key) -> forms.Field:
        if key.choices is None and key.path in self.section.references:
            key = replace(key, choices=all_sections()[self.section.references[key.path]].choices())
        field = super().add(key)
        if isinstance(field, Secret):
            field.widget = forms.PasswordInput(field.widget.attrs, render_value=True)
            if value_at(self.start, key.path):
                field.help_text = f"One is saved. Leave this empty to keep it. {field.help_text}"
        field.help_text = with_code(field.help_text)
        return field

    def field_for(self, key: Key, value: Any) -> forms.Field:
        if key.path in self.section.grants:
            return fields.Several(widget=fields.Holders(choices=[(n, n) for n in all_sections()["groups"].names()]))
        if "array" in self.types(key.path) and (options := self.options(key, value or [])) is not None:
            if len(options) > fields.Checkboxes.most_in_view:
                options.sort(key=lambda option: option[0] not in (value or []))
            return fields.Several(widget=fields.Checkboxes(choices=options))
        return super().field_for(key, value)

    def free_field(self, key: Key, value: Any) -> forms.Field:
        types = self.types(key.path)
        if any(list(item.get("properties", {})) == ["that", "message"] for item in self.shapes(key.path, 0)):
            return fields.Conditions()
        if types == {"object"} and self.types(key.path, "*") == _EXPRESSION:
            return fields.Named()
        if "string" not in types or "array" in types or isinstance(value, dict):
            return fields.Yaml()
        return super().free_field(replace(key, is_long=True, is_code=True) if types == _EXPRESSION else key, value)

    def entry(self) -> Entry:
        """The name, and the keys that were edited. The rest stay exactly as they are saved."""
        edited = self._values(path for path in self.fields if self._is_edited(path))
        name = {self.section.identity: self.saved[self.section.identity]} if self.saved else {}
        if self.saved and self.section.inherited(self.saved, edited):
            return {**name, **edited}
        # Nothing saved will stay, so what the form shows is the whole entry.
        whole = {**self._values(path for path in self.fields if value_at(self.start, path) is not None), **edited}
        return {**name, **{key: value for key, value in whole.items() if value is not None}}

    def _is_edited(self, path: str) -> bool:
        return path in self.errors or not same(self.cleaned_data[path], self.fields[path].clean(self.initial[path]))

    def _values(self, paths: Iterable[str]) -> Entry:
        entry: Entry = {}
        for path in paths:
            value, (key, _, inner) = self.cleaned_data[path], path.partition(".")
            entry[key] = with_value(entry.get(key, self.start.get(key)) or {}, inner, value) or None if inner else value
        return entry

    def blame(self, refusal: Refusal) -> None:
        """Put each problem beside the field that it is about."""
        self.is_overtaken = isinstance(refusal, Overtaken)
        for problem in problems_of(refusal):
            if problem.origin is None:
                self.add_error(None, with_code(sentence(str(problem))))
            elif path := self._field_of(problem):
                inside = replace(problem, path=problem.path[path.count(".") + 1 :])
                field, message = self.fields[path], problem.message
                if inside.path and isinstance(field, fields.Compound):
                    message = field.explain(inside, self[path].data)
                self.add_error(path, with_code(message))
            else:
                self.add_error(None, with_code(replace(problem, entry="")))

    def _field_of(self, problem: Problem) -> str:
        steps = list(map(str, problem.path))
        exact = (path for path in (".".join(steps[:2]), ".".join(steps[:1])) if path in self.fields)
        within = (path for path in self.fields if len(steps) == 1 and path.startswith(f"{steps[0]}."))
        return next(exact, "") or next(within, "")

    def drawn_parts(self) -> Iterator[DrawnPart]:
        for part in self.parts:
            if drawn := [self[key.path] for key in part.keys if key.path in self.fields]:
                is_used = any(self._is_used(field.name, part) for field in drawn)
                yield DrawnPart(part, drawn, is_open=is_used or not part.is_folded)

    def _is_used(self, path: str, part: Part) -> bool:
        has_value = value_at(self.start, path) is not None and not part.stays_folded
        return has_value or (self.is_bound and self._is_edited(path))

    def faulty_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.errors]
