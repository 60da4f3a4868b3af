"""Noticing that a card is out of date.

Drift, erasure and the end of a right have no event. So a sweep compares each action and each reviewer with how they
stood when it last looked. Nothing has to report to it, and the gate pays nothing for cards.
"""

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.rows import query
from agentdesk.core.values import digest
from agentdesk.slack import posts
from agentdesk.slack.models import Link, Post
from agentdesk.slack.reviewing import card, offering
from agentdesk.slack.reviewing.models import WatchedLink
from approvals.models import Action
from approvals.policy.reviewers import Standing
from retrieval.search import memory
from retrieval.search.hits import readable_hits

MOST_PEOPLE_PER_SWEEP = 50

_CHANGED = """
    UPDATE slack_watchedaction watched SET mark = now.mark FROM (
        SELECT id, md5(ROW(
            status, undo_status, approved_at, escalated, waiting_for, summary, warnings, outlook, reviewers_lacking,
            last_read -> 'differences',
            (SELECT array_agg(comment ORDER BY id) FROM approvals_decision WHERE action_id = action.id),
            (SELECT count(*) FROM approvals_comment WHERE action_id = action.id)
        )::text) AS mark
        FROM approvals_action action WHERE id IN (SELECT action_id FROM slack_watchedaction)
    ) now WHERE now.id = watched.action_id AND now.mark <> watched.mark RETURNING action_id::text
"""
_OLD = """
    DELETE FROM slack_watchedaction USING approvals_action action
    WHERE action.id = action_id AND finished_at < %s RETURNING action_id::text
"""


def sweep() -> None:
    _follow_actions()
    for link in Link.objects.filter(watch=None).select_related("user")[:MOST_PEOPLE_PER_SWEEP]:
        _welcome(link)
    basis = digest(memory.generation_of_all())
    has_cards = Exists(Post.objects.filter(kind=card.KIND, link=OuterRef("link")))
    outdated = WatchedLink.objects.filter(has_cards).exclude(basis=basis).select_related("link__user")
    for watched in outdated.order_by("?")[:MOST_PEOPLE_PER_SWEEP]:  # So that steady changes starve none.
        _follow_rights(watched, basis)


@transaction.atomic
def _follow_actions() -> None:
    changed = [*query(_OLD, [timezone.now() - card.FOLLOWED_FOR]), *query(_CHANGED, [])]
    posts.redraw(Post.objects.filter(kind=card.KIND, key__in=[key for (key,) in changed]))


@transaction.atomic
def _welcome(link: Link) -> None:
    if WatchedLink.objects.get_or_create(link=link)[1]:
        offering.give_what_waits(link)


@snapshot.pinned()
@transaction.atomic
def _follow_rights(watched: WatchedLink, basis: str) -> None:
    """It costs the same few statements for any number of cards, and they are drawn only if a right has changed."""
    user, cards = watched.link.user, watched.link.posts.filter(kind=card.KIND)
    actions = Action.objects.filter(pk__in=list(cards.values_list("key", flat=True)))
    cited = set[int]().union(*actions.values_list("passage_ids", flat=True).distinct())
    standing = Standing.of(user.pk)
    rights = [standing.groups, standing.tool_ids, cited.difference(readable_hits(user, cited))]
    if (mark := digest([sorted(each) for each in rights])) != watched.mark:
        posts.redraw(cards)
    WatchedLink.objects.filter(pk=watched.pk).update(mark=mark, basis=basis)
