"""Putting one case to the gate, and reading the answer in a case's own terms."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from typing import Any

from agentdesk.chat.embedded.stand_ins import stand_in
from agentdesk.chat.models import Embed
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, suggest
from agentdesk.core.models import User
from agentdesk.core.plain import OUR_FAULT
from agentdesk.workspace import grants
from agentdesk.workspace.cases.spec import Case
from agentdesk.workspace.consistency import unknown
from agentdesk.workspace.problems import InvalidWorkspace, Problem
from approvals.contract.facts import uses_result
from approvals.contract.reading import Unreadable
from approvals.contract.spec import contract_of
from approvals.gate import provenance
from approvals.gate.proposals import Proposal
from approvals.gate.rehearsal import NOT_GIVEN, Given, NotGiven, Rehearsal, rehearsal_of
from approvals.models import Agent, Channel, Effect, Status
from approvals.policy import reviewers
from approvals.policy.rules import load_rules
from approvals.text.origins import Origin, Source
from approvals.text.sentences import Sentence
from connectors import amounts
from connectors.finding import tool_named
from connectors.models import Tool


@dataclass(frozen=True)
class Answer:
    status: str
    reasons: list[str]
    rehearsal: Rehearsal | None = None
    """None for invalid arguments, which make no action."""
    is_broken: bool = False
    """It is denied only because something could not be worked out."""
    rules: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    quorum: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict)
    result: Any = None


def play(case: Case) -> Answer:
    """Raises InvalidWorkspace for a name that does not exist, and NotGiven for state that the case lacks."""
    _check_names(case)
    tool = tool_named(case.tool)
    assert tool is not None
    requester = _requester(case)
    proposal = Proposal(
        requester=requester,
        agent=Agent.objects.get(name=case.agent),
        tool=tool,
        arguments=case.arguments,
        channel=case.channel or usual_channel(requester),
        outside_agent=case.outside_agent,
        subject=case.subject,
        routing_confidence=case.routing.confidence,
        origins=_origins(case, tool),
    )
    given = Given(
        state=case.state,
        screened=case.screened,
        result=_result(case, tool),
        now=case.now and case.now.astimezone(UTC),
        earlier=case.earlier,
        policy_found=case.evidence.sufficient,
        policy_strength=case.evidence.strength,
        counted={name: Decimal("Infinity" if used == "all" else str(used)) for name, used in case.counted.items()},
    )
    try:
        return _answer(rehearsal_of(proposal, given), tool)
    except NotGiven:
        raise
    except InvalidInput as refusal:
        return Answer("invalid", [str(refusal)])


def usual_channel(requester: User) -> Channel:
    return Channel.CHAT if requester.is_customer else Channel.API


def _requester(case: Case) -> User:
    if case.customer is None:
        return User.objects.get(username=case.user)
    embed = Embed.objects.get(name=case.customer.embed)
    return stand_in(embed.visitors if case.customer.anonymous else embed.customers, case.customer.attributes)


def _check_names(case: Case) -> None:
    named: list[tuple[tuple[str, ...], str, Collection[str]]] = [
        (("user",), "users", [case.user] if case.user else []),
        (("customer", "embed"), "embeds", [case.customer.embed] if case.customer else []),
        (("agent",), "agents", [case.agent]),
        (("tool",), "tools", [case.tool]),
        (("earlier",), "tools", [each.tool for each in case.earlier]),
        (("counted",), "limits", case.counted),
    ]
    problems = [Problem(path, why) for path, key, names in named for name in names if (why := unknown(key, name))]
    for read in Tool.objects.filter(name__in=[each.tool for each in case.earlier], risk="read"):
        problems.append(Problem(("earlier",), f"{read.name} only reads, and reads are not counted."))
    for key, names, among in (("source", case.source, "arguments"), ("screened", case.screened, "state")):
        known = getattr(case, among)
        for name in (name for name in names if name not in known):
            problems.append(
                Problem((key,), f"`{name}` is not in this case's `{among}`. {suggest(name, known)}".strip())
            )
    if problems:
        raise InvalidWorkspace(problems)


def _origins(case: Case, tool: Tool) -> dict[str, Origin]:
    """An identifier or an amount is in doubt if it came from a document or from nowhere. Free text is not."""
    untrusted = {name: case.arguments[name] for name, of in case.source.items() if of in (Source.DOCUMENT, Source.NONE)}
    schema, exempt = amounts.schema_of(tool), contract_of(tool).exempt
    traced = provenance.trace(untrusted, schema=schema, seen=provenance.Seen(), exempt=exempt)
    return {name: Origin(of, doubtful=name in traced and traced[name].doubtful) for name, of in case.source.items()}


def _result(case: Case, tool: Tool) -> Any:
    """A read that looks at nothing in its reply succeeds on any."""
    if "result" in case.model_fields_set:
        return case.result
    contract = contract_of(tool)
    return NOT_GIVEN if contract.filter or any(map(uses_result, contract.requires)) else {}


def _answer(rehearsal: Rehearsal, tool: Tool) -> Answer:
    action, failure = rehearsal.action, rehearsal.failure
    reasons = [Sentence(**each) for each in action.reasons]
    is_our_fault = action.status == Status.DENIED and all(reason.public.plain == OUR_FAULT for reason in reasons)
    is_unbound = failure is not None and isinstance(failure.__cause__, ExpressionError)
    matched = [rule.spec for rule in load_rules() if rehearsal.gate_pass and rule.id in rehearsal.gate_pass.matched]
    # A review does not stand in for a confirmation that a rule asks for, so both decide.
    deciding = {action.effect, Effect.CONFIRM} if action.effect == Effect.REVIEW else {action.effect}
    usual = grants.holders("review_tool", tool) if action.needs_tool_reviewer else []
    return Answer(
        status=str(action.status),
        reasons=[reason.text for reason in reasons],
        rehearsal=rehearsal,
        is_broken=is_our_fault or is_unbound or isinstance(failure, Unreadable),
        rules=[rule.name for rule in matched if rule.effect in deciding],
        limits=list(rehearsal.over),
        reviewers=sorted({*action.reviewer_groups, *usual}),
        quorum=max((each.quorum for each in reviewers.requirements_of(action)), default=0),
        changes={path: change["after"] for path, change in action.changes.items()},
        result=action.result,
    )
