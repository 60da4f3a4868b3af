"""The form of one entry. It has a field for every key of the spec, so nothing needs a file."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.http import QueryDict

from agentdesk.admin.forms.choosing import field_for
from agentdesk.admin.forms.fields import EntryField, Lines, Secret
from agentdesk.admin.forms.layout import Key, Part
from agentdesk.admin.marking import with_code
from agentdesk.core.editing import EditForm
from agentdesk.core.errors import Refusal
from agentdesk.core.templatetags.ui import label
from agentdesk.core.values import digest
from agentdesk.workspace.changes import Entry, same
from agentdesk.workspace.editing import Overtaken
from agentdesk.workspace.problems import Problem, problems_of, sentence
from agentdesk.workspace.reconciling import NARROWING
from agentdesk.workspace.section import AnySection
from connectors.schemas import alternatives


@dataclass(frozen=True)
class DrawnPart:
    part: Part
    fields: list[forms.BoundField]
    is_open: bool


class EntryForm(EditForm):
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
        """`saved` is None for a new entry. `start` is what the fields hold at first."""
        super().__init__(data, use_required_attribute=False)
        self.section, self.saved, self.start, self.parts = section, saved, start, parts
        self.seen, self.is_overtaken = digest(saved), False
        self.inputs: dict[str, EntryField] = {}
        for key in (key for part in parts for key in part.keys):
            if saved is None or key.path != section.identity:
                self._add(key, schema)
        self.row = section.find(saved[section.identity]) if saved else None
        secrets = [path for path, field in self.inputs.items() if isinstance(field, Secret)]
        self.unshown = dict.fromkeys(secrets, section.secrets(self.row)) if self.row and secrets else {}
        self.text_lists = {path: "\n" for path, field in self.inputs.items() if isinstance(field, Lines)}
        self.empty_means_all = NARROWING.get(section.key, ())

    def relies_on(self, name: str) -> Collection[str]:
        return ("provider", "base_url") if name in self.unshown else ()

    def _add(self, key: Key, schema: dict[str, Any]) -> None:
        *outer, last = key.path.split(".")
        holder = next(each for each in alternatives(schema, schema, tuple(outer)) if last in each.get("properties", {}))
        declared, value = holder["properties"][last], _value_at(self.start, key.path)
        if value is None and "$ref" not in declared:
            value = declared.get("default")
        if declared.get("default") or (not outer and last in holder.get("required", [])):
            key = replace(key, empty="" if value else "Choose…")
        field = field_for(key, section=self.section, schema=schema, value=value)
        field.required, field.label = False, key.label or label(last)
        hint = key.hint or declared.get("description", "")
        if isinstance(field, Secret) and value:
            hint = f"One is saved. Leave this empty to keep it. {hint}"
        field.help_text = with_code(hint)
        if key.example:
            field.widget.attrs["placeholder"] = key.example
        self.initial[key.path] = field.shown(value)
        self.fields[key.path] = self.inputs[key.path] = field

    def entry(self) -> Entry:
        """The name, and the keys that were edited. The rest stay exactly as they are saved."""
        edited = self._values(path for path in self.inputs if self._is_edited(path))
        name = {self.section.identity: self.saved[self.section.identity]} if self.saved else {}
        if self.saved and self.section.inherited(self.saved, edited):
            return {**name, **edited}
        # Nothing saved will stay, so what the form shows is the whole entry.
        whole = {**self._values(path for path in self.inputs if _value_at(self.start, path) is not None), **edited}
        return {**name, **{key: value for key, value in whole.items() if value is not None}}

    def _is_edited(self, path: str) -> bool:
        return path in self.errors or not same(self.cleaned_data[path], self.inputs[path].clean(self.initial[path]))

    def _values(self, paths: Iterable[str]) -> Entry:
        entry: Entry = {}
        for path in paths:
            value, (key, _, inner) = self.cleaned_data[path], path.partition(".")
            if inner:
                whole = {**(entry.get(key, self.start.get(key)) or {}), inner: value}
                value = {name: item for name, item in whole.items() if item is not None} or None
            entry[key] = value
        return entry

    def blame(self, refusal: Refusal) -> None:
        """Put each problem beside the field that it is about."""
        self.is_overtaken = isinstance(refusal, Overtaken)
        for problem in problems_of(refusal):
            if problem.origin is None:
                self.add_error(None, with_code(sentence(str(problem))))
            elif path := self._field_of(problem):
                inside = replace(problem, path=problem.path[path.count(".") + 1 :])
                self.add_error(path, with_code(self.inputs[path].explain(inside, self[path].data)))
            else:
                self.add_error(None, with_code(replace(problem, entry="")))

    def _field_of(self, problem: Problem) -> str:
        steps = list(map(str, problem.path))
        exact = (path for path in (".".join(steps[:2]), ".".join(steps[:1])) if path in self.inputs)
        within = (path for path in self.inputs if len(steps) == 1 and path.startswith(f"{steps[0]}."))
        return next(exact, "") or next(within, "")

    def drawn_parts(self) -> Iterator[DrawnPart]:
        for part in self.parts:
            if fields := [self[key.path] for key in part.keys if key.path in self.fields]:
                is_used = any(self._is_used(field.name) for field in fields)
                yield DrawnPart(part, fields, is_open=is_used or not part.is_folded)

    def _is_used(self, path: str) -> bool:
        return _value_at(self.start, path) is not None or (self.is_bound and self._is_edited(path))

    def faulty_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.errors]


def _value_at(entry: Entry, path: str) -> Any:
    key, _, inner = path.partition(".")
    return (entry.get(key) or {}).get(inner) if inner else entry.get(key)
