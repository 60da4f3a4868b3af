from datetime import timedelta

from django.utils import timezone

from agentdesk.core import outbox
from agentdesk.core.work import Queue, job, wake_again
from agentdesk.notifications import fanout, news
from agentdesk.notifications.carriers import email, slack, webhook
from agentdesk.notifications.models import Endpoint, Notification

KEPT = timedelta(days=90)

outbox.register(news.CHANNEL, fanout.fan_out, is_local=True)
outbox.register("email", email.send)
outbox.register(Endpoint.Channel.SLACK, slack.send)
outbox.register(Endpoint.Channel.WEBHOOK, webhook.send)


@job("notifications.sweep", Queue.UPKEEP, every=1)
def sweep() -> None:
    wake_again("notifications.deliver", Queue.UPKEEP, outbox.due_channels())


@job("notifications.deliver", Queue.UPKEEP)
def deliver(channel: str) -> None:
    outbox.deliver_due(channel)


@job("notifications.prune", Queue.UPKEEP, every=3600)
def prune() -> None:
    outbox.prune()
    Notification.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
