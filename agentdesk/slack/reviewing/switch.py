"""Turning deciding in Slack on and off."""

from django.db import transaction

from agentdesk.core import audit
from agentdesk.core.models import User
from agentdesk.slack import posts
from agentdesk.slack.models import Post
from agentdesk.slack.reviewing import card
from agentdesk.slack.reviewing.models import Deciding, WatchedAction
from approvals.models import Status


@transaction.atomic
def turn(*, on: bool, actor: User | None) -> None:
    changed = Deciding.objects.get_or_create()[1] if on else bool(Deciding.objects.all().delete()[0])
    if changed:
        audit.record("slack.deciding_on" if on else "slack.deciding_off", actor=actor)
        waiting = WatchedAction.objects.filter(action__status=Status.AWAITING_REVIEW).values_list("pk", flat=True)
        posts.redraw(Post.objects.filter(kind=card.KIND, key__in=list(map(str, waiting))))
