"""The gate's second half: ruling on an assessed call, and putting the outcome on record."""

from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError
from agentdesk.core.rows import insert, query
from agentdesk.core.values import clean
from approvals.gate import events
from approvals.gate.assessment import Assessment, Findings, broken_contract, refuse
from approvals.gate.disclosure import consent
from approvals.gate.events import wake_executor
from approvals.gate.floors import NO_EVIDENCE, UNCHECKED, doubts, warnings_of
from approvals.models import Action, Effect, GatePass, Status
from approvals.models.actions import OPEN
from approvals.policy import history, limits, remembering, reviewers, rights
from approvals.policy.rules import Floor, Ruling, rule_on, rules_for
from approvals.text import listing
from approvals.text.masking import scrub
from approvals.text.sentences import Denial, Sentence
from connectors import amounts
from connectors.finding import tool_by_id
from connectors.names import last_rename

_FIRST_STATUS = {
    Effect.ALLOW: Status.APPROVED,
    Effect.CONFIRM: Status.AWAITING_CONFIRMATION,
    Effect.REVIEW: Status.AWAITING_REVIEW,
    Effect.DRAFT: Status.DRAFTED,
    Effect.DENY: Status.DENIED,
}
_RENAMED = "An admin renamed or changed something while this was being checked. Ask again."
_TWINS = """
    SELECT 1 FROM approvals_action WHERE intent = %s AND (
        status = ANY(%s::text[])
        OR finished_at > %s AND undo_status <> 'undone'
            AND (status = 'succeeded' OR warnings ?| '{late_reply, unverified}')
    ) LIMIT 1
"""


def reserve_and_rule(assessment: Assessment) -> GatePass | None:
    action, findings = assessment.action, assessment.findings
    if findings is None:
        return None
    gate_pass = rule(action, findings, reserve(action, findings))
    refuse_if_renamed(action, findings)
    if findings.shares and action.status == Status.DENIED:
        limits.release(action.pk)
    return gate_pass


def has_old_names(action: Action, findings: Findings) -> bool:
    """The rules and the earlier actions go by the new names, and would miss such a call. Ask after the ruling."""
    if findings.last_rename != last_rename() or rights.names_another(action):
        return True
    # The caller loaded the tool before the checks began.
    held = findings.facts.tool
    saved = tool_by_id(held.pk) or held
    return (held.record_type, held.contract) != (saved.record_type, saved.contract)


def refuse_if_renamed(action: Action, findings: Findings) -> None:
    if has_old_names(action, findings):
        refuse(action, Status.DENIED, [Sentence(_RENAMED).for_everyone()])


def reserve(action: Action, findings: Findings) -> list[Floor]:
    """By the limits and the earlier actions as they are now, since either may have changed during the reads."""
    if action.writes and remembering.asked_of(findings.facts):
        history.wait_for_turn(action)
    try:
        findings.remember(action)
        findings.shares = [] if findings.unmet else limits.shares_of(findings.scope, findings.snapshot.records.main)
    except ExpressionError as error:
        return [Floor(Effect.DENY, broken_contract(error).whole)]
    except Denial as broken:
        return [Floor(Effect.DENY, str(broken))]
    return limits.reserve(action, findings.shares)


def ruling_on(action: Action, findings: Findings, floors: list[Floor]) -> Ruling:
    if findings.unmet:
        return Ruling(Effect.DENY, tuple(findings.unmet.reasons), (), {}, ())
    return rule_on(findings.scope, rules_for(action.tool_name), floors, amounts.schema_of(findings.facts.tool))


def rule(action: Action, findings: Findings, over_limit: list[Floor]) -> GatePass:
    floors = [*findings.floors, *over_limit]
    ruling = ruling_on(action, findings, floors)
    gate_pass = pass_of(action, findings, floors, ruling)
    if ruling.effect == Effect.DENY or (ruling.effect == Effect.DRAFT and not action.writes):
        refuse(action, Status.DENIED, list(ruling.reasons))
        return gate_pass
    action.effect, action.status, action.reasons = ruling.effect, _FIRST_STATUS[ruling.effect], list(gate_pass.reasons)
    if ruling.needs_requester:
        action.status = Status.AWAITING_CONFIRMATION
    if action.writes:
        action.warnings = {**_warnings(action), **warnings_of(floors)}
        action.reasons += [] if action.lookups else [Sentence(UNCHECKED).stored()]
    action.warnings |= consent.warnings(action)
    fields = reviewers.fields_for(ruling.requirements, findings.facts.contract, escalated=False)
    for name, value in {**fields, **reviewers.deadlines_for(action, ruling, findings.facts.contract)}.items():
        setattr(action, name, value)
    return gate_pass


def pass_of(action: Action, findings: Findings, floors: list[Floor], ruling: Ruling) -> GatePass:
    secrets = action.secrets()
    floors = [*floors, Floor(Effect.DENY, str(findings.unmet))] if findings.unmet else floors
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


@transaction.atomic(savepoint=False)
def save(action: Action, gate_pass: GatePass | None) -> Action:
    if action.status == Status.APPROVED:
        action.due_at, action.approved_at = Now(), timezone.now()
        wake_executor(action.pk)
    action.known_reviewers = reviewers.roster(action)["known_reviewers"]
    vars(action).update(listing.fields_for(action))
    insert(action)
    if gate_pass:
        insert(gate_pass)
    record(action, gate_pass, "action.proposed")
    events.announce(action, action.status, action.editor or action.requester)
    return action


def record(action: Action, gate_pass: GatePass | None, kind: str) -> None:
    note = {
        "status": action.status,
        "agent": action.agent_name,
        "channel": action.channel,
        "outside_agent": action.outside_agent,
        "request": action.request_text,
        "arguments": action.arguments,
        "origins": action.origins,
        "reasons": events.public_reasons(action),
        "warnings": action.warnings,
        "rule_versions": gate_pass.rule_versions if gate_pass else {},
        "passage_ids": action.passage_ids,
        "undoes": action.undoes_id,
        "replaces": action.replaces_id,
        "restricted": {"watched": action.watched, "changes": action.changes, "result": action.result},
    }
    refs = [f"rule:{rule_id}" for rule_id in (gate_pass.matched if gate_pass else [])]
    refs += [f"documentversion:{version_id}" for version_id in action.evidence.get("version_ids", [])]
    events.record(action, kind, actor=action.editor or action.requester, note=note, refs=refs)


def _warnings(action: Action) -> dict[str, str]:
    warnings = {f"origin:{name}": warning for name, warning in doubts(action)}
    if action.evidence and not action.evidence["sufficient"]:
        warnings["evidence"] = NO_EVIDENCE
    recent = timezone.now() - timedelta(seconds=settings.ACTION_DUPLICATE_SECONDS)
    if query(_TWINS, [action.intent, list(OPEN), recent]):
        warnings["duplicate"] = "Possible duplicate: the same request is already waiting, or has just run."
    return warnings
