"""Accounts entered through an admin's link. Nobody can tell who used it, so for a time it may be that admin."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.models import AdminLink, AuditEvent

WATCHED = timedelta(days=7)

_Steps = defaultdict[int, set[int]]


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

    An account that a link opened is tied to everyone who may hold the account of the link's maker. After a reset it is
    also tied to every account that they may hold, but not after an invitation, or a new team could review nothing.
    """
    if not (links := _unchecked()):
        return frozenset()
    holders, held = _hands()
    tied: set[int] = set()
    for link in links:
        makers = _reach({link.admin_id}, holders)
        circle = makers if link.is_invitation else _reach(makers, held)
        if link.user_id in user_ids:
            tied |= circle
        if not circle.isdisjoint(user_ids):
            tied.add(link.user_id)
    return frozenset(tied - set(user_ids))


def had_no_part(admin_id: int, user_id: int) -> bool:
    """Whether nobody may hold both this admin's account and one that made a link into this person's."""
    holders, _ = _hands()
    makers = {link.admin_id for link in _unchecked() if link.user_id == user_id}
    return _reach({admin_id}, holders).isdisjoint({user_id, *_reach(makers, holders)})


def _unchecked() -> list[AdminLink]:
    return [link for link in watched() if not link.is_vouched_for]


def _hands() -> tuple[_Steps, _Steps]:
    """Who may hold each account, and which accounts each admin may hold, at one remove."""
    holders: _Steps = defaultdict(set)
    held: _Steps = defaultdict(set)
    for admin_id, user_id in (*((link.admin_id, link.user_id) for link in _unchecked()), *_set_up()):
        holders[user_id].add(admin_id)
        held[admin_id].add(user_id)
    return holders, held


def _set_up() -> Iterator[tuple[int, int]]:
    """Each admin with each account that they lately created, invited, promoted, revived or gave an address."""
    events = AuditEvent.objects.filter(kind__in=["user.saved", "user.invited"], at__gt=timezone.now() - WATCHED)
    for admin_id, refs, text in events.values_list("actor_id", "refs", "payload__text"):
        change = json.loads(text or "{}")  # A change whose details were erased counts.
        before, after = change.get("before"), change.get("after")
        if admin_id and (not before or any(before.get(key) != after.get(key) for key in ("admin", "active", "email"))):
            yield admin_id, int(refs[0].removeprefix("user:"))


def _reach(start: set[int], steps: _Steps) -> set[int]:
    found, latest = set(start), start
    while latest := {other for each in latest for other in steps[each]} - found:
        found |= latest
    return found
