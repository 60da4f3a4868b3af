"""The one way to call a tool."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.expressions import ExpressionError
from agentdesk.core.models import User
from agentdesk.core.prepared import insert, prepared
from agentdesk.core.values import clean
from approvals import deadlines, lifecycle, reviewers
from approvals.assessment import Assessment, Findings, assess, broken_contract, refuse
from approvals.contract import screening
from approvals.contract.reading import Missing, Unreadable
from approvals.execution.waking import wake_executor
from approvals.lines import Denial, Line
from approvals.masking import scrub
from approvals.models import Action, Effect, GatePass, Status
from approvals.models.actions import OPEN
from approvals.policy import limits
from approvals.policy.floors import NO_EVIDENCE, UNCHECKED, doubts
from approvals.policy.rules import Floor, Ruling, load_rules, rule_on
from approvals.proposals import Proposal
from approvals.visibility import Viewer

TRUNCATED = "This is only the first part of the reply. Narrow the request to see the rest."
_FIRST_STATUS = {
    Effect.ALLOW: Status.APPROVED,
    Effect.CONFIRM: Status.AWAITING_CONFIRMATION,
    Effect.REVIEW: Status.AWAITING_REVIEW,
    Effect.DRAFT: Status.DRAFTED,
    Effect.DENY: Status.DENIED,
}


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


def propose(proposal: Proposal) -> Action:
    """Put a call through the gate and store it. An allowed read runs at once; an allowed write goes to a worker.

    This calls other systems, so never call it inside a transaction.
    """
    return _pass(proposal, keep_reads=True)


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


def preview(proposal: Proposal) -> Action:
    """What the gate would say now, as an unsaved action. It reads live state, and changes and reserves nothing."""
    assessment = assess(proposal)
    if findings := assessment.findings:
        _rule(assessment.action, findings, limits.exceeded(assessment.action, findings.shares))
    return assessment.action


@transaction.atomic
def store(assessment: Assessment) -> Action:
    """Reserve, rule and save, for a caller that has more to change in the same transaction."""
    return _save(assessment.action, _reserve_and_rule(assessment))


def pass_of(action: Action, findings: Findings, floors: list[Floor], ruling: Ruling) -> GatePass:
    secrets = action.secrets()
    return GatePass(
        action=action,
        effect=ruling.effect,
        reasons=scrub([reason.stored() for reason in ruling.reasons], secrets),
        rule_versions=ruling.rule_versions,
        matched=list(ruling.matched),
        shadow_effect=ruling.shadow_effect,
        context={**scrub(clean(findings.scope.variables), secrets), "now": findings.scope.variables["now"].isoformat()},
        floors=[asdict(floor) for floor in floors],
    )


def proposed_under(proposal: Proposal) -> UUID | None:
    """The action that this requester has already proposed under the same key."""
    return _keyed(proposal.requester, proposal.key).first() if proposal.key else None


@prepared
def _keyed(requester: User, key: str) -> QuerySet[Action, UUID]:
    keyed = Action.objects.exclude(request_key="")  # Said outright, so that the partial index always applies.
    return keyed.filter(requester=requester.pk, request_key=key).values_list("pk", flat=True)


@prepared
def _twins(intent: str, since: datetime) -> QuerySet[Action]:
    applied = Q(status=Status.SUCCEEDED) | Q(warnings__has_key="late_reply")
    return Action.objects.filter(Q(status__in=OPEN) | (applied & Q(finished_at__gt=since)), intent=intent)


def _pass(proposal: Proposal, *, keep_reads: bool, may_wait: bool = True) -> Action:
    if earlier := _earlier(proposal):
        return earlier
    assessment = assess(proposal)
    try:
        return store(assessment) if proposal.tool.writes else _run_read(assessment, keep=keep_reads, may_wait=may_wait)
    except IntegrityError:
        if earlier := _earlier(proposal):  # The same key arrived twice at once.
            return earlier
        raise


def _earlier(proposal: Proposal) -> Action | None:
    earlier = Action.objects.get(pk=found) if (found := proposed_under(proposal)) else None
    if earlier and (earlier.agent_name, earlier.tool_name) != (proposal.agent.name, proposal.tool.name):
        raise Conflict("This key was already used for a call to another tool, or through another agent.")
    return earlier


def _reserve_and_rule(assessment: Assessment) -> GatePass | None:
    action, findings = assessment.action, assessment.findings
    if findings is None:
        return None
    gate_pass = _rule(action, findings, limits.reserve(action, findings.shares))
    if findings.shares and action.status == Status.DENIED:
        limits.release(action.pk)
    return gate_pass


def _rule(action: Action, findings: Findings, over_limit: list[Floor]) -> GatePass:
    floors = [*findings.floors, *over_limit]
    ruling = rule_on(findings.scope, load_rules(), floors, findings.facts.tool.parameters)
    gate_pass = pass_of(action, findings, floors, ruling)
    if ruling.effect == Effect.DENY or (ruling.effect == Effect.DRAFT and not action.writes):
        refuse(action, Status.DENIED, list(ruling.reasons))
        return gate_pass
    action.effect, action.status, action.reasons = ruling.effect, _FIRST_STATUS[ruling.effect], list(gate_pass.reasons)
    if action.editor_id and action.status == Status.AWAITING_REVIEW:
        action.status = Status.AWAITING_CONFIRMATION
    if action.writes:
        action.warnings = _warnings(action)
        action.reasons += [] if action.lookups else [Line(UNCHECKED).stored()]
    fields = reviewers.fields_for(ruling.requirements, findings.facts.contract, escalated=False)
    for name, value in {**fields, **deadlines.fields_for(action, ruling, findings.facts.contract)}.items():
        setattr(action, name, value)
    return gate_pass


def _warnings(action: Action) -> dict[str, str]:
    warnings = {f"origin:{name}": warning for name, warning in doubts(action)}
    if action.evidence and not action.evidence["sufficient"]:
        warnings["evidence"] = NO_EVIDENCE
    recent = timezone.now() - timedelta(seconds=settings.ACTION_DUPLICATE_SECONDS)
    if _twins(action.intent, recent).exists():
        warnings["duplicate"] = "Possible duplicate: the same request is already waiting, or has just run."
    return warnings


def _run_read(assessment: Assessment, *, keep: bool, may_wait: bool) -> Action:
    action, findings = assessment.action, assessment.findings
    gate_pass = None
    if findings:
        with transaction.atomic() if findings.shares else nullcontext():
            gate_pass = _reserve_and_rule(assessment)
            if action.is_open and action.status != Status.APPROVED:
                if may_wait:
                    return _save(action, gate_pass)
                refuse(action, Status.DENIED, [Line(**reason) for reason in action.reasons])
                limits.release(action.pk)
            if findings.shares:
                limits.spend(action.pk)
        if action.status == Status.APPROVED:
            for name, value in perform_read(action, findings).items():
                setattr(action, name, value)
    if keep:
        return _save(action, gate_pass)
    _record(action, gate_pass, "read")
    return action


def perform_read(action: Action, findings: Findings) -> Mapping[str, Any]:
    """Send a read that the gate has cleared, and return the action's final fields."""
    done = {"finished_at": timezone.now(), "expires_at": None, "remind_at": None, "escalate_at": None}
    try:
        record = findings.reader.call(findings.facts, findings.snapshot)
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
    return {**done, "status": Status.SUCCEEDED, "result": scrub(record.body, action.secrets()), "warnings": warnings}


