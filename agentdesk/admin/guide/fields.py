"""The fields of the request and of its records: which are asked for, which are watched, and what each stands for."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from babel.numbers import is_currency
from django import forms
from django.http import QueryDict

from agentdesk.admin.guide import meanings
from agentdesk.admin.guide.step import Step
from agentdesk.core import expressions, money
from agentdesk.workspace.changes import Entry
from approvals.contract import paths
from approvals.contract.spec import contract_of
from approvals.display.cards import label_of
from approvals.policy.conditions import catalogue
from connectors import replies, schemas
from connectors.importing.catalogue import described_reply
from connectors.models import Tool

_DEEPEST = 2
_ASKED = {"required": "Always", "optional": "If wanted", "never": "Never"}
_OTHERS: dict[str | None, str] = {"boolean": "Yes or no", "array": "A list", "object": "A record", "string": "Text"}
_PLACES = ("query", "headers", "body")
_WORTH_WATCHING = re.compile(r"(?i)(status|state|stage|refunded|paid|cancell?ed|closed)$")


@dataclass
class Line:
    path: str
    label: str
    schema: dict[str, Any]
    """The very object inside its table's schema."""
    kind: str | None
    meaning: str
    beside: list[str]
    watch: forms.BoundField | None = None
    asked: forms.BoundField | None = None
    means: forms.BoundField | None = None
    is_guess: bool = False
    sample: str = ""

    @property
    def other(self) -> str:
        """What it is, where there is nothing to decide."""
        return "One of a few choices" if "enum" in self.schema else _OTHERS.get(self.kind, "")


@dataclass
class Table:
    name: str
    title: str
    tool: Tool
    schema: dict[str, Any]
    lines: list[Line] = field(default_factory=list)

    @property
    def near(self) -> list[Line]:
        return [line for line in self.lines if "." not in line.path]

    @property
    def deep(self) -> list[Line]:
        return [line for line in self.lines if "." in line.path]

    @property
    def is_watched(self) -> bool:
        return any(line.watch for line in self.lines)


def _lines(schema: Mapping[str, Any], root: Any, depth: int, path: str = "", words: str = "") -> Iterator[Line]:
    listed = schema.get("items", schema).get("properties", {})
    for name, inner in listed.items():
        if isinstance(inner, dict) and paths.PATH.fullmatch(name) and "." not in name:
            flat, shown = schemas.flat(inner, root), f"{words}{inner.get('title') or label_of(name)}"
            yield Line(path + name, shown, inner, flat["type"], meanings.of(name, flat), list(listed))
            if depth > 1 and isinstance(inner.get("items", inner), dict):
                yield from _lines(inner, root, depth - 1, f"{path}{name}.", f"{shown} › ")


