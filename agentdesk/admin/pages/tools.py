from collections.abc import Mapping
from typing import Any

from django.urls import reverse

from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import TITLE, Badge, Page, listed
from agentdesk.core.specs import schema_of
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.sections import all_sections
from approvals.policy.conditions import catalogue
from approvals.policy.limits import limits_for
from approvals.policy.rules import load_rules
from approvals.policy.words import in_words
from connectors.forms import Key
from connectors.models import Connector, Risk, Tool
from connectors.records import record_types
from connectors.specs.calls import CALL_SPECS

_RISK_TONES = {Risk.READ: "", Risk.REVERSIBLE: "info", Risk.HIGH_STAKES: "warning"}
_MAIN_CALL_KEYS = {
    "method": Key("call.method", empty="Choose…"),
    "path": Key("call.path", hint="Name an argument as `{name}`.", example="/tickets/{ticket_id}", is_code=True),
    "idempotency_header": Key("call.idempotency_header", example="Idempotency-Key", is_code=True),
    "if_match": Key("call.if_match", "If-Match from", is_code=True),
    "statement": Key("call.statement", is_long=True, is_code=True),
    "tool": Key("call.tool", "Tool on the server", is_code=True),
    "function": Key("call.function", is_code=True),
    "action": Key("call.action", empty="Choose…"),
}
_PARAMETERS = "type: object\nrequired: [ticket_id]\nproperties:\n  ticket_id: {type: string}"
_SAYS = "Ticket {{ result.id }} is {{ result.status }}."
_STATE = "ticket:\n  tool: get_ticket\n  arguments: {ticket_id: args.ticket_id}\n  watch: [status]"


def _kind(entry: Entry) -> str:
    return Connector.objects.get(name=entry["connector"]).kind


FOR_REVIEWERS = (
    "It is for reviewers, who need to be its readers. Neither the requester nor the agent needs it, and without a "
    "grant the requester and their model never get it."
)


class Tools(Page):
    icon = "wrench"
    intro = "What agents can read and do in your systems, each with a risk class and a safety contract."
    headings = ("Connector", "Used by", "Reviewed by", "Audited by")
    searched = ("description", "connector__name")
    panel = "admin/panels/tool.html"

    def front_of(self, row: Tool) -> str:
        return reverse("admin:tool", args=[row.pk])

    def cells(self, row: Tool, entry: Entry) -> list[str]:
        reviewers = listed(entry.get("reviewed_by"), empty="Nobody" if row.writes else "")
        return [
            row.connector.shown_name,
            listed(entry.get("used_by")),
            reviewers,
            listed(entry.get("audited_by"), empty=""),
        ]

    def badges(self, row: Tool, entry: Entry) -> list[Badge]:
        risk = Risk(row.risk)
        unchecked = [Badge("Not checked against live state")] if row.writes and "state" not in entry else []
        return [Badge(str(risk.label), _RISK_TONES[risk]), *super().badges(row, entry), *unchecked]

    def start(self, query: Mapping[str, str]) -> Entry:
        """The call's fields depend on the connector's kind, so that is settled first."""
        names = all_sections()["connectors"].names()
        chosen = names[0] if len(names) == 1 else query.get("connector")
        return {"connector": chosen} if chosen in names else {}

    def schema(self, entry: Entry) -> dict[str, Any]:
        schema, call = super().schema(entry), schema_of(CALL_SPECS[_kind(entry)])
        definitions = {**schema["$defs"], **call.get("$defs", {})}
        return {**schema, "$defs": definitions, "properties": {**schema["properties"], "call": call}}

    def parts(self, entry: Entry) -> list[Part]:
        kind = _kind(entry)
        call = CALL_SPECS[kind].model_fields
        basics = [
            Key("name", is_code=True),
            TITLE,
            Key("description", is_long=True),
            Key("examples", hint="Things that people say when they want it, one on each line."),
            Key("risk"),
        ]
        request = [
            Key("connector", choices=all_sections()["connectors"].choices(kind=kind)),
            *(key for name, key in _MAIN_CALL_KEYS.items() if name in call),
            Key("parameters", hint="The arguments, as a JSON Schema in YAML.", example=_PARAMETERS),
        ]
        shaping = [Key(f"call.{name}") for name in call if name not in _MAIN_CALL_KEYS]
        rights = [
            Key("used_by", hint="The agent needs to have the tool, too."),
            Key("reviewed_by", hint="Nobody reviews their own request."),
            Key("audited_by", hint="They read its actions, what was sent and what came back, and decide nothing."),
            Key("stage", empty="No ceiling"),
            Key("enabled"),
        ]
        return [
            Part("Tool", basics),
            Part("Who may use it", rights),
            Part("Call", request),
            Part("Shape of the request and the reply", shaping, is_folded=True),
            Part("Fields of the reply", [Key("returns")], is_folded=True, stays_folded=True),
            *_contract_parts(is_read=entry.get("risk") == Risk.READ),
            Part("Record type", [Key("record_type", "Type", choices=list(record_types()))], is_folded=True),
        ]

    def panel_context(self, row: Tool) -> dict[str, Any]:
        rules = [
            {"id": rule.id, "name": rule.spec.name, "words": in_words(rule.spec)}
            for rule in load_rules()
            if row.name in (rule.spec.tool or [row.name]) and rule.spec.record_type in (None, row.record_type)
        ]
        limits = [
            {"id": pk, "name": spec.name, "words": in_words(spec)}
            for pk, _, spec in limits_for(row.name)
            if (spec.tool or row.writes) and spec.record_type in (None, row.record_type)
        ]
        names = [(field.path, field.label) for field in [*catalogue.of_tool(row), *catalogue.of_setting()]]
        return {"rules": rules, "agents": row.agents.all(), "limits": limits, "field_names": names}


