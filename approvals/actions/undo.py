"""Undo: a new action through the same gate, linked to the original."""

from uuid import UUID

from django.db import IntegrityError, transaction

from agentdesk.core import expressions
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.values import canonical
from approvals import gate
from approvals.actions import decisions
from approvals.contract.facts import facts_of, setting_of
from approvals.contract.spec import contract_of
from approvals.display.presentation import ALREADY_UNDONE, NO_UNDO, Viewer
from approvals.gate import events
from approvals.gate.disclosure import tracing
from approvals.gate.proposals import Proposal
from approvals.models import Action, Channel, Comment
from approvals.text import wording
from approvals.text.masking import MASK
from approvals.text.origins import Origin, Source
from approvals.text.sentences import Sentence
from connectors.models import Tool


def undo(
    *,
    action_id: UUID,
    user: User,
    channel: Channel | str,
    key: str = "",
    barred: frozenset[int] = frozenset(),
    asked_in: UUID | None = None,
    conversation_id: UUID | None = None,
) -> Action:
    """Propose the undo that the original's tool declares, with the caller as its requester.

    `asked_in` is the run of a chat message that was taken to ask for it. Words can be misread, so it needs confirming.
    """
    if key and (earlier := Action.objects.filter(requester=user, request_key=key, undoes=action_id).first()):
        return earlier
    viewer = Viewer(user)
    original = viewer.get(action_id)
    view = viewer.view(original)
    if view.undo_obstacle:
        raise Conflict(view.undo_obstacle)
    if not view.sees_undo_arguments:
        raise Forbidden(_by_hand("An undo is built from the action's result and state, which you may not see."))
    if user.is_customer and view.undo_refusal:  # Even denied, it would show them the tool and what it is given.
        raise Forbidden(_by_hand(view.undo_refusal))
    assert original.tool is not None and original.agent is not None
    declared = contract_of(original.tool).undo
    assert declared is not None
    tool = Tool.objects.select_related("connector").filter(name=declared.tool).first()
    if tool is None:
        raise Conflict(_by_hand(f"The undo tool {declared.tool} no longer exists."))

    attempt = original.attempts.last()
    facts = facts_of(original, original.tool, setting_of(original, original.created_at))
    facts.learn(attempt.state if attempt else original.state)
    try:
        scope = facts.over(*expressions.sources(declared.arguments)).plus(result=original.result, after=original.after)
        arguments = scope.build(declared.arguments)
        if MASK in canonical(arguments):
            raise Conflict(_by_hand("The undo would restore a value that was masked as a secret. Put it back by hand."))
        proposal = Proposal(
            requester=user,
            agent=original.agent,
            tool=tool,
            arguments=arguments,
            channel=channel,
            request_text=f"Undo: {_for_anyone(original, original.tool)}",
            key=key,
            run_id=asked_in or (original.run_id if user.pk == original.requester_id else None),
            conversation_id=conversation_id or (original.conversation_id if view.is_own else None),
            routing_confidence=0 if asked_in else 1,
            subject=original.subject,
            origins={
                name: Origin(Source.COMPUTED, "the original action", carries=tracing.inherited(value, original))
                for name, value in arguments.items()
            },
            barred=barred,
            undoes=original,
        )
        return gate.propose(proposal)
    except (ExpressionError, InvalidInput) as error:
        raise Conflict(_by_hand(f"The undo cannot be built from what was recorded: {error}")) from error
    except IntegrityError:
        raise Conflict(ALREADY_UNDONE) from None


@transaction.atomic
def ask_for(*, action_id: UUID, user: User, reason: str) -> Comment:
    """Ask those who may undo it to do so, or else the admins. It lends nobody a right."""
    viewer = Viewer(user)
    action = viewer.lock(action_id)
    view = viewer.view(action)
    if view.undo_obstacle:
        raise Conflict(view.undo_obstacle)
    if not view.may_ask_for_undo:
        raise Forbidden("An action's requester, its reviewers and admins can ask someone to undo it.")
    if not (reason := decisions.tidy(action, reason, user)):
        raise InvalidInput("Say why it should be undone.")
    text = f"Please undo this. {reason}"
    comment, is_new = Comment.objects.get_or_create(action=action, author=user, is_question=True, text=text)
    if is_new:
        events.report(action, "undo_asked", actor=user, note={"text": text})
    return comment


def _by_hand(cause: str) -> str:
    return Explained(cause, NO_UNDO.plain)


def _for_anyone(action: Action, tool: Tool) -> str:
    """A request's text is shown to all who see it, so it has neither state nor an argument that may be withheld."""
    if marked := {name for name, origin in action.origins.items() if origin.get("carries")}:
        plain = {name: value for name, value in action.arguments.items() if name not in marked}
        return wording.default_summary(tool.shown_name, plain, tool.parameters, action.state)
    return Sentence(**action.summary).public
