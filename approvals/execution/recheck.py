"""The re-check, on fresh reads: lost rights, then a changed digest, then `requires` and the rules."""

from dataclasses import dataclass, replace

from django.utils import timezone

from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.plain import NOT_ALLOWED, Explained
from agentdesk.core.rows import insert
from approvals import stops
from approvals.actions import lifecycle
from approvals.contract import reading
from approvals.contract.facts import facts_of, setting_of
from approvals.contract.reading import Reader
from approvals.gate import admission, digests, drift
from approvals.gate.assessment import Findings, findings_of
from approvals.gate.floors import warnings_of
from approvals.models import Action, Effect, Status, Verdict
from approvals.policy import reviewers, rights
from approvals.policy.rules import Requirement, Ruling
from approvals.text.sentences import Denial, Sentence
from connectors.models import Tool
from connectors.names import last_rename
from retrieval.citations import Standing, standing

DOCUMENT_CHANGED = "A cited document was changed, though the cited passages still stand."
PASSAGE_GONE = "A cited passage of the policy was changed or withdrawn after this was proposed."
REREAD = "A cited document was read again after this was proposed. Its file has not changed."


class Stopped(Exception):
    """It must wait, as when a stop switch is on."""


class _Ruled(Denial):
    usual_words = NOT_ALLOWED


@dataclass
class NeedsReview(Exception):
    ruling: Ruling
    requirements: list[Requirement]
    confirmation_first: bool = False


def require_rights(action: Action) -> Tool:
    if refusal := rights.missing_right(action.requester, action.agent, action.tool):
        raise Denial(refusal)
    if (ended_at := action.requester.access_ended_at) and action.created_at <= ended_at:
        raise Denial(
            Explained(
                f"{action.requester.username} was deactivated after asking for this.",
                "Your account was deactivated after you asked for this.",
            )
        )
    assert action.tool is not None
    if stopped := stops.reason(tool=action.tool, agent_name=action.agent_name):
        raise Stopped(stopped)
    return action.tool


def require_rights_now(action: Action) -> Tool:
    """Reads take time, so this starts from the workspace as it is now. Call it inside the fence."""
    return require_rights(rights.with_parties(action))


def require_same_tool(action: Action, tool: Tool) -> None:
    if changed := digests.changed(action, digests.tool_parts(tool, action.requester)):
        raise drift.Stale(changed)


def examine(action: Action) -> Findings:
    """Everything that needs the network. Raises Denial, Stale, Unreadable or Stopped."""
    began_after, tool = last_rename(), require_rights(action)
    require_same_call(action, tool)
    return replace(examine_records(action, tool, reader_for(action)), last_rename=began_after)


def reader_for(action: Action) -> Reader:
    return Reader(action.requester, setting_of(action, timezone.now()))


def require_same_call(action: Action, tool: Tool) -> None:
    if digests.digest_of(action) != action.digest or rights.names_another(action):
        raise drift.Stale(["The stored action no longer matches its digest."])
    require_same_tool(action, tool)
    reading.bind(tool, setting_of(action, timezone.now()), action.real_arguments())


def examine_records(action: Action, tool: Tool, reader: Reader) -> Findings:
    base = reader.base
    _require_same_state(action, base, reader)
    require_same_passages(action)
    if action.undoes:
        drift.refuse_if_moved_on(action.undoes, reader)

    facts = facts_of(action, tool, base)
    snapshot = reader.gather(facts)
    if changed := digests.changed(action, digests.request_parts(action, tool, base, snapshot)):
        raise drift.Stale(changed, drift.of_whole_state(action, snapshot.state))
    return findings_of(action, facts, snapshot, reader)


