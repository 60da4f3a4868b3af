"""The read that shows the record which a write acts on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from django import forms
from django.utils.functional import cached_property
from django.utils.html import strip_tags

from agentdesk.admin.builder import Value, field_of
from agentdesk.admin.forms.entry import Part
from agentdesk.admin.guide.step import Step, is_untouched
from agentdesk.core.expressions.syntax import selected
from agentdesk.core.models import User
from agentdesk.workspace.adoption import for_a_delete
from agentdesk.workspace.changes import Entry
from approvals.contract.spec import open_parameters
from approvals.display.cards import label_of
from approvals.policy.conditions import catalogue
from connectors import schemas
from connectors.forms import Flag, Key
from connectors.importing import catalogue as operations
from connectors.importing.offers import tool_name, unused
from connectors.models import Kind, Risk, Tool

NONE = "-"
_VERB = re.compile(r"^(?:get|read|fetch|find|show|retrieve|lookup|look_up|describe)_|_by_.*|_(?:details|info)$")


@dataclass(frozen=True)
class Read:
    words: str
    name: str
    parameters: Mapping[str, Any]
    operation: str = ""
    """Set if it is not a read tool yet. Choosing it makes it one."""


class Record(Step):
    title = "Record"
    question = "Which record does it act on?"
    template = "admin/guide/record.html"

    @cached_property
    def reads(self) -> dict[str, Read]:
        connector, self.standing_for = self.tool.connector, dict[str, str]()
        tools = Tool.objects.filter(risk=Risk.READ, enabled=True).select_related("connector")
        own = [tool for tool in tools if tool.connector == connector]
        found = {
            tool.name: Read(f"{tool.shown_name} ({tool.connector.shown_name})", tool.name, open_parameters(tool))
            for tool in tools
        }
        imported = operations.imported_tools(connector)
        for offer in operations.stored_offers(connector):
            made = imported.get(offer.id)
            if same := next((tool for tool in own if operations.makes(tool, offer)), None):
                self.standing_for[offer.id] = same.name
                continue
            may_only_read = connector.kind != Kind.HTTP or offer.id.startswith("GET ")
            # A tool that an admin has set up, or turned off again, is left as they have it.
            if may_only_read and not offer.refusal and (made is None or (made != self.tool and is_untouched(made))):
                about = shorten(strip_tags(offer.definition["description"]), 80, placeholder="…")
                words = f"{about.removesuffix('.')} ({offer.id})"
                found[f"operation {offer.id}"] = Read(words, offer.name, offer.definition["parameters"], offer.id)
        if name := self.saved_read.get("tool"):
            tool = Tool.objects.get(name=name)
            found.setdefault(name, Read(tool.shown_name, name, open_parameters(tool)))
        return found

    @cached_property
    def name(self) -> str:
        """Of the state read that is edited. It is not among the tool's if a new one is being added."""
        return self.query.get("record", next(iter(self.stored.get("state", {})), ""))

    @property
    def saved_read(self) -> Entry:
        return dict(self.stored.get("state", {}).get(self.name, {}))

    @cached_property
    def suggested(self) -> str:
        operation = self.tool.suggested_contract.get("read", "")
        return (
            f"operation {operation}" if f"operation {operation}" in self.reads else self.standing_for.get(operation, "")
        )

    @cached_property
    def chosen(self) -> str:
        usual = self.saved_read.get("tool") or (self.suggested if self.is_new else "")
        asked = self.query.get("read", usual)
        return (
            asked if asked in self.reads or asked == NONE else "" if self.is_new or self.stored.get("state") else NONE
        )

    @property
    def is_same(self) -> bool:
        return self.chosen == self.saved_read.get("tool")

    @cached_property
    def lookup(self) -> Entry:
        if self.is_same:
            return dict(self.saved_read.get("arguments", {}))
        needed = self.reads[self.chosen].parameters.get("required", []) if self.chosen in self.reads else []
        suggested = self.tool.suggested_contract.get("arguments", {}) if self.chosen == self.suggested else {}
        own = self.tool.parameters.get("properties", {})
        usual = {name: selected("args", name) for name in own} | suggested
        return {name: usual[name] for name in needed if name in usual}

    @cached_property
    def guards(self) -> Entry:
        """The headers that the tool sends, or that the description says it could."""
        possible = {**self.tool.suggested_contract.get("call", {}), **self.tool.call}
        return {key: possible[key] for key in ("idempotency_header", "if_match") if key in possible}

    def shown(self) -> Entry:
        sent = {key: self.is_new or key in self.tool.call for key in self.guards}
        if self.tool.call.get("if_match", self.name) != self.name:
            sent.pop("if_match", None)
        self.offered_guards = list(sent)
        return {"read": self.chosen, "by": self.lookup, **sent}

    def laid_out(self) -> list[Part]:
        picker = forms.ChoiceField(choices=self._choices())
        picker.widget.attrs |= {"hx-get": "", "hx-select": "#step", "hx-target": "#step", "hx-swap": "outerHTML"}
        picker.widget.attrs |= {"hx-include": "[name=record]", "hx-replace-url": "true"}
        hint = "The gate makes this read itself, when the action is asked for and again just before it runs."
        read = self.reads.get(self.chosen)
        if read and read.operation:
            hint += " By choosing it, you say that it only reads. It becomes a tool that nobody else may use yet."
        keys = [Key("read", "The read that shows it", hint, field=picker)]
        if read:
            names = list(self.stored.get("state", {}))
            fields = catalogue.of_tool(
                self.tool, reads=names[: names.index(self.name)] if self.name in names else names
            )
            for name in dict.fromkeys([*read.parameters.get("required", []), *self.lookup]):
                flat = schemas.flat(read.parameters.get("properties", {}).get(name), read.parameters)
                value = Value(fields=fields, target=field_of(flat, read.parameters, name, name))
                keys.append(Key(f"by.{name}", f"Found by: {flat.get('title') or label_of(name)}", field=value))
        guards = {
            "idempotency_header": "It applies a repeated request only once, so a lost reply can be asked for again",
            "if_match": "It refuses the write if this record has changed since it was read",
        }
        ticks = [Key(key, guards[key], "", field=Flag()) for key in self.offered_guards if read or key != "if_match"]
        about = "Its description has headers for these. Keep a tick only if the system really does it."
        return [Part("The live record", keys), Part("What the system promises", ticks, about)]

    def _choices(self) -> list[Any]:
        own = set(self.tool.parameters.get("properties", {}))
        groups: dict[str, list[tuple[str, str]]] = {"Likely": [], "Other reads": []}
        for key, read in self.reads.items():
            needed = set(read.parameters.get("required", []))
            groups["Likely" if key == self.suggested or (needed and needed <= own) else "Other reads"] += [
                (key, read.words)
            ]
        none = "None: remove this record" if self.saved_read else "None: it is not checked against a record"
        return [("", "Choose…"), *((title, listed) for title, listed in groups.items() if listed), (NONE, none)]

    def clean_read(self) -> str:
        if not self.chosen or self.data.get("read") != self.chosen:
            raise forms.ValidationError("Choose a read, or None.")
        return self.chosen

    def prepare(self, actor: User) -> None:
        if (read := self.reads.get(self.chosen)) and read.operation:
            operations.import_tools(connector=self.tool.connector, chosen=[read.operation], actor=actor)

    def workspace(self) -> dict[str, list[Entry]]:
        read, entry, entries = self.reads.get(self.chosen), {"name": self.tool.name}, []
        states, name, lookup = dict(self.stored.get("state", {})), self.name, {}
        if read:
            reader = (
                operations.imported_tools(self.tool.connector)[read.operation].name if read.operation else read.name
            )
            entries = [{"name": reader, "risk": "read", "enabled": True}] if read.operation else []
            arguments = {key: value for key, value in self.entry().get("by", self.lookup).items() if value is not None}
            lookup = {**(self.saved_read if self.is_same else {}), "tool": reader, "arguments": arguments}
            name = name if self.is_same else unused(self._noun(read), set(states) - {self.name})
        pairs = [(name, lookup) if key == self.name else (key, each) for key, each in {**states, self.name: {}}.items()]
        call = {key: value for key, value in self.tool.call.items() if key not in self.offered_guards}
        for key in (key for key in self.offered_guards if self.cleaned_data.get(key)):
            call[key] = name if key == "if_match" else self.guards[key]
        contract: Entry = {"state": {key: each for key, each in pairs if each} or None, "call": call}
        if (
            self.chosen == self.suggested
            and self.chosen
            and not self.tool.contract
            and self.tool.suggested_contract.get("deletes")
        ):
            contract |= for_a_delete(name, lookup)
        return {"tools": [*entries, entry | contract]}

    def _noun(self, read: Read) -> str:
        if self.chosen == self.suggested:
            return str(self.tool.suggested_contract["state"])
        # A path such as /charges/{charge} names its record better than the operation's id does.
        needed = [re.sub(r"(?i)_?(s?id|number|key)$", "", name) for name in read.parameters.get("required", [])]
        return tool_name(needed[-1] if needed and needed[-1] else _VERB.sub("", read.name))
