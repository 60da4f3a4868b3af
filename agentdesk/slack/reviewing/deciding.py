"""Approve and Reject on a card. What the card showed is compared with what is true at the click."""

from uuid import UUID

from django.db import transaction

from agentdesk.core.errors import Conflict, Forbidden, InvalidInput, Refusal
from agentdesk.core.plain import plain
from agentdesk.slack import blocks, interactions, posts, requests
from agentdesk.slack.blocks import Block
from agentdesk.slack.interactions import Click
from agentdesk.slack.models import Link
from agentdesk.slack.reviewing import card
from agentdesk.slack.reviewing.card import Shown
from approvals.actions import deadlines, decisions
from approvals.console.details import ActionDetails
from approvals.display.presentation import Viewer
from approvals.display.visibility import locked
from approvals.execution import lookout
from approvals.models import Status, Verdict

_REASON_GIVEN = "review-reason"


@interactions.handler(card.APPROVE)
def approve(click: Click) -> None:
    _decide(click, Verdict.APPROVE)


@interactions.handler(card.REJECT, opens=True)
def ask_why(click: Click) -> Block:
    return _form(click, _check(click).view.summary)


@interactions.handler(_REASON_GIVEN)
def reject(click: Click) -> Block:
    reason, message = click.text("reason").strip(), click.text("message").strip()
    try:
        if not (reason or message):
            return _form(click, "Say why you reject it, so that the requester knows what to do.")
        _decide(click, Verdict.REJECT, reason, message)
    except Refusal as refusal:
        kept = [blocks.context("What you wrote"), *map(blocks.section, filter(None, [message, reason]))]
        console = blocks.actions(card.console_button(_shown(click).action_id))
        return blocks.modal("Not rejected", [blocks.section(plain(refusal)), *kept, console])
    return blocks.notice("You have rejected it. Nothing was changed.", "Rejected")


def _form(click: Click, text: str) -> Block:
    box = blocks.text_box(multiline=True)
    fields = [blocks.field("reason", "Reason", box, hint="So that they know what to do.")]
    if _check(click).action.requester.is_customer:
        fields = [
            blocks.field("message", "Message to the customer", box, optional=True, hint="Sent without your name."),
            blocks.field("reason", "Note for staff", box, optional=True, hint="The customer never sees it."),
        ]
    return blocks.modal(
        "Reject", [blocks.section(text), *fields], name=_REASON_GIVEN, value=click.value, submit="Reject"
    )


def _decide(click: Click, verdict: Verdict, comment: str = "", message: str = "") -> None:
    """The first check keeps the records from being read for someone who may not decide. The second is the real one."""
    shown = _shown(click)
    try:
        lookout.read_and_refresh(_check(click).action)
        with transaction.atomic():
            action = _check(click).action
            decisions.decide(
                action_id=action.pk,
                user=click.user,
                verdict=verdict,
                digest=shown.digest,
                comment=comment,
                message=message,
                via=requests.VIA,
            )
    finally:
        posts.refresh(card.KIND, shown.action_id)


def _shown(click: Click) -> Shown:
    try:
        shown = Shown(*click.value.split("|"))
        UUID(shown.action_id)
    except (TypeError, ValueError):
        raise InvalidInput("Nothing was decided: this button is not one of a card's.") from None
    return shown


@transaction.atomic
def _check(click: Click) -> ActionDetails:
    """Rights come first, since the other refusals tell how the action stands."""
    shown, viewer = _shown(click), Viewer(click.user)
    action = locked(UUID(shown.action_id))
    if action.requester_id == click.user.pk:
        raise Forbidden("Nothing was decided: nobody reviews their own request.")
    if shown.link_id != str(click.link.pk) or not Link.objects.filter(pk=click.link.pk).exists():
        raise Forbidden("Nothing was decided: this card is not yours.")
    if not viewer.standing.oversees(action):
        raise Forbidden("Nothing was decided: you are no longer one of this request's reviewers.")
    details = ActionDetails(viewer.view(action))
    if why := _outdated(shown, Shown.of(click.link, action), details) or card.needs_the_console(details):
        raise Conflict(f"Nothing was decided. {why}")
    return details


def _outdated(then: Shown, now: Shown, details: ActionDetails) -> str:
    action = details.action
    if details.has_voted:
        return "You have already voted on it."
    if action.status != Status.AWAITING_REVIEW:
        return f"It no longer waits for a review. Where it stands: {details.view.outcome}"
    if deadlines.is_overdue(action):
        return "It has expired."
    if then != now:
        return "This card is out of date. Look at the latest one."
    if not details.may_vote:
        return details.tie or "You had a hand in it, so someone else must review it."
    return ""
