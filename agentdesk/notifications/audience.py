"""Who is told about what."""

from dataclasses import dataclass

from agentdesk.core.models import User
from agentdesk.notifications.models import CALLS_FOR_A_DECISION, Kind
from agentdesk.notifications.news import News
from approvals.console import absences
from approvals.models import Action, Status
from approvals.policy import reviewers


@dataclass(frozen=True)
class Audience:
    user_ids: set[int]
    covering: set[int]
    """Those among them who stand in for someone. They are told whatever their preferences."""


def of(news: News, action: Action | None) -> Audience:
    if action is None:
        return Audience(of_notice(news) - {news.actor_id}, set())
    if news.kind in CALLS_FOR_A_DECISION:
        return _deciders(news, action)
    if news.event == "answered":
        people = set(action.comments.filter(is_question=True).values_list("author_id", flat=True))
    elif news.kind == Kind.UNKNOWN or news.event == "flagged":
        people = {action.requester_id, *(_reviewers(action) or _admins())}
    elif news.event == Status.SUPERSEDED:
        people = set()  # The requester is asked to confirm the edit, which says it all.
    else:
        people = {action.requester_id}
    return Audience(people - {news.actor_id}, set())


def of_notice(news: News) -> set[int]:
    if news.groups:
        return set(User.objects.filter(groups__name__in=news.groups).values_list("pk", flat=True))
    return {news.user_id} if news.user_id else _admins()


def is_outdated(news: News, action: Action) -> bool:
    """A call for a decision that has been made meanwhile."""
    return news.kind in CALLS_FOR_A_DECISION and news.status != action.status


def _deciders(news: News, action: Action) -> Audience:
    if action.status in (Status.AWAITING_CONFIRMATION, Status.APPROVED):
        return Audience({action.requester_id}, set())
    able = _reviewers(action) - set(action.decisions.values_list("user_id", flat=True))
    away = absences.covers_of(able)
    present = able - away.keys()
    people = present or able
    if action.status == Status.DRAFTED and (not people or news.actor_id is None):
        people = people | {action.requester_id}
    return Audience(people, present & {each for each in away.values() if each})


def _reviewers(action: Action) -> set[int]:
    return set(reviewers.possible_reviewers(action).values_list("pk", flat=True))


def _admins() -> set[int]:
    return set(User.objects.filter(is_superuser=True, is_active=True).values_list("pk", flat=True))
