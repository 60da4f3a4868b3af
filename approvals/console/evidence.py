"""A reviewer says that a passage has nothing to do with the action."""

from uuid import UUID

from django.db import transaction

from agentdesk.core.errors import Forbidden, NotFound
from agentdesk.core.models import User
from approvals.display.presentation import Viewer
from approvals.gate import events
from retrieval.audit import mark_wrong_evidence


@transaction.atomic
def mark_wrong(*, action_id: UUID, user: User, passage_id: int) -> None:
    viewer = Viewer(user)
    action = viewer.get(action_id)
    if not viewer.standing.oversees(action):
        raise Forbidden("Only this action's reviewers can mark its evidence as wrong.")
    if not any(shown.passage_id == passage_id and not shown.withheld for shown in viewer.view(action).evidence):
        raise NotFound("This action cites no such passage.")
    mark_wrong_evidence(query=action.evidence["query"], passage_ids=[passage_id], actor=user)
    events.record(action, "action.evidence_marked", actor=user, note={"passage_ids": [passage_id]})
