"""What the parts of the guided planner share while they deal with one message."""

from typing import Any

from agentdesk.core.sentences import say
from agentdesk.planning.capabilities import Capability, catalogues
from agentdesk.planning.guided.consulting import Finding, consult
from agentdesk.planning.guided.replies import Reply
from agentdesk.planning.plans import Done, OwnRequest, Situation
from agentdesk.planning.steps import Call, Read, Search, Step
from retrieval.search import Results


class GuidedTurn:
    def __init__(self, situation: Situation) -> None:
        self.situation, self.reply = situation, Reply()
        self.available, self.whole = catalogues(situation)
        self.wanted: list[Step] = []
        """What must be fetched before there can be a reply."""

    @property
    def live_requests(self) -> list[OwnRequest]:
        """The open forms and waiting requests, less those that this reply withdraws."""
        withdrawn = {each.request for each in self.reply.acts if each.act == "withdraw"}
        return [each for each in self.situation.requests if each.may_withdraw and each.key not in withdrawn]

    def capability_of(self, request: OwnRequest) -> Capability | None:
        same = (each for each in self.available.all if each.name == request.name)
        return next((each for each in same if (each.tool is None) == request.is_playbook), None)

    def fetched(self, kind: type[Search | Call | Read], title: str, **what: Any) -> Done | None:
        """The step's outcome if it has run. Otherwise it is planned."""

        def is_it(step: Step) -> bool:
            return isinstance(step, kind) and all(_holds(getattr(step, name), value) for name, value in what.items())

        if done := next((each for each in self.situation.steps if is_it(each.step)), None):
            return done
        if not any(map(is_it, self.wanted)):
            number = len(self.situation.steps) + len(self.wanted) + 1
            self.wanted.append(kind(id=f"step_{number}", title=title, verbatim=True, **what))
        return None

    def read(self, name: str) -> Done | None:
        return self.fetched(Read, say("step.title.read_named", name=name), document=name)

    def consult(self, question: str) -> Finding | None:
        return consult(question, self.situation, self._searched)

    def _searched(self, query: str, limit: int) -> Results | None:
        if (done := self.fetched(Search, say("step.title.search"), query=query, limit=limit)) is None:
            return None
        return done.found or Results(notes=(done.detail,) if done.detail else ())


def _holds(stored: Any, planned: Any) -> bool:
    """The gate adds defaults and bound arguments to what was planned."""
    if isinstance(planned, dict):
        return all(stored.get(name) == value for name, value in planned.items())
    return bool(stored == planned)
