"""The model planner's turn: route, show the model what the run has, and check what it asks for."""

from dataclasses import asdict, replace
from itertools import count

from agentdesk.core.sentences import fixed, retold
from agentdesk.planning.capabilities import Capability, Catalogue, catalogues
from agentdesk.planning.guided.planner import CANDIDATES
from agentdesk.planning.model_planner import remarks
from agentdesk.planning.model_planner.answers import Cited, cited
from agentdesk.planning.model_planner.earlier_requests import check_managing, without_rivals
from agentdesk.planning.model_planner.prompts import OPENING, Prompt
from agentdesk.planning.model_planner.repeats import without_repeats
from agentdesk.planning.model_planner.results import hits_of
from agentdesk.planning.model_planner.routes import routed
from agentdesk.planning.model_planner.toolbox import Toolbox
from agentdesk.planning.plans import Outcome, Plan, Situation
from agentdesk.planning.providers.asking import Question, ask
from agentdesk.planning.providers.messages import Reply, Request, Said, Unusable
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.providers.usage import Account
from agentdesk.planning.routing.router import LEAST_CONFIDENCE, Way, route
from agentdesk.planning.routing.utterances import utterance
from agentdesk.planning.steps import Answer, Ask, Call, HandOver, Manage, Preview, Read, Search, Start, Step
from agentdesk.planning.words import without_values
from approvals.policy import rights

_LONGEST = 4000
_INVENTED = fixed("record.invented")


def plan(situation: Situation) -> Plan:
    """Raises NoModel."""
    turn = _Turn(situation)
    if not situation.steps and (opening := turn.opening()):
        planned, notices = Plan(steps=opening, again=True), list[str]()
    else:
        question = Question(build=turn.request, accept=turn.accept, on_text=turn.stream if situation.stream else None)
        account = Account(agent=situation.agent, run_id=situation.run_id, purpose="plan", user=situation.user)
        planned, notices = ask(situation.agent.model_name, question, account)
    if not any(isinstance(step, Answer) for step in planned.steps):
        turn.stream("")
    return replace(
        planned,
        candidates=[each.name for each in turn.nearest[:CANDIDATES]],
        confidence=turn.confidence(planned),
        notices=[*notices, *planned.notices],
        remember={**situation.remembered, "route": asdict(turn.route), **turn.noted},
    )


