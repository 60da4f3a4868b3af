"""Search: BM25, vectors and exact identifiers, fused, over the passages that the reader may see."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from django.conf import settings

from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import fixed, say
from agentdesk.core.values import clean_text
from retrieval.embedding import EmbedderConfig, EmbedderUnavailable, Vectors, configured, embed_query, load
from retrieval.models import Collection
from retrieval.search import bm25, exact, spelling
from retrieval.search.corpus import Corpus, array_of, corpus_for
from retrieval.search.hits import current_hits, widened
from retrieval.search.results import Hit, Results
from retrieval.search.sufficiency import Meaning, Question, strength
from retrieval.search.vectors import nearest
from retrieval.text.identifiers import identifiers
from retrieval.text.terms import terms

__all__ = ["Hit", "Results", "ranked", "search"]

CANDIDATES = 100
KEYWORD_WEIGHT = 0.55
LONGEST_QUERY = 2000
_MOST_IDENTIFIERS = 8
# Passages are read beyond the limit, since their text can still rule some out.
_SPARE = 12


def search(
    *, query: str, collections: Sequence[Collection], reader: User | None, limit: int = 8, neighbours: int = 0
) -> Results:
    """With no reader, whole collections are searched: that is for the gate, whose passages are filtered when shown."""
    if not (query := clean_text(query).strip()[:LONGEST_QUERY]):
        return Results(notes=(fixed("note.empty_question"),))
    corpus = corpus_for(collections, reader)
    notes = [_age_note(corpus)] if corpus.too_old else []
    if not corpus.passages:
        return Results(notes=tuple(notes or [fixed("note.no_documents")]))

    failures: list[EmbedderUnavailable] = []
    question = _question(corpus, query)
    if typos := _typos(corpus, question, failures):
        question = _question(corpus, query := spelling.corrected(query, typos))
        notes += spelling.notes_on(typos)
    with ThreadPoolExecutor(1) as background:  # The embedder works while the database does.
        vector = background.submit(_embedded, corpus, query)
        keywords = bm25.best(corpus, question.frequencies, limit=max(CANDIDATES, limit))
    meaning = _by_meaning(corpus, vector, max(CANDIDATES, limit), notes, failures)
    scores = _fused([(KEYWORD_WEIGHT, keywords), (1 - KEYWORD_WEIGHT, meaning.cosines if meaning else {})])

    named = identifiers(query)[:_MOST_IDENTIFIERS]
    wanted = [*list(scores)[: limit + _SPARE], *exact.likely_holders(corpus, named, scores, limit=limit + _SPARE)]
    read = current_hits(reader, wanted)
    hits = [replace(read[pk], score=round(scores.get(pk, 0.0), 4)) for pk in dict.fromkeys(wanted) if pk in read]
    question = replace(question, named=exact.in_context(query, named, hits)[:_MOST_IDENTIFIERS])
    hits, absent = exact.rerank(hits, question.named)
    notes += [say("note.not_mentioned", code=each.written) for each in absent]

    support = 0.0 if absent else _judged(question, hits, meaning, failures)
    shown = _with_nearness(hits[:limit], meaning, failures)
    shown = widened(shown, neighbours) if neighbours else shown
    is_sufficient = support > 0 and support >= settings.SUFFICIENT_STRENGTH
    embedder_failed = bool(failures) and settings.EMBEDDER.lower() != "none"
    return Results(tuple(shown), is_sufficient, support, tuple(notes), embedder_failed, corpus.passages)


def ranked(*, query: str, collection: Collection, limit: int, among: Iterable[int] | None = None) -> list[Hit]:
    """A search with no reader that only ranks, which is less than half its work. `among` limits it to some passages."""
    whole = part = corpus_for([collection], None)
    if not whole.passages:
        return []
    if among is not None:
        only = " AND passage_id = ANY(%(only)s::bigint[])"
        part = replace(whole, where=whole.where + only, indexable_where=whole.indexable_where + only)
        part = replace(part, parameters={**whole.parameters, "only": array_of(among)})
    with ThreadPoolExecutor(1) as background:
        vector = background.submit(_embedded, whole, query)
        keywords = bm25.best(part, _question(whole, query).frequencies, limit=CANDIDATES)
    meaning = _by_meaning(part, vector, CANDIDATES, [], [])
    best = list(_fused([(KEYWORD_WEIGHT, keywords), (1 - KEYWORD_WEIGHT, meaning.cosines if meaning else {})]))[:limit]
    read = current_hits(None, best)
    return [read[pk] for pk in best if pk in read]


def _question(corpus: Corpus, query: str) -> Question:
    asked = {term for language in {each.language for each in corpus.collections} for term in terms(query, language)}
    return Question(query, bm25.frequencies(corpus, asked), corpus.passages)


def _age_note(corpus: Corpus) -> str:
    return say("note.one_too_old") if corpus.too_old == 1 else say("note.several_too_old", count=corpus.too_old)


def _typos(corpus: Corpus, question: Question, failures: list[EmbedderUnavailable]) -> dict[str, str]:
    try:
        return spelling.corrections(corpus, question.text, question.frequencies)
    except EmbedderUnavailable as error:
        failures.append(error)
        return {}


def _embedded(corpus: Corpus, query: str) -> Vectors | None:
    if corpus.space is None:
        load(configured())  # If it cannot be loaded, that is the cause to tell.
        return None
    return embed_query(EmbedderConfig(**corpus.space.embedder), query)


def _by_meaning(
    corpus: Corpus, embedded: Future[Vectors | None], limit: int, notes: list[str], failures: list[EmbedderUnavailable]
) -> Meaning | None:
    cause = "These documents have not been embedded yet."
    try:
        vector, space = embedded.result(), corpus.space
        if vector is not None and space and (cosines := nearest(corpus, space, vector, limit=limit)):
            return Meaning(EmbedderConfig(**space.embedder), cosines)
    except EmbedderUnavailable as error:
        failures.append(error)
        cause = str(error)
    told = say("note.keywords_only")
    notes.append(Explained(f"Only keywords were searched. {cause}", told))
    return None


def _judged(
    question: Question, hits: Sequence[Hit], meaning: Meaning | None, failures: list[EmbedderUnavailable]
) -> float:
    try:
        return round(strength(question, hits, meaning), 3)
    except EmbedderUnavailable as error:
        failures.append(error)
        return round(strength(question, hits, None), 3)


def _with_nearness(hits: list[Hit], meaning: Meaning | None, failures: list[EmbedderUnavailable]) -> list[Hit]:
    try:
        return [replace(hit, nearness=round(meaning.nearness(hit), 4)) for hit in hits] if meaning else hits
    except EmbedderUnavailable as error:
        failures.append(error)
        return hits


def _fused(rankings: Sequence[tuple[float, Mapping[int, float]]]) -> dict[int, float]:
    """The weighted mean of each ranking's min-max scaled scores, best first."""
    used = [(weight, scores) for weight, scores in rankings if scores]
    total = sum(weight for weight, _ in used)
    fused: dict[int, float] = defaultdict(float)
    for weight, scores in used:
        lowest, highest = min(scores.values()), max(scores.values())
        for passage_id, score in scores.items():
            fused[passage_id] += weight / total * ((score - lowest) / (highest - lowest) if highest > lowest else 1)
    return dict(sorted(fused.items(), key=lambda item: (-item[1], item[0])))
