"""Which passage of a document's later version stands in the place of which earlier one, and what it says anew."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from rapidfuzz.fuzz import ratio

from retrieval.models import DocumentVersion
from retrieval.search.hits import hits_of
from retrieval.search.results import Hit, statements

_ALIKE = 60


@dataclass(frozen=True)
class Arrival:
    hit: Hit
    old_id: int | None
    """The passage that it replaces."""
    differing: tuple[str, ...]
    """The sentences that it brings or drops, each after its heading."""


def successors(passage_ids: Sequence[int]) -> dict[int, int | None]:
    """What holds today in the place of each passage, if anything does."""
    found: dict[int, int | None] = dict.fromkeys(passage_ids)
    for version in DocumentVersion.objects.filter(passages__in=passage_ids).select_related("document").distinct():
        document = version.document.moved_to or version.document
        if not document.lapse and (today := document.version_today):
            pairs = _pairs(hits_of(version.pk), hits_of(today.pk))
            found |= {old.passage_id: new.passage_id for old, new in pairs if old.passage_id in found}
    return found


def arrived(hits: Sequence[Hit], *, since: datetime, known: Sequence[int]) -> list[Arrival]:
    """The hits that say something which their documents did not say then, nor the passages that are known."""
    day = timezone.localdate(since)
    versions = DocumentVersion.objects.filter(pk__in={hit.version_id for hit in hits}).exclude(passages__in=known)
    found = []
    for version in versions.select_related("document"):
        if version.created_at <= since and (version.document.effective_on or day) <= day:
            continue
        earlier = version.document.versions.filter(created_at__lte=since, number__lt=version.number)
        then = earlier.order_by("number").last()
        if then and then.content_hash == version.content_hash:
            continue
        before, after = hits_of(then and then.pk), hits_of(version.pk)
        replaced = {new.passage_id: old for old, new in _pairs(before, after)}
        said, says = _sentences(before), _sentences(after)
        for hit in (hit for hit in hits if hit.version_id == version.pk):
            old = replaced.get(hit.passage_id)
            differing = [each.with_heading for each in statements(hit) if each.text not in said]
            differing += [each.with_heading for each in (statements(old) if old else ()) if each.text not in says]
            if differing:
                found.append(Arrival(hit, old and old.passage_id, tuple(differing)))
    return found


def _sentences(hits: Iterable[Hit]) -> set[str]:
    return {each.text for hit in hits for each in statements(hit)}


def _pairs(before: Sequence[Hit], after: Sequence[Hit]) -> list[tuple[Hit, Hit]]:
    """Passages that differ, each with its likeliest counterpart: one under the same heading, or that reads alike."""
    kept = {hit.text for hit in before} & {hit.text for hit in after}
    scored = [
        (ratio(old.text, new.text) + _ALIKE * (old.heading == new.heading), old, new)
        for old in before
        for new in after
        if old.text not in kept and new.text not in kept
    ]
    pairs: list[tuple[Hit, Hit]] = []
    for score, old, new in sorted(scored, key=lambda each: -each[0]):
        if score >= _ALIKE and not any(old is one or new is other for one, other in pairs):
            pairs.append((old, new))
    return pairs
