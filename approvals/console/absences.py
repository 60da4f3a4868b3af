"""Cover while away. It redirects attention, and never lends a right: the cover decides only what they could anyway."""

from collections.abc import Collection
from datetime import date

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import access, audit, live
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from approvals.console.models import Absence
from approvals.policy.reviewers import Standing
from connectors.models import Tool


def current() -> QuerySet[Absence]:
    today = timezone.localdate()
    return Absence.objects.filter(first_day__lte=today, last_day__gte=today)


def covers_of(user_ids: Collection[int]) -> dict[int, int | None]:
    """Those of these people who are away today, each with whoever covers for them."""
    return dict(current().filter(user_id__in=user_ids).values_list("user_id", "cover_id"))


def possible_covers(user: User) -> QuerySet[User]:
    """Colleagues: people who share a group with them, or review one of the same tools."""
    colleagues = Q(pk__in=User.groups.through.objects.filter(group__user=user).values("user_id"))
    for tool in Tool.objects.filter(pk__in=Standing.of(user.pk).tool_ids):
        colleagues |= Q(pk__in=access.holders("review_tool", tool))
    return User.objects.filter(colleagues, is_active=True).exclude(pk=user.pk).order_by("username")


def rights_lacked(user: User, cover: User) -> list[str]:
    """The tools and groups through which `user` may review, and `cover` may not."""
    mine, theirs = Standing.of(user.pk), Standing.of(cover.pk)
    tools = Tool.objects.filter(pk__in=mine.tool_ids - theirs.tool_ids).values_list("name", flat=True)
    return [
        *(f"the tool {name}" for name in tools),
        *(f"the group {name}" for name in sorted(mine.groups - theirs.groups)),
    ]


@transaction.atomic
def go_away(*, user: User, first_day: date, last_day: date, cover: User | None) -> None:
    if last_day < max(first_day, timezone.localdate()):
        problem = "The last day cannot be in the past, or before the first."
        raise InvalidInput(problem, fields={"last_day": problem})
    if cover and not possible_covers(user).filter(pk=cover.pk).exists():
        problem = "Choose someone who shares a group or a tool with you."
        raise InvalidInput(problem, fields={"cover": problem})
    days = {"first_day": first_day, "last_day": last_day}
    _tell(user, cover)
    Absence.objects.update_or_create(user=user, defaults={**days, "cover": cover})
    audit.record(
        "reviewer.away", actor=user, payload={**days, "cover": cover and cover.username}, refs=[audit.ref(user)]
    )


@transaction.atomic
def come_back(*, user: User) -> None:
    _tell(user)
    if Absence.objects.filter(user=user).delete()[0]:
        audit.record("reviewer.back", actor=user, refs=[audit.ref(user)])


def _tell(user: User, new_cover: User | None = None) -> None:
    """Only their own lists change, and those of whoever stops or starts covering. Call it before the change."""
    old_cover = Absence.objects.filter(user=user).values_list("cover_id", flat=True).first()
    live.announce_to("inbox", filter(None, {user.pk, old_cover, new_cover.pk if new_cover else None}))
