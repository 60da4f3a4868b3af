"""Counts that start again after a time. They are kept in PostgreSQL, so they hold across processes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.utils import timezone

from agentdesk.core.models import Counter
from agentdesk.core.rows import query

_ADD = """
    INSERT INTO core_counter AS its (key, amount, until) VALUES (%(key)s, %(amount)s, %(until)s)
    ON CONFLICT (key) DO UPDATE SET
        amount = excluded.amount + CASE WHEN its.until > %(now)s THEN its.amount ELSE 0 END,
        until = CASE WHEN its.until > %(now)s THEN its.until ELSE excluded.until END
    RETURNING amount, until
"""


@dataclass(frozen=True)
class Count:
    amount: Decimal
    wait: int
    """The seconds until it starts again."""


def add(key: str, *, until: datetime, amount: Decimal | int = 1) -> Count:
    """`until` is for a count that starts here. Others who add to it wait for this transaction, which may undo it."""
    now = timezone.now()
    [(total, end)] = query(_ADD, {"key": key, "amount": Decimal(amount), "until": until, "now": now})
    return Count(total, math.ceil((end - now).total_seconds()))


def amounts(keys: Iterable[str]) -> dict[str, Decimal]:
    """Those that have not started are left out."""
    return dict(Counter.objects.filter(key__in=list(keys), until__gt=timezone.now()).values_list("key", "amount"))


def prune() -> None:
    Counter.objects.filter(until__lte=timezone.now()).delete()
