from collections.abc import Mapping
from typing import Any

from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import TITLE, Page
from agentdesk.admin.playbooks.form import PlaybookForm
from agentdesk.workspace.changes import Entry
from approvals.models import Agent
from connectors.forms import Key

_INPUTS = "required: [ticket_id]\nproperties:\n  ticket_id: {type: string}"
_STEPS = "- id: ticket\n  do: call\n  tool: get_ticket\n  arguments: {ticket_id: inputs.ticket_id}"


class Playbooks(Page):
    icon = "workflow"
    intro = "Stored plans: the steps of a routine job, each of which still goes through the gate."
    headings = ("Agent", "Description")
    searched = ("description",)
    live_panel = "admin/playbooks/trial.html"
    form_class = PlaybookForm

    def cells(self, row: Any, entry: Entry) -> list[str]:
        return [row.agent.shown_name, entry.get("description", "")]

    def start(self, query: Mapping[str, str]) -> Entry:
        names = list(Agent.objects.values_list("name", flat=True)[:2])
        return {"agent": names[0]} if len(names) == 1 else {}

    def parts(self, entry: Entry) -> list[Part]:
        agent = Key("agent", hint="It offers and runs the playbook.")
        basics = [Key("name"), TITLE, agent, Key("description", is_long=True), Key("enabled")]
        schedules = Key("schedules", example='- {cron: "0 9 * * 1", timezone: UTC, as: USERNAME}')
        return [
            Part("Playbook", basics),
            Part("Inputs", [Key("inputs", example=_INPUTS)], "The form that starts it asks for these."),
            Part("Steps", [Key("steps", hint="A list in YAML.", example=_STEPS)]),
            Part("Schedules", [schedules], "Times at which it starts by itself."),
            Part("Asking for it in the chat", [Key("examples")], is_folded=True),
            Part("Webhook", [Key("webhook", example="as: USERNAME\nsecret: whsec_…")], is_folded=True),
        ]
