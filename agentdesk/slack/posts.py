"""Messages of ours that are kept current, each in the direct messages of one linked person.

    @posts.kind("review")
    def draw(link: Link, key: str) -> Content | None: ...

    posts.keep(link, "review", key)   # Post it, or bring it up to date.
    posts.refresh("review", key)      # Bring everyone's copy up to date.

Both only write rows, so they fit in a hook. A worker then draws the message under the person's rights of that moment,
and calls Slack if it differs from what Slack has. Every post is also drawn again from time to time, and after a change
to the workspace or a document, so a right that ends needs no call. When the link ends, its posts are blanked.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agentdesk.core import leases, outbox, snapshot
from agentdesk.core.values import canonical, digest
from agentdesk.core.work import Queue, wake
from agentdesk.slack import api, blocks
from agentdesk.slack.models import Link, Post
from retrieval.search import memory

logger = logging.getLogger(__name__)

SEND = "slack.send"
_CHECKED_AT_ONCE = 100
_SOONEST_CHECK, _LATEST_CHECK = timedelta(seconds=30), timedelta(hours=6)


@dataclass(frozen=True)
class Content:
    text: str
    """What a notification shows, as plain text."""
    blocks: list[blocks.Block]
    path: str = "/"
    """The page that has all of it, in case Slack cannot show it."""
    is_last: bool = False
    """It needs no right and never changes, so the post is forgotten once Slack has it."""
    rests_on_documents: bool = field(default=True, compare=False)
    """If not, a change to a document does not have it drawn again."""

    @property
    def sign(self) -> str:
        return salted_hmac("slack.posts", canonical([self.text, self.blocks]), algorithm="sha256").hexdigest()


_UNFIT = "Slack cannot show this message."
_GONE = "This message is no longer available here."
BLANK = Content(_GONE, [blocks.context(_GONE)])
REMOVED = Content("", [])

Draw = Callable[[Link, str], Content | None]
"""None blanks the message and `REMOVED` deletes it. In either case one that is not yet posted stays unposted."""
_kinds: dict[str, Draw] = {}


def kind(name: str) -> Callable[[Draw], Draw]:
    return lambda draw: _kinds.setdefault(name, draw)


def keep(link: Link, kind: str, *keys: str) -> None:
    """New ones are posted in the order of their keys."""
    rows = [Post(link=link, channel=link.channel, kind=kind, key=key) for key in keys]
    Post.objects.bulk_create(rows, ignore_conflicts=True)
    redraw(link.posts.filter(kind=kind, key__in=keys))


def refresh(kind: str, key: str) -> None:
    redraw(Post.objects.filter(kind=kind, key=key))


def redraw(rows: QuerySet[Post]) -> None:
    """Also tries again those that were given up: `redraw(failed())`."""
    channels = set(rows.values_list("channel", flat=True))
    rows.update(due_at=timezone.now())
    for channel in channels:
        wake(SEND, Queue.PLANNING, channel)


def failed() -> QuerySet[Post]:
    """Those still being retried, and those given up, which have no `due_at`."""
    return Post.objects.exclude(problem="")


def due() -> QuerySet[Post]:
    """A new message waits for the new ones before it."""
    earlier = Post.objects.filter(channel=OuterRef("channel"), pk__lt=OuterRef("pk"), ts="", due_at__isnull=False)
    return Post.objects.filter(~Q(ts="") | ~Exists(earlier), due_at__lte=timezone.now())


def check() -> None:
    """A right can end without a word, so posts are drawn again: a few at a time, and the soonest due first."""
    outdated = Q(check_at__lte=timezone.now()) | ~Q(basis__in=_bases())
    idle = Post.objects.filter(outdated | Q(link=None, problem=""), due_at=None)
    idle = idle.exclude(~Q(problem=""), ts="", link__isnull=False)  # Posting it was given up.
    redraw(
        Post.objects.filter(
            pk__in=list(idle.order_by("check_at", "-pk").values_list("pk", flat=True)[:_CHECKED_AT_ONCE])
        )
    )


def send_due(channel: str) -> None:
    while ticket := leases.take(due().filter(channel=channel).order_by("ts", "pk"), outbox.LEASE_SECONDS):
        with ticket.renewing():
            _attempt(Post.objects.select_related("link__user").get(pk=ticket.key))
        ticket.drop()


def _bases() -> tuple[str, str]:
    """How the workspace stands, without and with the documents."""
    return digest(str(snapshot.refresh())), digest(memory.generation_of_all())


def _attempt(post: Post) -> None:
    row, now = Post.objects.filter(pk=post.pk), timezone.now()
    of_workspace, of_all = _bases()
    row.update(check_at=now + min(max((now - post.created_at) / 10, _SOONEST_CHECK), _LATEST_CHECK), basis=of_all)
    try:
        content = _send(post)
    except api.Failed as failure:
        _postpone(post, failure)
    except Exception as error:  # One message that cannot be drawn must not hold up those behind it.
        logger.exception("Could not draw %s", post)
        _postpone(post, outbox.Undelivered(f"An internal error ({type(error).__name__}).", may_retry=post.attempts < 2))
    else:
        row.update(attempts=0, problem="", basis=of_all if content.rests_on_documents else of_workspace)
        row.filter(due_at=post.due_at).update(due_at=None)  # Unless it has changed again meanwhile.


def _postpone(post: Post, failure: outbox.Undelivered) -> None:
    """Waiting out a rate limit uses up no attempt."""
    row, due_at = Post.objects.filter(pk=post.pk), None
    if failure.retry_after is not None:
        due_at = timezone.now() + timedelta(seconds=max(failure.retry_after, 1))
    elif failure.may_retry and post.attempts < len(outbox.WAITS):
        due_at = timezone.now() + timedelta(seconds=outbox.WAITS[post.attempts])
        row.update(attempts=F("attempts") + 1)
    row.update(due_at=due_at, problem=str(failure))


def _send(post: Post) -> Content:
    row, link = Post.objects.filter(pk=post.pk), post.link
    content = (_kinds[post.kind](link, post.key) if link and link.user.is_active else None) or BLANK
    ts = post.ts or _find(post)
    if not ts and content not in (BLANK, REMOVED):
        row.update(tried_at=post.tried_at or timezone.now())
        ts = _write("chat.postMessage", post, content, mrkdwn=False, **api.NO_PREVIEWS)
    elif ts and content.sign != post.shown:
        row.update(shown="")  # If the reply is lost, Slack may have either.
        _change(post, ts, content)
    if not ts or link is None or content == REMOVED or content.is_last:
        row.delete()
    else:
        row.update(ts=ts, shown=content.sign)
    return content


def _change(post: Post, ts: str, content: Content) -> None:
    try:
        if content == REMOVED:
            api.call("chat.delete", channel=post.channel, ts=ts)
        else:
            _write("chat.update", post, content, ts=ts)
    except api.Failed as failure:
        if failure.error not in ("message_not_found", "channel_not_found"):
            raise


def _write(method: str, post: Post, content: Content, **more: Any) -> str:
    """If Slack will not take the blocks, the person is still told where to look, and sees nothing outdated."""
    try:
        return str(api.call(method, **_message(post, content), **more)["ts"])
    except api.Failed as failure:
        if failure.error not in ("invalid_blocks", "msg_blocks_too_long", "msg_too_long"):
            raise
    pointer = [blocks.section(_UNFIT), blocks.actions(blocks.link_button("Open agentdesk", content.path))]
    return str(api.call(method, **_message(post, Content(_UNFIT, pointer)), **more)["ts"])


def _message(post: Post, content: Content) -> dict[str, Any]:
    first, *rest = blocks.fitted(content.blocks, content.path)
    marked = [{**first, "block_id": str(post.marker)}, *rest]
    return {"channel": post.channel, "text": blocks.escaped(content.text, 300), "blocks": marked, "parse": "none"}


def _find(post: Post) -> str:
    """After a lost reply. A second copy would never be updated or blanked, so the first is looked for."""
    if post.tried_at is None:
        return ""
    oldest = (post.tried_at - timedelta(minutes=1)).timestamp()
    recent = api.call("conversations.history", channel=post.channel, oldest=f"{oldest:.6f}", limit=200)["messages"]
    marked = (each for each in recent if any(one.get("block_id") == str(post.marker) for one in each.get("blocks", [])))
    return next((str(each["ts"]) for each in marked if each.get("bot_id")), "")
