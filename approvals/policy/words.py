"""A rule or a limit, said as a sentence."""

import re
from collections.abc import Sequence

from agentdesk.core import money
from approvals.policy.specs import LimitSpec, RuleSpec
from connectors import amounts
from connectors.models import Tool

_OPERATORS = {
    "&&": "and",
    "||": "or",
    "==": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is over",
    "<": "is under",
}
_OWNERS = {
    "args": "the",
    "state": "the live",
    "user": "the requester's",
    "source": "the origin of",
    "subject": "the subject's",
}
_TERM = r"""[A-Za-z_][\w.]*|-?\d+(?:\.\d+)?|'[^']*'|"[^"]*\""""
_SUM = rf"(?:{_TERM})(?: [-+] (?:{_TERM}))*"
_COMPARISON = re.compile(rf"\s*({_SUM})\s*(==|!=|>=|<=|>|<|(?<=\s)in(?=\s))\s*({_SUM})\s*(&&|\|\||$)")
_EFFECTS = {
    "allow": "it runs without a person, unless it is high stakes or another rule is stricter",
    "confirm": "the requester must confirm it",
    "draft": "it is only drafted, for a person to carry out",
    "deny": "it is denied",
}


def in_words(spec: RuleSpec | LimitSpec) -> str:
    who = f"someone in {_either(spec.groups)}" if spec.groups else "anyone"
    every = "any tool" if isinstance(spec, RuleSpec) else "any tool that writes"
    what = _either(spec.tool) if spec.tool else f"any {spec.record_type} tool" if spec.record_type else every
    call = f"When {who} uses {what}" + (f" through {_either(spec.agent)}" if spec.agent else "")
    currency = _currency(spec)
    call += f" and {condition_in_words(spec.when, currency)}" if spec.when else ""
    if isinstance(spec, LimitSpec):
        total = f"{_term(spec.sum)} adds up to more than" if spec.sum else "the number of calls goes over"
        per = f" per {' and '.join(spec.per)}" if spec.per else ""
        call += f", and {total} {_term(f'{spec.max:.15g}', spec.sum or '', currency)}{per} within {spec.window}"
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


def condition_in_words(source: str, currency: str = money.DEFAULT) -> str:
    """Plain comparisons are put in words. Anything else is quoted, since a loose paraphrase could mislead."""
    comparisons = list(_COMPARISON.finditer(source))
    if "".join(found[0] for found in comparisons) != source or ("&&" in source and "||" in source):
        return f"`{source}` holds"
    parts = []
    for left, operator, right, joiner in (found.groups() for found in comparisons):
        parts += [
            _term(left, right, currency),
            _OPERATORS.get(operator, "is among"),
            _term(right, left, currency),
            _OPERATORS.get(joiner, ""),
        ]
    return ("either " if "||" in source else "") + " ".join(parts).strip()


def _term(term: str, other: str = "", currency: str = "") -> str:
    if re.fullmatch(_SUM, term) and not re.fullmatch(_TERM, term):
        signs = {"+": "plus", "-": "minus"}
        return " ".join(signs.get(part) or _term(part, other, currency) for part in re.findall(rf"{_TERM}|[-+]", term))
    if re.fullmatch(r"-?\d+", term):
        if not re.fullmatch(_SUM, other) or not money.is_minor_name(other):
            return term
        currency = money.declared(other, {}) or currency
        return money.format_cents(term, currency) if currency else f"{term} in minor units"
    if re.fullmatch(r"'[^']*'|\"[^\"]*\"", term):
        return f"“{term[1:-1]}”"
    if not re.fullmatch(r"[A-Za-z_][\w.]*", term) or term in ("true", "false", "null"):
        return term if re.fullmatch(_TERM, term) else f"`{term}`"
    owner, _, rest = term.partition(".")
    words = f"{_OWNERS[owner]} {rest}" if owner in _OWNERS and rest else f"the {term}"
    return words.removesuffix("_cents").replace("_", " ").replace(".", " ")


def _either(names: Sequence[str]) -> str:
    return " or ".join(names)
