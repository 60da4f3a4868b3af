"""A message that gives no id may still name a record, among the options of a tool: "who is Acme Ltd?"."""

from dataclasses import replace

from agentdesk.planning.guided.picking import picked
from agentdesk.planning.plans import Situation
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.matching import Match
from agentdesk.planning.routing.router import LIKELY, Route
from agentdesk.planning.words import spaced, stems

_TRIED = 5


def named_record(route: Route, situation: Situation) -> Match | None:
    said = route.utterance
    for match in _worth_trying(route)[: _TRIED if said.task is Intent.LOOKUP else 2]:
        arguments, pickers = picked(match.capability, match.arguments, said.text, situation)
        names = [
            stems(option.label.partition("(")[0])
            for name in pickers.keys() - match.arguments.keys()
            for option in pickers[name].options
            if option.value == arguments.get(name)
        ]
        # A question about the rules may share one word with a record's name by chance.
        if any(said.task is Intent.LOOKUP or name <= stems(said.text) for name in names):
            return replace(match, arguments=arguments)
    return None


def _worth_trying(route: Route) -> list[Match]:
    """Each costs a live read."""
    said = route.utterance
    listing = [each for each in route.matches if each.capability.pickers]
    is_order = "?" not in said.text and not (said.asks and said.is_sure)
    ordered = [each for each in listing if is_order and spaced(each.capability.name).partition(" ")[0] == said.verb]
    has_a_name = said.task is Intent.LOOKUP or any(word.istitle() and len(word) > 1 for word in said.text.split()[1:])
    reads = [each for each in listing if not each.capability.writes and (has_a_name or each.score >= LIKELY)]
    # A name alone means the record itself, and not a list that it narrows.
    return ordered or sorted(reads, key=lambda each: each.score < LIKELY and not each.capability.missing({}))
