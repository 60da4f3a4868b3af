"""The guided planner's turn: fetch what the message calls for, then reply. A write is only ever offered as a form.

It is called again after each round of fetching, and routes the same way each time, so it needs no state.
"""

import re
from dataclasses import replace
from typing import Any

from django.utils import timezone

from agentdesk.core import money
from agentdesk.planning.capabilities import Capability, Catalogue, catalogues
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.fields import Wants
from agentdesk.planning.filling.mentions import Kind, mentions
from agentdesk.planning.guided.consulting import Finding, consult
from agentdesk.planning.guided.excerpts import about_whole_texts
from agentdesk.planning.guided.picking import picked
from agentdesk.planning.guided.replies import NOT_FOUND, Reply
from agentdesk.planning.guided.stopping import stoppers
from agentdesk.planning.plans import Done, Outcome, Plan, Situation
from agentdesk.planning.routing.matching import Match, matches_for
from agentdesk.planning.routing.moods import Mood, utterances
from agentdesk.planning.routing.router import CLOSE, LIKELY, POSSIBLE, Route, Way, route
from agentdesk.planning.steps import Answer, Call, HandOver, Read, Search, Start, Step
from agentdesk.planning.tables import escaped
from agentdesk.planning.words import spaced, stems, without_values
from approvals.text.basis import Basis
from retrieval.answers import Grounding
from retrieval.search import Results

CANDIDATES = 5
_LONGEST = 4000
_MOST_RECORDS = 5
_HOW_TO_STOP = (
    "I have not started or stopped anything. An action that is waiting can be cancelled under **My requests**. "
    "One that is done has **Undo** there, if it can be undone."
)


def plan(situation: Situation) -> Plan:
    available, whole = catalogues(situation)
    turn = _Turn(situation, available, whole)
    routes = [route(each, available, situation) for each in utterances(situation.message[:_LONGEST])]
    if not about_whole_texts(situation, turn.read, turn.reply):
        for each in routes:
            turn.follow(each)
    reply = turn.reply
    steps = list(turn.wanted)
    if not steps:
        text = "\n\n".join(dict.fromkeys(reply.paragraphs))
        steps.append(Answer(id=turn.new_id(), title="Reply", text=text, citations=reply.citations, verbatim=True))
        if reply.closing:
            steps.append(reply.closing.model_copy(update={"id": f"{steps[0].id}_then", "after": [steps[0].id]}))
    return Plan(
        steps=steps,
        again=bool(turn.wanted),
        candidates=[match.capability.name for match in routes[0].matches[:CANDIDATES]],
        confidence=routes[0].confidence,
        choices=() if turn.wanted else reply.choices,
        notices=() if turn.wanted else reply.notices,
        grounding=reply.grounding,
        remember=reply.remember,
        only_copies=True,
        read=reply.read,
    )


