"""From a draft to CEL. It needs no list of fields, since each row carries its own type."""

import re
from datetime import date
from decimal import Decimal

from agentdesk.core import expressions, money
from agentdesk.core.expressions import syntax
from agentdesk.core.money import written_amounts
from approvals.policy.conditions.drafts import COMPARISONS, Code, Group, Row, Term, Type, Value, right_type

_NUMBER = re.compile(r"(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(?:\.\d{1,9})?|\.\d{1,9}")
_RECORD = re.compile(r"(?<![\w.])((?:state|steps)\.\w+|args|inputs|item|result|user|subject)(?=[.\[])")


class Unfinished(ValueError):
    """Its message tells the person what to fill in or mend."""


def condition(group: Group) -> str:
    """A row with no field yet is left out, so a new builder gives the empty text."""
    parts = [part for row in group.rows if (part := _part(row, is_alone=len(group.rows) == 1))]
    return (" && " if group.join == "all" else " || ").join(parts)


def _part(row: Row | Group | Code, *, is_alone: bool) -> str:
    if isinstance(row, Group):
        return (inner := condition(row)) and f"({inner})"
    if isinstance(row, Row):
        return "" if all(term.is_typed for term in row.left) else comparison(row)
    if not (code := row.code.strip()):
        return ""
    try:
        expressions.compiled(code)  # On its own, so that it cannot reach out of its brackets.
    except expressions.ExpressionError as error:
        raise Unfinished(str(error)) from None
    bare = syntax.without_strings(code)
    closing = "\n)" if "//" in bare else ")"
    return f"({code}{closing}" if not is_alone and re.search(r"&&|\|\||\?|//", bare) else code


def comparison(row: Row) -> str:
    if (known := COMPARISONS.get(row.comparison)) is None or row.type.kind not in known.kinds:
        raise Unfinished("Choose how to compare it.")
    kind, sides = right_type(row), {"L": _sum(row.left, row.type)}
    if known.takes == "several":
        sides["R"] = ", ".join(_literal(term.text.strip(), kind) for term in row.right if term.text.strip())
    elif known.takes:
        sides["R"] = _sum(row.right, kind)
    if known.takes and not sides["R"]:
        raise Unfinished(f"Say what comes after “{known.words}”.")
    if "P" in known.template and not (sides.setdefault("P", _place(row.left[0].field))):
        raise Unfinished("This is always given. Choose another comparison.")
    source = re.sub(r"\b[LRP]\b", lambda found: sides[found[0]], known.template)
    places = dict.fromkeys(filter(None, (_place(term.field) for term in [*row.left, *row.right])))
    if not (row.missing and places):
        return source
    guard = " && ".join(f"given({place})" for place in places)
    return f"({guard} ? {source} : {'true' if row.missing == 'yes' else 'false'})"


def value(draft: Value) -> str:
    terms = [term for term in draft.terms if term.text or not term.is_typed]
    kind = draft.type
    if kind.kind == "time":
        kind = Type()
    elif kind.minor and not kind.currency:  # On its own, `cents(5)` has no currency to go by.
        kind = Type(kind="number", whole=True)
    return _sum(terms, kind)


def _sum(terms: list[Term], kind: Type) -> str:
    if len(terms) == 1 and terms[0].is_typed:
        return _literal(text, kind) if (text := terms[0].text.strip()) else ""
    source = ""
    for term in terms:
        if term.is_typed and not term.text:
            raise Unfinished("Fill in each part, or remove it.")
        part = term.field or _earlier(term) or _literal(term.text, kind)
        if source and part.startswith("-"):
            raise Unfinished(f"Choose minus, and type {term.text} without its sign.")
        # CEL will not add a whole number to a decimal one.
        part += ".0" if not (kind.whole or kind.minor) and re.fullmatch(r"-?\d+", part) else ""
        source += f" {'-' if term.minus else '+'} {part}" if source else part
    return source


def _earlier(term: Term) -> str:
    if (earlier := term.earlier) is None:
        return ""
    if not earlier.tool:
        raise Unfinished("Choose the tool whose earlier actions count.")
    given = filter(None, (earlier.tool, earlier.scope, earlier.window.strip()))
    return f"times_{earlier.counts}({', '.join(map(syntax.quoted, given))})"


def _literal(text: str, kind: Type) -> str:
    if kind.kind == "money":
        return _amount(text.strip(), kind)
    if kind.kind == "number":
        number = _number(text.strip())
        if kind.whole and money.decimals(number):
            raise Unfinished(f"{text} must be a whole number.")
        return _digits(number)
    if kind.kind == "time":
        try:
            return f"moment('{date.fromisoformat(text.strip())}')"
        except ValueError:
            raise Unfinished(f"{text} is not a date. Write it like 2026-03-31.") from None
    if kind.kind == "flag" and text in ("true", "false"):
        return text
    if kind.kind != "text":
        raise Unfinished("This cannot be typed. Pick a field.")
    return syntax.quoted(text)


def _amount(text: str, kind: Type) -> str:
    if not kind.currency:
        if not _NUMBER.fullmatch(text.removeprefix("-")):
            raise Unfinished(
                f"This can be in any currency, so type {text} as a number alone. To mean one, compare the currency."
            )
        digits = _digits(_number(text))
        return f"cents({digits})" if kind.minor else syntax.quoted(digits) if kind.quoted else digits
    try:
        amount = written_amounts.read(text.removeprefix("-"), kind.currency)
        amount = -amount if text.startswith("-") and amount else amount
        sent = money.Unit(kind.currency, kind.minor).value(amount, "string" if kind.quoted else "number")
    except written_amounts.Unreadable as error:
        raise Unfinished(str(error)) from None
    except ValueError as error:
        raise Unfinished(f"{text} {error}") from None
    return syntax.quoted(sent) if isinstance(sent, str) else _digits(Decimal(str(sent)))


def _number(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text.removeprefix("-")):
        raise Unfinished(f"{text} is not a number. Write it like 1250 or 0.5.")
    return Decimal(text.replace(",", ""))


def _digits(number: Decimal) -> str:
    return f"{number.normalize():f}" if number else "0"


def _place(source: str) -> str:
    """`moment(state.order.placed_on)` as `state.order, 'placed_on'`."""
    if (found := _RECORD.search(source)) is None:
        return ""
    steps = next((steps for steps, _ in syntax.paths(source, found[1])), [])
    return ", ".join([found[1], *map(syntax.quoted, steps)]) if steps else ""