@transaction.atomic(savepoint=False)
def _save(action: Action, gate_pass: GatePass | None) -> Action:
    if action.status == Status.APPROVED:
        action.due_at, action.approved_at = Now(), timezone.now()
        wake_executor(action.pk)
    insert(action)
    if gate_pass:
        insert(gate_pass)
    _record(action, gate_pass, "action.proposed")
    lifecycle.announce(action, action.status, action.editor or action.requester)
    return action


def _record(action: Action, gate_pass: GatePass | None, kind: str) -> None:
    note = {
        "status": action.status,
        "agent": action.agent_name,
        "channel": action.channel,
        "outside_agent": action.outside_agent,
        "request": action.request_text,
        "arguments": action.arguments,
        "origins": action.origins,
        "reasons": lifecycle.public_reasons(action),
        "warnings": action.warnings,
        "rule_versions": gate_pass.rule_versions if gate_pass else {},
        "passage_ids": action.passage_ids,
        "undoes": action.undoes_id,
        "replaces": action.replaces_id,
        "restricted": {"watched": action.watched, "changes": action.changes, "result": action.result},
    }
    refs = [f"rule:{rule_id}" for rule_id in (gate_pass.matched if gate_pass else [])]
    refs += [f"documentversion:{version_id}" for version_id in action.evidence.get("version_ids", [])]
    lifecycle.record(action, kind, actor=action.editor or action.requester, note=note, refs=refs)
