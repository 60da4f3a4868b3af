"""What the steps share. Each saves through the workspace, like a file, while the tool stays off until the last."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from django.http import QueryDict

from agentdesk.admin.forms.entry import EntryForm, Part
from agentdesk.core.models import User
from agentdesk.core.specs import schema_of
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.sections import all_sections
from agentdesk.workspace.sections.tools import ToolSpec
from connectors.models import Risk, Tool

UNSETTLED = "unsettled_steps"
"""Among a tool's suggestions: the steps that may offer defaults, since no admin has decided them yet."""


def is_untouched(tool: Tool) -> bool:
    """It is as import left it, so nothing that an admin decided is lost by setting it up."""
    if tool.enabled or tool.risk != Risk.HIGH_STAKES or tool.contract or tool.agents.exists():
        return False
    section = all_sections()["tools"]
    return entry_of(section, tool).keys().isdisjoint(section.grants)


def is_out_of_reach(tool: Tool) -> bool:
    """Nobody can call it yet."""
    return not tool.enabled or not tool.agents.exists()


def leave_open(tool: Tool, titles: Iterable[str]) -> None:
    Tool.objects.filter(pk=tool.pk).update(suggested_contract={**tool.suggested_contract, UNSETTLED: list(titles)})


class Step(EntryForm):
    title: ClassVar[str]
    question: ClassVar[str]
    template: ClassVar[str] = "admin/guide/step.html"

    def __init__(self, data: QueryDict | None, *, tool: Tool, query: Mapping[str, str]) -> None:
        section = all_sections()["tools"]
        self.tool, self.query, self.stored = tool, query, entry_of(section, tool)
        self.posted: Mapping[str, Any] = data or {}
        self.unsettled = tool.suggested_contract.get(UNSETTLED, []) if is_out_of_reach(tool) else []
        self.is_new = self.title in self.unsettled
        start = {**self.stored, **self.shown()}
        schema = schema_of(ToolSpec)
        super().__init__(data, section=section, schema=schema, parts=self.laid_out(), saved=self.stored, start=start)

    def shown(self) -> Entry:
        """What its fields hold at first, where that is not a key of the tool as it is saved."""
        return {}

    def laid_out(self) -> list[Part]:
        return []

    def prepare(self, actor: User) -> None:
        """Make what the workspace must have before this step is saved."""

    def workspace(self) -> dict[str, list[Entry]]:
        """What saving it applies."""
        return {"tools": [self.edited()]}

    def edited(self) -> Entry:
        known = self.section.keys()
        return {key: value for key, value in self.entry().items() if key in known}
