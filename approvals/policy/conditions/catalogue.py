"""The fields that a tool's checks, and the rules on it, can use."""

from collections import Counter
from collections.abc import Collection, Sequence

from django.contrib.auth.models import Group

from agentdesk.core import money
from agentdesk.core.expressions.currency_calls import SENT
from agentdesk.core.expressions.syntax import selected
from agentdesk.core.rows import query
from approvals.contract.spec import contract_of
from approvals.models import Agent, Channel
from approvals.policy.conditions.drafts import Kind, Type
from approvals.policy.conditions.fields import Field, fields_of, guessed
from connectors import amounts, replies
from connectors.finding import tools_named
from connectors.models import Tool
from connectors.wording import label

_MOST_TOOLS = 25
_ATTRIBUTES = """
    SELECT key, min(jsonb_typeof(value)) FROM ({}) people, jsonb_each(attributes)
    WHERE jsonb_typeof(attributes) = 'object' AND value <> 'null' GROUP BY key ORDER BY count(*) DESC, key LIMIT 50
"""
_STAFF = "SELECT attributes FROM core_user WHERE audience_id IS NULL"
# A site signs all its customers alike, so those who came last stand for the rest.
_CUSTOMERS = """
    SELECT attributes FROM core_audience audience, LATERAL (
        SELECT attributes FROM core_user WHERE audience_id = audience.id AND last_login IS NOT NULL
        ORDER BY last_login DESC LIMIT 100
    ) latest WHERE NOT audience.is_anonymous
"""
_KINDS: dict[str, Kind] = {"string": "text", "number": "number", "boolean": "flag"}


def currency_of(tool: Tool) -> str:
    """That of its amounts, or "" if each call brings its own."""
    schema = amounts.schema_of(tool)
    if fixed := set(amounts.fixed(schema).values()):
        return fixed.pop() if len(fixed) == 1 else ""
    if sent := schema.get(SENT):
        return str(sent[0]).upper() if len(sent) == 1 and "." not in sent[0] else ""
    shapes = [schema, *(replies.shape_named(read.tool) for read in contract_of(tool).state.values())]
    names = (field.path for shape in shapes for field in fields_of(shape, "it", "") if field.path.count(".") < 3)
    return "" if any(map(money.speaks_of_currency, names)) else money.DEFAULT


def of_tool(tool: Tool, *, reads: Collection[str] | None = None, currency: str = "") -> list[Field]:
    """Its arguments, the fields of its records or only of those `reads`, and its named values."""
    contract, currency = contract_of(tool), currency or currency_of(tool)
    found = fields_of(tool.parameters, "args", "The request", currency=currency)
    for name, read in contract.state.items():
        if reads is not None and name not in reads:
            continue
        shape = {"type": "array"} if read.each else replies.shape_named(read.tool)
        # Where nothing describes the record, the contract still names some of its fields.
        named = [entry for entry in read.watch or [] if entry.isidentifier()]
        shape = shape or {"properties": {entry: {} for entry in named}}
        for field in fields_of(shape, f"state.{name}", label(name), currency=currency):
            words = field.label if field.label == field.group else f"{field.group} › {field.label}"
            found.append(field.model_copy(update={"label": words, "is_optional": field.is_optional or read.optional}))
    if not tool.writes and reads is None:
        found += fields_of(replies.shape_of(tool), "result", "The reply", currency=currency)
    return [*found, *(guessed(name, currency).model_copy(update={"group": "Named values"}) for name in contract.let)]


def of_covered(names: Sequence[str] | None, record_type: str | None) -> list[Field]:
    """Those of a rule's tools. One that some of them lack is optional, and one that they disagree on is left out."""
    if not names and record_type:
        names = list(Tool.objects.filter(record_type=record_type).values_list("name", flat=True))
    tools = tools_named(names or [])
    every = [field for tool in tools[:_MOST_TOOLS] for field in of_tool(tool, reads=contract_of(tool).state)]
    counts, found = Counter(field.source for field in every), dict[str, Field | None]()
    for field in every:
        known = found.setdefault(field.source, field)
        if known is None or (known.type.kind, known.type.minor) != (field.type.kind, field.type.minor):
            found[field.source] = None
            continue
        kind = (
            field.type if known.type.currency == field.type.currency else field.type.model_copy(update={"currency": ""})
        )
        is_optional = known.is_optional or field.is_optional or counts[field.source] < len(tools)
        changed = {"type": kind, "is_optional": is_optional, "choices": known.choices | field.choices}
        found[field.source] = known.model_copy(update=changed)
    return list(filter(None, found.values()))


def of_setting(*, in_rule: bool = False) -> list[Field]:
    """Who asks, through what, and when."""

    def field(source: str, words: str, kind: Kind = "text", group: str = "The requester", **more: object) -> Field:
        return Field.model_validate(
            {"source": source, "path": source, "label": words, "group": group, "type": Type(kind=kind), **more}
        )

    attributes = {key: kind for people in (_STAFF, _CUSTOMERS) for key, kind in query(_ATTRIBUTES.format(people))}
    groups = {name: name for name in Group.objects.order_by("name").values_list("name", flat=True)}
    found = [
        field("user.groups", "Requester › Groups", "list", choices=groups),
        field("user.username", "Requester › Username"),
        field("user.email", "Requester › Email"),
        *(
            field(
                selected("user.attributes", key),
                f"Requester › {label(key)}",
                _KINDS.get(kind, "list"),
                is_optional=True,
            )
            for key, kind in attributes.items()
        ),
        field("agent", "Agent", group="The call", choices={each.name: each.shown_name for each in Agent.objects.all()}),
        field("channel", "Way in", group="The call", choices={key: str(words) for key, words in Channel.choices}),
        field("now", "Now", "time", "The call"),
    ]
    if in_rule:
        found.append(field("evidence.sufficient", "Its policy text was found", "flag", "The call"))
        found.append(field("outside_agent", "An outside agent asks", "flag", "The call"))
    return found


def writes() -> dict[str, str]:
    """The tools whose earlier actions can be counted, with their titles."""
    return {tool.name: tool.shown_name for tool in Tool.objects.exclude(risk="read").only("name", "title")}
