"""What the router made of a message. It is stored with the run, so that no later round or worker routes again."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from agentdesk.planning.capabilities import Catalogue
from agentdesk.planning.model_planner.names import names_of
from agentdesk.planning.plans import Situation
from agentdesk.planning.routing.router import Route, Way, route
from agentdesk.planning.routing.shortlist import MOST_OFFERED
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.words import stems, without_values

_SHORT = 4


@dataclass(frozen=True)
class Routed:
    catalogue: str
    """The digest of what it chose from. Once the user has gained or lost a tool, it no longer holds."""
    way_name: str
    tools: list[str]
    """Under the models' names, best first."""
    confidence: float
    is_ready: bool
    """The message names a record for the best tool, and all else that it needs."""
    wants_change: bool
    wants_no_change: bool
    is_follow_up: bool
    """It has no topic of its own, like "ok go ahead". Its tools and what it wants are those of the turn before."""

    @property
    def way(self) -> Way:
        return Way[self.way_name]


def routed(said: Utterance, catalogue: Catalogue, situation: Situation) -> Routed:
    if stored := _stored(situation.remembered, catalogue):
        return stored
    found, wire = route(said, catalogue, situation), names_of(catalogue).wire
    tools = [wire[each.capability.name, each.capability.tool is None] for each in found.matches[:MOST_OFFERED]]
    is_follow_up = _is_follow_up(said, found, situation)
    best = found.best if tools and not is_follow_up else None
    own = Routed(
        catalogue=catalogue.digest,
        way_name=found.way.name,
        tools=tools,
        confidence=found.confidence,
        is_ready=best is not None and best.names_a_record and not best.capability.missing(best.arguments),
        wants_change=best is not None and found.way is Way.USE and best.capability.writes and not said.wants_no_change,
        wants_no_change=said.wants_no_change,
        is_follow_up=is_follow_up,
    )
    if not (is_follow_up and situation.turns):
        return own
    if (before := _stored(situation.turns[-1].remembered, catalogue)) is None:
        return replace(own, wants_no_change=True)
    # An "ok" after "summarise this ticket" is no more a request for a change than that was.
    return replace(
        own,
        tools=before.tools,
        confidence=before.confidence,
        wants_change=before.wants_change and not said.wants_no_change,
        wants_no_change=before.wants_no_change or said.wants_no_change,
    )


def _is_follow_up(said: Utterance, found: Route, situation: Situation) -> bool:
    if said.is_about_the_conversation:
        # "Cancel ORD-7" is worded like "cancel it", and names a record for a tool of its own.
        has_record = found.way is Way.USE and found.best.names_a_record and said.text != without_values(said.text)
        return not has_record or any(
            said.may_correct or each.name == found.best.capability.name for each in situation.requests
        )
    is_short = bool(situation.turns) and len(said.text.split()) <= _SHORT and found.way in (Way.SEARCH, Way.CHAT)
    return is_short and not (said.asks and len(stems(said.text)) > 1)


def _stored(remembered: Mapping[str, Any], catalogue: Catalogue) -> Routed | None:
    stored, known = remembered.get("route", {}), names_of(catalogue).capabilities
    if stored.keys() != {each.name for each in fields(Routed)} or stored["catalogue"] != catalogue.digest:
        return None
    # What is stored has had secrets masked in it, which a short one could have spoilt.
    is_whole = stored["way_name"] in Way.__members__ and all(name in known for name in stored["tools"])
    return Routed(**stored) if is_whole and isinstance(stored["confidence"], float) else None
