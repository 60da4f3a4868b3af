"""News becomes a notification for each person concerned, and an outbox message for each way of reaching them.

A batch of any size costs the same few statements.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q, prefetch_related_objects

from agentdesk.core import access, audit, live, outbox, snapshot
from agentdesk.core.hooks import Hook
from agentdesk.core.models import User
from agentdesk.core.rows import query
from agentdesk.notifications.models import CALLS_FOR_A_DECISION, Endpoint, Kind, Notification, Preference
from agentdesk.notifications.news import BACKLOG, SENT_BACK, UNVERIFIED, News
from approvals.console import absences
from approvals.display.presentation import Viewer
from approvals.models import Action, Status, Verdict
from approvals.policy.reviewers import reviewer_ids

NOT_AS_APPROVED = {
    *(Status.STALE, Status.DENIED, Status.FAILED, Status.UNKNOWN, Status.EXPIRED, Status.CANCELLED),
    *(Status.REJECTED, Status.SUPERSEDED, SENT_BACK, UNVERIFIED, "flagged"),
}
"""Everyone who approved the action hears of these."""
_NEEDED = ("status", "requester", "tool", "requirements", "reviewer_groups", "needs_tool_reviewer", "barred")
# Nobody needs to read that an action waits, once it no longer does.
_SETTLE = """
    UPDATE notifications_notification SET read_at = statement_timestamp() FROM approvals_action action
    WHERE action.id = action_id AND action_id = ANY(%s::uuid[]) AND read_at IS NULL AND kind = ANY(%s::text[])
    AND news ->> 'status' <> action.status RETURNING user_id
