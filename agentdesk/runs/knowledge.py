"""Steps that search and read documents: only the agent's collections, and only as the user."""

from collections.abc import Iterable
from dataclasses import replace

from agentdesk.chat.models import Attachment, Step
from agentdesk.core.errors import NotFound
from agentdesk.core.models import User
from agentdesk.core.plain import Explained, all_plain
from agentdesk.core.sentences import say
from agentdesk.planning import steps
from agentdesk.runs import progress
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from retrieval.cautions import scan_mark
from retrieval.documents import read_document
from retrieval.models import Collection
from retrieval.quoting import quote
from retrieval.rights import readable_collections
from retrieval.search import Hit, Results, search
from retrieval.search.hits import readable_hits


def collections_of(state: RunState) -> list[Collection]:
    return list(readable_collections(state.user).filter(agents=state.agent))


def search_step(state: RunState, step: Step, spec: steps.Search) -> Progress:
    collections = collections_of(state)
    if spec.collections and not (collections := [each for each in collections if each.name in spec.collections]):
        cause = f"There is no collection called {' or '.join(spec.collections)} that you may search here."
        raise NotFound(Explained(cause, say("problem.documents_closed")))
    results = search(query=spec.query, collections=collections, reader=state.user, limit=spec.limit)
    hits = results.hits
    # A planner quotes for itself. A playbook has only what its steps give it.
    quotes = quote(query=spec.query, hits=hits) if results.sufficient and state.playbook_of(step) else ()
    value = {
        "sufficient": results.sufficient,
        "passages": [{"document": hit.document, "text": hit.text, "ocr": hit.ocr} for hit in hits],
        "quote": quotes[0].text + scan_mark(quotes[0].hit.ocr) if quotes else "",
    }
    extras = {
        "strength": results.strength,
        "scores": [hit.score for hit in hits],
        "notes": all_plain(results.notes),
        "nearness": {str(hit.passage_id): hit.nearness for hit in hits},
        "searched": results.searched,
        "quoted": [each.hit.passage_id for each in quotes[:1]],
    }
    note = {"sufficient": results.sufficient, "strength": results.strength, "passage_ids": _ids(hits)}
    return Progress(
        value=value,
        extras=extras,
        fields={"passage_ids": _ids(hits)},
        also=lambda: progress.record(
            state.run,
            "run.searched",
            {**note, "restricted": {"query": step.filled["query"], "notes": results.notes}},
            version_refs(hits),
        ),
    )


def read_step(state: RunState, spec: steps.Read) -> Progress:
    attached = Attachment.objects.filter(message__conversation=state.run.conversation, name__iexact=spec.document)
    if file := attached.last():
        return Progress(value=file.text)
    document = read_document(reader=state.user, collections=collections_of(state), name=spec.document)
    ids = _ids(document.hits)
    return Progress(
        value=document.text,
        extras={"quoted": ids[:1]},
        fields={"passage_ids": ids},
        also=lambda: progress.record(state.run, "run.read", {"passage_ids": ids}, version_refs(document.hits)),
    )


def results_of(user: User, step: Step) -> Results:
    """A finished search again, without what the user may no longer read."""
    hits = readable_hits(user, step.passage_ids)
    scored = zip(step.passage_ids, step.result["scores"], strict=True)
    nearness = step.result.get("nearness", {})
    kept = tuple(replace(hits[pk], score=score, nearness=nearness.get(str(pk))) for pk, score in scored if pk in hits)
    sufficient, notes = bool(kept) and step.value["sufficient"], tuple(step.result["notes"])
    return Results(kept, sufficient, step.result["strength"], notes, searched=step.result.get("searched", 0))


def version_refs(hits: Iterable[Hit]) -> list[str]:
    return [f"documentversion:{hit.version_id}" for hit in hits]


def _ids(hits: Iterable[Hit]) -> list[int]:
    return [hit.passage_id for hit in hits]