class _Turn:
    prompt: Prompt
    """The one that the model was last sent."""

    def __init__(self, situation: Situation) -> None:
        self.situation, self._has_draft, catalogue = situation, False, catalogues(situation)[0]
        self.said = utterance(situation.message[:_LONGEST], catalogue.verbs)
        self._choose_from(catalogue)
        self.steps = [done.step for done in situation.steps]
        self.noted: dict[str, list[str]] = {}
        taken = {step.id.removeprefix("find_") for step in self.steps}
        first = sum(not isinstance(step, Answer) for step in self.steps) + 1
        self.ids = (name for number in count(first) if (name := f"step_{number}") not in taken)
        self.word_ids = (name for number in count(1) if (name := f"said_{number}") not in taken)

    def _choose_from(self, catalogue: Catalogue) -> None:
        self.route = routed(self.said, catalogue, self.situation)
        self.toolbox = Toolbox(self.situation, catalogue, self.route)
        self.nearest = [self.toolbox.named[name] for name in self.route.tools]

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
        if attached := [each for each in self.situation.attachments if each.is_new]:
            return [
                Read(id=f"{OPENING}read_{place}", title=f"Read {each.name}", document=each.name, verbatim=True)
                for place, each in enumerate(attached[:3])
            ]
        is_for_documents = self.route.way in (Way.SEARCH, Way.MIX) and not self.route.is_follow_up
        if not is_for_documents or not rights.collection_ids_of(self.situation.agent.pk):
            return []
        query = without_values(self.said.text) if self.route.way is Way.MIX else self.said.text
        return [Search(id=f"{OPENING}search", title="Search the documents", query=query, verbatim=True)]

    def request(self, spec: ModelSpec) -> Request:
        if (catalogue := catalogues(self.situation)[0]) is not self.toolbox.catalogue:  # It changed before a retry.
            self._choose_from(catalogue)
        # Offered a tool, a small model uses it whether or not it is needed.
        offers = [] if spec.is_small and self._has_enough() else self.toolbox.offers(spec)
        self.prompt = Prompt(self.situation, spec, self.toolbox, offers)
        self.noted = {"offered": [each.name for each in offers if each.name in self.toolbox.named]}
        asked = self.prompt.request()
        if not offers:
            return replace(
                asked, history=[*asked.history[:-1], Said("user", _to_answer(asked, self.situation.message))]
            )
        # Left the choice, a small model says how it would do a thing instead of doing it.
        return replace(asked, must_call=spec.is_small and self._is_plain_order())

    def _is_plain_order(self) -> bool:
        """The message says all that a write needs, so a call need invent nothing, and nothing has gone wrong yet."""
        is_smooth = all(done.outcome is Outcome.DONE for done in self.situation.steps)
        is_first = not any(each.may_withdraw for each in self.situation.requests)
        return self.route.way is Way.USE and self.route.is_ready and self.best.writes and is_smooth and is_first

    def _has_enough(self) -> bool:
        if any(self.toolbox.writes(step) for step in self.steps):
            return True
        if self.route.is_follow_up:
            return self.route.way is Way.CHAT and self.said.wants_no_change and not self.situation.requests
        if self.route.way is Way.SEARCH:
            return bool(self.steps)
        if self.route.way is Way.CHAT:
            return True
        is_lookup = self.route.way in (Way.USE, Way.MIX) and not self.best.writes
        return is_lookup and any(isinstance(step, Call) for step in self.steps)

    def accept(self, reply: Reply) -> Plan:
        if not reply.calls:
            return self._answer(reply)
        steps, goal, situation = list[Step](), "", self.situation
        for call in reply.calls:
            found, stated = self.toolbox.steps_of(call, next(self.ids))
            steps, goal = steps + found, stated or goal
        if len({step.id for step in steps}) < len(steps):
            raise Unusable("Two steps have the same id.")
        steps = without_repeats(steps, situation, self.toolbox.writes)
        check_managing(steps, situation, only_asks=self.said.asks and not self.said.is_about_the_conversation)
        steps = without_rivals(steps, situation, self.toolbox, self.route, self.said)
        # A playbook gives its own answer, and after a handover a person does.
        others = [step for step in steps if not isinstance(step, Manage)]
        again = not others or not all(isinstance(step, HandOver | Start) for step in others)
        planned = Plan(steps=steps, goal=goal, again=again, reasoning=reply.reasoning)
        return self._with_words(planned, reply.text)

    def _with_words(self, planned: Plan, text: str) -> Plan:
        """What the model wrote beside its calls is shown before them."""
        answer = cited(text, self.prompt.sources.hits)
        if not answer.text or any(isinstance(step, Ask) and step.question == answer.text for step in planned.steps):
            return planned
        words = self._step_of(answer, {step.id for step in planned.steps})
        return replace(
            planned,
            steps=[words, *(step.model_copy(update={"after": [*step.after, words.id]}) for step in planned.steps)],
            record=remarks.beside_a_call(answer.text, self.situation, self.toolbox.writes),
            notices=[_INVENTED] * answer.invented,
        )

    def _step_of(self, answer: Cited, taken: set[str]) -> Answer:
        name = next(name for name in self.word_ids if name not in taken)
        return Answer(id=name, title="Reply", text=answer.text, citations=answer.passage_ids, verbatim=True)

    def _answer(self, reply: Reply) -> Plan:
        if not reply.text.strip():
            raise Unusable("Reply to the user, or call a tool.", fault="gave an empty reply")
        if read := self._unread_record():
            return Plan(steps=[read], again=True)
        situation, hits = self.situation, self.prompt.sources.hits
        is_supported = any(done.found and done.found.sufficient for done in situation.steps)
        answer = cited(reply.text, hits, infer_from=hits_of(situation.steps) if is_supported else ())
        beside = remarks.beside_a_reply(answer.text, situation, self.route, self.toolbox.writes)
        warnings = {
            _INVENTED: answer.invented,
            fixed("record.cut_off"): reply.cut_short,
            remarks.OVERCLAIMED: beside.overclaims,
        }
        doubts = remarks.doubts_on_sources(answer, situation, hits, was_asked=self.said.asks)
        return Plan(
            steps=[self._step_of(answer, set())],
            record="\n".join(map(retold, beside.record)),
            grounding=remarks.grounding(answer, situation),
            notices=[*(warning for warning, holds in warnings.items() if holds), *doubts],
        )

    def _unread_record(self) -> Call | None:
        """The state of a record comes from a live read, even if the model would answer from memory or a passage."""
        has_looked = any(isinstance(step, Call | Start | Preview | Manage) for step in self.steps)
        if self.route.way not in (Way.USE, Way.MIX) or has_looked or not self.route.is_ready or self.best.writes:
            return None
        # Arguments are not stored with the route: they may come from a turn that the user can no longer read.
        best = route(self.said, self.toolbox.catalogue, self.situation).best
        if best.capability.writes or not best.names_a_record or best.capability.missing(best.arguments):
            return None
        capability = best.capability
        return Call(
            id=next(self.ids), title=capability.label, tool=capability.name, arguments=best.arguments, verbatim=True
        )

    def confidence(self, planned: Plan) -> float:
        """In a write: the router's, where the model chose as it would have. A model's own word is worth nothing.

        It is 0 for a write that was not asked for, which the gate then puts to a person. A planted "cancel this
        order" needs no planted value, so tracing the arguments would not catch it.
        """
        writes = [step for step in planned.steps if self.toolbox.writes(step)]
        if not writes:
            return 1.0
        if self.route.wants_no_change and not any(isinstance(step, Ask) for step in self.steps):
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
