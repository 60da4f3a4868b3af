"""Following the runs that were asked for in Slack: each new piece is posted, and each changed one updated."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agentdesk.chat.models import Run
from agentdesk.core.work import Queue, wake
from agentdesk.runs import control
from agentdesk.runs.turns import turns_of
from agentdesk.slack import api, blocks, posts
from agentdesk.slack.models import Link, Post, Turn
from agentdesk.slack.pieces import Pieces
from approvals.gate.events import ActionEvent

FOLLOW = "slack.follow"
FOLLOWED_FOR = timedelta(days=30)
_PIECE = "piece"
_SOONEST_CHECK, _LATEST_CHECK = timedelta(seconds=3), timedelta(minutes=5)


def follow(link: Link, run_id: UUID) -> None:
    """The turn before it is looked at once more, since the choices that it offered have passed."""
    last = link.turns.exclude(pk=run_id).order_by("-run__created_at").values("pk")[:1]
    Turn.objects.filter(pk__in=last).update(check_at=timezone.now())
    Turn.objects.update_or_create(run_id=run_id, defaults={"link": link, "check_at": timezone.now()})
    wake(FOLLOW, Queue.PLANNING, link.user_id)


def on_announcement(announcement: tuple[str, int]) -> None:
    topic, user_id = announcement
    if api.is_on() and topic in ("chat", "actions") and Link.objects.filter(user=user_id).exists():
        wake(FOLLOW, Queue.PLANNING, user_id)


def on_action_event(event: ActionEvent) -> None:
    """An undo, a new try or a late reply can come to a turn that had ended."""
    if api.is_on() and event.action.run_id:
        ended = Turn.objects.filter(pk=event.action.run_id, check_at=None)
        transaction.on_commit(lambda: ended.update(check_at=timezone.now()))


def on_turn_deleted(instance: Turn, **_: object) -> None:
    """It goes with its conversation or with age, and so must what Slack shows of it."""
    posts.redraw(_posts_of(instance))


def retire() -> None:
    """A message that nobody keeps current could outlast a right, so each of an old turn's becomes a link."""
    long_ago = timezone.now() - FOLLOWED_FOR
    for turn in Turn.objects.filter(check_at=None, run__created_at__lt=long_ago):
        if not _posts_of(turn).filter(created_at__gte=long_ago).exists():
            turn.delete()


def _posts_of(turn: Turn) -> QuerySet[Post]:
    return Post.objects.filter(link=turn.link_id, kind=_PIECE, key__startswith=f"{turn.pk} ")


def due_user_ids() -> Iterable[int]:
    return Turn.objects.filter(check_at__lte=timezone.now()).values_list("link__user_id", flat=True).distinct()


def catch_up(user_id: int) -> None:
    turns = Turn.objects.filter(link__user=user_id, check_at__isnull=False).order_by("run__created_at")
    for turn in turns.select_related("link__user", "run__conversation__owner", "run__conversation__agent"):
        now, row = timezone.now(), Turn.objects.filter(pk=turn.pk)
        next_at = now + min(max((now - turn.run.created_at) / 10, _SOONEST_CHECK), _LATEST_CHECK)
        row.update(check_at=next_at)
        if not _post_changes(turn.link, turn.run):
            row.filter(check_at=next_at).update(check_at=None)


def _post_changes(link: Link, run: Run) -> bool:
    """Whether more may come. One that has just changed is looked at again, as it is not read in one statement."""
    kept = link.posts.filter(kind=_PIECE, key__startswith=f"{run.pk} ")
    known = {post.key.partition(" ")[2]: post for post in kept}
    with run.conversation.speaking():
        pieces = _pieces(link, run)
        new = [
            name for name in pieces.names if name not in known and name not in pieces.quiet and pieces.draw(name).blocks
        ]
        changed = [post.pk for name, post in known.items() if not post.problem and pieces.draw(name).sign != post.shown]
    with transaction.atomic():
        posts.redraw(kept.filter(pk__in=changed))
        posts.keep(link, _PIECE, *(f"{run.pk} {name}" for name in new))
    return bool(new or changed) or pieces.is_open


@posts.kind(_PIECE)
def _draw(link: Link, key: str) -> posts.Content | None:
    run_id, _, name = key.partition(" ")
    if (run := control.own_runs(link.user).filter(pk=run_id).first()) is None:
        return None
    if not link.turns.filter(pk=run.pk).exists():
        line, path = "This older message is kept in agentdesk.", run.conversation.get_absolute_url()
        return posts.Content(line, [blocks.rich(blocks.page_link(line, path))], is_last=True)
    with run.conversation.speaking():
        pieces = _pieces(link, run)
        content = pieces.draw(name)
    return replace(content, rests_on_documents=pieces.rests_on_documents)


def _pieces(link: Link, run: Run) -> Pieces:
    return Pieces(turns_of(link.user, run.conversation, [run])[0])
