"""Slack and the systems behind a form may be slow, so the work is done by the planning workers' many threads."""

from datetime import timedelta

from django.utils import timezone

from agentdesk.core import leases, outbox
from agentdesk.core.work import Queue, job, wake_again
from agentdesk.slack import api, deliveries, following, posts
from agentdesk.slack.models import Delivery, Invitation, Link, Post
from agentdesk.slack.reviewing import watching

outbox.register(api.OUTBOX, api.deliver)


@job(deliveries.HANDLE, Queue.PLANNING)
def handle(sender: str) -> None:
    deliveries.handle_due(sender)


@job(posts.SEND, Queue.PLANNING)
def send(channel: str) -> None:
    if api.is_on():
        posts.send_due(channel)


@job(following.FOLLOW, Queue.PLANNING)
def follow(user_id: int) -> None:
    following.catch_up(user_id)


def _if_on(seconds: int) -> int | None:
    return seconds if api.is_on() else None


@job("slack.sweep", Queue.UPKEEP, every=_if_on(2))
def sweep() -> None:
    senders = deliveries.due().exclude(leases.held(Delivery)).values_list("sender", flat=True)
    wake_again(deliveries.HANDLE, Queue.PLANNING, senders.distinct())
    channels = posts.due().exclude(leases.held(Post)).values_list("channel", flat=True)
    wake_again(posts.SEND, Queue.PLANNING, channels.distinct())
    wake_again(following.FOLLOW, Queue.PLANNING, following.due_user_ids())


@job("slack.check", Queue.UPKEEP, every=_if_on(5))
def check() -> None:
    posts.check()


@job("slack.cards", Queue.UPKEEP, every=_if_on(2))
def watch_cards() -> None:
    watching.sweep()


@job("slack.prune", Queue.UPKEEP, every=_if_on(3600))
def prune() -> None:
    now = timezone.now()
    Delivery.objects.filter(created_at__lt=now - deliveries.KEPT).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Link.objects.filter(unsent_at__lt=now - timedelta(days=1)).update(unsent="", unsent_at=None)
    following.retire()
