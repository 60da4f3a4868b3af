"""Documents that need someone's attention."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby

from django.db.models import Q
from django.utils import timezone

from retrieval import rights
from retrieval.models import Collection, Passage
from retrieval.text.shingles import shingles

_SKETCH = 48
_ALIKE = 0.75
_BOILERPLATE = 30


@dataclass(frozen=True)
class Finding:
    kind: str
    """stale, expired, failed, empty, duplicate or source."""
    name: str
    detail: str
    document_id: int | None = None


def findings(collection: Collection) -> Iterator[Finding]:
    for source in collection.sources.exclude(problem=""):
        yield Finding("source", source.name, source.problem)
    documents = collection.documents.filter(deleted_at=None).order_by("name")
    for document in documents.filter(rights.in_force() & rights.too_old([collection])):
        detail = f"Last checked on {document.checked_at:%d %b %Y}; the greatest age is {collection.max_age}."
        yield Finding("stale", document.name, detail, document.pk)
    for document in documents.filter(~Q(problem="") | Q(expires_on__lte=timezone.localdate())):
        if document.problem:
            yield Finding("empty" if document.is_empty else "failed", document.name, document.problem, document.pk)
        else:
            yield Finding("expired", document.name, f"It expired on {document.expires_on:%d %b %Y}.", document.pk)
    names = dict(documents.values_list("pk", "name"))
    for first, second, share in _near_duplicates(collection):
        detail = f"About {share:.0%} the same as {names.get(first, 'another document')}."
        yield Finding("duplicate", names.get(second, ""), detail, second)


def _near_duplicates(collection: Collection) -> Iterator[tuple[int, int, float]]:
    """Compare the smallest hashes of each document's word triples, which estimates their Jaccard similarity."""
    current = collection.documents.filter(rights.in_force()).values(version=rights.as_of(timezone.localdate()))
    rows = Passage.objects.filter(version__in=current).order_by("version", "position")
    passages = groupby(rows.values_list("version__document", "text").iterator(), lambda row: row[0])
    sketches = {document: _sketch(" ".join(text for _, text in texts)) for document, texts in passages}
    holders = defaultdict(list)
    for document, sketch in sorted(sketches.items()):
        for value in sketch:
            holders[value].append(document)
    # Among many copies, each is compared with the first only, so that the work stays linear.
    pairs = Counter(
        pair
        for documents in holders.values()
        for pair in (
            combinations(documents, 2)
            if len(documents) <= _BOILERPLATE
            else ((documents[0], each) for each in documents[1:])
        )
    )
    reported = set()
    for (first, second), shared in sorted(pairs.items()):
        if second in reported or shared < len(sketches[second]) * _ALIKE / 2:
            continue
        smallest = heapq.nsmallest(_SKETCH, sketches[first] | sketches[second])
        if (share := len(sketches[first] & sketches[second] & set(smallest)) / len(smallest)) >= _ALIKE:
            reported.add(second)
            yield first, second, share


def _sketch(text: str) -> frozenset[int]:
    return frozenset(heapq.nsmallest(_SKETCH, shingles(text)))
