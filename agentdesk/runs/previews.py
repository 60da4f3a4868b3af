"""The step that asks the gate what a write would come to. Its result holds only what the user may see."""

from agentdesk.chat.models import Step, StepStatus
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import say
from agentdesk.planning import steps
from agentdesk.runs import calls, derivation
from agentdesk.runs.progress import Progress
from agentdesk.runs.run_state import RunState
from approvals.gate.previews import preview_as_read
from approvals.models import Action, Status
from approvals.text.basis import Basis
from approvals.text.sentences import Denial

_WOULD = {
    Status.APPROVED: "run at once",
    Status.AWAITING_CONFIRMATION: "wait for the user to confirm it",
    Status.AWAITING_REVIEW: "wait for a reviewer",
    Status.DRAFTED: "be drafted, for a person to carry out",
    Status.DENIED: "be refused",
}


def preview_step(state: RunState, step: Step, spec: steps.Preview) -> Progress:
    tool = calls.tool_named(spec.tool)
    proposal = calls.proposal_for(state, step, tool, {**spec.arguments, **step.secrets()})
    try:
        with calls.turn_at(tool.connector):
            previewed = preview_as_read(proposal)
    except Denial as denial:
        why = Explained(str(denial), say("request.denied")) if state.user.is_customer else str(denial)
        return Progress(StepStatus.DENIED, detail=why)
    view = previewed.view
    value = {
        "note": "This is only a preview. Nothing was proposed or changed.",
        "summary": view.summary,
        "it_would": _outcome(view.action),
        "reasons": view.told.reasons if view.action.is_unreadable else view.reasons,
        "changes": {each.path: {"before": each.before, "after": each.after} for each in view.changes},
        "state": view.state,
    }
    # The gate searched with no reader.
    rights = derivation.Rights(view.viewer, state.run.conversation)
    view.viewer.clearance.expect([Basis(passages=frozenset(view.action.passage_ids))])
    readable = [pk for pk in view.action.passage_ids if rights.allow(Basis(passages=frozenset([pk])))]
    return Progress(value=value, extras={"reads": previewed.reads}, fields={"passage_ids": readable})


def _outcome(action: Action) -> str:
    review_follows = action.status == Status.AWAITING_CONFIRMATION and bool(action.requirements)
    return _WOULD[Status(action.status)] + ", and then for a reviewer" * review_follows
