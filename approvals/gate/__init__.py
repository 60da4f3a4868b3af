"""The one way to call a tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone
from psycopg.errors import ForeignKeyViolation

from agentdesk.core import audit, snapshot
from agentdesk.core.errors import Busy, Conflict, InvalidInput
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.rows import query
from approvals.contract import records, screening
from approvals.contract.reading import Missing, Unreadable
from approvals.display.presentation import Viewer
from approvals.gate import admission
from approvals.gate.assessment import Assessment, Findings, assess, broken_contract, refuse
from approvals.gate.disclosure import consent
from approvals.gate.proposals import Proposal
from approvals.models import Action, Status
from approvals.policy import limits
from approvals.text.masking import scrub
from approvals.text.sentences import Denial, Sentence

TRUNCATED = "This is only the first part of the reply. Narrow the request to see the rest."

# An empty key is ruled out in so many words, so that the partial index always applies.
_KEYED = f"""
    SELECT (SELECT id FROM approvals_action WHERE requester_id = %s AND request_key = %s AND request_key <> ''),
        {snapshot.GENERATION}
"""


@dataclass(frozen=True)
class Reading:
    status: Status | str
    """`succeeded`, `denied` or `failed`; or a waiting status, when a rule asks for a person."""
    body: Any
    reasons: list[str]
    """Why it did not succeed, or else any warning about the body."""
    read_at: datetime
    action: Action | None
    """Only when it waits for a person. Its `result` is the body, once it has succeeded."""

    unreadable: bool = False
    """The target gave no answer, so asking again later may work."""

    @property
    def ok(self) -> bool:
        return self.status == Status.SUCCEEDED


@snapshot.pinned()
def propose(proposal: Proposal) -> Action:
    """Put a call through the gate and store it. An allowed read runs at once; an allowed write goes to a worker.

    This calls other systems, so never call it inside a transaction. If one is busy, it stores nothing and raises Busy.
    """
    return _pass(proposal, keep_reads=True)


@snapshot.pinned()
def read(proposal: Proposal, *, may_wait: bool = True) -> Reading:
    """The same gate for a read, which is audited but leaves no action unless a rule asks for a person.

    For a caller that cannot wait, a read that needs a person is denied.
    """
    if proposal.tool.writes:
        raise InvalidInput(f"{proposal.tool.name} changes things, so it must be proposed.")
    action = _pass(proposal, keep_reads=False, may_wait=may_wait)
    view = Viewer(proposal.requester).view(action)
    reasons = view.warnings if action.status == Status.SUCCEEDED else view.reasons
    return Reading(
        action.status,
        action.result,
        reasons,
        timezone.now(),
        None if action._state.adding else action,
        action.is_unreadable,
    )


@snapshot.pinned()
def preview(proposal: Proposal) -> Action:
    """What the gate would say now, as an unsaved action. It reads live state, and changes and reserves nothing."""
    assessment = assess(proposal)
    if findings := assessment.findings:
        admission.rule(assessment.action, findings, limits.exceeded(assessment.action, findings.shares))
    return assessment.action


def spelt_as(proposal: Proposal, earlier: Sequence[Action]) -> list[dict[str, Any]]:
    """The proposal's arguments beside each earlier call: a record that both name is spelt as that call spelt it."""
    findings = assess(proposal).findings if any(action.lookups for action in earlier) else None
    found = findings.snapshot.records if findings else records.Records()
    return [{**proposal.arguments, **records.respellings(found, proposal.arguments, action)} for action in earlier]


@audit.atomic()
def store(assessment: Assessment) -> Action:
    """Reserve, rule and save, for a caller that has more to change in the same transaction."""
    return admission.save(assessment.action, admission.reserve_and_rule(assessment))


def proposed_under(proposal: Proposal) -> UUID | None:
    """The action that this requester has already proposed under the same key."""
    [(found, generation)] = query(_KEYED, [proposal.requester.pk, proposal.key])
    snapshot.notice(generation)
    return found  # type: ignore[no-any-return]


def _pass(proposal: Proposal, *, keep_reads: bool, may_wait: bool = True) -> Action:
    if not proposal.is_first_try and (earlier := _earlier(proposal)):
        return earlier
    assessment = assess(proposal)
    try:
        return store(assessment) if proposal.tool.writes else _run_read(assessment, keep=keep_reads, may_wait=may_wait)
    except IntegrityError as error:
        if earlier := _earlier(proposal):  # The same key arrived twice at once.
            return earlier
        if isinstance(error.__cause__, ForeignKeyViolation):
            raise Busy("Its tool, its agent or a limit was removed meanwhile. Nothing was stored.") from None
        raise


def _earlier(proposal: Proposal) -> Action | None:
    earlier = Action.objects.get(pk=found) if (found := proposed_under(proposal)) else None
    if earlier and (earlier.agent_name, earlier.tool_name) != (proposal.agent.name, proposal.tool.name):
        raise Conflict("This key was already used for a call to another tool, or through another agent.")
    return earlier


def _run_read(assessment: Assessment, *, keep: bool, may_wait: bool) -> Action:
    action, findings = assessment.action, assessment.findings
    gate_pass = None
    if consent.was_asked_first(action):
        if may_wait:
            return admission.save(action, None)
        refuse(action, Status.DENIED, [Sentence(**reason) for reason in action.reasons])
    if findings:
        with transaction.atomic():
            gate_pass = admission.reserve_and_rule(assessment)
            if action.is_open and action.status != Status.APPROVED:
                if may_wait:
                    return admission.save(action, gate_pass)
                refuse(action, Status.DENIED, [Sentence(**reason) for reason in action.reasons])
                limits.release(action.pk)
            if findings.shares:
                limits.spend(action.pk)
        if action.status == Status.APPROVED:
            try:
                fields = perform_read(action, findings)
            except Busy:
                limits.release(action.pk)
                raise
            for name, value in fields.items():
                setattr(action, name, value)
    if keep:
        return admission.save(action, gate_pass)
    admission.record(action, gate_pass, "read")
    return action


def perform_read(action: Action, findings: Findings) -> Mapping[str, Any]:
    """Send a read that the gate has cleared, and return the action's final fields. Raises Busy."""
    done: dict[str, Any] = {"finished_at": timezone.now(), "expires_at": None, "remind_at": None, "escalate_at": None}
    try:
        record = findings.reader.call(findings.facts, findings.snapshot)
        limits.settle_read(action, findings.shares, record.identity)
    except Busy:
        raise
    except ExpressionError as error:
        return {**done, "status": Status.DENIED, "reasons": [broken_contract(error).stored()]}
    except Denial as denial:
        is_plainly_missing = isinstance(denial, Missing) and not screening.ownership_check(findings.facts.contract)
        status = Status.FAILED if is_plainly_missing or isinstance(denial, Unreadable) else Status.DENIED
        return {
            **done,
            "status": status,
            "is_unreadable": isinstance(denial, Unreadable),
            "reasons": scrub([line.stored() for line in denial.reasons], action.secrets()),
        }
    warnings = {"truncated": TRUNCATED} if record.truncated else {}
    done["main_records"] = [record.identity.stored()]
    done["records"] = list(dict.fromkeys([*action.records, *record.identity.keys]))
    return {**done, "status": Status.SUCCEEDED, "result": scrub(record.body, action.secrets()), "warnings": warnings}
