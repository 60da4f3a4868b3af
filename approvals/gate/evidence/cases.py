"""What sets one request apart from others for the same tool. State is left out, since a requester may not see it."""

import re
from collections.abc import Set
from decimal import Decimal
from typing import Any

from approvals.models import Action
from approvals.text.masking import leaves
from connectors import amounts
from retrieval.search.sufficiency import FRAMING
from retrieval.text.terms import terms

_LONGEST = 400
_CLAUSE_END = re.compile(r"[,.;:!?](?:\s+|$)|\n")
_NOT_A_WORD = re.compile(r"[\d@]|://")
_COURTESIES = frozenset(terms("hello hi kindly please thanks", "english"))


def words_of(action: Action, *, usual: Set[str], language: str) -> str:
    """The arguments and the request, less codes, figures and the `usual` terms. Empty if nothing else is said."""
    texts = [
        text[:_LONGEST] for text in (*leaves(_open_arguments(action)), action.request_text) if isinstance(text, str)
    ]
    clauses, said = [], set(FRAMING | _COURTESIES)
    for clause in _CLAUSE_END.split("\n".join(texts)):
        words = [word for word in clause.split() if not _NOT_A_WORD.search(word)]
        kept = " ".join(word for word in words if usual.isdisjoint(terms(word, language)))
        if not said.issuperset(found := terms(kept, language)):
            clauses.append(kept)
            said.update(found)
    return ", ".join(clauses)[:_LONGEST]


def amount_of(action: Action) -> Decimal | None:
    """The largest amount of money among the arguments."""
    parameters = amounts.schema_of(action.tool) if action.tool else {}
    return max((amount for _, _, amount in amounts.amounts_in(parameters, _open_arguments(action))), default=None)


def _open_arguments(action: Action) -> dict[str, Any]:
    """One that repeats something restricted is withheld from some viewers, and so must be what follows from it."""
    return {name: value for name, value in action.arguments.items() if not action.origins.get(name, {}).get("carries")}
