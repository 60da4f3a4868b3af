"""A filled-in form as a modal. It is the chat's own `Offer`, so a submit confirms only what the modal showed."""

from collections.abc import Callable
from uuid import UUID

from agentdesk.chat import offers
from agentdesk.chat.models import Step
from agentdesk.chat.offers import Offer, Preview
from agentdesk.core.errors import Conflict, TooLarge
from agentdesk.runs import requests as own_requests
from agentdesk.slack import blocks, fields, following, requests
from agentdesk.slack.blocks import Block
from agentdesk.slack.interactions import Click, Handler, handler
from approvals.console import reauthentication
from approvals.models import Status


def _on_its_step(handle: Callable[[Click, Step], Block | None]) -> Handler:
    def handle_click(click: Click) -> Block | None:
        run_id, step_id, *_ = click.value.split(" ")
        step = offers.find(user=click.user, run_id=UUID(run_id), step_id=int(step_id))
        if not step.is_open_offer:
            raise Conflict("This form has been submitted or closed already.")
        with step.run.conversation.speaking():
            return handle(click, step)

    return handle_click


@handler("form", opens=True)
@_on_its_step
def _open(click: Click, step: Step) -> Block:
    offer = Offer(step)
    return _modal(offer, offer.preview())


@handler("form-changed")
@_on_its_step
def _change(click: Click, step: Step) -> Block:
    offer = _as_entered(click, step)
    offer.keep_edits()
    return _modal(offer, offer.preview())


@handler("form-sent")
@_on_its_step
def _submit(click: Click, step: Step) -> Block:
    offer, shown = _as_entered(click, step), click.value.split(" ")[2]
    preview, has_secret = offer.preview(), fields.has_secret(offer.form)
    retype = "Type each secret again, since none is kept." if has_secret else ""
    # A modal cannot follow typing, so a changed form is shown again first. That loses a secret, which is never sent
    # back, so a form with one goes straight to its card if it will wait there for a confirmation.
    goes_to_card = has_secret and preview.view and preview.view.action.status == Status.AWAITING_CONFIRMATION
    if preview.view and preview.shown != shown and not goes_to_card:
        offer.keep_edits()
        note = "" if preview.is_refused else "Nothing is sent yet. Check this, and submit again."
        return _modal(offer, preview, f"{note} {retype}".strip())
    if not offer.submit(
        shown=shown, may_confirm=lambda action: not reauthentication.applies_to(action), via=requests.VIA
    ):
        return _modal(offer, offer.preview(), retype)
    step.refresh_from_db()
    following.follow(click.link, step.run_id)
    if started := step.result.get("started"):
        following.follow(click.link, UUID(started))
    waits = step.action is not None and step.action.status == Status.AWAITING_CONFIRMATION
    said = "It waits for your confirmation, on its card" if waits else "It is submitted. You can follow it"
    return blocks.notice(f"{said} in your messages.", offer.title)


@handler("dismiss")
@_on_its_step
def _dismiss(click: Click, step: Step) -> None:
    own_requests.dismiss(step)
    following.follow(click.link, step.run_id)


def _as_entered(click: Click, step: Step) -> Offer:
    return Offer(step, fields.entered(click.values, lambda data: Offer(step, data).form))


def _modal(offer: Offer, preview: Preview, note: str = "") -> Block:
    shown = [blocks.heading(offer.title), *fields.inputs(offer.form, on_pick="form-changed")]
    shown += [
        {"type": "divider"},
        *_steps(offer),
        *_foreseen(offer, preview),
        *([blocks.heading(note)] if note else []),
    ]
    if len(shown) > blocks.MOST_IN_A_MODAL:
        raise TooLarge(fields.TOO_LARGE)
    named = f"{offer.step.run_id} {offer.step.pk} {preview.shown}"
    return blocks.modal(offer.title, shown, name="form-sent", value=named, submit="Submit")


def _steps(offer: Offer) -> list[Block]:
    lines = []
    for number, step in enumerate(offer.steps, 1):
        tags = {
            "makes a change": step.changes,
            "may need a review": step.may_need_review,
            "cannot be undone": step.is_final,
            "not checked against live state": step.is_unchecked,
        }
        lines.append(" · ".join(filter(None, [f"{number}. {step.title}", step.remark, *filter(tags.get, tags)])))
    return blocks.sections("\n".join(lines))


def _foreseen(offer: Offer, preview: Preview) -> list[Block]:
    if (view := preview.view) is None:
        return [blocks.context(preview.hint)] if preview.hint and not offer.form.errors else []
    if preview.is_refused:
        return requests.cautions([f"This cannot go ahead. {view.told.explanation}"])
    action, reviews = view.action, view.told.reviews_needed
    if action.status == Status.AWAITING_CONFIRMATION and reauthentication.applies_to(action):
        what_follows = f"You then confirm it in agentdesk. {reviews}"
    elif action.status == Status.DRAFTED:
        what_follows = "It is prepared as a draft, for a person to carry out."
    elif action.status == Status.AWAITING_REVIEW:
        what_follows = reviews
    else:
        what_follows = (
            f"Submitting this confirms it. {reviews}" if action.requirements else "It runs as soon as you submit it."
        )
    notes = [requests.UNCHECKED if view.is_unchecked else "", what_follows]
    notes.append("It can be undone." if view.declared_undo else "It cannot be undone.")
    about = [*requests.cautions(view.told.cautions), *requests.changes(view)]
    return [blocks.heading(view.summary), *about, blocks.context(" ".join(filter(None, notes)))]