"""


@dataclass(frozen=True)
class Call:
    """Someone who takes reviews in Slack is asked for one."""

    user_id: int
    action_id: UUID | None
    """None for all that already waits for them."""


called_to_review: Hook[list[Call]] = Hook()


@snapshot.pinned()
def fan_out(*payloads: dict[str, Any]) -> None:
    batch = [News(**payload) for payload in payloads]
    rows = Action.objects.filter(pk__in=[news.action_id for news in batch if news.action_id]).only(*_NEEDED)
    actions: dict[str | None, Action] = {action.key: action for action in rows}
    batch = [news for news in batch if _is_current(news, actions.get(news.action_id))]
    undecided = [actions[news.action_id] for news in batch if news.action_id and news.kind in CALLS_FOR_A_DECISION]
    derailed = [actions[news.action_id] for news in batch if news.action_id and news.event in NOT_AS_APPROVED]
    prefetch_related_objects([*undecided, *derailed], "decisions")
    away = absences.covers_of(set[int]().union(*map(reviewer_ids, undecided)))
    audiences = [_audience(news, actions.get(news.action_id), away) for news in batch]
    everyone = set[int]().union(*(people for people, _ in audiences))
    preferences = Preference.objects.in_bulk(everyone)
    endpoints = Endpoint.objects.filter(Q(owner__in=everyone) | Q(owner=None), enabled=True).select_related("group")

    notifications: list[Notification] = []
    messages: list[outbox.Message] = []
    calls: list[Call] = []
    for news, (told, covering) in zip(batch, audiences, strict=True):
        payload, action = asdict(news), actions.get(news.action_id)
        people = {user.pk: user for user in map(access.person, sorted(told)) if user and _is_reached(user)}
        for user in people.values():
            wishes = (None if user.pk in covering else preferences.get(user.pk)) or Preference()
            if news.kind not in wishes.not_in_product:
                notifications.append(Notification(user_id=user.pk, kind=news.kind, action=action, news=payload))
            if news.kind not in wishes.not_by_email and settings.EMAIL_HOST and user.email:
                messages.append(("email", {"news": payload, "user": user.pk}, audit.ref(user)))
            if _asks_for_a_review(news) and not wishes.not_in_slack:
                calls.append(Call(user.pk, action.pk if action else None))
        messages += [message_to(each, news) for each in endpoints if _concerns(each, news, action, people)]
    Notification.objects.bulk_create(notifications)
    outbox.post_all(messages)
    called_to_review.fire(calls)
    settled = query(_SETTLE, [[action.pk for action in actions.values()], [*CALLS_FOR_A_DECISION, Kind.UNKNOWN]])
    live.announce_to("notifications", {each.user_id for each in notifications} | {pk for (pk,) in settled})


def message_to(endpoint: Endpoint, news: News) -> outbox.Message:
    return endpoint.channel, {"news": asdict(news), "endpoint": endpoint.pk}, audit.ref(endpoint)


def is_outdated(news: News, action: Action) -> bool:
    """A call for a decision that has been made meanwhile."""
    return news.kind in CALLS_FOR_A_DECISION and news.status != action.status


def of_notice(news: News) -> set[int]:
    if news.groups:
        return set[int]().union(*map(access.member_ids, news.groups))
    return {news.user_id} if news.user_id else set(access.overseer_ids(auditors=False))


def calls_on(user_id: int, actions: list[Action]) -> list[Action]:
    """Those of these waiting actions that they would be asked to review in Slack today."""
    if Preference.objects.filter(user=user_id, not_in_slack=True).exists():
        return []
    prefetch_related_objects(actions, "decisions")
    away = absences.covers_of(set[int]().union(*map(reviewer_ids, actions)))
    return [action for action in actions if user_id in _deciders(News(kind=Kind.WAITING), action, away)[0]]


def _asks_for_a_review(news: News) -> bool:
    return news.event == BACKLOG or (news.kind in CALLS_FOR_A_DECISION and news.status == Status.AWAITING_REVIEW)


def _is_reached(user: User) -> bool:
    """A customer reads only their chat."""
    return user.is_active and not user.is_customer


def _is_current(news: News, action: Action | None) -> bool:
    if action is None:
        return not news.action_id
    is_for_requester = news.kind in CALLS_FOR_A_DECISION and action.status == Status.AWAITING_CONFIRMATION
    # Not even a shared endpoint hears of what only a customer can decide.
    return not is_outdated(news, action) and not (is_for_requester and _is_a_customers(action))


def _is_a_customers(action: Action) -> bool:
    requester = access.person(action.requester_id)
    return requester is not None and requester.is_customer


def _audience(news: News, action: Action | None, away: Mapping[int, int | None]) -> tuple[set[int], set[int]]:
    """Who is told, and those among them who stand in for someone. These are told whatever their preferences."""
    if action is None:
        people = of_notice(news)
    elif news.kind in CALLS_FOR_A_DECISION:
        return _deciders(news, action, away)
    elif news.event == "answered":
        people = set(action.comments.filter(is_question=True).values_list("author_id", flat=True))
    elif news.event == "undo_asked":
        whole = Action.objects.get(pk=action.pk)
        able = Viewer(whole.requester).view(whole).undoers
        people = {user.pk for user in able} or set(access.overseer_ids(auditors=False))
    elif news.kind == Kind.UNKNOWN or news.event == "flagged":
        people = {action.requester_id, *(reviewer_ids(action) or access.overseer_ids(auditors=False))}
    elif news.event == Status.SUPERSEDED:
        people = set()  # The requester is asked to confirm the edit, which says it all.
    else:
        people = set() if news.event in (SENT_BACK, UNVERIFIED) else {action.requester_id}
    if action is not None and news.event in NOT_AS_APPROVED:
        approvals = [vote for vote in action.decisions.all() if vote.verdict == Verdict.APPROVE]
        people |= {vote.user_id for vote in approvals if not vote.is_confirmation}
    return people - {news.actor_id}, set()


def _deciders(news: News, action: Action, away: Mapping[int, int | None]) -> tuple[set[int], set[int]]:
    if action.status in (Status.AWAITING_CONFIRMATION, Status.APPROVED):
        return {action.requester_id}, set()
    able = reviewer_ids(action) - {vote.user_id for vote in action.decisions.all()}
    present = able - away.keys()
    people = present or able
    if action.status == Status.DRAFTED and action.requester.is_customer:
        people = people or set(access.overseer_ids(auditors=False))
    elif action.status == Status.DRAFTED and (not people or news.actor_id is None):
        people = people | {action.requester_id}
    return people, present & {away.get(each) for each in able}


def _concerns(endpoint: Endpoint, news: News, action: Action | None, people: Collection[int]) -> bool:
    if news.kind not in endpoint.kinds or endpoint.owner_id:
        return news.kind in endpoint.kinds and endpoint.owner_id in people
    if endpoint.group is None:
        return news.user_id is None
    if action is None:
        return endpoint.group.name in news.groups
    return not reviewer_ids(action).isdisjoint(access.member_ids(endpoint.group.name))
