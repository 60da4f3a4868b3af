"""Running an audit, and judging it against the collection's pass mark."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from statistics import fmean

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from agentdesk.core import audit, live
from agentdesk.core.models import User
from agentdesk.core.work import Queue, wake
from retrieval import rights
from retrieval.audit.findings import Finding, findings
from retrieval.models import AuditReport, Collection, GoldenQuestion
from retrieval.search import search

TOP = 3
"""Recall counts the first three documents, since an answer or a reviewer rarely gets further."""

_KEPT_REPORTS = 30
_MOST_OF_A_KIND = 200
_RERUN_AFTER = timedelta(days=1)
_BLOCKING = {"stale": "Documents past the greatest age: {}.", "source": "Sources whose last sync failed: {}."}


@dataclass(frozen=True)
class _Answer:
    question: str
    expected: list[str]
    wrong: list[str]
    found: list[str]
    sufficient: bool

    @property
    def fault(self) -> str:
        if self.sufficient and set(self.found[:1]) & set(self.wrong):
            return "A document that a reviewer marked as wrong still comes first."
        if not self.expected:
            return "It should not have been answered." if self.sufficient and not self.wrong else ""
        if recall(self.found, self.expected, TOP) < 1:
            return f"An expected document is not among the first {TOP}."
        return "" if self.sufficient else "The document was found, but not judged sufficient."


def passes(collection: Collection) -> bool:
    """Whether the latest audit passed and nothing has gone stale since. A collection never audited does not pass."""
    report = collection.audit_reports.order_by("-started_at").first()
    stale = collection.documents.filter(rights.in_force() & rights.too_old([collection]))
    return report is not None and report.passed and not stale.exists()


def awaiting_audit() -> QuerySet[Collection]:
    """Collections that changed since their last audit, or whose audit is old enough for dates to have passed."""
    audited = Collection.objects.annotate(audited_at=Max("audit_reports__started_at"))
    outdated = Q(audited_at=None) | Q(audited_at__lt=F("changed_at")) | Q(audited_at__lt=timezone.now() - _RERUN_AFTER)
    return audited.filter(outdated, changed_at__isnull=False)


def request_audit(collection: Collection) -> None:
    Collection.objects.filter(pk=collection.pk).update(changed_at=timezone.now())
    wake("retrieval.audit", Queue.INGESTION)


def run_audit(*, collection: Collection, actor: User | None = None) -> AuditReport:
    started = timezone.now()
    answers = [_ask(collection, golden) for golden in collection.golden_questions.order_by("pk")]
    found = list(findings(collection))
    answerable = [answer for answer in answers if answer.expected]
    measures = {
        "recall": _mean(recall(answer.found, answer.expected, TOP) for answer in answerable),
        "ndcg": _mean(ndcg(answer.found, answer.expected) for answer in answerable),
        "answered": _mean(answer.sufficient for answer in answerable),
        "abstained": _mean(not answer.sufficient for answer in answers if not answer.expected and not answer.wrong),
    }
    reasons = _reasons(collection, measures, answers, found)
    with transaction.atomic():
        earlier = list(collection.audit_reports.order_by("-started_at").values_list("pk", "passed"))
        report = collection.audit_reports.create(
            started_at=started,
            passed=not reasons,
            reasons=reasons,
            questions=[asdict(answer) | {"fault": answer.fault} for answer in answers],
            findings=[asdict(finding) for finding in _abridged(found)],
            **measures,
        )
        AuditReport.objects.filter(pk__in=[pk for pk, _ in earlier[_KEPT_REPORTS:]]).delete()
        if actor or report.passed != (bool(earlier) and earlier[0][1]):
            payload = {"passed": report.passed, "reasons": reasons, **measures}
            audit.record("collection.audited", actor=actor, payload=payload, refs=[audit.ref(collection)])
        live.announce("knowledge")
    return report


def _abridged(found: Sequence[Finding]) -> Iterator[Finding]:
    """Kind by kind, so that hundreds of pictures without text cannot crowd out one failure."""
    for kind in dict.fromkeys(finding.kind for finding in found):
        alike = [finding for finding in found if finding.kind == kind]
        yield from alike[:_MOST_OF_A_KIND]
        if len(alike) > _MOST_OF_A_KIND:
            yield Finding(kind, f"{len(alike) - _MOST_OF_A_KIND} more", "They are not named here.")


def _ask(collection: Collection, golden: GoldenQuestion) -> _Answer:
    results = search(query=golden.question, collections=[collection], reader=None, limit=50)
    found = list(dict.fromkeys(hit.document for hit in results.hits))[:10]
    return _Answer(golden.question, golden.expected, golden.wrong, found, results.sufficient)


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None


def _reasons(
    collection: Collection, measures: dict[str, float | None], answers: Sequence[_Answer], found: Sequence[Finding]
) -> list[str]:
    labels = {"recall": "Recall", "ndcg": "nDCG", "answered": "The share answered", "abstained": "Abstention"}
    reasons = [
        f"{labels[name]} is {value:.0%}, below the pass mark of {collection.pass_mark:.0%}."
        for name, value in measures.items()
        if value is not None and value < collection.pass_mark
    ]
    if measures["recall"] is None:
        reasons.append("No golden question names a document yet, so nothing shows that search works here.")
    if any(answer.wrong and answer.fault for answer in answers):
        reasons.append("Evidence that a reviewer marked as wrong has not been put right.")
    counts = Counter(finding.kind for finding in found)
    for kind, wording in _BLOCKING.items():
        if counts[kind]:
            reasons.append(wording.format(counts[kind]))
    return reasons


def recall(ranked: Sequence[str], relevant: Sequence[str], depth: int) -> float:
    return len(set(ranked[:depth]) & set(relevant)) / len(set(relevant))


def ndcg(ranked: Sequence[str], relevant: Sequence[str], depth: int = 10) -> float:
    gained = sum(1 / math.log2(rank + 1) for rank, name in enumerate(ranked[:depth], 1) if name in relevant)
    return gained / sum(1 / math.log2(rank + 1) for rank in range(1, min(len(set(relevant)), depth) + 1))