def _contract_parts(*, is_read: bool) -> list[Part]:
    sections = all_sections()
    writes = sections["tools"].choices(risk__in=[Risk.REVERSIBLE, Risk.HIGH_STAKES])
    checks = [Key("state", "Live state", example=_STATE), Key("requires"), Key("changes"), Key("let", "Named values")]
    words = [
        Key("summary", is_long=True, example="Close {{ args.ticket_id }}"),
        Key("evidence.collection", "Policy collection", FOR_REVIEWERS, choices=sections["collections"].choices()),
        Key("evidence.query", "Policy search", "Plain words. The gate searches for them, and shows what it finds."),
    ]
    undo = [
        Key("undo.tool", "Undone by", choices=writes),
        Key("undo.arguments", "Arguments of the undo", example="ticket_id: args.ticket_id"),
        Key("undo.within", "Can be undone for", example="1d"),
    ]
    deadlines = [
        Key("expires_after", example="2d"),
        Key("escalate_to", choices=sections["groups"].names()),
        Key("escalate_after", example="4h"),
    ]
    ownership = [Key("bind", "Bound arguments"), Key("filter"), Key("rows"), Key("hide"), Key("not_found")]
    return [
        Part("Safety contract", checks, "The gate reads and tests these itself, twice.", is_folded=is_read),
        Part("What reviewers read", words, is_folded=is_read),
        Part("Lookups", [Key("says", "Opening sentence", is_long=True, example=_SAYS)], is_folded=not is_read),
        Part("Proof", [Key("proof"), Key("verify"), Key("record", "Shared record key")], is_folded=True),
        Part("Undo", undo, is_folded=True),
        Part("Whose records", ownership, is_folded=True),
        Part("Pickers and origins", [Key("options", "Pickers"), Key("exempt")], is_folded=True),
        Part("Deadlines", deadlines, is_folded=True),
    ]


class RecordTypes(Page):
    icon = "shapes"
    intro = "Shapes that tools of several systems share, beside the built-in ticket, contact and file."