class Fields(Step):
    title = "Fields"
    question = "What do its fields mean, and which must not change?"
    template = "admin/guide/fields.html"

    def __init__(self, data: QueryDict | None, *, tool: Tool, query: Mapping[str, str]) -> None:
        super().__init__(data, tool=tool, query=query)
        self.contract = contract_of(tool)
        self.original = tool.upstream["definition"] if tool.upstream.get("imported") else {}
        described = self.original.get("parameters", {})
        optional = {k: v for k, v in described.get("properties", {}).items() if k not in described.get("required", [])}
        own = tool.parameters.get("properties", {})
        listed = own | optional | own  # Its own come first, and stand.
        self.request = self._table("args", "What people fill in", tool, {**tool.parameters, "properties": listed})
        reads = {name: Tool.objects.get(name=read.tool) for name, read in self.contract.state.items()}
        reads = reads if tool.writes else {"reply": tool}
        # Two records from one read share its shape.
        shapes = {read.name: copy.deepcopy(replies.shape_of(read) or described_reply(read)) for read in reads.values()}
        self.records = [self._table(name, label_of(name), read, shapes[read.name]) for name, read in reads.items()]
        self.currency = catalogue.currency_of(tool)
        if self.currency and not any(money.currency_key(line.beside) for line in self._every_line()):
            named = meanings.currency_in(line.schema for line in self._every_line()) if self.is_new else ""
            picker = forms.CharField(
                label="Amounts are in", help_text="Its code, such as USD, EUR or JPY.", max_length=3
            )
            self._add("currency", picker, named or self.currency)

    def _table(self, name: str, title: str, tool: Tool, schema: dict[str, Any]) -> Table:
        is_request = name == "args"
        table = Table(name, title, tool, copy.deepcopy(schema) if is_request else schema)
        for line in _lines(table.schema, table.schema, 1 if is_request else _DEEPEST):
            key, last = f"{name}.{line.path}", line.path.rpartition(".")[2]
            flat = schemas.flat(line.schema, table.schema)
            if offered := meanings.choices(last, flat, in_reply=not is_request):
                guess = meanings.guess(last, flat, line.beside)
                # A guess never replaces what an admin has decided. A time's zone is undecided until it is saved.
                line.is_guess = guess != line.meaning and guess in offered and (self.is_new or " " in guess)
                picker = forms.ChoiceField(choices=offered, label=f"{line.label} is")
                line.means = self._add(f"means.{key}", picker, guess if line.is_guess else line.meaning)
            if is_request:
                self._ask(line)
            elif name in self.contract.state:
                line.watch = self._add(
                    f"watch.{key}", forms.BooleanField(label=f"Watch {line.label}"), self._is_watched(name, line)
                )
            table.lines.append(line)
        return table

    def _add(self, name: str, added: forms.Field, value: Any) -> forms.BoundField:
        added.required = False
        added.widget.attrs["aria-label"] = added.label
        self.fields[name], self.initial[name] = added, value
        return self[name]

    def _ask(self, line: Line) -> None:
        if line.path in self.original.get("parameters", {}).get("required", []) or line.path in self.contract.bind:
            return
        lookups = expressions.sources([read.arguments for read in self.contract.state.values()])
        is_needed = self.is_new and any(line.path in expressions.fields(source, "args") for source in lookups)
        now = "required" if is_needed else self._asked(line.path)
        # Only what a description can bring back may be left out.
        can_return = line.path in self.original.get("parameters", {}).get("properties", {})
        offered = {key: words for key, words in _ASKED.items() if can_return or key != "never"}
        line.asked = self._add(
            f"asked.{line.path}", forms.ChoiceField(choices=offered, label=f"Ask for {line.label}"), now
        )

    def _asked(self, name: str) -> str:
        if name in self.tool.parameters.get("required", []):
            return "required"
        return "optional" if name in self.tool.parameters.get("properties", {}) else "never"

    def _is_watched(self, name: str, line: Line) -> bool:
        if (watch := self.contract.state[name].watch) is not None or "." in line.path:
            return line.path in (watch or [])
        meaning = self.initial.get(f"means.{name}.{line.path}")
        return not self.is_new or meaning in ("cents", "money") or bool(_WORTH_WATCHING.search(line.path))

    def _every_line(self) -> list[Line]:
        return [line for table in (self.request, *self.records) for line in table.lines]

    def clean_currency(self) -> str:
        if not is_currency(code := str(self.cleaned_data["currency"]).upper()):
            raise forms.ValidationError("Give a currency's code of three letters, such as USD, EUR or JPY.")
        return code

    def show_sample(self, name: str, body: Any) -> None:
        for line in next(table for table in self.records if table.name == name).lines:
            value = paths.follow(body, line.path)
            line.sample = f"{len(value)} in the list" if isinstance(value, list) else expressions.as_text(value)
            meaning, amount = line.means and line.means.value(), money.exact(value)
            if meaning in ("cents", "money") and amount is not None:
                typed = self["currency"].value().upper() if "currency" in self.fields else self.currency
                currency = money.stated_at(body, line.path) or typed or money.DEFAULT
                line.sample += f", read as {money.Unit(currency, meaning == 'cents').show(amount)}"

    def workspace(self) -> dict[str, list[Entry]]:
        currency = self.cleaned_data.get("currency", self.currency)
        for line in self._every_line():
            meaning = (line.means and self.cleaned_data[line.means.name]) or line.meaning
            is_marked = meaning != line.meaning
            if is_marked:
                marked = meanings.given(line.schema, line.kind, meaning)
                line.schema.clear()
                line.schema.update(marked)
            is_unsaid = currency != self.currency or (is_marked and currency not in ("", money.DEFAULT))
            if meaning in ("cents", "money") and is_unsaid:
                line.schema["currency"] = currency
        own: Entry = {"name": self.tool.name, **self._request()}
        entries = {self.tool.name: own}
        for table in self.records:
            if table.schema != replies.shape_of(table.tool):
                entries.setdefault(table.tool.name, {"name": table.tool.name})["returns"] = table.schema
            if table.name in self.contract.state and table.lines:
                states = own["state"] = own.get("state") or copy.deepcopy(self.stored["state"])
                states[table.name]["watch"] = self._watch(table)
        return {"tools": list(entries.values())}

    def _watch(self, table: Table) -> list[str] | None:
        saved = self.contract.state[table.name].watch
        ticked = [line.path for line in table.lines if line.watch and self.cleaned_data[line.watch.name]]
        if saved is None and ticked == [line.path for line in table.near]:
            return None
        unticked = {line.path for line in table.lines} - set(ticked)
        return list(dict.fromkeys([*(entry for entry in saved or [] if entry not in unticked), *ticked])) or None

    def _request(self) -> Entry:
        parameters, call = copy.deepcopy(self.request.schema), copy.deepcopy(dict(self.tool.call))
        for line in self.request.lines:
            name, was = line.path, self._asked(line.path)
            how = self.cleaned_data[line.asked.name] if line.asked else was
            if how == "never":
                del parameters["properties"][name]
            if how != was:
                others = [each for each in parameters.get("required", []) if each != name]
                parameters["required"] = [*others, name] if how == "required" else others
            if how != was and "never" in (how, was):
                self._send(call, name, is_sent=how != "never")
        parameters = {key: value for key, value in parameters.items() if value or key in self.tool.parameters}
        return {"parameters": parameters, "call": call}

    def _send(self, call: Entry, name: str, *, is_sent: bool) -> None:
        """Where the description sends this argument, add it to the call or take it out."""
        for place in _PLACES:
            described = self.original.get("call", {}).get(place)
            if isinstance(described, dict) and isinstance(sent := call.get(place, {}), dict):
                own = {key: source for key, source in described.items() if source == f"args.{name}"}
                kept = {key: source for key, source in sent.items() if own.get(key) != source}
                call |= {place: kept | own if is_sent else kept} if own else {}
