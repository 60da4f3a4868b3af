"""One piece of news becomes a notification for each person, and an outbox message for each way of reaching them."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from agentdesk.core import audit, live, outbox
from agentdesk.core.models import User
from agentdesk.notifications import audience
from agentdesk.notifications.models import CALLS_FOR_A_DECISION, Endpoint, Kind, Notification, Preference
from agentdesk.notifications.news import News
from approvals.models import Action
from approvals.reviewers import possible_reviewers


def fan_out(payload: dict[str, Any]) -> None:
    news = News(**payload)
    action = Action.objects.select_related("tool").filter(pk=news.action_id).first() if news.action_id else None
    if news.action_id and action is None:
        return
    if action is not None:
        _settle_earlier(action)
        if audience.is_outdated(news, action):
            return
    told = audience.of(news, action)
    people = list(User.objects.filter(pk__in=told.user_ids, is_active=True))
    preferences = Preference.objects.in_bulk(told.user_ids - told.covering)
    for user in people:
        wishes = preferences.get(user.pk) or Preference()
        if news.kind not in wishes.not_in_product:
            Notification.objects.create(user=user, kind=news.kind, action=action, news=payload)
            live.announce("notifications", user_id=user.pk)
        if news.kind not in wishes.not_by_email and settings.EMAIL_ENABLED and user.email:
            outbox.post("email", {"news": payload, "user": user.pk}, destination=audit.ref(user))
    listening = Endpoint.objects.filter(enabled=True, kinds__contains=[news.kind])
    for endpoint in listening.filter(Q(owner__in=people) | Q(owner=None)):
        if endpoint.owner_id or _concerns(endpoint, news, action):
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
    unread = Notification.objects.filter(action=action, read_at=None, kind__in=[*CALLS_FOR_A_DECISION, Kind.UNKNOWN])
    overtaken = unread.exclude(news__status=str(action.status))
    for user_id in set(overtaken.values_list("user_id", flat=True)):
        live.announce("notifications", user_id=user_id)
    overtaken.update(read_at=timezone.now())
