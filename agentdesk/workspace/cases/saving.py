"""An action as a file of one case, made only of what one person may see of it."""

import json
from collections.abc import Iterator
from typing import Any

from agentdesk.core import audit, snapshot
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput
from agentdesk.workspace.cases import playing
from agentdesk.workspace.cases.copying import Written, given_in
from agentdesk.workspace.cases.playing import Answer
from agentdesk.workspace.cases.spec import Case
from agentdesk.workspace.writing import dump
from approvals import stops
from approvals.contract.spec import contract_of
from approvals.display.presentation import ActionView
from approvals.gate.rehearsal import NotGiven
from approvals.models import Action, Status
from approvals.text.sentences import ERASED

_HEAD = """\
# Run it with `agentdesk test`, beside the output of `agentdesk export` saved as workspace.yaml.
# It holds copies of live records. Take out any personal data before you commit it.
"""
_DIFFERS = """\
# The gate answered otherwise at the time. Either the policy has changed, or it went by something
# that this case does not hold. The case expects today's answer to what it does hold.
"""


@snapshot.pinned()
def as_case(view: ActionView) -> str:
    """It expects what the gate says to it today, so it holds against today's workspace. Saving it is audited."""
    action = view.action
    if not view.sees_state or view.withheld:
        raise Forbidden("Only someone who may see all of its live state and details can save this as a case.")
    if action.tool is None or action.agent is None or action.summary == ERASED:
        raise Conflict("This cannot be saved as a case, because its tool, its agent or its content is gone.")
    if stops.reason(tool=action.tool, agent_name=action.agent.name):
        raise Conflict("This cannot be saved as a case while a stop switch holds it up.")
    case, answer, is_as_recorded = _closest(action, given_in(view))
    asked = {"user": action.requester.username, "agent": case["agent"], "tool": case["tool"]}
    audit.record(
        "case.saved",
        actor=view.viewer.user,
        payload={**asked, "status": answer.status},
        action_id=None if action._state.adding else action.pk,
        refs=[audit.ref(action.tool), audit.ref(action.requester)],
    )
    written = {"name": f"{view.summary}: {answer.status.replace('_', ' ')}", **case, "expect": _expectation(answer)}
    file = {"workspace": "workspace.yaml", "cases": [json.loads(json.dumps(written))]}  # With no subclass of str.
    return _HEAD + ("" if is_as_recorded else _DIFFERS) + dump(file)


def _closest(action: Action, given: Written) -> tuple[Written, Answer, bool]:
    """The first form that gets the recorded answer, or else the first that gets any."""
    played = []
    for case, is_guess in _forms(action, given):
        try:
            answer = playing.play(Case.model_validate({**case, "name": "saved", "expect": {"status": "denied"}}))
        except (NotGiven, InvalidInput):
            continue
        if _is_as_recorded(action, answer):
            return case, answer, True
        if not (is_guess or answer.is_broken or answer.status == "invalid"):
            played.append((case, answer, False))
    if not played:
        raise Conflict("This cannot be saved as a case, because the gate needs something for it that was not kept.")
    return played[0]


def _forms(action: Action, given: Written) -> Iterator[tuple[Written, bool]]:
    """Each with whether it is a guess."""
    assert action.tool is not None
    state = given.get("state", {})
    # What a read hides is not kept, so its own checks may have nothing to go by.
    screened = {key: value for key, value in given.items() if key != "result"}
    screened |= {"screened": list(state)} if state else {}
    yield from ((given, False), (screened, False))
    # Nothing is kept of a record that is missing or someone else's, and the gate says the same of both.
    unread = next(((name, read) for name, read in contract_of(action.tool).state.items() if name not in state), None)
    missing = {"state": {**state, unread[0]: [None] if unread[1].each else None}} if unread else {"result": None}
    yield from (({**given, **missing}, True), ({**screened, **missing}, True))


def _is_as_recorded(action: Action, answer: Answer) -> bool:
    """By the gate's first ruling on it. A read is ruled on before its reply is checked."""
    if answer.rehearsal is None:
        return False
    now, first = answer.rehearsal.action, action.passes.order_by("pk").first()
    if not action.writes and action.status in (Status.DENIED, Status.FAILED):
        return (now.status, now.reasons) == (action.status, action.reasons)
    then = first or action
    if now.status == Status.DENIED:
        return (now.effect, now.reasons) == (then.effect, then.reasons)
    return now.effect == then.effect and now.status != Status.FAILED


def _expectation(answer: Answer) -> dict[str, Any]:
    found = {
        "status": answer.status,
        "reason": answer.reasons if answer.status in (Status.DENIED, Status.FAILED) else None,
        "broken": answer.is_broken,
        "rule": answer.rules,
        "limit": answer.limits,
        "reviewers": answer.reviewers,
        "quorum": answer.quorum,
        "changes": {} if answer.status == Status.DENIED else _lasting_changes(answer),
    }
    return {key: value for key, value in found.items() if value}


def _lasting_changes(answer: Answer) -> dict[str, Any]:
    """Without those that hold the action's key, which is another in every run."""
    assert answer.rehearsal is not None
    return {path: after for path, after in answer.changes.items() if answer.rehearsal.action.key not in str(after)}
