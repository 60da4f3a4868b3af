"""The policy text that governs an action. The gate searches for it itself, whatever a planner found."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings

from agentdesk.core.rows import query
from approvals.contract.spec import Evidence
from approvals.gate.evidence import cases, choosing
from approvals.gate.evidence.changes import PolicyChange, drift
from approvals.gate.evidence.choosing import PASSAGES
from approvals.models import Action
from approvals.models.actions import OPEN
from retrieval import embedding, revisions
from retrieval.models import Collection
from retrieval.search import Hit, Results, ranked, search
from retrieval.search.memory import Memory
from retrieval.text.terms import terms

__all__ = ["PASSAGES", "PolicyChange", "add_open_citations", "attach", "drift"]

_ON_THE_TOPIC, _ON_THE_CASE = 20, 8
_OPEN_CITATIONS = "SELECT DISTINCT unnest(passage_ids) FROM approvals_action WHERE status = ANY(%s::text[])"


@dataclass(frozen=True)
class _Topic:
    """What a collection says on a contract's query. It is the same for every request."""

    collections: Sequence[Collection]
    moment: revisions.Moment
    found: Results
    usual: frozenset[str]


_topics: Memory[_Topic] = Memory(size=2000, is_lasting=lambda topic: not topic.found.embedder_failed)


def attach(action: Action, wanted: Evidence) -> None:
    """A request's words can put passages before the general policy. They remove none, and never make it sufficient."""
    key = (wanted.query, embedding.configured(), settings.SUFFICIENT_STRENGTH)
    topic = _topics.get([wanted.collection], key, lambda collections: _topic(wanted.query, collections))
    general = choosing.general(topic.found.hits)
    case = _case(action, wanted, topic)
    particular = _for_the_case(wanted, case, topic) if case else []
    cited = {hit.passage_id: hit for hit in [*particular, *general]}
    questions = {hit.passage_id: case for hit in particular}
    amount = cases.amount_of(action)
    action.passage_ids = list(cited)
    action.evidence = {
        "collection": wanted.collection,
        "query": wanted.query,
        "sufficient": topic.found.sufficient,
        "strength": topic.found.strength,
        "version_ids": sorted({hit.version_id for hit in cited.values()}),
        "marks": {
            str(pk): list(choosing.sentence(hit, question=questions.get(pk, f"{wanted.query} {case}"), amount=amount))
            for pk, hit in cited.items()
        },
        "as_of": topic.moment.at.isoformat(),
        "dormant": [list(each) for each in topic.moment.dormant],
    }


def add_open_citations(passage_ids: set[int]) -> None:
    passage_ids.update(pk for (pk,) in query(_OPEN_CITATIONS, [list(OPEN)]))


def _topic(asked: str, collections: Sequence[Collection]) -> _Topic:
    moment = revisions.moment_of(collections)  # First, so that what comes during the search counts as a change.
    found = search(query=asked, collections=collections, reader=None, limit=_ON_THE_TOPIC)
    return _Topic(collections, moment, found, frozenset(choosing.usual_terms(found.hits)))


def _case(action: Action, wanted: Evidence, topic: _Topic) -> str:
    if not topic.found.hits:
        return ""
    language = topic.found.hits[0].language
    of_the_tool = terms(f"{wanted.query} {action.tool.description if action.tool else ''}", language)
    return cases.words_of(action, usual=topic.usual.union(of_the_tool), language=language)


def _for_the_case(wanted: Evidence, case: str, topic: _Topic) -> list[Hit]:
    hits = ranked(query=f"{wanted.query}: {case}", collection=topic.collections[0], limit=_ON_THE_CASE)
    return choosing.for_the_case(hits, query=wanted.query, case=case, governing=topic.found.hits[0])