class _Turn:
    def __init__(self, situation: Situation, available: Catalogue, whole: Catalogue) -> None:
        self.situation, self.available, self.whole = situation, available, whole
        self.reply = Reply()
        self.wanted: list[Step] = []

    def new_id(self) -> str:
        return f"step_{len(self.situation.steps) + len(self.wanted) + 1}"

    def fetched(self, kind: type[Search | Call | Read], title: str, **what: Any) -> Done | None:
        """The step's outcome if it has run. Otherwise it is planned."""
        for done in self.situation.steps:
            if isinstance(done.step, kind) and all(getattr(done.step, name) == value for name, value in what.items()):
                return done
        self.wanted.append(kind(id=self.new_id(), title=title, verbatim=True, **what))
        return None

    def read(self, name: str) -> Done | None:
        return self.fetched(Read, f"Read {name}", document=name)

    def follow(self, route: Route) -> None:
        able = None if self.situation.chosen else stoppers(route.utterance, self.available)
        if able == []:
            self.reply.say(_HOW_TO_STOP)
        elif route.way is not Way.CHAT and (wider := self._with_withheld(route)):
            self._refuse(wider)
        elif able and route.way is Way.USE and route.best.capability.writes:
            # "Cancel the hold" is nearest to the tool that cancels the whole order.
            listed = [each for each in route.matches if each.capability in able]
            self._use((listed or matches_for(route.utterance, Catalogue(able), self.situation))[0], route)
        elif route.way is Way.USE:
            self._use(route.best, route)
        elif route.way is Way.MIX:
            self._use(route.best, route)
            self._cite(without_values(route.utterance.wanted))
            self._offer_beside(route)
        elif route.way is Way.SEARCH:
            self._search(route)
        elif route.way is Way.CHOOSE:
            self._choose(route, "I am not sure what you would like.")
        elif route.way is Way.HAND_OVER and not self.situation.agent.options.get("hand_over_to"):
            self.reply.say("I cannot pass this conversation on: nobody has been set up to take it.")
        elif route.way is Way.HAND_OVER:
            self.reply.say("I am passing this conversation to a person.")
            self.reply.closing = HandOver(id="hand_over", reason=route.utterance.text, verbatim=True)
        else:
            self.reply.say(self._small_talk(route.utterance.mood))

    def _with_withheld(self, own: Route) -> Route | None:
        """The message's route among all the agent's tools, if it leads to one that the user lacks."""
        if self.situation.chosen or not (lacking := self.whole.all[len(self.available.all) :]):
            return None
        wider = route(own.utterance, self.whole, self.situation)
        if wider.best.capability not in lacking:
            return None
        has_no_rival = all(each.capability in lacking for each in wider.matches[:2])
        return wider if wider.way in (Way.USE, Way.MIX) or (wider.way is Way.CHOOSE and has_no_rival) else None

    def _refuse(self, route: Route) -> None:
        label = escaped(route.best.capability.label)
        self.reply.say(f"That needs the tool **{label}**, which you may not use. An admin can grant it.")
        is_general = route.utterance.asks and not (route.best.names_a_record or route.utterance.is_about_state)
        if route.way is Way.MIX or is_general:
            self._cite(without_values(route.utterance.wanted))

    def _use(self, match: Match, route: Route) -> None:
        capability = match.capability
        if capability.writes and self._was_proposed(capability):
            return
        arguments, pickers = picked(capability, match.arguments, route.utterance.wanted, self.situation)
        if capability.writes:
            self.reply.read |= Basis.joined(
                pickers[name].basis for name in arguments.keys() & pickers.keys() if name not in match.arguments
            )
            match = self._in_records_currency(replace(match, arguments=arguments), route.utterance.wanted)
            arguments = match.arguments
            self._admit_unread_amount(match, arguments)
            self.reply.fill_in(capability, arguments)
            return
        if missing := capability.missing(arguments):
            self.reply.ask_for(capability, arguments, pickers.get(missing[0]))
            return
        further = [fill(capability, "", found=[other]) for other in match.others if other.kind is Kind.CODE]
        calls = [arguments, *({**arguments, **each.arguments} for each in further if each.evidence >= 1)]
        for each in [call for place, call in enumerate(calls) if call not in calls[:place]][:_MOST_RECORDS]:
            done = self._called(capability, each)
            if done and not self._answered_instead(done, capability, route):
                self.reply.report(capability, done)

    def _in_records_currency(self, match: Match, text: str) -> Match:
        """Amounts were taken for dollars until it was known which record is meant."""
        capability = match.capability
        wanted = {each.name for each in capability.fields if each.wants is Wants.MONEY}
        found = self.situation.currencies(capability.tool or capability.name, match.arguments) if wanted else None
        if not found or found == {money.DEFAULT}:
            return match
        before, after = fill(capability, text), fill(capability, text, currency=min(found))
        kept = {name: value for name, value in match.arguments.items() if name not in wanted & before.arguments.keys()}
        if len(found) > 1:
            return replace(match, arguments=kept, others=tuple(mentions(text, timezone.localdate())))
        read = {name: value for name, value in after.arguments.items() if name in wanted}
        return replace(match, arguments={**kept, **read}, others=after.spare)

    def _admit_unread_amount(self, match: Match, arguments: dict[str, Any]) -> None:
        """An amount that is left empty can mean "all of it", so the user must hear that theirs was not taken."""
        wanted = {each.name for each in match.capability.fields if each.wants is Wants.MONEY}
        if not wanted or not wanted.isdisjoint(arguments):
            return
        if said := [escaped(each.text) for each in match.others if each.is_amount]:
            self.reply.say(f"I have not filled in {' or '.join(said)}: I cannot be sure of the amount or its currency.")

    def _answered_instead(self, done: Done, capability: Capability, route: Route) -> bool:
        """Any code fits an id that has no pattern, so "what is error E-42?" may be for the documents after all."""
        has_pattern = any("pattern" in schema for schema in capability.properties.values())
        if done.outcome is Outcome.DONE or has_pattern or route.best.nearness >= POSSIBLE:
            return False
        return bool(self._cite(route.utterance.wanted))

    def _called(self, capability: Capability, arguments: dict[str, Any]) -> Done | None:
        for done in self.situation.steps:  # The gate adds defaults and bound arguments to what was planned.
            step = done.step
            sent = step.arguments if isinstance(step, Call) and step.tool == capability.name else None
            if sent is not None and all(sent.get(name) == value for name, value in arguments.items()):
                return done
        return self.fetched(Call, capability.label, tool=capability.name, arguments=arguments)

    def _was_proposed(self, capability: Capability) -> bool:
        """A model that failed later in this run may already have done it. A second form would invite doing it twice."""
        steps = [done.step for done in self.situation.steps if isinstance(done.step, Call | Start)]
        if capability.name in (step.tool if isinstance(step, Call) else step.playbook for step in steps):
            self.reply.say(
                f"**{escaped(capability.label)}** was already proposed. Its outcome is shown with the action."
            )
            return True
        return False

    def _cite(self, query: str) -> bool | None:
        """Whether the documents answered, or None while the search is still to run."""
        if (finding := consult(query, self.situation, self._searched)) is None:
            return None
        if finding.quotes:
            self.reply.show(finding)
        return bool(finding.quotes)

    def _searched(self, query: str, limit: int) -> Results | None:
        if (done := self.fetched(Search, "Search the documents", query=query, limit=limit)) is None:
            return None
        return done.found or Results(notes=(done.detail,) if done.detail else ())

    def _search(self, route: Route) -> None:
        utterance = route.utterance
        answered = self._cite(utterance.wanted)
        if answered is None:
            return
        score = route.best.score if route.matches else 0.0
        if answered:
            self._offer_beside(route)
        elif named := self._named_record(route):
            self._use(named, route)
        elif score >= LIKELY and not utterance.is_about_rules and not (utterance.asks and route.best.capability.writes):
            self._use(route.best, route) if route.confidence > 0.7 else self._choose(route, NOT_FOUND)
        elif score >= LIKELY:
            self._choose(route, NOT_FOUND)
        else:
            self.reply.show(Finding(Grounding.NONE))

    def _named_record(self, route: Route) -> Match | None:
        """ "Who is Acme Ltd?" gives no id, but its name may be among the options of a read."""
        reads = [each for each in route.matches if not each.capability.writes and each.capability.missing({})]
        names = " ".join(re.findall(r"(?<=\s)[A-Z]\w+", route.utterance.wanted))
        for match in reads[:3] if names and route.utterance.asks and not route.utterance.is_about_rules else ():
            arguments, _ = picked(match.capability, match.arguments, names, self.situation)
            if not match.capability.missing(arguments):
                return replace(match, arguments=arguments)
        return None

    def _offer_beside(self, route: Route) -> None:
        if route.utterance.mood in (Mood.HOW_TO, Mood.REQUEST):
            said = stems(route.utterance.wanted)
            named = [each for each in route.matches if stems(spaced(each.capability.name).split(" ")[0]) & said]
            likely = [each for each in route.matches[:1] if each.score >= LIKELY and route.way is not Way.MIX]
            self.reply.offer((likely or named)[:1], route.utterance.text)
        elif (
            route.matches and route.best.score >= CLOSE and not route.best.capability.writes and route.way is Way.SEARCH
        ):
            self.reply.offer([route.best], route.utterance.text)

    def _choose(self, route: Route, lead: str) -> None:
        self.reply.say(f"{lead} Did you mean one of these?")
        self.reply.say("\n".join(f"- {_line(match.capability)}" for match in route.matches[:3]))
        self.reply.offer(list(route.matches[:3]), route.utterance.text)

    def _small_talk(self, mood: Mood) -> str:
        if mood is Mood.FORBIDDING:
            return "Understood: I have not started anything. An action that is waiting can be cancelled on its card."
        if mood is Mood.THANKS:
            return "You are welcome."
        first = sorted(self.available.all, key=lambda each: each.tool.pk if each.tool else 0)[:6]
        lines = "".join(f"\n- {_line(each)}" for each in first)
        return "Hello. Ask me a question about your documents" + (
            f", or for something like:\n{lines}" if lines else "."
        )


def _line(capability: Capability) -> str:
    description = escaped(capability.description.split("\n")[0][:160])
    return f"**{escaped(capability.label)}**" + (f": {description}" if description else "")
