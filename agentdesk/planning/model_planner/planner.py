"""The model planner's turn: route, show the model what the run has, and check what it asks for."""

from dataclasses import asdict, dataclass, replace
from itertools import count

from agentdesk.planning.capabilities import Capability, Catalogue, catalogues
from agentdesk.planning.guided.planner import CANDIDATES
from agentdesk.planning.model_planner import prompts
from agentdesk.planning.model_planner.answers import cited, claims_an_action
from agentdesk.planning.model_planner.repeats import without_repeats
from agentdesk.planning.model_planner.toolbox import Toolbox, names_of
from agentdesk.planning.plans import Outcome, Plan, Situation
from agentdesk.planning.providers.asking import Question, ask
from agentdesk.planning.providers.messages import Reply, Request, Said, Unusable
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.providers.usage import Account
from agentdesk.planning.routing.router import LEAST_CONFIDENCE, Way, route
from agentdesk.planning.routing.shortlist import MOST_OFFERED
from agentdesk.planning.routing.utterances import Utterance, utterance
from agentdesk.planning.steps import Answer, Ask, Call, HandOver, Read, Search, Start, Step
from agentdesk.planning.words import without_values
from approvals.policy import rights

_FIRST_SEARCH = "first_search"
_FIRST_READ = "first_read"
_LONGEST = 4000
_TRY_AGAIN = "Tell me if you would like to try something else."


def plan(situation: Situation) -> Plan:
    """Raises NoModel."""
    turn = _Turn(situation)
    if not situation.steps and (opening := turn.opening()):
        planned, notices = Plan(steps=opening, again=True), list[str]()
    else:
        question = Question(build=turn.request, accept=turn.accept, on_text=turn.stream if situation.stream else None)
        account = Account(agent=situation.agent, run_id=situation.run_id, purpose="plan")
        planned, notices = ask(situation.agent.model_name, question, account)
    if planned.again:
        turn.stream("")
    return replace(
        planned,
        candidates=[each.name for each in turn.nearest[:CANDIDATES]],
        confidence=turn.confidence(planned),
        notices=[*notices, *planned.notices],
        remember={**situation.remembered, "route": asdict(turn.route)},
    )


@dataclass(frozen=True)
class _Routed:
    """What the router made of the message. It is stored with the run, so that no later round or worker routes again."""

    catalogue: str
    """The digest of what it chose from. Once the user has gained or lost a tool, it no longer holds."""
    way_name: str
    tools: list[str]
    """Under the models' names, best first."""
    confidence: float
    is_ready: bool
    """The message names a record for the best tool, and all else that it needs."""

    @property
    def way(self) -> Way:
        return Way[self.way_name]


def _routed(said: Utterance, catalogue: Catalogue, situation: Situation) -> _Routed:
    names, stored = names_of(catalogue), situation.remembered.get("route", {})
    # What is stored has had secrets masked in it, which a short one could have spoilt.
    is_whole = stored.get("way_name") in Way.__members__ and all(name in names.capabilities for name in stored["tools"])
    if is_whole and stored["catalogue"] == catalogue.digest and isinstance(stored["confidence"], float):
        return _Routed(**stored)
    found = route(said, catalogue, situation)
    tools = [names.wire[each.capability.name, each.capability.tool is None] for each in found.matches[:MOST_OFFERED]]
    is_ready = bool(tools) and found.best.names_a_record and not found.best.capability.missing(found.best.arguments)
    return _Routed(catalogue.digest, found.way.name, tools, found.confidence, is_ready)


