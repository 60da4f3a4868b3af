"""A reviewer's card as a Slack message, and whether it offers a decision."""

from dataclasses import astuple, dataclass
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.slack import blocks, posts
from agentdesk.slack.blocks import Block, span
from agentdesk.slack.models import Link
from agentdesk.slack.reviewing import content
from agentdesk.slack.reviewing.models import Deciding
from approvals.console import reauthentication
from approvals.console.details import ActionDetails
from approvals.display.presentation import Viewer
from approvals.models import Action
from approvals.models.actions import WAITING
from approvals.policy import rights
from approvals.text.sentences import ERASED
from approvals.text.wording import label
from connectors.models import Risk

KIND = "review"
APPROVE, REJECT = "review-approve", "review-reject"
FOLLOWED_FOR = timedelta(days=3)
"""After an action has ended. Then its cards become one line, which needs no right and never changes."""
_LONGEST_CARD = 7000
"""Slack also limits a message as a whole, and the policy needs room too."""
_SHORTENED = 700


@dataclass(frozen=True)
class Shown:
    """What a card's buttons carry: whose card it is, and what it showed."""

    link_id: str
    action_id: str
    digest: str
    round: str
    """The re-check sends an action back under the same digest, but with a new time of approval."""

    @classmethod
    def of(cls, link: Link, action: Action) -> "Shown":
        return cls(str(link.pk), action.key, action.digest, f"{action.approved_at or ''}")

    def __str__(self) -> str:
        return "|".join(astuple(self))


@posts.kind(KIND)
@snapshot.pinned()
def draw(link: Link, key: str) -> posts.Content | None:
    action, path = Action.objects.filter(pk=key).first(), reverse("console:action", args=[key])
    if action is None or action.summary == ERASED or _ended_long_ago(action):
        line = "A request that you were asked to review has ended."
        return posts.Content(line, [blocks.rich(span(f"{line} "), blocks.page_link("Open it", path))], is_last=True)
    viewer = Viewer(link.user)
    if not viewer.standing.oversees(rights.with_parties(action)):
        return None
    details = ActionDetails(viewer.view(action))
    view, parts = details.view, content.parts(details)
    longest = blocks.LONGEST_TEXT if _fits(details, parts) else _SHORTENED
    facts = [content.asked(details), label(action.risk), *["Escalated"] * action.escalated]
    drawn = [
        blocks.heading(view.summary),
        blocks.context(" · ".join(facts)),
        *(block for part in parts for block in (blocks.context(part.heading), _lines(part, longest))),
        *(_policy(details) if action.evidence else []),
        {"type": "divider"},
        blocks.rich(span(view.outcome, bold=True), span(f" {content.standing(details)}")),
        *_expiry(action),
        *_buttons(link, details),
    ]
    return posts.Content(f"{'To review' if details.may_vote else view.status}: {view.summary}", drawn, path)


def needs_the_console(details: ActionDetails) -> str:
    """Why it cannot be decided in Slack, or "" when it can. It is asked when a card is drawn, and again at a click."""
    view = details.view
    if not Deciding.objects.exists():
        return "Deciding in Slack is turned off, so decide it in the console."
    if view.outlook.notes:
        return "Something has changed since it was proposed, so decide it in the console."
    if view.warnings:
        return "It has a warning, so decide it in the console."
    if reauthentication.applies_to(details.action):
        return "It needs a fresh sign-in, so decide it in the console."
    if not _fits(details, content.parts(details)):
        return "It is too long to show whole in Slack, so decide it in the console."
    return ""


def _ended_long_ago(action: Action) -> bool:
    return action.finished_at is not None and action.finished_at < timezone.now() - FOLLOWED_FOR


def _fits(details: ActionDetails, parts: list[content.Part]) -> bool:
    lengths = [len(details.view.summary), *(part.length for part in parts)]
    return max(lengths) <= blocks.LONGEST_TEXT and sum(lengths) <= _LONGEST_CARD


def _lines(part: content.Part, longest: int) -> Block:
    """Labels are bold, so that a line break in someone's text cannot pass for another field."""
    spans = []
    for name, text in part.lines:
        spans += [*([span(f"{name}: ", bold=True)] if name else []), span(text), span("\n")]
    return blocks.rich(*spans[:-1], longest=longest)


def _policy(details: ActionDetails) -> list[Block]:
    drawn = [blocks.context(f"What the policy says · {content.about_the_policy(details)}")]
    for passage in details.passages[: content.MOST_PASSAGES]:
        source = blocks.page_link(content.source(passage)[:200], passage.shown.url)
        drawn.append(blocks.rich(source, span(f"\n{content.excerpt(passage)}"), quoted=True))
        drawn += [blocks.context(cautions)] if (cautions := content.cautions(passage)) else []
    return drawn


def _expiry(action: Action) -> list[Block]:
    """Slack writes the time in the reader's zone."""
    if action.status not in WAITING or (at := action.expires_at) is None:
        return []
    text = f"Expires <!date^{int(at.timestamp())}^{{date_short_pretty}} at {{time}}|{at:%d %b %Y, %H:%M %Z}>"
    return [{"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": True}]}]


def console_button(action_id: str, style: str = "") -> Block:
    return blocks.link_button("Open in the console", reverse("console:action", args=[action_id]), style=style)


def _buttons(link: Link, details: ActionDetails) -> list[Block]:
    action = details.action
    if not details.may_vote:
        return [blocks.actions(console_button(action.key))]
    if why := needs_the_console(details):
        return [blocks.context(why), blocks.actions(console_button(action.key, "primary"))]
    shown = str(Shown.of(link, action))
    approve = blocks.button("Approve", APPROVE, shown, style="primary")
    if action.risk == Risk.HIGH_STAKES:  # On a phone, a button is pressed by scrolling past it.
        words = {"title": "Approve this?", "text": details.view.summary, "confirm": "Approve", "deny": "Not now"}
        approve["confirm"] = {key: blocks.plain(text, 300) for key, text in words.items()}
    return [blocks.actions(approve, blocks.button("Reject", REJECT, shown, style="danger"), console_button(action.key))]
