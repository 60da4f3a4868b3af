"""Where the gate's answer differs from what a case expects."""

from collections.abc import Iterator
from typing import Any

from agentdesk.workspace.cases.playing import Answer
from agentdesk.workspace.cases.spec import Case, Expectation
from agentdesk.workspace.problems import Problem
from agentdesk.workspace.writing import brief
from approvals.contract import paths
from approvals.models import Status

_BROKEN = (
    "It is denied only because the policy could not be worked out. "
    "Give what is missing, or repair the policy. If the case means this, write `broken: true`."
)
_NEEDS_RESULT = "This read is allowed, but it checks or filters its reply. Give that reply as `result`."
_NOT_SENT = "A case sends nothing, so a write that needs nobody is `approved`."


def differences(case: Case, answer: Answer) -> list[Problem]:
    expect = case.expect
    if why := _other_status(expect, answer):
        return [Problem(("expect", "status"), why)]
    if answer.is_broken != expect.broken:
        return [Problem(("expect",), _BROKEN if answer.is_broken else "Nothing is broken.")]
    return [Problem(("expect", key), why) for key, why in _other_details(expect, answer)]


def _other_status(expect: Expectation, answer: Answer) -> str:
    if answer.status == expect.status or (answer.status, expect.status) == (Status.SUCCEEDED, Status.APPROVED):
        return ""
    said = f"Expected {expect.status}, but it is {answer.status}."
    if answer.rehearsal and (answer.status, expect.status) == (Status.APPROVED, Status.SUCCEEDED):
        return f"{said} {_NOT_SENT if answer.rehearsal.action.writes else _NEEDS_RESULT}"
    return said


def _other_details(expect: Expectation, answer: Answer) -> Iterator[tuple[str, str]]:
    for part in expect.reason:
        if not any(part.casefold() in reason.casefold() for reason in answer.reasons):
            yield "reason", f"No reason holds “{part}”."
    for key, wanted, found in (("rule", expect.rule, answer.rules), ("limit", expect.limit, answer.limits)):
        if not set(wanted) <= set(found):
            yield key, _instead(wanted, found)
    if expect.reviewers is not None and set(expect.reviewers) != set(answer.reviewers):
        yield "reviewers", _instead(expect.reviewers, answer.reviewers)
    if expect.quorum not in (None, answer.quorum):
        yield "quorum", _instead(expect.quorum, answer.quorum)
    changes = {path: after for path, after in answer.changes.items() if path in expect.changes}
    if changes.keys() != expect.changes.keys() or any(paths.differences(expect.changes, changes)):
        yield "changes", _instead(expect.changes, answer.changes)
    if "result" in expect.model_fields_set and any(paths.differences(expect.result, answer.result)):
        yield "result", _instead(expect.result, answer.result)


def _instead(wanted: Any, found: Any) -> str:
    return f"Expected {brief(wanted)}, but it is {brief(found)}."
