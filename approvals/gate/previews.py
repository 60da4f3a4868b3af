"""Previews that a program or a planner asks for. They tell of live records, so they are limited and recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from agentdesk.core import audit, counting, snapshot
from agentdesk.core.errors import InvalidInput, TooOften
from agentdesk.core.models import User
from approvals import gate
from approvals.contract import reading
from approvals.contract.facts import facts_of, setting_of
from approvals.contract.identity import Identity
from approvals.display.presentation import ActionView, Viewer
from approvals.gate import admission
from approvals.gate.assessment import Assessment, assess, new_action, refuse
from approvals.gate.proposals import Proposal
from approvals.models import Action, GatePass, Status
from approvals.policy import history, limits, remembering
from approvals.text.masking import MASK, leaves, scrub
from approvals.text.sentences import Denial, Sentence
from connectors.finding import tool_named

NOT_READ = "A limit counts this read, and a preview does not use it up. So it was not made, and has no result."

Read = tuple[str, dict[str, Any], Any]


class _OverReadLimit(Denial):
    def __init__(self, proposal: Proposal, reasons: list[str]) -> None:
        super().__init__(*reasons)
        # A new one, since the summary, the changes and the reasons of the assessed one all tell of the state.
        self.action = new_action(proposal)
        refuse(self.action, Status.DENIED, self.reasons)


@snapshot.pinned()
def preview_on_record(proposal: Proposal) -> Action:
    """What `gate.propose` would return, unsaved. Raises TooOften, and Busy for a busy target."""
    _count_preview(proposal.requester)
    try:
        assessment, gate_pass, _ = _judge(proposal)
    except _OverReadLimit as over:
        return over.action
    action, findings = assessment.action, assessment.findings
    kinds = ["preview"]
    if findings and action.status == Status.APPROVED and not action.writes:
        if findings.shares:
            action.warnings["not_read"] = NOT_READ
        else:
            vars(action).update(gate.perform_read(action, findings))
            kinds.append("read")
    with audit.atomic():
        for kind in kinds:
            admission.record(action, gate_pass, kind)
    return action


def _count_preview(user: User) -> None:
    """By person, since anyone can make more tokens, and before the work, so that previews at one moment all count."""
    count = counting.add(f"previews of {user.pk}", until=timezone.now() + timedelta(minutes=1))
    if count.amount > (most := settings.PREVIEWS_PER_MINUTE):
        raise TooOften(f"The limit is {most} previews a minute. Try again in {count.wait} seconds.", wait=count.wait)


@dataclass(frozen=True)
class Previewed:
    view: ActionView
    """Of an action that is never stored."""
    reads: list[Read]
    """The tool, arguments and reply of each state read that the requester may see."""


@snapshot.pinned()
def preview_as_read(proposal: Proposal) -> Previewed:
    """For a planner. Raises Denial if its state reads go over a limit, and Busy."""
    if not proposal.tool.writes:
        raise InvalidInput(f"{proposal.tool.name} changes nothing, so there is nothing to preview.")
    assessment, gate_pass, shown = _judge(proposal)
    admission.record(assessment.action, gate_pass, "preview")
    return Previewed(Viewer(proposal.requester).view(assessment.action), shown)


def _judge(proposal: Proposal) -> tuple[Assessment, GatePass | None, list[Read]]:
    """Rule on the call, reserving nothing for it, and count and record its state reads as reads."""
    assessment = assess(proposal)
    action, gate_pass = assessment.action, None
    if findings := assessment.findings:
        gate_pass = admission.rule(action, findings, limits.exceeded(action, findings.shares))
    view, reads = Viewer(proposal.requester).view(action), list(_reads_of(assessment))
    visible = [read for name, read, _ in reads if name in view.state]
    shown = [(read.tool_name, read.arguments, read.result) for read in visible]
    given = leaves(action.arguments)
    with audit.atomic():
        over = [why for _, read, record in reads for why in _count(read, record, proposal)]
        for _, read, _ in reads:
            read.result = read.result if read in visible and not over else None
            # Whoever reads the trace may have no right to the state that an argument was taken from.
            read.arguments = {name: value if value in given else MASK for name, value in read.arguments.items()}
            admission.record(read, None, "read")
    if over:
        denial = _OverReadLimit(proposal, list(dict.fromkeys(over)))
        admission.record(denial.action, None, "preview")
        raise denial
    if findings:
        admission.refuse_if_renamed(action, findings)
    return assessment, gate_pass, shown


def _reads_of(assessment: Assessment) -> Iterator[tuple[str, Action, Identity]]:
    """Each state read under its name, as the unsaved action that it would have been on its own."""
    action = assessment.action
    who = ("requester", "agent", "agent_name", "channel", "outside_agent")
    shared = (*who, "run_id", "conversation_id", "subject", "request_text")
    for lookup in action.lookups:
        name, tool = lookup["name"], tool_named(lookup["tool"])
        bodies = action.state[name] if lookup["many"] else [action.state[name]]
        for given, body, record in zip(lookup["calls"], bodies, assessment.identities[name], strict=True):
            read = Action(**{key: getattr(action, key) for key in shared}, tool=tool, tool_name=lookup["tool"])
            read.risk, read.status, read.result, read.records = "read", Status.SUCCEEDED, body, list(record.keys)
            read.arguments = scrub(given, action.secrets())
            yield name, read, record


def _count(read: Action, record: Identity, proposal: Proposal) -> list[str]:
    """Take the read's shares of the limits, or say which it goes over. A preview cannot wait for a person."""
    assert read.tool is not None
    base = setting_of(read, read.created_at)
    try:
        read.arguments = reading.bind(read.tool, base, read.arguments)
        facts = facts_of(read, read.tool, base.plus(source=dict.fromkeys(read.arguments, "computed")))
        scope = facts.knowing(history.answers(remembering.asked_of(facts), read, read.created_at)).over()
        judged = {
            "evidence": {"sufficient": False, "strength": 0.0},
            "routing": {"confidence": proposal.routing_confidence},
        }
        shares = limits.shares_of(scope.plus(**judged, outside_agent=read.outside_agent), [record])
    except Denial as broken:
        read.status = Status.DENIED
        return [reason.public for reason in broken.reasons]
    if over := limits.reserve(read, shares):
        limits.release(read.pk)
        refuse(read, Status.DENIED, [Sentence(floor.reason) for floor in over])
    elif shares:
        limits.spend(read.pk)
    return [floor.reason for floor in over]
