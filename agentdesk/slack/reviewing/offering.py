"""Who gets a card: those whom the notifications ask for a review, and those who link while something waits."""

from collections import defaultdict
from uuid import uuid4

from django.urls import reverse

from agentdesk.notifications import fanout
from agentdesk.slack import api, blocks, posts
from agentdesk.slack.models import Link
from agentdesk.slack.reviewing import card
from agentdesk.slack.reviewing.models import WatchedAction
from approvals.console import queues
from approvals.display.presentation import Viewer

MOST_AT_ONCE = 10
_REPLACED, _MORE = "review-replaced", "review-more"


def on_calls(calls: list[fanout.Call]) -> None:
    """An edited message alerts nobody, so a reminder or a new round puts a new card in the old one's place."""
    if not (calls and api.is_on()):
        return
    asked = defaultdict(list)
    for call in calls:
        asked[call.user_id].append(call.action_id)
    for link in Link.objects.filter(user__in=asked).select_related("user"):
        keys = [str(action_id) for action_id in asked[link.user_id] if action_id]
        for post in link.posts.filter(kind=card.KIND, key__in=keys):
            old = link.posts.filter(pk=post.pk)
            old.update(kind=_REPLACED, key=str(post.pk))
            posts.redraw(old)
        _give(link, keys)
        if None in asked[link.user_id]:
            give_what_waits(link)


def give_what_waits(link: Link) -> None:
    """The most urgent, as the inbox orders them."""
    have = list(link.posts.filter(kind=card.KIND).values_list("key", flat=True))
    waiting = queues.rows(queues.INBOX, Viewer(link.user)).exclude(pk__in=have)[: MOST_AT_ONCE * 10]
    keys = [action.key for action in fanout.calls_on(link.user_id, list(waiting))]
    _give(link, keys[:MOST_AT_ONCE])
    if len(keys) > MOST_AT_ONCE:
        posts.keep(link, _MORE, uuid4().hex)


def _give(link: Link, keys: list[str]) -> None:
    WatchedAction.objects.bulk_create([WatchedAction(action_id=key) for key in keys], ignore_conflicts=True)
    posts.keep(link, card.KIND, *keys)


@posts.kind(_REPLACED)
def _replaced(link: Link, key: str) -> posts.Content:
    return posts.REMOVED


@posts.kind(_MORE)
def _more(link: Link, key: str) -> posts.Content:
    line = "More requests were already waiting for you."
    inbox = blocks.page_link("Open your inbox", reverse("console:inbox"))
    return posts.Content(line, [blocks.rich(blocks.span(f"{line} "), inbox)], is_last=True)
