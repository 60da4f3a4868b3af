"""The record of passages that were handed to an outside agent, by which the gate knows them when they come back."""

from collections.abc import Sequence

from agentdesk.core import audit
from agentdesk.core.models import User
from retrieval.search.results import Hit

HANDED_OUT = "passages.handed_out"


def note_handed_out(*, hits: Sequence[Hit], user: User) -> None:
    if hits:
        refs = [audit.ref(user), *(f"documentversion:{hit.version_id}" for hit in hits)]
        audit.record(HANDED_OUT, actor=user, payload={"passage_ids": [hit.passage_id for hit in hits]}, refs=refs)
