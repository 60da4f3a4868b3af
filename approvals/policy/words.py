"""A rule or a limit, said as a sentence."""

import re
from collections.abc import Sequence
from decimal import Decimal

from agentdesk.core import money
from approvals.policy.conditions import catalogue
from approvals.policy.conditions.drafts import COMPARISONS, Group, Row, Term, Type, right_type
from approvals.policy.conditions.fields import Field, for_conditions, for_values
from approvals.policy.conditions.reading import Reader
from approvals.policy.specs import LimitSpec, RuleSpec
from connectors import amounts
from connectors.finding import tool_named
from connectors.models import Tool

_OWNERS = {
    "args": "the",
    "state": "the live",
    "user": "the requester's",
    "source": "the origin of",
    "subject": "the subject's",
}
_SCOPES = {"record": "on the same record", "user": "by the same person", "conversation": "in the same conversation"}
_EFFECTS = {
    "allow": "it runs without a person, unless it is high stakes or another rule is stricter",
    "confirm": "the requester must confirm it",
    "draft": "it is only drafted, for a person to carry out",
    "deny": "it is denied",
}


def in_words(spec: RuleSpec | LimitSpec) -> str:
    who = f"someone in {_either(spec.groups)}" if spec.groups else "anyone"
    every = "any tool" if isinstance(spec, RuleSpec) else "any tool that writes"
    what = _either(_titles(spec.tool)) if spec.tool else f"any {spec.record_type} tool" if spec.record_type else every
    call = f"When {who} uses {what}" + (f" through {_either(spec.agent)}" if spec.agent else "")
    has_expressions = spec.when or getattr(spec, "sum", None)
    fields = catalogue.of_covered(spec.tool, spec.record_type) if has_expressions else []
    currency = _currency(spec)
    call += f" and {condition_in_words(spec.when, currency, fields)}" if spec.when else ""
    if isinstance(spec, LimitSpec):
        per = f" per {' and '.join(spec.per)}" if spec.per else ""
        call += f", and {_total(spec, Reader(for_values(fields), currency))}{per} within {spec.window}"
    sentence = f"{call}, {_effect(spec)}."
    if getattr(spec, "shadow", False):
        sentence += " It runs in shadow: this is only recorded."
    return sentence if spec.enabled else f"{sentence} It is turned off."


def _currency(spec: RuleSpec | LimitSpec) -> str:
    """That of the tools which it covers, or "" if they differ."""
    tools = Tool.objects.filter(name__in=spec.tool) if spec.tool else Tool.objects.all()
    found = set()
    words = re.findall(r"\w+", f"{spec.when} {getattr(spec, 'sum', '')}")
    for parameters in tools.values_list("parameters", flat=True) if any(map(money.is_minor_name, words)) else ():
        listed = parameters.get("properties", {})
        if any(money.is_minor_name(name) for name in listed):
            usual = "" if money.currency_key(listed) else money.DEFAULT
            found |= set(amounts.fixed(parameters).values()) or {usual}
    return "" if len(found) > 1 else min(found, default=money.DEFAULT)


def _effect(spec: RuleSpec | LimitSpec) -> str:
    if spec.effect != "review":
        return _EFFECTS[spec.effect]
    if isinstance(spec, LimitSpec):
        return "it needs a review"
    people = "one person" if spec.quorum == 1 else f"{spec.quorum} different people"
    groups = _either(spec.reviewed_by) if spec.reviewed_by else "the tool's reviewers"
    later = f", and after a while {_either(spec.escalate_to)} may too" if spec.escalate_to else ""
    return f"{people} from {groups} must approve it{later}"


def _total(spec: LimitSpec, reader: Reader) -> str:
    most = Decimal(f"{spec.max:.15g}")
    if not spec.sum:
        return f"the number of calls goes over {most:f}"
    value = reader.value(spec.sum, Type(kind="unknown"))
    kind = value.type if value else Type()
    shown = money.Unit(kind.currency, kind.minor).show(most) if kind.currency else f"{most:f}"
    unit = " in minor units" if kind.minor and not kind.currency else ""
    return f"{_sum(value.terms, kind) if value else f'`{spec.sum}`'} adds up to more than {shown}{unit}"


def condition_in_words(source: str, currency: str = money.DEFAULT, fields: Sequence[Field] = ()) -> str:
    """What the builder can show is put in words. Anything else is quoted, since a loose paraphrase could mislead."""
    group = Reader(for_conditions(fields), currency).condition(source)
    return _group(group) if group else f"`{source}` holds"


def value_in_words(source: str, target: Type, fields: Sequence[Field]) -> str:
    value = Reader(for_values(fields), target.currency).value(source, target)
    return _sum(value.terms, value.type) if value else f"`{source}`"


def _group(group: Group) -> str:
    parts = [
        f"({_group(row)})" if isinstance(row, Group) else _row(row) if isinstance(row, Row) else f"`{row.code}` holds"
        for row in group.rows
    ]
    return " and ".join(parts) if group.join == "all" else f"either {' or '.join(parts)}"


def _row(row: Row) -> str:
    comparison, kind = COMPARISONS[row.comparison], right_type(row)
    several = [_term(term, kind) for term in row.right]
    right = ", ".join(several) if comparison.takes == "several" else _sum(row.right, kind)
    if kind.kind == "number" and money.is_minor_name(row.left[0].field) and row.right and row.right[0].is_typed:
        right += " in minor units"
    words = comparison.words.replace("…", right) if "…" in comparison.words else f"{comparison.words} {right}".strip()
    missing = {"": "", "no": " (and is given)", "yes": " (or is missing)"}[row.missing]
    return f"{_sum(row.left, row.type)} {words}{missing}"


def _sum(terms: Sequence[Term], kind: Type) -> str:
    plus = "followed by" if kind.kind == "text" else "plus"
    return " ".join(
        f"{'minus' if term.minus else plus} {_term(term, kind)}" if place else _term(term, kind)
        for place, term in enumerate(terms)
    )


def _term(term: Term, kind: Type) -> str:
    if earlier := term.earlier:
        how = "done" if earlier.counts == "done" else "done or asked for"
        within = f" within {earlier.window}" if earlier.window else ""
        return f"the number of times that {_titles([earlier.tool])[0]} was {how} {_SCOPES[earlier.scope]}{within}"
    if term.is_typed:
        return f"“{term.text}”" if kind.kind == "text" else term.text
    function, _, inside = term.field.rpartition("(")
    owner, *rest = re.findall(r"\w+", inside.partition(", '")[0])
    words = " ".join([_OWNERS[owner], *rest] if owner in _OWNERS and rest else ["the", owner, *rest])
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", words).lower().removesuffix("_cents").replace("_", " ")
    return "now" if term.field == "now" else f"the size of {words}" if function == "size" else words


def _titles(names: Sequence[str]) -> list[str]:
    return [f"“{tool.shown_name}”" if (tool := tool_named(name)) else name for name in names]


def _either(names: Sequence[str]) -> str:
    return " or ".join(names)