def rule(action: Action, findings: Findings) -> Exception | None:
    """The rest, inside the transaction that commits the attempt. Returns the objection, so that the pass is kept."""
    checked = _settings(action), findings.scope.variables["user"]
    try:
        require_same_tool(action, require_rights_now(action))
    except (Denial, drift.Stale, Stopped) as objection:
        return objection
    if checked != (_settings(action), setting_of(action, timezone.now()).variables["user"]):
        return Stopped("The tool, the agent or the requester was changed during the re-check, so it is made again.")
    floors = [*findings.floors, *admission.reserve(action, findings)]
    ruling = admission.ruling_on(action, findings, floors)
    if admission.has_old_names(action, findings):
        return Stopped("Something was renamed or changed during the re-check, so it is made again.")
    gate_pass = admission.pass_of(action, findings, floors, ruling)
    gate_pass.is_recheck = True
    insert(gate_pass)
    found = demands(action, findings, ruling)
    if isinstance(found, Denial) or found.confirmation_first:
        return found
    return found if found.requirements and reviewers.shortfall(action, found.requirements) else None


def demands(action: Action, findings: Findings, ruling: Ruling) -> Denial | NeedsReview:
    """What a ruling asks of the action, whichever reviews it has so far."""
    if ruling.effect in (Effect.DENY, Effect.DRAFT):
        return _Ruled(*ruling.reasons)
    requirements = list(ruling.requirements)
    if (ruling.needs_requester or ruling.effect == Effect.CONFIRM) and not _is_confirmed(action):
        if ruling.needs_requester:
            return NeedsReview(ruling, requirements, confirmation_first=True)
        # This asks only for some person, so a review that it already has will do.
        requirements = reviewers.requirements_of(action) or [Requirement()]
    fields = reviewers.fields_for(requirements, findings.facts.contract, escalated=action.escalated)
    return NeedsReview(ruling, [Requirement(**each) for each in fields["requirements"]])


def send_back(action: Action, findings: Findings, needs: NeedsReview) -> None:
    contract = findings.facts.contract
    why = Sentence(
        "It was approved, but now needs more: a rule changed, a reviewer lost the right, or a warning came up.",
        plain="It had been approved, but has to be looked at again.",
    )
    lifecycle.move(
        action,
        Status.AWAITING_CONFIRMATION if needs.confirmation_first else Status.AWAITING_REVIEW,
        reasons=[why, *needs.ruling.reasons],
        effect=Effect.REVIEW if needs.requirements else Effect.CONFIRM,
        risk=findings.facts.tool.risk,
        warnings={**action.warnings, **warnings_of(findings.floors)},
        **reviewers.fields_for(needs.requirements, contract, escalated=action.escalated),
        **reviewers.deadlines_for(action, needs.ruling, contract),
    )


def _settings(action: Action) -> tuple[str, ...]:
    """What the floors and the rules go by, and the digest does not cover."""
    assert action.agent is not None and action.tool is not None
    agent, tool = action.agent, action.tool
    return agent.name, agent.stage, tool.name, tool.stage, tool.risk, tool.record_type


def _is_confirmed(action: Action) -> bool:
    if action.status == Status.AWAITING_CONFIRMATION:  # In a dry run. It will be by the time of the real one.
        return True
    return action.decisions.filter(is_confirmation=True, verdict=Verdict.APPROVE, digest=action.digest).exists()


def _require_same_state(action: Action, base: Scope, reader: Reader) -> None:
    state = reader.again(action.lookups, action.state).state
    reasons = [digests.CHANGED["watched"]]
    try:
        watched = drift.watched(action, base, state)
    except ExpressionError:  # What a `watch` expression pointed at is gone.
        raise drift.Stale(reasons, drift.of_whole_state(action, state)) from None
    if digests.changed(action, digests.watched_part(watched)):
        raise drift.Stale(reasons, drift.between(action.watched, watched))


def require_same_passages(action: Action) -> None:
    found = standing(action.passage_ids) if action.passage_ids else {}
    if any(found.get(passage_id, Standing.GONE) == Standing.GONE for passage_id in action.passage_ids):
        raise drift.Stale([PASSAGE_GONE])
    if Standing.DOCUMENT_CHANGED in found.values():
        action.warnings = {**action.warnings, "document_changed": DOCUMENT_CHANGED}
    # Reading again waits for open actions, but cannot see one that is still being proposed. That one goes on as if it
    # had been seen, which spares every proposal a lock.
    if Standing.REREAD in found.values():
        action.warnings = {**action.warnings, "document_reread": REREAD}
