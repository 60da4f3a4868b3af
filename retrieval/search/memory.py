"""What was read from collections, remembered until a write or the clock could change it.

Triggers give a collection a new generation with each change to its documents, their readers or its index. Its settings
and the embedding space are part of the workspace. Documents also take effect, expire and grow too old with no write.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Generic, TypeVar

from django.db.models import Min
from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.rows import query
from retrieval.models import Collection

Value = TypeVar("Value")

# The setting marks what this very transaction has changed.
_OF_EACH = f"""
    SELECT id, {snapshot.GENERATION}, (SELECT sum(number) FROM core_generation WHERE topic = 'collection:' || id),
        coalesce(current_setting('agentdesk.collection_' || id, true), '')
    FROM retrieval_collection
"""
_GENERATIONS = f"{_OF_EACH} WHERE name = ANY(%s)"


@dataclass(frozen=True)
class _Validity:
    generations: Hashable
    day: date
    since: datetime
    until: datetime | None

    def holds(self, generations: Hashable) -> bool:
        now = timezone.now()
        is_in_time = self.day == timezone.localdate() and self.since <= now <= (self.until or now)
        return is_in_time and generations == self.generations


class Memory(Generic[Value]):
    """Its values are shared between threads, so never change one."""

    def __init__(self, *, size: int, is_lasting: Callable[[Value], bool] = lambda value: True) -> None:
        self._size, self._is_lasting = size, is_lasting
        self._kept: dict[Hashable, tuple[_Validity, Value]] = {}

    def get(self, names: Sequence[str], key: Hashable, load: Callable[[Sequence[Collection]], Value]) -> Value:
        """What `load` gives for the collections of these names, in their order. If it is known, in one statement."""
        key, generations = (tuple(names), key), _generations(names)
        if (known := self._kept.get(key)) and known[0].holds(generations):
            return known[1]
        collections = sorted(Collection.objects.filter(name__in=names), key=lambda each: names.index(each.name))
        now = timezone.now()
        validity = _Validity(generations, timezone.localdate(), now, _next_too_old(collections, now))
        value = load(collections)
        # It may have read a later change, or the clock may have passed a limit meanwhile.
        if self._is_lasting(value) and validity.holds(_generations(names)):
            if len(self._kept) >= self._size:
                self._kept.clear()
            self._kept[key] = (validity, value)
        return value


def generation_of_all() -> list[str]:
    """Changes with the workspace, with any collection, and with the day, on which documents take effect."""
    rows = query(f"{_OF_EACH} UNION ALL SELECT 0, {snapshot.GENERATION}, 0, '' ORDER BY 1")
    return [str(timezone.localdate()), *map(str, rows)]


def _generations(names: Sequence[str]) -> Hashable:
    return frozenset(query(_GENERATIONS, [list(names)]))


def _next_too_old(collections: Sequence[Collection], now: datetime) -> datetime | None:
    """When the next document passes its collection's greatest age."""
    moments = []
    for collection in collections:
        if age := collection.greatest_age:
            fresh = collection.documents.filter(checked_at__gte=now - age)
            if oldest := fresh.aggregate(oldest=Min("checked_at"))["oldest"]:
                moments.append(oldest + age)
    return min(moments, default=None)
