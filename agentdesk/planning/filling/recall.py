"""What "it" means: the record that the conversation is fixed to, or the one last spoken of."""

from collections.abc import Iterator, Mapping
from typing import Any

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.fields import Field, Wants
from agentdesk.planning.plans import Reference, Situation
from agentdesk.planning.words import stems


def references(situation: Situation) -> list[Reference]:
    """Newest first."""
    return [reference for turn in reversed(situation.turns) for reference in reversed(turn.references)]


def recalled(capability: Capability, situation: Situation, *, earlier: bool) -> dict[str, Any]:
    """The required identifiers that the subject can supply, and with `earlier` those that past turns can."""
    found = {}
    for field in capability.fields:
        if field.required and field.identifies and not field.many:
            places = [(situation.subject or {}, situation.agent.options.get("subject", {}).get("tool", ""))]
            for reference in references(situation) if earlier else ():
                places += [(reference.arguments, reference.tool), (_record(reference.result), reference.tool)]
            values = (value for record, tool in places for value in _candidates(field, record, tool))
            if (value := next(values, None)) is not None:
                found[field.name] = value
    return found


def _record(result: Any) -> Mapping[str, Any]:
    """A reply that is one record, however it is wrapped. A list of several does not say which is meant."""
    if isinstance(result, Mapping) and len(result) == 1 and isinstance(inner := next(iter(result.values())), list):
        result = inner
    if isinstance(result, list) and len(result) == 1:
        result = result[0]
    return result if isinstance(result, Mapping) else {}


def _candidates(field: Field, record: Mapping[str, Any], tool: str) -> Iterator[Any]:
    for name, value in record.items():
        if type(value) is not (int if field.schema.get("type") == "integer" else str) or not field.fits(value):
            continue
        same_kind = name == "id" and field.wants is not Wants.EMAIL and field.stems & stems(tool)
        by_form = field.wants is Wants.EMAIL and name.endswith("email")
        by_pattern = name.endswith("id") and field.wants is Wants.PATTERN and not str(value).isdigit()
        if name == field.name or same_kind or by_form or by_pattern:
            yield value
