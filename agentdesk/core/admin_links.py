"""Accounts entered through an admin's link. Nobody can tell who used it, so for a time it may be that admin."""

from datetime import datetime, timedelta
from itertools import takewhile

from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.models import AdminLink

WATCHED = timedelta(days=7)


@snapshot.kept
def _used() -> tuple[AdminLink, ...]:
    links = AdminLink.objects.exclude(used_at=None).select_related("user", "admin").defer("old_password")
    return tuple(links.order_by("-used_at"))


def watched(at: datetime | None = None) -> list[AdminLink]:
    """The links that were used in the days before that moment, the latest first."""
    since = (at or timezone.now()) - WATCHED
    recent = takewhile(lambda link: link.used_at and link.used_at > since, _used())
    return [link for link in recent if at is None or (link.used_at and link.used_at <= at)]


def into(user_id: int, at: datetime | None = None) -> list[AdminLink]:
    return [link for link in watched(at) if link.user_id == user_id]


def tied_to(*user_ids: int) -> frozenset[int]:
    """The other accounts that may be in the same hands as one of these.

    An admin is tied to each account that their links opened. Accounts that one admin reset are also tied to each other,
    but those whom they invited are not, or a new team could review nothing.
    """
    circles: dict[tuple[int, int | None], set[int]] = {}
    for link in watched():
        if not link.is_vouched_for:
            key = (link.admin_id, link.user_id if link.is_invitation else None)
            circles.setdefault(key, {link.admin_id}).add(link.user_id)
    return frozenset().union(*(each for each in circles.values() if not each.isdisjoint(user_ids))) - set(user_ids)
