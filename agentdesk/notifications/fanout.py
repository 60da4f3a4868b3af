"""One piece of news becomes a notification for each person, and an outbox message for each way of reaching them."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from agentdesk.core import audit, live, outbox
from agentdesk.core.models import User
from agentdesk.core.prepared import among, insert, prepared, update
from agentdesk.notifications import audience
from agentdesk.notifications.models import CALLS_FOR_A_DECISION, Endpoint, Kind, Notification, Preference
from agentdesk.notifications.news import News
from approvals.models import Action
from approvals.policy.reviewers import possible_reviewers


def fan_out(payload: dict[str, Any]) -> None:
    news = News(**payload)
    action = _action(news.action_id).first() if news.action_id else None
    if news.action_id and action is None:
        return
    if action is not None:
        _settle_earlier(action)
        if audience.is_outdated(news, action):
            return
    told = audience.of(news, action)
    people = _active(list(told.user_ids)).all()
    preferences = {each.pk: each for each in _preferences(list(told.user_ids - told.covering))}
    for user in people:
        wishes = preferences.get(user.pk) or Preference()
        if news.kind not in wishes.not_in_product:
            insert(Notification(user=user, kind=news.kind, action=action, news=payload))
            live.announce("notifications", user_id=user.pk)
        if news.kind not in wishes.not_by_email and settings.EMAIL_HOST and user.email:
            outbox.post("email", {"news": payload, "user": user.pk}, destination=audit.ref(user))
    for endpoint in _endpoints([user.pk for user in people]):
        if news.kind in endpoint.kinds and (endpoint.owner_id or _concerns(endpoint, news, action)):
            post_to(endpoint, news)


def post_to(endpoint: Endpoint, news: News) -> None:
    outbox.post(endpoint.channel, {"news": asdict(news), "endpoint": endpoint.pk}, destination=audit.ref(endpoint))


def _concerns(endpoint: Endpoint, news: News, action: Action | None) -> bool:
    if endpoint.group is None:
        return news.user_id is None
    if action is None:
        return endpoint.group.name in news.groups
    return possible_reviewers(action).filter(groups=endpoint.group).exists()


def _settle_earlier(action: Action) -> None:
    """Nobody needs to read that an action waits, once it no longer does."""
    for notification in _unread_calls(action):
        if notification.news["status"] != action.status:
            update(notification, read_at=timezone.now())
            live.announce("notifications", user_id=notification.user_id)


@prepared
def _unread_calls(action: Action) -> QuerySet[Notification]:
    return Notification.objects.filter(action=action.pk, read_at=None, kind__in=[*CALLS_FOR_A_DECISION, Kind.UNKNOWN])


@prepared
def _action(action_id: str) -> QuerySet[Action]:
    return Action.objects.filter(pk=action_id)


@prepared
def _active(user_ids: list[int]) -> QuerySet[User]:
    return User.objects.filter(among("pk", user_ids), is_active=True)


@prepared
def _preferences(user_ids: list[int]) -> QuerySet[Preference]:
    return Preference.objects.filter(among("pk", user_ids))


@prepared
def _endpoints(owner_ids: list[int]) -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(Q(among("owner", owner_ids)) | Q(owner=None), enabled=True)
