"""What people say about a waiting action: confirm, approve, reject, ask, answer and cancel."""

from uuid import UUID

from django.db import transaction

from agentdesk.core import access, admin_links, audit, sentences, snapshot
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.models import ApiToken, User
from agentdesk.core.plain import Explained
from agentdesk.core.rows import insert
from agentdesk.core.values import clean_text
from approvals.actions import deadlines, lifecycle
from approvals.display.outlook import Outlook
from approvals.display.presentation import Viewer
from approvals.display.requester import headline_of
from approvals.gate import events
from approvals.models import Action, Comment, Decision, Status, Verdict
from approvals.models.actions import UNSENT
from approvals.policy import reviewers
from approvals.policy.rules import Requirement
from approvals.text.masking import scrub
from approvals.text.sentences import Kind, Sentence

LONGEST_COMMENT = 5000
_TIED = (
    "An admin's sign-in link ties your account to {}, so someone else must review it. "
    f"That lasts for {admin_links.WATCHED.days} days, or until another admin has checked who used the link."
)
_MOST_FROM_A_CUSTOMER = 20


def decide(
    *,
    action_id: UUID,
    user: User,
    verdict: Verdict | str,
    digest: str,
    comment: str = "",
    token: ApiToken | None = None,
    via: str = "",
    message: str = "",
) -> Action:
    """The requester's confirmation or a reviewer's vote, on the digest that they were shown.

    `via` names the other product in which they gave it, for the audit record. A customer who is rejected never
    reads the `comment`, and is told the `message` instead.
    """
    if verdict not in Verdict.values:
        raise InvalidInput("The verdict is `approve` or `reject`.")
    with snapshot.pinned(), audit.atomic():
        viewer = Viewer(user)
        action = viewer.lock(action_id)
        _refuse_unless_theirs(action, viewer)
        require_digest(action, digest)
        votes = reviewers.votes_on(action)
        earlier = next((vote for vote in votes if vote.user_id == user.pk), None)
        if earlier and earlier.verdict != verdict:
            raise Conflict(f"You have already chosen to {earlier.verdict} this action.")
        is_second_voice = any(vote.user_id in viewer.standing.tied for vote in votes)
        if is_second_voice and verdict == Verdict.APPROVE and not earlier and user.pk != action.requester_id:
            raise Forbidden(_TIED.format("someone who has approved this already"))
        if deadlines.is_overdue(action) and not earlier:
            deadlines.expire(action)  # Committed before the refusal below is raised.
        waiting = Status.AWAITING_CONFIRMATION if user.pk == action.requester_id else Status.AWAITING_REVIEW
        if action.status == waiting:
            vote = earlier or _vote(action, user, verdict, comment, token, via)
            _apply(action, user, vote, {vote, *votes}, tidy(action, message, user))
            return action
    if not earlier:
        raise already_decided(action)
    return action


@transaction.atomic
def cancel(*, action_id: UUID, user: User, because: str = "") -> Action:
    """`because` is what the requester is told, where it was withdrawn for them."""
    action = Viewer(user).lock(action_id)
    if user.pk != action.requester_id and not user.is_admin:
        raise Forbidden("Only the requester or an admin can cancel an action.")
    if action.status in UNSENT:
        who = "You" if user.pk == action.requester_id else user.display_name
        declines = user.pk == action.requester_id and action.status == Status.AWAITING_CONFIRMATION
        told = because or f"{who} {'declined' if declines else 'withdrew'} this request."
        lifecycle.move(
            action, Status.CANCELLED, actor=user, reasons=[Explained(f"Cancelled by {user.display_name}.", told)]
        )
    elif action.status != Status.CANCELLED:
        cause = f"It is too late to cancel: this action is {action.get_status_display().lower()}."
        raise Conflict(Explained(cause, _with_status("request.refused.too_late", action)))
    return action


@transaction.atomic
def say(*, action_id: UUID, user: User, text: str) -> Comment:
    """A reviewer's question or the requester's answer. The action keeps waiting, with its votes."""
    viewer = Viewer(user)
    action = viewer.lock(action_id)
    is_question = user.pk != action.requester_id
    if is_question and not viewer.standing.oversees(action):
        raise Forbidden("Only this action's reviewers can ask its requester a question.")
    if not action.is_open:
        raise already_decided(action)
    if not (text := tidy(action, text, user)):
        empty = sentences.say("request.refused.empty")
        raise InvalidInput(empty, fields={"text": empty})
    if user.is_customer and action.comments.filter(author=user).count() >= _MOST_FROM_A_CUSTOMER:
        raise Conflict(sentences.say("request.refused.enough_said"))
    comment = Comment.objects.create(action=action, author=user, is_question=is_question, text=text)
    events.report(action, "asked" if is_question else "answered", actor=user, note={"text": text})
    return comment


