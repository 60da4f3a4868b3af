"""What must be true before a call, what it changes, and how it is put to people."""

from agentdesk.admin.builder import Wording
from agentdesk.admin.builder.lists import Changes, Checks
from agentdesk.admin.forms.entry import Part
from agentdesk.admin.guide.step import Step
from agentdesk.admin.pages.base import TITLE
from agentdesk.admin.pages.tools import FOR_REVIEWERS
from approvals.contract.spec import contract_of
from approvals.policy.conditions import catalogue
from connectors.forms import Key
from retrieval.models import Collection


class Conditions(Step):
    title = "Checks"
    question = "What must be true, and what changes?"

    def laid_out(self) -> list[Part]:
        fields = [*catalogue.of_tool(self.tool), *catalogue.of_setting()]
        checks = Key("requires", "Checks", "", field=Checks(fields=fields, earlier=catalogue.writes()))
        parts = [Part("Checks", [checks], "If one fails, the request is refused before any reviewer sees it.")]
        if self.tool.writes and contract_of(self.tool).state:
            about = "Reviewers see it as before and after, and the record is read again afterwards to verify it."
            parts.append(Part("Before and after", [Key("changes", "Changes", "", field=Changes(fields=fields))], about))
        return parts


class Words(Step):
    title = "Wording"
    question = "How do people ask for it, and read about it?"

    def laid_out(self) -> list[Part]:
        asking = [
            TITLE,
            Key("description", "What it does", "Agents choose a tool by this and by the examples.", is_long=True),
            Key("examples", "Examples", "Things that people say when they want it, one on each line."),
        ]
        fields = catalogue.of_tool(self.tool)
        if not self.tool.writes:
            says = Key("says", "Opening sentence", "It opens the reply to a lookup.", field=Wording(fields=fields))
            return [Part("Asking for it", asking), Part("The reply", [says])]
        hint = "Such as: Refund «Amount» on «Order». Left empty, its name and its fields are listed."
        collections = {each.name: each.shown_name for each in Collection.objects.all()}
        reading = [
            Key("summary", "Summary", hint, field=Wording(fields=fields)),
            Key("evidence.collection", "Policy that governs it", FOR_REVIEWERS, choices=collections),
            Key("evidence.query", "Search it for", "Plain words. Reviewers see the passages that are found."),
        ]
        return [Part("Asking for it", asking), Part("What reviewers read", reading)]
