"""The requester's card, which follows an action to its outcome in the record's words, and the buttons on it."""

from uuid import UUID

from django.db import transaction
from django.urls import reverse

from agentdesk.chat.models import Run
from agentdesk.core.errors import Conflict, InvalidInput, NotFound
from agentdesk.core.plain import plain
from agentdesk.planning.tables import described
from agentdesk.slack import blocks, markdown
from agentdesk.slack.blocks import Block
from agentdesk.slack.interactions import Click, handler, is_first_time
from agentdesk.slack.posts import REMOVED, Content
from approvals.actions import decisions
from approvals.actions.undo import undo
from approvals.console import reauthentication
from approvals.display.presentation import ActionView, Viewer
from approvals.execution import lookout, resolution
from approvals.models import Action, Channel, Comment, Status, Verdict

VIA = "Slack"
UNCHECKED = "Not checked against live state."


def card(view: ActionView, run: Run) -> Content:
    action, told = view.action, view.told
    shown = [blocks.heading(told.title), *cautions(told.cautions if view.is_own else view.warnings)]
    if view.may_confirm and view.outlook.policy:
        shown += cautions(["The policy has changed since this was proposed. Read how before you confirm."])
    if action.status in (Status.AWAITING_CONFIRMATION, Status.DRAFTED):
        shown += blocks.facts((each.label, each.text) for each in view.arguments)
    if action.is_open or (action.status == Status.SUCCEEDED and not view.doubts and not action.undo_status):
        shown += changes(view)
    then, now = ("expected", "found") if view.was_read_back else ("was", "now")
    shown += blocks.facts((each.label, f"{then} {each.before}, {now} {each.after}") for each in view.differences)
    for edit in view.edits:
        shown += blocks.sections(f"{edit.editor.display_name} edited this. {edit.reason}".strip())
        shown += blocks.facts((each.label, f"{each.before} → {each.after}") for each in edit.changes)
    if not action.writes and view.result is not None:
        shown += markdown.rendered(described(view.result))
    standing = f"{told.explanation} {told.advice}".strip()
    shown += blocks.paragraphs([blocks.span(f"{told.headline}. ", bold=True), blocks.span(standing)])
    shown += [blocks.context(UNCHECKED)] if view.is_unchecked else []
    return Content(f"{told.title}: {told.headline}", [*shown, blocks.actions(*_buttons(view, run))])


def outcome(view: ActionView) -> Content:
    said = f"{view.told.title}: {view.told.outcome}"
    return Content(said, blocks.sections(said))


def remark(view: ActionView, comment: Comment) -> Content:
    action = view.action
    if comment.author is None:
        return REMOVED
    who = f"{comment.author.display_name} {'asks about' if comment.is_question else 'answers on'}: {view.told.title}"
    shown = [blocks.context(who), *blocks.sections(comment.text)]
    if comment.is_question and action.is_open and view.is_own and comment == action.comments.last():
        shown.append(blocks.actions(blocks.button("Answer", "answer", str(action.pk), style="primary")))
    return Content(who, shown)


def cautions(lines: list[str]) -> list[Block]:
    return blocks.sections("\n".join(f"⚠ {line}" for line in lines))


def changes(view: ActionView) -> list[Block]:
    return blocks.facts((each.label, f"{each.before} → {each.after}") for each in view.changes)


def _buttons(view: ActionView, run: Run) -> list[Block]:
    action, found = view.action, []
    if view.may_confirm and not view.outlook.will_stop:
        if reauthentication.applies_to(action) or view.outlook.policy:
            found.append(
                blocks.link_button("Confirm in agentdesk", run.conversation.get_absolute_url(), style="primary")
            )
        else:
            seen = f"{action.pk}:{action.digest}:{view.outlook.mark}"
            found.append(blocks.button("Confirm", "confirm", seen, style="primary"))
    if view.is_own and view.may_cancel:
        found.append(blocks.button("Decline" if view.may_confirm else "Withdraw", "withdraw", str(action.pk)))
    if view.is_own and action.status == Status.SUCCEEDED and view.may_undo:
        found.append(blocks.button("Undo", "undo", f"{action.pk}:{action.undos.count()}"))
    if view.may_propose_again and not run.is_unfinished and action.channel != Channel.PLAYBOOK:
        found.append(blocks.button("Propose again", "again", str(action.pk)))
    return [*found, blocks.link_button("Details", reverse("console:action", args=[action.pk]))]


@handler("confirm")
def _confirm(click: Click) -> None:
    action, (_, digest, outlook) = _own(click), click.value.split(":")
    if reauthentication.applies_to(action):
        raise Conflict("This needs a fresh sign-in, so confirm it in agentdesk.")
    lookout.require_seen(lookout.refresh(action), outlook)
    decisions.decide(action_id=action.pk, user=click.user, verdict=Verdict.APPROVE, digest=digest, via=VIA)


@handler("withdraw")
def _withdraw(click: Click) -> None:
    decisions.cancel(action_id=_own(click).pk, user=click.user)


@handler("undo")
def _undo(click: Click) -> None:
    undo(action_id=_own(click).pk, user=click.user, channel=Channel.CHAT, key=f"undo:{click.value}")


@handler("again")
def _propose_again(click: Click) -> None:
    resolution.propose_again(action_id=_own(click).pk, user=click.user)


@handler("answer", opens=True)
def _ask_for_answer(click: Click) -> Block:
    return _answer_modal(click)


def _answer_modal(click: Click, problem: str = "") -> Block:
    asked = _own(click).comments.filter(is_question=True).last()
    box = blocks.field("text", "Your answer", blocks.text_box(click.text("text"), multiline=True))
    shown = [*blocks.sections(asked.text if asked else ""), box, *cautions([problem] if problem else [])]
    return blocks.modal("Answer the reviewer", shown, name="answered", value=click.value, submit="Answer")


@handler("answered")
def _answer(click: Click) -> Block:
    try:
        with transaction.atomic():
            if is_first_time(click.key):
                decisions.say(action_id=_own(click).pk, user=click.user, text=click.text("text"))
    except InvalidInput as refusal:
        return _answer_modal(click, plain(refusal))
    return blocks.notice("Your answer has been sent.")


def _own(click: Click) -> Action:
    action = Viewer(click.user).get(UUID(click.value.partition(":")[0]))
    if action.requester_id != click.user.pk:
        raise NotFound("This is not one of your requests.")
    return action