def require_digest(action: Action, digest: str) -> None:
    if digest != action.digest:
        cause = "This is not the action that you were shown: its digest differs. Look at it again."
        raise Conflict(Explained(cause, sentences.say("request.refused.changed")))


def already_decided(action: Action) -> Conflict:
    cause = f"This action no longer waits for that: it is {action.get_status_display().lower()}."
    return Conflict(Explained(cause, _with_status("request.refused.decided", action)))


def _with_status(key: str, action: Action) -> str:
    status = "" if action.requester.is_customer else f" Its status is “{headline_of(action)}”."
    return sentences.say(key) + status


def tidy(action: Action, comment: str, author: User) -> str:
    """Only the requester's words are masked. Masking anyone else's would let them guess a secret by what vanishes."""
    if len(comment) > LONGEST_COMMENT:
        raise InvalidInput(sentences.say("problem.comment_too_long", limit=LONGEST_COMMENT))
    return str(scrub(clean_text(comment).strip(), action.secrets() if author.pk == action.requester_id else {}))


def why_tied(action: Action, standing: reviewers.Standing) -> str:
    """Why this reviewer may be the very person who asked, or "" if nothing says so."""
    if standing.user_id in action.barred and standing.user_id in access.could_pose_as(action.requester):
        return (
            "You made the secret of this customer's embed, and could sign in as them, so someone else must review it."
        )
    return _TIED.format("someone who had a hand in this request") if standing.is_tied_to(action) else ""


def _refuse_unless_theirs(action: Action, viewer: Viewer) -> None:
    if viewer.user.pk == action.requester_id:
        confirms = action.status == Status.AWAITING_CONFIRMATION or action.editor_id or not action.requirements
        if action.status == Status.AWAITING_REVIEW or not (
            confirms or action.decisions.filter(user=viewer.user).exists()
        ):
            cause = "Nobody reviews their own request. You can cancel it."
            raise Forbidden(sentences.say("request.refused.decided") if viewer.user.is_customer else cause)
    elif action.status == Status.AWAITING_CONFIRMATION:
        raise Forbidden("Only the requester can confirm this action.")
    elif viewer.standing.oversees(action) and (tie := why_tied(action, viewer.standing)):
        raise Forbidden(tie)
    elif viewer.user.pk in action.barred:
        raise Forbidden("You edited this action or set it going, so someone else must review it.")
    elif not viewer.standing.may_review(action):
        raise Forbidden("You are not one of this action's reviewers.")


def _vote(action: Action, user: User, verdict: str, comment: str, token: ApiToken | None, via: str) -> Decision:
    vote = Decision(
        action=action,
        user=user,
        is_confirmation=user.pk == action.requester_id,
        verdict=verdict,
        digest=action.digest,
        comment=tidy(action, comment, user),
    )
    insert(vote)
    note = {"verdict": verdict, "comment": vote.comment, "is_confirmation": vote.is_confirmation}
    note |= {"outlook": action.outlook} if action.outlook else {}
    note |= {"via": via} if via else {}
    if links := admin_links.into(user.pk):
        note["signed_in_by_link_from"] = sorted({link.admin.username for link in links})
    refs = [f"apitoken:{token.pk}"] if token else []
    events.record(action, "action.voted", actor=user, note={**note, "token": token and str(token)}, refs=refs)
    return vote


def awaited(action: Action) -> list[Requirement]:
    """Where today's rules want more of the same people, it waits for them. For others, the re-check sends it back."""
    own = reviewers.requirements_of(action)
    return own + [each for each in Outlook.of(action).requirements if any(each.groups == was.groups for was in own)]


def _apply(action: Action, user: User, vote: Decision, votes: set[Decision], message: str) -> None:
    lacks_votes = reviewers.shortfall(action, awaited(action), votes)
    if vote.verdict == Verdict.REJECT:
        why = f"{'Declined' if vote.is_confirmation else 'Rejected'} by {user.display_name}"
        reasons = [Sentence(f"{why}: {vote.comment}" if vote.comment else f"{why}.")]
        if message and action.requester.is_customer and not vote.is_confirmation:
            reasons.append(Sentence(f"The customer was told: “{message}”", plain=message, kind=Kind.FOR_CUSTOMER.value))
        lifecycle.move(action, Status.REJECTED, actor=user, reasons=reasons)
    elif vote.is_confirmation:
        # An action that the re-check sent back for its confirmation may have all its votes already.
        lifecycle.move(action, Status.AWAITING_REVIEW if lacks_votes else Status.APPROVED, actor=user)
    elif lacks_votes:
        events.announce(action, "voted", user)
    else:
        lifecycle.move(action, Status.APPROVED, actor=user)
