"""Documents that need someone's attention."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from django.db.models import Q
from django.utils import timezone

from agentdesk.core.models import User
from retrieval import rights
from retrieval.cautions import PARTLY_READ
from retrieval.models import AuditReport, Collection, Passage
from retrieval.omissions import warnings_of
from retrieval.text.shingles import shingles

_SKETCH = 48
_ALIKE = 0.75
_BOILERPLATE = 30
_UPLOAD_AGAIN = "It may be read better now, but its file is not kept. Upload or ingest it again."


@dataclass(frozen=True)
class Finding:
    kind: str
    """source, skipped, stale, expired, failed, read_in_part, not_read_again, duplicate, upload_again or empty."""
    name: str
    detail: str
    document_id: int | None = None


def findings(collection: Collection) -> Iterator[Finding]:
    for source in collection.sources.exclude(problem=""):
        yield Finding("source", source.name, source.problem)
    for skipped in collection.skipped.select_related("source"):
        yield Finding("skipped", str(skipped), f"Not of a kind that can be read: {skipped.listed}.")
    documents = collection.documents.filter(deleted_at=None).order_by("name")
    for document in documents.filter(rights.in_force() & rights.too_old([collection])):
        detail = f"Last checked on {document.checked_at:%d %b %Y}; the greatest age is {collection.max_age}."
        yield Finding("stale", document.name, detail, document.pk)
    for document in documents.filter(~Q(problem="") | Q(expires_on__lte=timezone.localdate())):
        if document.problem:
            yield Finding("empty" if document.is_empty else "failed", document.name, document.problem, document.pk)
        else:
            yield Finding("expired", document.name, f"It expired on {document.expires_on:%d %b %Y}.", document.pk)
    # Every admin reads the report, so it does not hold the warnings, which can quote the file.
    for pk, name in documents.read_in_part().values_list("pk", "name"):
        yield Finding("read_in_part", name, PARTLY_READ, pk)
    for pk, name, problem in documents.exclude(reread_problem="").values_list("pk", "name", "reread_problem"):
        yield Finding("not_read_again", name, problem, pk)
    for pk, name in documents.to_upload_again().values_list("pk", "name"):
        yield Finding("upload_again", name, _UPLOAD_AGAIN, pk)
    names = dict(documents.values_list("pk", "name"))
    for first, second, share in _near_duplicates(collection):
        detail = f"About {share:.0%} the same as {names.get(first, 'another document')}."
        yield Finding("duplicate", names.get(second, ""), detail, second)


def explained(report: AuditReport, viewer: User | None) -> list[Finding]:
    """A report's findings, with what was left out of each document as far as the viewer may know."""
    found = [Finding(**each) for each in report.findings]
    in_part = {each.document_id for each in found if each.kind == "read_in_part" and each.document_id}
    details = {("read_in_part", pk): " ".join(warnings) for pk, warnings in warnings_of(in_part, viewer).items()}
    return [replace(each, detail=details.get((each.kind, each.document_id or 0), each.detail)) for each in found]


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
