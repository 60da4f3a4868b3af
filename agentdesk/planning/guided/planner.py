"""The guided planner's turn: fetch what the message calls for, then reply. A write is only ever offered as a form.

It is called again after each round of fetching, and routes the same way each time, so it needs no state.
"""

from dataclasses import replace

from agentdesk.core.sentences import say
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.guided import acts, forms, lookups
from agentdesk.planning.guided.excerpts import about_whole_texts
from agentdesk.planning.guided.names import named_record
from agentdesk.planning.guided.picking import best_named
from agentdesk.planning.guided.replies import tool_choices
from agentdesk.planning.guided.stopping import stoppers
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import OFFERED, Choice, Plan, Situation
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.matching import Match, has_verb, matches_for
from agentdesk.planning.routing.router import CLOSE, LIKELY, POSSIBLE, Route, Way, route
from agentdesk.planning.routing.utterances import utterance, utterances
from agentdesk.planning.tables import escaped, in_markdown
from agentdesk.planning.words import spaced, stems, without_values
from retrieval.answers import Grounding

CANDIDATES = 5
_LONGEST = 4000
_MOST_PARTS = 5
_QUOTED = 200
_RELATED = 0.55


def plan(situation: Situation) -> Plan:
    turn = GuidedTurn(situation := _with_typed_choice(situation))
    message, reply, verbs = situation.message[:_LONGEST], turn.reply, turn.whole.verbs
    said = [utterance(message, verbs)] if situation.chosen else utterances(message, verbs)
    routes = [route(each, turn.available, situation) for each in said[:_MOST_PARTS]]
    # A button that acts on a request sends words that an admin chose, and they ask for nothing else.
    if situation.chosen.startswith("@") or not about_whole_texts(situation, turn.read, reply):
        for each in routes:
            if not acts.take(turn, each) and (len(said) == 1 or each.way is not Way.CHAT):
                _follow(turn, each)
        if left := [each.text for each in said[_MOST_PARTS:]]:
            reply.say("reply.too_much", rest=" ".join(left))
    if not (reply.paragraphs or reply.acts or reply.forms or turn.wanted):
        _follow(turn, routes[0])
    return replace(
        Plan(steps=turn.wanted, again=True) if turn.wanted else reply.as_plan(),
        candidates=[match.capability.name for match in routes[0].matches[:CANDIDATES]],
        confidence=routes[0].confidence,
        only_copies=True,
        read=reply.read,
    )


def _with_typed_choice(situation: Situation) -> Situation:
    """A question of ours can be answered in words as well as by its buttons."""
    asked = situation.turns[-1].remembered.get("asked", []) if situation.turns and not situation.chosen else []
    if not (choices := [Choice(**each) for each in asked]):
        return situation
    said = utterance(situation.message[:_LONGEST])
    fitting = [each for each in choices if stems(said.text) - stems("one please") <= stems(each.label)]
    if said.intent is Intent.AGREE and said.is_sure:
        fitting = choices
    elif said.has_a_negation or (said.is_about_the_conversation and said.is_sure):
        fitting = []
    elif not fitting or not stems(said.text):
        return situation
    found = fitting if len(fitting) == 1 else best_named(fitting, said.text, lambda each: each.label)
    return replace(situation, chosen=found[0].name, message=found[0].message) if len(found) == 1 else situation


def _follow(turn: GuidedTurn, route: Route) -> None:
    said, reply = route.utterance, turn.reply
    able = None if turn.situation.chosen or said.task is Intent.QUESTION else stoppers(said, turn.available)
    wants_it_gone = said.intent in (Intent.WITHDRAW, Intent.UNDO) and said.is_sure and not turn.situation.chosen
    is_tools_own = route.way is Way.USE and route.best.names_a_record and has_verb(route.best.capability, said)
    if able == [] or (wants_it_gone and not able and not is_tools_own):
        reply.say("reply.request.none_to_stop")
    elif route.way is not Way.CHAT and (wider := _with_withheld(turn, route)):
        _refuse(turn, wider)
    elif able and route.way is Way.USE and route.best.capability.writes:
        # "Cancel the hold" is nearest to the tool that cancels the whole order.
        listed = [each for each in route.matches if each.capability in able]
        _use(turn, (listed or matches_for(said, Catalogue(able), turn.situation))[0], route)
    elif route.way is Way.USE:
        _use(turn, route.best, route)
    elif route.way is Way.MIX:
        _use(turn, route.best, route)
        _add_policy(turn, route)
    elif route.way is Way.SEARCH:
        _search(turn, route)
    elif route.way is Way.CHOOSE:
        reply.ask(_unsure_of(route), tool_choices(route.matches[:3], said.text))
    elif route.way is Way.HAND_OVER:
        acts.hand_over(turn, said.text)
    else:
        reply.add(_small_talk(turn, said.intent))


