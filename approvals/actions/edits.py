"""New actions made from old ones: a reviewer's edit, and proposing again."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db import transaction

from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from approvals import gate
from approvals.actions import decisions, lifecycle
from approvals.contract.spec import contract_of
from approvals.display.presentation import Viewer
from approvals.gate.assessment import assess
from approvals.gate.disclosure import tracing
from approvals.gate.proposals import Proposal
from approvals.models import Action, Comment, Status
from approvals.text.masking import MASK, scrub
from approvals.text.origins import Origin, Source
from connectors import schemas
from connectors.arguments import allows_null


def edit(
    *,
    action_id: UUID,
    user: User,
    digest: str,
    arguments: Mapping[str, Any],
    comment: str = "",
    keep_if: Callable[[Action], bool] = lambda edited: True,
) -> Action:
    """Supersede an action by one with other arguments. Those not named stay. Null removes one that cannot be null.

    If the gate denies the new arguments, this raises and the original keeps waiting. If `keep_if` says no to the new
    action, nothing is stored, and what is returned only shows what the edit would come to.
    """
    viewer = Viewer(user)
    original = viewer.get(action_id)
    _refuse_unless_editable(original, viewer, digest)
    again = as_proposal(original)
    parameters = again.tool.parameters
    listed = schemas.properties(schemas.parts(parameters, parameters))
    removed = {
        name
        for name, value in arguments.items()
        if value is None and not allows_null(listed.get(name, False), parameters)
    }
    changed = {
        name: value
        for name, value in arguments.items()
        if value != MASK and (original.arguments[name] != value if name in original.arguments else name not in removed)
    }
    if not changed:
        raise InvalidInput("Nothing was changed. To let it run as it is, approve it.")
    merged = {name: value for name, value in {**again.arguments, **changed}.items() if name not in removed}
    by = f"edited by {user.display_name}"
    origins = dict(again.origins) | {
        name: Origin(Source.USER, by, carries=tracing.inherited(value, original)) for name, value in changed.items()
    }
    assessment = assess(replace(again, arguments=merged, origins=origins, editor=user, barred=again.barred | {user.pk}))

    typed = {name: secret for name, secret in assessment.action.secrets().items() if name in changed}
    with transaction.atomic():
        original = viewer.lock(action_id)
        _refuse_unless_editable(original, Viewer(user), digest)
        said = scrub(decisions.tidy(original, comment, user), typed)
        told = f"{user.display_name} edited your request, and the new one takes its place. {said and f'“{said}”'}"
        why = Explained(f"Edited by {user.display_name}. {said}".strip(), told.strip())
        lifecycle.move(original, Status.SUPERSEDED, actor=user, reasons=[why], note={"by": assessment.action.pk})
        assessment.action.edit_reason = said
        edited = gate.store(assessment)
        if not edited.is_open:
            raise InvalidInput(f"The edit was not made. {' '.join(viewer.view(edited).reasons)}")
        discussion = original.comments.values("author_id", "is_question", "text", "created_at")
        Comment.objects.bulk_create(Comment(action=edited, **each) for each in discussion)
        if not keep_if(edited):
            transaction.set_rollback(True)
    return edited


def _refuse_unless_editable(action: Action, viewer: Viewer, digest: str) -> None:
    if not viewer.standing.may_review(action):
        raise Forbidden("Only this action's reviewers can edit it.")
    decisions.require_digest(action, digest)
    if action.status != Status.AWAITING_REVIEW:
        raise decisions.already_decided(action)


def as_proposal(action: Action) -> Proposal:
    if action.agent is None or action.tool is None:
        raise Conflict("This action's agent or tool no longer exists.")
    bound = contract_of(action.tool).bind
    return Proposal(
        requester=action.requester,
        agent=action.agent,
        tool=action.tool,
        arguments={name: value for name, value in action.real_arguments().items() if name not in bound},
        channel=action.channel,
        outside_agent=action.outside_agent,
        request_text=action.request_text,
        run_id=action.run_id,
        conversation_id=action.conversation_id,
        subject=action.subject,
        routing_confidence=action.routing_confidence,
        origins={name: Origin(**origin) for name, origin in action.origins.items()},
        barred=frozenset(action.barred),
        undoes=action.undoes,
        replaces=action,
    )