class _Turn:
    def __init__(self, situation: Situation) -> None:
        self.situation, self.said, self._has_draft = situation, utterance(situation.message[:_LONGEST]), False
        self._choose_from(catalogues(situation)[0])
        self.steps = [done.step for done in situation.steps]
        taken = {step.id.removeprefix("find_") for step in self.steps}
        self.ids = (name for number in count(len(self.steps) + 1) if (name := f"step_{number}") not in taken)

    def _choose_from(self, catalogue: Catalogue) -> None:
        self.route = _routed(self.said, catalogue, self.situation)
        self.toolbox = Toolbox(self.situation, catalogue, self.route.tools)
        self.nearest = [names_of(catalogue).capabilities[name] for name in self.route.tools]

    @property
    def best(self) -> Capability:
        return self.nearest[0]

    def stream(self, draft: str) -> None:
        """Only a draft that was shown needs withdrawing."""
        if self.situation.stream and (draft or self._has_draft):
            self._has_draft = bool(draft)
            self.situation.stream(draft)

    def opening(self) -> list[Step]:
        """What a question plainly needs is fetched first, so that it costs one call of the model and not two."""
        if self.situation.attachments and not self.situation.turns:
            return [
                Read(id=f"{_FIRST_READ}_{place}", title=f"Read {each.name}", document=each.name, verbatim=True)
                for place, each in enumerate(self.situation.attachments[:3])
            ]
        if self.route.way not in (Way.SEARCH, Way.MIX) or not rights.collection_ids_of(self.situation.agent.pk):
            return []
        query = without_values(self.said.text) if self.route.way is Way.MIX else self.said.text
        return [Search(id=_FIRST_SEARCH, title="Search the documents", query=query, verbatim=True)]

    def request(self, spec: ModelSpec) -> Request:
        if (catalogue := catalogues(self.situation)[0]) is not self.toolbox.catalogue:  # It changed before a retry.
            self._choose_from(catalogue)
        calls = [
            (None if done.step.id.startswith((_FIRST_SEARCH, _FIRST_READ)) else self.toolbox.call_of(done.step), done)
            for done in self.situation.steps
        ]
        if not (spec.is_small and self._has_enough()):
            asked = prompts.request(self.situation, spec, tools=self.toolbox.offers(spec), calls=calls)
            # Left the choice, a small model says how it would do a thing instead of doing it.
            return replace(asked, must_call=spec.is_small and self._is_plain_order())
        # Offered a tool, a small model uses it whether or not it is needed.
        asked = prompts.request(self.situation, spec, tools=[], calls=[(None, done) for _, done in calls])
        return replace(asked, history=[*asked.history[:-1], Said("user", _to_answer(asked, self.situation.message))])

    def _is_plain_order(self) -> bool:
        """The message says all that a write needs, so a call need invent nothing, and nothing has gone wrong yet."""
        if self.route.way is not Way.USE or any(done.outcome is not Outcome.DONE for done in self.situation.steps):
            return False
        return self.best.writes and self.route.is_ready

    def _has_enough(self) -> bool:
        if any(self.toolbox.writes(step) for step in self.steps):
            return True
        if self.route.way is Way.SEARCH:
            return bool(self.steps)
        if self.route.way is Way.CHAT:
            return True
        is_lookup = self.route.way in (Way.USE, Way.MIX) and not self.best.writes
        return is_lookup and any(isinstance(step, Call) for step in self.steps)

    def accept(self, reply: Reply) -> Plan:
        if not reply.calls:
            return self._answer(reply)
        steps, goal = list[Step](), ""
        for call in reply.calls:
            found, stated = self.toolbox.steps_of(call, next(self.ids))
            steps, goal = steps + found, stated or goal
        if len({step.id for step in steps}) < len(steps):
            raise Unusable("Two steps have the same id.")
        steps = without_repeats(steps, self.situation, self.toolbox.writes)
        # A playbook gives its own answer, and after a handover a person does.
        return Plan(steps=steps, goal=goal, again=not all(isinstance(step, HandOver | Start) for step in steps))

    def _answer(self, reply: Reply) -> Plan:
        if not reply.text.strip():
            raise Unusable("Reply to the user, or call a tool.", fault="gave an empty reply")
        if read := self._unread_record():
            return Plan(steps=[read], again=True)
        searches = [done.found for done in self.situation.steps if done.found]
        is_supported = any(found.sufficient for found in searches)
        only_searched = bool(searches) and all(isinstance(step, Search) for step in self.steps)
        answer = cited(reply.text, prompts.passages(self.situation.steps), infer=is_supported)
        wanted_change = self.route.way is Way.USE and self.best.writes
        warnings = {
            "The answer cited a source that was not retrieved. That citation was removed.": answer.invented,
            "The answer was cut off at the model's length limit.": reply.cut_short,
            "The documents gave little or nothing on this, so do not rely on this answer.": only_searched
            and self.said.asks
            and not is_supported,
            "This answer cites no document.": only_searched and is_supported and not answer.passage_ids,
            "No action was proposed, and nothing was changed.": wanted_change
            and not any(map(self.toolbox.writes, self.steps)),
        }
        step = Answer(id=next(self.ids), title="Reply", text=answer.text, citations=answer.passage_ids, verbatim=True)
        if instead := self._instead_of(reply.text):
            step = step.model_copy(update={"text": instead, "citations": []})
        return Plan(steps=[step], notices=[warning for warning, holds in warnings.items() if holds])

    def _unread_record(self) -> Call | None:
        """The state of a record comes from a live read, even if the model would answer from memory or a passage."""
        if self.route.way not in (Way.USE, Way.MIX) or any(isinstance(step, Call | Start) for step in self.steps):
            return None
        if self.best.writes or not self.route.is_ready:
            return None
        # Arguments are not stored with the route: they may come from a turn that the user can no longer read.
        best = route(self.said, self.toolbox.catalogue, self.situation).best
        if best.capability.writes or not best.names_a_record or best.capability.missing(best.arguments):
            return None
        capability = best.capability
        return Call(
            id=next(self.ids), title=capability.label, tool=capability.name, arguments=best.arguments, verbatim=True
        )

    def _instead_of(self, text: str) -> str:
        """Where a write did not happen, the model's closing words are dropped: they could say that it did."""
        writes = [done for done in self.situation.steps if self.toolbox.writes(done.step)]
        if any(done.outcome not in (Outcome.DONE, Outcome.SKIPPED) for done in writes):
            went_on = writes[-1].outcome is Outcome.DONE
            return "What became of each step is shown with it." if went_on else _TRY_AGAIN
        was_asked = not self.said.wants_no_change and self.route.way in (Way.USE, Way.CHOOSE)
        did_nothing = not any(done.outcome is Outcome.DONE for done in writes)
        if was_asked and self.best.writes and did_nothing and claims_an_action(text):
            return f"I have not changed anything. {_TRY_AGAIN}"
        return ""

    def confidence(self, planned: Plan) -> float:
        """In a write: the router's, where the model chose as it would have. A model's own word is worth nothing.

        It is 0 for a write that was not asked for, which the gate then puts to a person. A planted "cancel this
        order" needs no planted value, so tracing the arguments would not catch it.
        """
        writes = [step for step in planned.steps if self.toolbox.writes(step)]
        if not writes:
            return 1.0
        if self.said.wants_no_change and not any(isinstance(step, Ask) for step in self.steps):
            return 0.0
        agrees = all(getattr(step, "tool", self.best.name) == self.best.name for step in writes)
        return (
            self.route.confidence
            if agrees
            else max(LEAST_CONFIDENCE, min(self.route.confidence, 1 - self.route.confidence))
        )


def _to_answer(request: Request, message: str) -> str:
    last = request.history[-1]
    text = last.text if isinstance(last, Said) else message
    return f"{text}\n\nAnswer in one short sentence, using only the data above." if text != message else text
