"""What the documents and the attached files have on a question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentdesk.planning.plans import Situation
from retrieval.answers import Grounding
from retrieval.quoting import Quote, quote
from retrieval.search import Results

Searcher = Callable[[str, int], Results | None]
"""From a query and a limit. None means that the search has been planned, and the planner will be called again."""


@dataclass(frozen=True)
class Finding:
    grounding: Grounding
    quotes: Sequence[Quote] = ()
    notes: Sequence[str] = ()
    remember: Mapping[str, Any] = field(default_factory=dict)
    """For the next turn, which may follow this one up."""


def consult(question: str, situation: Situation, search: Searcher) -> Finding | None:
    """None while a search is still to run."""
    if (found := search(question, 6)) is None:
        return None
    quotes = quote(query=question, hits=found.hits) if found.sufficient else ()
    return Finding(Grounding.ANSWERED if quotes else Grounding.NONE, quotes, found.notes)
