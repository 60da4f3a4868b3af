from collections.abc import Mapping
from typing import Any

from django.http import QueryDict

from agentdesk.admin.builder import Wording
from agentdesk.admin.builder import policy as builders
from agentdesk.admin.builder.widgets import settled
from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import Badge, Page
from agentdesk.core.values import clean
from agentdesk.workspace.changes import Entry
from approvals.policy.words import in_words
from connectors.forms import Key
from connectors.records import record_types


class _Policy(Page):
    headings = ("What it says",)
    checks_as_typed = True

    def cells(self, row: Any, entry: Entry) -> list[str]:
        return [self.in_words(entry)]

    def in_words(self, entry: Entry) -> str:
        return in_words(self.section.parse(entry))

    def start(self, query: Mapping[str, str]) -> Entry:
        return {"tool": [query["tool"]]} if "tool" in query else {}

    def as_typed(self, entry: Entry, data: QueryDict) -> Entry:
        covered = {"tool": data.getlist("tool"), "record_type": data.get("record_type")}
        return {**entry, **clean({**covered, "sum": settled(data.get("sum", ""))})}

    def narrowing(self) -> Part:
        keys = [
            Key("agent", "Agents", "With none ticked, every agent."),
            Key("groups", "Requester's groups", "With none ticked, everyone."),
            Key("record_type", choices=list(record_types()), empty="Any"),
        ]
        return Part("Narrow it further", keys, is_folded=True)

    def when(self, entry: Entry) -> Key:
        hint = "Tick its tools first, to pick from their fields. With no condition, it always holds."
        return Key("when", "Only when", hint, field=builders.when(entry))

    def message(self, entry: Entry) -> Key:
        return Key("message", field=Wording(fields=builders.policy_fields(entry)))


class Rules(_Policy):
    icon = "scale"
    intro = "The strictest matching rule decides. With none, reads run, writes are confirmed, high stakes are reviewed."
    live_panel = "admin/panels/rule.html"

    def badges(self, row: Any, entry: Entry) -> list[Badge]:
        return [*super().badges(row, entry), *([Badge("Shadow", "info")] if entry.get("shadow") else [])]

    def parts(self, entry: Entry) -> list[Part]:
        tools = Key("tool", "Tools", "With none ticked, every tool.")
        review = [Key("quorum"), Key("reviewed_by"), Key("escalate_to"), Key("escalate_after", example="4h")]
        return [
            Part("Rule", [Key("name"), tools, self.when(entry), Key("effect"), self.message(entry)]),
            Part("Who reviews", review, "For the effect Review.", is_folded=entry.get("effect") != "review"),
            self.narrowing(),
            Part(
                "In force", [Key("expires_after", "Requests expire after", example="2d"), Key("enabled"), Key("shadow")]
            ),
        ]


class Limits(_Policy):
    icon = "gauge"
    intro = "Totals over a window of time. A call that goes over one gets a stricter effect, whatever the rules say."

    def parts(self, entry: Entry) -> list[Part]:
        tools = Key("tool", "Tools", "With none ticked, every tool that writes.")
        total = [
            Key("sum", "Adds up", "", field=builders.total(entry)),
            Key("max", "At most", field=builders.Ceiling(entry)),
            Key("window", "Within", example="1 day"),
            Key("per", "For each"),
        ]
        return [
            Part("Limit", [Key("name"), tools, self.when(entry)]),
            Part("Total", total),
            Part("Over the limit", [Key("effect"), self.message(entry), Key("enabled")]),
            self.narrowing(),
        ]
