"""Questions that the documents could not answer, kept for admins."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.models import User
from agentdesk.core.values import clean_text, digest
from retrieval.models import Collection, Gap
from retrieval.text.terms import terms


@transaction.atomic
def note_gap(*, question: str, user: User | None, collections: Sequence[Collection]) -> None:
    question = " ".join(clean_text(question).split())[:500]
    if not (words := sorted(set(terms(question, collections[0].language if collections else "english")))):
        return
    latest = {"question": question, "user": user, "asked_at": timezone.now(), "closed_at": None}
    key = digest([words, sorted(collection.pk for collection in collections)])
    gap, created = Gap.objects.get_or_create(key=key, defaults=latest)
    if created:
        gap.collections.set(collections)
    else:
        Gap.objects.filter(pk=gap.pk).update(times=F("times") + 1, **latest)


@transaction.atomic
def close_gap(*, gap: Gap, actor: User) -> None:
    """It opens again if someone asks again and still gets no answer."""
    if Gap.objects.filter(pk=gap.pk, closed_at=None).update(closed_at=timezone.now()):
        audit.record("gap.closed", actor=actor, refs=[audit.ref(gap)])
