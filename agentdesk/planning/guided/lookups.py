"""Reading the records that a message asks about, and telling what they say."""

from typing import Any

from agentdesk.core import expressions
from agentdesk.core.expressions import ExpressionError
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.mentions import Kind
from agentdesk.planning.guided.picking import draft_of, picked
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import Done, Outcome
from agentdesk.planning.routing.matching import Match
from agentdesk.planning.routing.router import POSSIBLE, Route
from agentdesk.planning.steps import Call
from agentdesk.planning.tables import described, escaped
from approvals.contract.facts import Facts
from approvals.contract.spec import contract_of
from approvals.text import wording
from connectors import amounts
from retrieval.answers import Grounding

_MOST_RECORDS = 5


def look_up(turn: GuidedTurn, match: Match, route: Route) -> None:
    capability = match.capability
    arguments, pickers = picked(capability, match.arguments, route.utterance.text, turn.situation)
    if missing := capability.missing(arguments):
        if codes := [each.text for each in match.others if each.kind is Kind.CODE]:
            turn.reply.say("reply.lookup.unknown_code", code=codes[0])
        turn.reply.ask_for(capability, arguments, pickers.get(missing[0]))
        return
    further = [fill(capability, "", found=[other]) for other in match.others if other.kind is Kind.CODE]
    calls = [arguments, *({**arguments, **each.arguments} for each in further if each.evidence >= 1)]
    calls = [call for place, call in enumerate(calls) if call not in calls[:place]]
    for each in calls[:_MOST_RECORDS]:
        done = turn.fetched(Call, capability.label, tool=capability.name, arguments=each)
        if done and not _answered_instead(turn, done, capability, route):
            turn.reply.add(_report(turn, capability, done))
    if len(calls) > _MOST_RECORDS:
        turn.reply.say("reply.lookup.only_the_first", shown=_MOST_RECORDS, total=len(calls))


def _answered_instead(turn: GuidedTurn, done: Done, capability: Capability, route: Route) -> bool:
    """Any code fits an id that has no pattern, so "what is error E-42?" may be for the documents after all."""
    has_pattern = any("pattern" in schema for schema in capability.properties.values())
    if done.outcome is Outcome.DONE or has_pattern or route.best.nearness >= POSSIBLE:
        return False
    finding = turn.consult(route.utterance.text)
    if finding and finding.grounding is Grounding.ANSWERED:
        turn.reply.show(finding)
    return finding is None or finding.grounding is Grounding.ANSWERED


def _report(turn: GuidedTurn, capability: Capability, done: Done) -> str:
    assert isinstance(done.step, Call)
    arguments = done.step.arguments
    if done.outcome is not Outcome.DONE:
        return escaped(done.detail)
    caption = f"**{escaped(wording.default_summary(capability.label, arguments, capability.parameters))}**"
    table = described(done.result, amounts.currency_of(capability.parameters, arguments))
    return f"{escaped(_sentence(turn, capability, arguments, done.result)) or caption}\n\n{table}"


def _sentence(turn: GuidedTurn, capability: Capability, arguments: dict[str, Any], result: Any) -> str:
    """The tool's `says`. A record that lacks one of its fields is still shown, under its caption."""
    assert capability.tool is not None
    contract = contract_of(capability.tool)
    if not contract.says:
        return ""
    facts = Facts(capability.tool, contract, draft_of(capability.tool, turn.situation).setting(), arguments)
    try:
        return facts.over(*expressions.placeholders(contract.says)).plus(result=result).render(contract.says)
    except ExpressionError:
        return ""
