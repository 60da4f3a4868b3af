"""Several calls in a row, tried on live records as the earlier writes would leave them. Only reads are sent.

Nothing is stored or reserved, so the caller puts the trial on record.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from agentdesk.core import snapshot
from agentdesk.core.expressions import Scope
from agentdesk.core.expressions.history_calls import Question
from agentdesk.core.models import User
from approvals import gate
from approvals.contract import paths, screening
from approvals.contract.facts import Facts
from approvals.contract.identity import Identity
from approvals.contract.reading import Reader, Record, Snapshot
from approvals.display.presentation import ActionView, Viewer
from approvals.gate import admission
from approvals.gate.assessment import Assessment, Findings, assess
from approvals.gate.proposals import Proposal
from approvals.gate.surroundings import Surroundings
from approvals.models import Action, Status
from approvals.policy import history, limits
from connectors.models import Tool


@dataclass(frozen=True)
class Tried:
    view: ActionView
    """Of an unsaved action. A read is `succeeded` if it was made, and stays `approved` if the viewer may not see it."""
    predicted_by: list[str]
    """The earlier writes whose predicted changes are in the records that it read."""
    unsettled_by: list[str]
    """Those that may change these records in a way that cannot be predicted."""


@dataclass(frozen=True)
class _Write:
    name: str
    connector_id: int
    record: Identity | None = None
    """None if it could be any of the connector's."""
    read_by: str = ""
    changes: Mapping[str, Any] = field(default_factory=dict)
    """By path in the reply of the tool `read_by`."""

    def touches(self, tool: Tool, record: Identity) -> bool:
        if self.record is None:
            return tool.connector_id == self.connector_id
        places = self.record.within.keys() & record.within.keys()
        is_elsewhere = any(set(self.record.within[place]).isdisjoint(record.within[place]) for place in places)
        return not (is_elsewhere or set(self.record.keys).isdisjoint(record.keys))


class Foresight(Surroundings):
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self._writes: list[_Write] = []
        self._actions: list[Action] = []
        self._shares: list[tuple[limits.Share, set[str]]] = []
        self._predicted_by: list[str] = []
        self._unsettled_by: list[str] = []

    def reader(self, user: User, base: Scope) -> Reader:
        return _ForeseeingReader(user, base, self)

    def answers(self, asked: list[Question], action: Action, now: datetime) -> history.Answers:
        found = super().answers(asked, action, now)
        for question in asked:
            earlier = (each for each in self._actions if each.tool_name in question.tools)
            found[question.key]["count"] += sum(
                "record" not in question.scopes or _share_a_record(each, action) for each in earlier
            )
        return found

    @snapshot.pinned()
    def attempt(self, proposal: Proposal, *, name: str) -> Tried:
        """`name` is what later calls know a write by. Raises InvalidInput and Busy, as the gate does."""
        tool, self._predicted_by = proposal.tool, []
        self._unsettled_by = [each.name for each in self._writes if each.touches(tool, Identity())]
        assessment = assess(proposal, self)
        action, findings = assessment.action, assessment.findings
        if findings:
            admission.rule(action, findings, limits.exceeded(action, self._with_earlier_shares(assessment)))
            if tool.writes and action.is_open:
                self._note(assessment, name)
            elif action.status == Status.APPROVED and self.viewer.could_read(action, tool.name, action.arguments, None):
                self._read(action, findings)
        if tool.writes and not action.is_open and self._unsettled_by:
            self.pass_over(tool, name=name)
        return Tried(
            self.viewer.view(action), [*dict.fromkeys(self._predicted_by)], [*dict.fromkeys(self._unsettled_by)]
        )

    def pass_over(self, tool: Tool, *, name: str) -> None:
        """Take note of a write that may happen, though nothing is known of it."""
        self._writes.append(_Write(name, tool.connector_id))

    def foreseen(self, tool: Tool, record: Record) -> Record:
        body = record.body
        for write in (each for each in self._writes if each.touches(tool, record.identity)):
            is_predicted = bool(write.changes) and write.read_by == tool.name
            (self._predicted_by if is_predicted else self._unsettled_by).append(write.name)
            for path, value in write.changes.items() if is_predicted else ():
                body = paths.put(body, path, value)
        return replace(record, body=body)

    def _read(self, action: Action, findings: Findings) -> None:
        findings.shares = []  # It would otherwise be counted under the record that it returns.
        fields = gate.perform_read(action, findings)
        # A refusal by a check on the reply tells of a record that may be for the requester's eyes alone.
        if fields["status"] == Status.DENIED and action.requester_id != self.viewer.user.pk:
            is_missing = fields["reasons"] == [screening.not_found(findings.facts).stored()]
            if screening.ownership_check(findings.facts.contract) and not is_missing:
                return
        vars(action).update(fields)

    def _with_earlier_shares(self, assessment: Assessment) -> list[limits.Share]:
        """Each of the call's shares, with what the earlier writes would have added to the same total."""
        return [
            replace(share, amount=share.amount + sum(each.amount for each, its in self._shares if its & totals))
            for share, totals in _shares_of(assessment)
        ]

    def _note(self, assessment: Assessment, name: str) -> None:
        action, findings = assessment.action, assessment.findings
        assert findings is not None
        tool = findings.facts.tool
        self._actions.append(action)
        self._shares += _shares_of(assessment)
        if not action.lookups:
            self.pass_over(tool, name=name)
        # A prediction is made from the state, so one that the viewer may not see must not reach a later call.
        known = {} if self._unsettled_by else self.viewer.view(action).raw_changes
        changed = {path.partition(".")[0] for path in action.changes}
        for lookup in (each for each in action.lookups if each["name"] in changed or not changed):
            changes = {
                path.partition(".")[2]: change["after"]
                for path, change in known.items()
                if path.partition(".")[0] == lookup["name"] and not lookup["many"]
            }
            for record in assessment.identities[lookup["name"]]:
                self._writes.append(_Write(name, tool.connector_id, record, lookup["tool"], changes))


def _share_a_record(one: Action, other: Action) -> bool:
    return bool({*one.records} & {*other.own_records} or {*one.own_records} & {*other.records})


def _shares_of(assessment: Assessment) -> list[tuple[limits.Share, set[str]]]:
    """Each with the names of the totals that it adds to."""
    return [
        (share, set(limits.reservation_of(share.limit_id, share.spec, assessment.action, share.records).buckets))
        for share in (assessment.findings.shares if assessment.findings else ())
    ]


class _ForeseeingReader(Reader):
    def __init__(self, user: User, base: Scope, foresight: Foresight) -> None:
        super().__init__(user, base)
        self._foresight = foresight

    def call(self, facts: Facts, snapshot: Snapshot, *, whole: bool = False) -> Record:
        return self._foresight.foreseen(facts.tool, super().call(facts, snapshot, whole=whole))