def _unsure_of(route: Route) -> str:
    return in_markdown("reply.unsure", message=route.utterance.text[:_QUOTED])


def _use(turn: GuidedTurn, match: Match, route: Route) -> None:
    (forms.offer if match.capability.writes else lookups.look_up)(turn, match, route)


def _with_withheld(turn: GuidedTurn, own: Route) -> Route | None:
    """The message's route among all the agent's tools, if it leads to one that the user lacks."""
    if turn.situation.chosen or not (lacking := turn.whole.all[len(turn.available.all) :]):
        return None
    wider = route(own.utterance, turn.whole, turn.situation)
    if wider.best.capability not in lacking:
        return None
    has_no_rival = all(each.capability in lacking for each in wider.matches[:2])
    return wider if wider.way in (Way.USE, Way.MIX) or (wider.way is Way.CHOOSE and has_no_rival) else None


def _refuse(turn: GuidedTurn, route: Route) -> None:
    turn.reply.say("reply.not_granted", name=route.best.capability.label)
    if turn.situation.user.is_customer:
        _offer_a_person(turn, route.utterance.text)
    if route.utterance.task is Intent.QUESTION:
        _add_policy(turn, route)


def _add_policy(turn: GuidedTurn, route: Route) -> None:
    finding = turn.consult(without_values(route.utterance.text))
    if finding and finding.quotes and (finding.grounding is Grounding.ANSWERED or route.utterance.is_sure):
        turn.reply.show(finding)


def _search(turn: GuidedTurn, route: Route) -> None:
    said = route.utterance
    if (finding := turn.consult(said.text)) is None:
        return
    if finding.grounding is not Grounding.ANSWERED and (named := named_record(route, turn.situation)):
        _use(turn, named, route)
        return
    is_order = said.intent is Intent.REQUEST and said.is_sure and "?" not in said.text
    related = [each for each in route.matches[:3] if _is_related(each, route, is_order=is_order)]
    choices = tool_choices(related[: 1 if said.asks else 3], said.text)
    if is_order and choices:
        turn.reply.ask(_unsure_of(route), choices)
        return
    is_customer = turn.situation.user.is_customer
    if is_order:
        turn.reply.say("reply.cannot_do", message=said.text[:_QUOTED])
    if finding.quotes or not (is_order and is_customer):
        turn.reply.show(finding)
    turn.reply.choices += choices
    if finding.grounding is Grounding.NONE:
        _point_to_what_is_at_hand(turn)
    if said.intent is Intent.PERSON or (is_customer and not finding.quotes):
        _offer_a_person(turn, said.text)


def _offer_a_person(turn: GuidedTurn, text: str) -> None:
    is_offered = any(each.name == acts.PERSON for each in turn.reply.choices)
    if turn.situation.agent.options.get("hand_over_to") and not is_offered:
        turn.reply.choices.append(Choice(name=acts.PERSON, label=say("choice.person"), message=text))


def _point_to_what_is_at_hand(turn: GuidedTurn) -> None:
    for form in (each for each in turn.live_requests if each.status == OFFERED and each.age == 0):
        turn.reply.say("reply.form.type_there", form=form.summary)
        turn.reply.read |= form.basis
    for name in (each.name for each in turn.situation.attachments if each.is_new):
        # Only its message says what this button does, and that is read as English.
        turn.reply.choices.append(
            Choice(name="", label=say("choice.summarise", name=name), message=f"Summarise {name}")
        )


def _is_related(match: Match, route: Route, *, is_order: bool) -> bool:
    """Beside a question, a write is offered only if the question is about the very thing that it does."""
    said, capability = route.utterance, match.capability
    if not said.asks:
        return match.score >= (POSSIBLE if is_order else LIKELY) and match.score >= route.best.score - 0.1
    if not capability.writes:
        return match.score >= (LIKELY if said.task is Intent.LOOKUP else CLOSE)
    return match.nearness >= _RELATED and stems(spaced(capability.name).partition(" ")[0]) <= stems(said.text)


def _small_talk(turn: GuidedTurn, intent: Intent) -> str:
    if intent in (Intent.FORBID, Intent.KEEP, Intent.DECLINE):
        return say("reply.understood")
    if intent is Intent.THANK:
        return say("reply.welcome")
    if intent is Intent.AGREE:
        return say("reply.nothing_waiting")
    first = sorted(turn.available.all, key=lambda each: each.tool.pk if each.tool else 0)[:6]
    lines = "".join(f"\n- {_line(each)}" for each in first)
    return f"{say('reply.hello_with_list')}\n{lines}" if lines else say("reply.hello")


def _line(capability: Capability) -> str:
    if description := capability.description.split("\n")[0][:160].strip():
        return in_markdown("reply.list_item", name=capability.label, description=description)
    return f"**{escaped(capability.label)}**"
