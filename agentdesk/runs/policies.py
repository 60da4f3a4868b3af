"""The policy text that governs tools, for a model to read. Unlike the gate's evidence, it is searched as the user."""

from collections.abc import Mapping, Sequence

from django.conf import settings

from agentdesk.core.models import User
from agentdesk.runs.run_state import RunState
from approvals.contract.spec import Evidence, contract_of
from approvals.gate.evidence import PASSAGES
from approvals.policy import rights
from approvals.text.basis import Basis
from connectors.models import Tool
from retrieval import embedding
from retrieval.models import Collection
from retrieval.rights import readable_collection_ids
from retrieval.search import Hit, Results, search
from retrieval.search.memory import Memory

_each: Memory[Results] = Memory(size=5000, is_lasting=lambda results: not results.embedder_failed)
# So that a call costs one statement, however many tools it offers.
_together: Memory[list[Results]] = Memory(
    size=1000, is_lasting=lambda found: not any(each.embedder_failed for each in found)
)


def policies(state: RunState, tools: Sequence[Tool]) -> Mapping[str, Sequence[Hit]]:
    """By tool name. They enter the run's basis at once, since a draft may quote them."""
    wanted = {tool.name: evidence for tool in tools if (evidence := contract_of(tool).evidence)}
    if not wanted:
        return {}
    user, agent_id = state.user, state.agent.pk
    key = (user.pk, agent_id, embedding.configured(), settings.SUFFICIENT_STRENGTH)

    def searched(evidence: Evidence) -> Results:
        return _each.get(
            [evidence.collection], (*key, evidence.query), lambda found: _search(user, agent_id, evidence, found)
        )

    names = sorted({each.collection for each in wanted.values()})
    asked = tuple((each.collection, each.query) for each in wanted.values())
    results = _together.get(names, (*key, asked), lambda _: [searched(each) for each in wanted.values()])
    # Where the user may not read the policy itself, the nearest passages are about something else.
    found = {name: each.hits for name, each in zip(wanted, results, strict=True) if each.sufficient}
    shown = Basis(passages=frozenset(hit.passage_id for hits in found.values() for hit in hits))
    state.run.basis = (Basis.of(state.run.basis) | shown).stored()
    return found


def _search(user: User, agent_id: int, evidence: Evidence, collections: Sequence[Collection]) -> Results:
    allowed = readable_collection_ids(user) & rights.collection_ids_of(agent_id)
    readable = [each for each in collections if each.pk in allowed]
    return search(query=evidence.query, collections=readable, reader=user, limit=PASSAGES) if readable else Results()
