"""The gate's checks, in order. Nothing here writes to the database."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agentdesk.core import access, outside
from agentdesk.core.encryption import encrypt
from agentdesk.core.errors import Busy, InvalidInput
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.plain import OUR_FAULT, Explained
from agentdesk.core.sentences import say
from agentdesk.core.values import clean, clean_text, digest
from approvals import stops
from approvals.contract import reading, records
from approvals.contract.facts import Facts, Unmet, facts_of, setting_of
from approvals.contract.identity import Identity
from approvals.contract.reading import Reader, Snapshot
from approvals.contract.spec import contract_of
from approvals.gate import digests, drift, provenance
from approvals.gate.disclosure import consent, tracing
from approvals.gate.floors import floors_for
from approvals.gate.proposals import Proposal
from approvals.gate.provenance import pins
from approvals.gate.surroundings import LIVE, Surroundings
from approvals.models import Action, Channel, Effect, Status
from approvals.policy import limits, remembering, rights
from approvals.policy.rules import Floor
from approvals.text import wording
from approvals.text.masking import MASK, scrub
from approvals.text.origins import Origin, Source
from approvals.text.sentences import Denial, Sentence
from connectors import amounts, credentials
from connectors import arguments as tool_arguments
from connectors.models import Tool
from connectors.names import hashed, last_rename


@dataclass
class Findings:
    """What the rules and limits are applied to."""

    facts: Facts
    snapshot: Snapshot
    reader: Reader
    scope: Scope
    floors: list[Floor]
    shares: list[limits.Share] = field(default_factory=list)
    unmet: Unmet | None = None
    """The checks that earlier actions fail. They deny at the ruling, so that the answers are kept with its pass."""
    last_rename: int | None = None
    """As it was before the checks began."""

    def remember(self, action: Action, around: Surroundings = LIVE) -> None:
        """Answer what the checks, rules and limits ask about earlier actions, if anything."""
        if asked := remembering.asked_of(self.facts):
            answers = around.answers(asked, action, self.scope.variables["now"])
            self.scope, self.unmet = remembering.apply(self.facts, self.scope, answers)


@dataclass
class Assessment:
    action: Action
    """Not saved yet. It has its status already if there are no findings."""
    findings: Findings | None = None
    identities: Mapping[str, list[Identity]] = field(default_factory=dict)
    """The records that each state read returned, even if a check then failed."""
    failure: Exception | None = None
    """The denial, or the broken expression, that left it without findings."""


def assess(proposal: Proposal, around: Surroundings = LIVE) -> Assessment:
    """Raises InvalidInput for invalid arguments, and Busy for a busy target. Every other failure is a denied action."""
    began_after, action = last_rename(), new_action(proposal)
    action.created_at = around.clock()
    snapshot = Snapshot()
    findings = None
    failure: Exception | None = None
    try:
        findings = _examine(proposal, action, snapshot, around)
    except Busy:
        raise
    except Denial as denial:
        refuse(action, Status.DENIED, denial.reasons)
        action.is_unreadable, failure = isinstance(denial, reading.Unreadable), denial
    except ExpressionError as error:
        refuse(action, Status.DENIED, [broken_contract(error)])
        failure = error
    except drift.Stale as stale:
        refuse(action, Status.STALE, stale.reasons)
        action.differences = stale.differences
    action.lookups, action.state = snapshot.lookups, scrub(snapshot.state, action.secrets())
    action.digest = digests.digest_of(action)
    if findings:
        findings.last_rename = began_after
    return Assessment(action, findings, snapshot.identities, failure)


def refuse(action: Action, status: Status, reasons: list[Sentence]) -> None:
    action.status, action.effect, action.finished_at = status, Effect.DENY, action.created_at
    action.expires_at = action.remind_at = action.escalate_at = None
    action.reasons = scrub([reason.stored() for reason in reasons], action.secrets())


def broken_contract(error: ExpressionError) -> Sentence:
    return Sentence(f"The tool's contract cannot be checked, so this is denied: {error}", plain=OUR_FAULT)


def findings_of(
    action: Action, facts: Facts, snapshot: Snapshot, reader: Reader, around: Surroundings = LIVE
) -> Findings:
    assert action.agent is not None
    scope = facts.whole().plus(
        evidence={
            "sufficient": action.evidence.get("sufficient", False),
            "strength": action.evidence.get("strength", 0.0),
        },
        routing={"confidence": action.routing_confidence},
        outside_agent=action.outside_agent,
    )
    findings = Findings(facts, snapshot, reader, scope, floors_for(action, action.agent, facts.tool))
    findings.remember(action, around)
    findings.shares = [] if findings.unmet else limits.shares_of(findings.scope, snapshot.records.main)
    return findings


def _examine(proposal: Proposal, action: Action, snapshot: Snapshot, around: Surroundings) -> Findings | None:
    tool, user, contract = proposal.tool, proposal.requester, contract_of(proposal.tool)
    base = setting_of(action, action.created_at)
    arguments = tool_arguments.validate(tool, reading.bind(tool, base, proposal.arguments))
    _set_arguments(action, proposal, arguments)
    if refusal := rights.missing_right(user, proposal.agent, tool) or stops.reason(
        tool=tool, agent_name=action.agent_name
    ):
        raise Denial(refusal)
    if around.lacks_account(tool.connector, user):
        raise Denial(credentials.ask_to_connect(tool.connector, user))
    if consent.precedes_state(action, tool):
        consent.ask_first(action, tool)
        return None

    base = base.plus(source={name: origin["source"] for name, origin in action.origins.items()})
    facts, reader = facts_of(action, tool, base), around.reader(user, base)
    if proposal.undoes:
        drift.refuse_if_moved_on(proposal.undoes, reader, snapshot)
    try:
        reader.gather(facts, snapshot)
    except Unmet:
        _summarise(action, tool, snapshot.state)  # The refused amount, too, is shown in its record's currency.
        raise
    schema = amounts.schema_of(tool)
    if not (found_in := amounts.currencies_of(schema, arguments, snapshot.state)):
        tool_arguments.check_amounts(tool, arguments)  # No record names a currency, so they are in dollars after all.
    elif found_in != amounts.currencies_of(schema, arguments):
        # The records have said what currency the amounts are in, which changes how they read and what they match.
        _set_arguments(action, proposal, arguments, state=snapshot.state)
        base = base.plus(source={name: origin["source"] for name, origin in action.origins.items()})
        facts = facts_of(action, tool, base).learn(snapshot.state)
    if _pin_arguments(action, proposal, arguments, facts, base):
        base = base.plus(source={name: origin["source"] for name, origin in action.origins.items()})
        facts = facts_of(action, tool, base).learn(snapshot.state)
    if contract.evidence:
        around.attach_evidence(action, contract.evidence)

    secrets = action.secrets()
    action.lookups = snapshot.lookups
    found = snapshot.records
    action.records = list(dict.fromkeys([*found.held, *(proposal.undoes.records if proposal.undoes else [])]))
    action.main_records = [record.stored() for record in found.main]
    action.own_records, action.record_places = list(found.own), dict(found.places)
    action.intent = records.intent(hashed(tool), action.arguments, found)
    action.watched, action.changes = scrub(facts.watched(), secrets), scrub(facts.changes(), secrets)
    action.checks = [check.that for check in contract.requires]
    if contract.summary:
        summary = facts.say(contract.summary)
        action.summary = scrub(Sentence(summary.text, summary.redacted and action.summary["text"]).stored(), secrets)
    action.binding = {
        **digests.tool_parts(tool, user),
        **digests.watched_part(action.watched),
        **digests.request_parts(action, tool, base, snapshot),
    }
    return findings_of(action, facts, snapshot, reader, around)


def new_action(proposal: Proposal) -> Action:
    if clean(proposal.arguments) != proposal.arguments:
        cause = "An argument holds something that cannot be stored, such as a NUL character or NaN."
        raise InvalidInput(Explained(cause, say("problem.cannot_be_stored")))
    action = Action(
        requester=proposal.requester,
        agent=proposal.agent,
        agent_name=proposal.agent.name,
        tool=proposal.tool,
        tool_name=proposal.tool.name,
        risk=str(proposal.tool.risk),
        channel=str(proposal.channel),
        outside_agent=outside.is_marked() or proposal.outside_agent or proposal.channel == Channel.MCP,
        run_id=proposal.run_id,
        conversation_id=proposal.conversation_id,
        request_key=proposal.key,
        subject=clean(proposal.subject),
        routing_confidence=proposal.routing_confidence,
        barred=sorted(proposal.barred | access.could_pose_as(proposal.requester)),
        undoes=proposal.undoes,
        replaces=proposal.replaces,
        editor=proposal.editor,
    )
    _set_arguments(action, proposal, dict(proposal.arguments), traced=False)
    return action


def _set_arguments(
    action: Action, proposal: Proposal, arguments: dict[str, Any], *, traced: bool = True, state: Any = None
) -> None:
    tool = proposal.tool
    secrets = {name: arguments[name] for name in tool_arguments.secret_names(tool) if name in arguments}
    action.arguments = {**arguments, **dict.fromkeys(secrets, MASK)}
    action.secret_arguments = encrypt(secrets) if secrets else ""
    action.request_text = scrub(clean_text(proposal.request_text), secrets)
    action.intent = digest([hashed(tool), action.arguments])
    _summarise(action, tool, state)
    if traced:
        action.origins = {name: clean(asdict(origin)) for name, origin in _origins(proposal, arguments, state).items()}
        if not (proposal.replaces or proposal.undoes):  # Those bring their origins with them.
            given = {name: arguments[name] for name in _unbound(action, tool) if name in proposal.arguments}
            for name, mark in tracing.carried(action, tool, given, proposal.authorship).items():
                action.origins[name]["carries"] = mark


def _unbound(action: Action, tool: Tool) -> dict[str, Any]:
    return {name: value for name, value in action.arguments.items() if name not in contract_of(tool).bind}


def _summarise(action: Action, tool: Tool, state: Any) -> None:
    words = wording.default_summary(tool.shown_name, _unbound(action, tool), amounts.schema_of(tool), state)
    action.summary = Sentence(words).stored()


def _pin_arguments(action: Action, proposal: Proposal, arguments: dict[str, Any], facts: Facts, base: Scope) -> bool:
    """Clear the doubts that the checks, which have passed, leave no room for. True if there were any."""
    doubted = [name for name, origin in action.origins.items() if origin["doubtful"]]
    if not (doubted and facts.contract.requires and facts.state):
        return False
    seen, known = proposal.seen or provenance.Seen(), _known_origins(proposal, arguments)
    traced = provenance.parts_of(arguments, schema=amounts.schema_of(proposal.tool), seen=seen, state=facts.state)
    parts = pins.settle(
        [replace(part, origin=known.get(part.path[0], part.origin)) for part in traced], facts, base, arguments
    )
    found = {name: provenance.least_trusted(part for part in parts if part.path[0] == name) for name in doubted}
    pinned = {name: origin for name, origin in found.items() if not origin.doubtful}
    for name, origin in pinned.items():
        action.origins[name] = {**clean(asdict(origin)), "carries": action.origins[name]["carries"]}
    return bool(pinned)


def _origins(proposal: Proposal, arguments: dict[str, Any], state: Any) -> dict[str, Origin]:
    contract = contract_of(proposal.tool)
    if proposal.seen is None:
        found = dict.fromkeys(arguments, Origin(Source.CALLER))
    else:
        schema = amounts.schema_of(proposal.tool)
        found = provenance.trace(arguments, schema=schema, seen=proposal.seen, exempt=contract.exempt, state=state)
    known = {**found, **_known_origins(proposal, arguments)}
    return {name: known[name] for name in arguments}


def _known_origins(proposal: Proposal, arguments: dict[str, Any]) -> dict[str, Origin]:
    defaults = dict.fromkeys(
        arguments.keys() - proposal.arguments.keys(), Origin(Source.COMPUTED, "the tool's default")
    )
    bound = dict.fromkeys(contract_of(proposal.tool).bind, Origin(Source.COMPUTED, "filled in by the server"))
    return {**proposal.origins, **defaults, **bound}
