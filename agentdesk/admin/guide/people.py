"""Who uses a tool, who reviews it, and the two rules that most writes want."""

from typing import Any

from django import forms

from agentdesk.admin.builder import Condition, Value
from agentdesk.admin.builder import policy as builders
from agentdesk.admin.builder.widgets import settled
from agentdesk.admin.forms import fields
from agentdesk.admin.forms.entry import Part
from agentdesk.admin.guide.step import Step
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.editing import current
from agentdesk.workspace.sections import all_sections
from approvals.contract.spec import contract_of
from approvals.models import Agent
from approvals.policy.conditions import catalogue
from connectors.forms import Flag, Key, Number
from connectors.models import Tool

_RISKS = {
    "reversible": "Reversible: the requester confirms it",
    "high_stakes": "High stakes: a reviewer approves it",
}
_WINDOWS = {"1d": "A day", "1h": "An hour", "7d": "A week", "30d": "30 days"}
_PER = {"user": "Each person", "record": "Each record", "all": "Everyone together"}


def _free_name(section: str, name: str) -> str:
    taken = {each.casefold() for each in all_sections()[section].names()}
    names = (f"{name[:140]} {number}" if number > 1 else name[:140] for number in range(1, len(taken) + 2))
    return next(each for each in names if each.casefold() not in taken)


class People(Step):
    title = "People"
    question = "Who may use it, and who reviews it?"

    def shown(self) -> Entry:
        self.reads = list(Tool.objects.filter(name__in=[read.tool for read in contract_of(self.tool).state.values()]))
        agents = sorted(self.tool.agents.values_list("name", flat=True))
        return {"agents": agents, "quorum": 2, "window": "1d", "per": "user"}

    def laid_out(self) -> list[Part]:
        agents = fields.Checkboxes(choices=[(each.name, each.shown_name) for each in Agent.objects.all()])
        using = [
            Key("used_by", hint=""),
            Key(
                "agents",
                "Through the agents",
                "They need to be users of the agent, too.",
                field=fields.Several(widget=agents),
            ),
        ]
        if not self.tool.writes:
            return [Part("Using it", using)]
        if self.reads:
            words = f"Also let them use {' and '.join(f'“{read.shown_name}”' for read in self.reads)}"
            hint = "Without that, the record and its before and after are shown only to reviewers."
            using.append(Key("may_look", words, hint, field=Flag()))
        covered = {"tool": [self.tool.name]}
        when = Condition(fields=builders.policy_fields(covered), earlier=catalogue.writes())
        total = Value(fields=builders.summable(covered), settings={"none": "The number of calls"})
        more = [
            Key("when", "Needs more reviewers when", field=when),
            Key("quorum", "How many different people", field=Number()),
        ]
        limit = [
            Key("sum", "Adds up", field=total),
            Key("max", "At most", field=builders.Ceiling({**covered, "sum": settled(self.posted.get("sum", ""))})),
            Key("window", "Within", choices=_WINDOWS, empty=""),
            Key("per", "For", choices=_PER, empty=""),
        ]
        reviewing = [
            Key("risk", "Risk", "", choices=_RISKS),
            Key("reviewed_by", hint="Nobody reviews their own request."),
        ]
        return [
            Part("Using it", using),
            Part("Reviewing it", reviewing),
            Part("Add a rule: more reviewers", more, is_folded=True, stays_folded=True),
            Part(
                "Add a limit", limit, "A request that would go over it is refused.", is_folded=True, stays_folded=True
            ),
        ]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("sum") and given.get("max") is None and "max" not in self.errors:
            self.add_error("max", forms.ValidationError("Say how much, or choose “The number of calls” for no limit."))
        if given.get("when") is None and given.get("quorum", 2) != 2 and "when" not in self.errors:
            self.add_error("when", forms.ValidationError("Say when that many are needed."))
        return given

    def workspace(self) -> dict[str, list[Entry]]:
        given, name, sections = self.cleaned_data, self.tool.name, all_sections()
        reads = [read.name for read in self.reads] if given.get("may_look") else []
        found: dict[str, list[Entry]] = {"tools": [self.edited()], "agents": [], "rules": [], "limits": []}
        for read in reads:
            users = {*current(sections["tools"], read).get("used_by", []), *(given["used_by"] or [])}
            found["tools"].append({"name": read, "used_by": sorted(users)})
        for agent in {*self.start["agents"], *(given["agents"] or [])}:
            has = set(current(sections["agents"], agent).get("tools", []))
            tools = has | {name, *reads} if agent in (given["agents"] or []) else has - {name}
            found["agents"].append({"name": agent, "tools": sorted(tools)})
        if given.get("when"):
            title = _free_name("rules", f"{self.tool.shown_name}: {given['quorum']} reviewers")
            rule = {"tool": name, "when": given["when"], "effect": "review", "quorum": given["quorum"]}
            found["rules"].append({"name": title, **rule})
        if given.get("max") is not None:
            title = _free_name(
                "limits", f"{self.tool.shown_name}: limit for {_WINDOWS.get(given['window'], '').lower()}"
            )
            per = [] if given["per"] == "all" else [given["per"]]
            limit = {"tool": name, "sum": given["sum"], "max": given["max"], "window": given["window"], "per": per}
            found["limits"].append({"name": title, **limit})
        return found
