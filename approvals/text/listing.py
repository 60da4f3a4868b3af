"""What a list shows of an action, and is sorted and searched by. It is worked out once, when the action is stored."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from agentdesk.core import money
from approvals.models import Action
from approvals.text.masking import leaves
from approvals.text.naming import record_name
from connectors import amounts

BEFORE_STATE = "\n"
"""In `Action.words`, what follows this is for those who may see the action's state."""

_PER_PIECE = re.compile(r"price|rate|unit(?!s)|each", re.IGNORECASE)


@dataclass(frozen=True)
class _Amount:
    value: Decimal
    currency: str
    is_restricted: bool


def fields_for(action: Action) -> dict[str, Any]:
    parameters = amounts.schema_of(action.tool) if action.tool else {}
    found = list(_asked_for(action, parameters)) or list(_moved(action, parameters))
    amount = max(found, key=lambda each: abs(each.value), default=None)
    text = money.Unit(amount.currency).show(amount.value) if amount else ""
    is_restricted = bool(amount and amount.is_restricted)
    summary = action.summary.get("text", "")
    asked = [action.tool_name, action.request_text, *leaves(action.arguments)]
    open_words = [*asked, action.summary.get("redacted") or summary, "" if is_restricted else text]
    state_words = [summary if action.summary.get("redacted") else "", text if is_restricted else "", name_in(action)]
    return {
        "amount": text,
        "amount_size": float(abs(amount.value)) if amount else None,
        "currency": amount.currency if amount else "",
        "amount_is_restricted": is_restricted,
        "words": folded(open_words) + BEFORE_STATE + folded(state_words),
    }


def name_in(action: Action) -> str:
    """What people call the record that it acts on. This is state."""
    return next(filter(None, (record_name(action.state.get(lookup["name"])) for lookup in action.lookups)), "")


def folded(texts: Iterable[Any]) -> str:
    """As a search compares them: on one line, without case, accents, quotation marks or the commas in 1,250.00."""
    text = unicodedata.normalize("NFKD", " ".join(str(each) for each in texts if each is not None)).casefold()
    text = re.sub(r"(?<=\d),(?=\d)|[\u0300-\u036f\"“”]", "", text).replace("\u2019", "'")
    return " ".join(text.split())


def _asked_for(action: Action, parameters: Mapping[str, Any]) -> Iterator[_Amount]:
    """The amounts among the arguments. Those of a list's lines are added up, unless each is the price of a piece."""
    totals: dict[tuple[tuple[str, ...], str], Decimal] = defaultdict(Decimal)
    for path, currency, value in amounts.amounts_in(parameters, action.arguments, action.state):
        field = tuple(step for step in path if isinstance(step, str))
        if field == path or not _PER_PIECE.search(field[-1]):
            totals[field, currency] += value
    for (field, currency), total in totals.items():
        carries = action.origins.get(field[0], {}).get("carries") or {}
        # One that is taken from a document can be withheld even from a reviewer, so no list is sorted by it.
        if not carries.get("quotes"):
            yield _Amount(total, currency, is_restricted=bool(carries))


def _moved(action: Action, parameters: Mapping[str, Any]) -> Iterator[_Amount]:
    """By how much it changes each amount in its records, as a cancellation does that refunds what is left."""
    if _quotes_a_document(action) and any(amounts.amounts_in(parameters, action.arguments, action.state)):
        return  # The change would give away the amount that was left out above.
    usual = amounts.currency_of(parameters, action.arguments, action.state)
    for path, change in action.changes.items():
        unit = money.unit_of(path, currency=money.stated_at(action.state, path) or usual)
        before, after = money.exact(change["before"]), money.exact(change["after"])
        if unit and before is not None and after is not None and after != before:
            yield _Amount(unit.amount(abs(after - before)), unit.currency, is_restricted=True)


def _quotes_a_document(action: Action) -> bool:
    return any((origin.get("carries") or {}).get("quotes") for origin in action.origins.values())
