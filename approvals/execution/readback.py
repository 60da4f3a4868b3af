"""Reading the records again after a write, to check it or to prove it."""

from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from agentdesk.core.expressions import ExpressionError
from approvals import binding, drift, lifecycle
from approvals.contract.reading import Reader, Snapshot
from approvals.contract.spec import contract_of
from approvals.lines import Denial
from approvals.masking import scrub
from approvals.models import Action, Attempt

DISAGREES = "Afterwards, the record was not as this action predicted. Check it."
UNREAD = "The record could not be read afterwards, so the change was not checked."


def read(action: Action) -> Snapshot:
    return Reader(action.requester, binding.setting_of(action, timezone.now())).again(action.lookups, action.state)


def contradictions(changes: Mapping[str, Any], after: Any) -> list[dict[str, Any]]:
    """`before` is what was predicted, and `after` what was found."""
    return drift.between(
        {path: change["after"] for path, change in changes.items()}, drift.changed_fields(changes, after)
    )


def check(action: Action, attempt: Attempt | None, after: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The action's fields for what the read-back shows. This never fails, since the write has happened."""
    try:
        after = read(action).state if after is None else after
    except (Denial, ExpressionError):
        return {"warnings": {**action.warnings, "unread": UNREAD}}
    shown = scrub(after, action.secrets())
    found = contradictions((attempt or action).changes, shown)
    verify = contract_of(action.tool).verify if action.tool else None
    if found or (verify and not _holds(verify, action, attempt, after)):
        return {"after": shown, "differences": found, "warnings": {**action.warnings, "readback": DISAGREES}}
    return {"after": shown}


def flag(action: Action) -> None:
    """Report a read-back that disagreed, in the transaction that stores it."""
    if "readback" in action.warnings:
        lifecycle.report(
            action, "flagged", note={"warning": DISAGREES, "restricted": {"differences": action.differences}}
        )


def proof_of(action: Action) -> str | None:
    """The tool's proof, unless it would now be read from another place or mean something else."""
    if action.tool is None or binding.changed(action, binding.tool_parts(action.tool, action.requester)):
        return None
    return contract_of(action.tool).proof


def prove(action: Action, attempt: Attempt) -> Mapping[str, Any] | None:
    """The read-back, if it proves the action applied. No proof is not a failure: the request may still land."""
    if (proof := proof_of(action)) is None:
        return None
    try:
        after = read(action).state
    except (Denial, ExpressionError):
        return None
    return after if _holds(proof, action, attempt, after) else None


def _holds(condition: str, action: Action, attempt: Attempt | None, after: Mapping[str, Any]) -> bool:
    assert action.tool is not None
    facts = binding.facts_of(action, action.tool, binding.setting_of(action, timezone.now()))
    try:
        scope = facts.learn((attempt or action).state).over(condition)
        return scope.plus(after=after, result=attempt.reply if attempt else None).holds(condition)
    except ExpressionError:
        return False
