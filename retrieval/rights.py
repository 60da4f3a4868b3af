"""Who may read what, and which documents hold today. Every reader of passages goes through these filters."""

from collections.abc import Iterable, Set
from datetime import date
from typing import Any

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Case,
    Exists,
    ExpressionWrapper,
    F,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Value,
    When,
)
from django.utils import timezone

from agentdesk.core import access, snapshot
from agentdesk.core.models import User
from retrieval.models import Collection, Document

READ_COLLECTION = "read_collection"
READ_DOCUMENT = "read_document"

# For statements that have a `document` and are given `today`: what `in_force` and `readable_documents` say, in SQL.
VERSION_TODAY = """CASE
    WHEN document.effective_on > %(today)s THEN
        CASE WHEN coalesce(document.previous_expires_on > %(today)s, true) THEN document.previous_id END
    WHEN coalesce(document.expires_on > %(today)s, true) THEN document.current_id
END"""
RESTRICTED_BY = """CASE
    WHEN document.moved_to_id IS NOT NULL THEN
        (SELECT id FROM retrieval_document WHERE id = document.moved_to_id AND restricted)
    WHEN document.restricted THEN document.id
END"""


def readable_collections(reader: User) -> QuerySet[Collection]:
    through_agents = _public_in(access.permitted(reader, "use_agent", _agents().objects.all()))
    return Collection.objects.filter(access.granted(reader, READ_COLLECTION, Collection) | Q(pk__in=through_agents))


@snapshot.pinned()
def readable_collection_ids(reader: User) -> Set[int]:
    through_agents = _public_ids(access.held_ids(reader.pk, "use_agent", _agents()))
    return access.held_ids(reader.pk, READ_COLLECTION, Collection) | through_agents


@snapshot.kept
def _public_ids(agent_ids: frozenset[int]) -> frozenset[int]:
    return frozenset(_public_in(agent_ids))


def _public_in(agents: Iterable[Any]) -> QuerySet[Collection, int]:
    return Collection.objects.filter(public=True, agents__in=agents, agents__enabled=True).values_list("pk", flat=True)


def _agents() -> Any:
    """Their model is in a higher package."""
    return Collection._meta.get_field("agents").related_model


def readable_documents(reader: User) -> QuerySet[Document]:
    """Deleted ones too, since their passages may have been cited. A moved one has the readers of its new name."""
    is_open = open_to(reader)
    is_open_elsewhere = Q(moved_to__isnull=False) & Exists(Document.objects.filter(is_open, pk=OuterRef("moved_to")))
    readable = (Q(moved_to=None) & is_open) | is_open_elsewhere
    return Document.objects.filter(readable, collection__in=readable_collections(reader))


def still_kept() -> Q:
    """Not deleted, or only moved."""
    return Q(deleted_at=None) | Q(moved_to__isnull=False, moved_to__deleted_at=None)


def open_to(reader: User) -> Q:
    """Within a collection that the reader may read, the documents that they may."""
    # As one array, which PostgreSQL hashes. A subquery would cost an index probe for each of the reader's grants.
    granted = f"{{{','.join(map(str, access.granted_ids(reader, READ_DOCUMENT, Document)))}}}"
    is_granted = Func(F("pk"), Value(granted), arg_joiner=" = ANY(", template="%(expressions)s::bigint[])")
    return Q(restricted=False) | Q(ExpressionWrapper(is_granted, BooleanField()))


def in_force() -> Q:
    return in_force_on(timezone.localdate())


def in_force_on(today: date) -> Q:
    current = Q(current__isnull=False) & (Q(expires_on=None) | Q(expires_on__gt=today))
    previous = Q(previous__isnull=False) & (Q(previous_expires_on=None) | Q(previous_expires_on__gt=today))
    started = Q(effective_on=None) | Q(effective_on__lte=today)
    return (started & current) | (Q(effective_on__gt=today) & previous)


def as_of(today: date, *, current: str = "current", previous: str = "previous") -> Case:
    """The id of the version that holds on that day, or the matching one of another pair of columns."""
    return Case(When(effective_on__gt=today, then=F(previous)), default=F(current), output_field=BigIntegerField())


def too_old(collections: Iterable[Collection]) -> Q:
    """Documents that were last checked longer ago than their collection allows."""
    old = Q(pk=0)
    for collection in collections:
        if age := collection.greatest_age:
            old |= Q(collection=collection, checked_at__lt=timezone.now() - age)
    return old
