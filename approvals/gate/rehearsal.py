"""The real gate, with given state in place of the live reads. It stores, reserves and sends nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from agentdesk.core import snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.expressions.history_calls import Question
from agentdesk.core.models import User
from approvals import gate
from approvals.contract import records, screening
from approvals.contract.facts import Facts
from approvals.contract.reading import Missing, Reader, Record, Snapshot, state_tool
from approvals.contract.spec import Evidence, StateRead
from approvals.gate import admission
from approvals.gate.assessment import assess
from approvals.gate.earlier import Earlier
from approvals.gate.proposals import Proposal
from approvals.gate.surroundings import Surroundings
from approvals.models import Action, GatePass, Status
from approvals.policy import history, limits
from approvals.text.sentences import Denial
from connectors.models import Connector, Tool
from connectors.outcomes import CallFailed, Cause, Reply

NOT_GIVEN: Any = object()


class NotGiven(InvalidInput):
    """The gate would have read something that the rehearsal was not given."""


@dataclass(frozen=True, kw_only=True)
class Given(Surroundings):
    state: Mapping[str, Any]
    """By the name of each state read: its record, null for a missing one, or a list of those for a read with `each`.

    State that the read `a` needs for itself, under the name `b`, is given as `a.b`.
    """
    screened: Collection[str] = ()
    """State that is taken to have passed the checks, filter and mask of the tool that reads it."""
    result: Any = NOT_GIVEN
    """The reply to a read. Without it, an allowed read stays `approved`."""
    now: datetime | None = None
    earlier: Sequence[Earlier] = ()
    """All that rules which remember find. The actions on record do not count."""
    policy_found: bool | None = None
    """Whether the declared evidence is found. None searches for it."""
    policy_strength: float | None = None
    counted: Mapping[str, Decimal] | None = None
    """By the name of a limit: what is in its total, which is nothing for the others. None takes those on record."""

    def clock(self) -> datetime:
        return self.now or super().clock()

    def lacks_account(self, connector: Connector, user: User) -> bool:
        return False

    def reader(self, user: User, base: Scope) -> Reader:
        return _GivenReader(user, base, self)

    def answers(self, asked: list[Question], action: Action, now: datetime) -> history.Answers:
        counts = {question: sum(each.times for each in self.earlier if each.counts_for(question)) for question in asked}
        return {question.key: {"count": count, "stopped": False, "actions": []} for question, count in counts.items()}

    def attach_evidence(self, action: Action, wanted: Evidence) -> None:
        if self.policy_found is None:
            super().attach_evidence(action, wanted)
        else:
            strength = float(self.policy_found) if self.policy_strength is None else self.policy_strength
            action.evidence = {
                **wanted.model_dump(),
                "sufficient": self.policy_found,
                "strength": strength,
                "given": True,
            }


@dataclass(frozen=True)
class Rehearsal:
    action: Action
    gate_pass: GatePass | None
    """None if it was refused before the rules."""
    failure: Exception | None
    """The denial or the broken expression that stopped it, if that was no rule or limit."""
    over: Sequence[str]
    """The names of the limits that it goes over."""


def rehearse(
    proposal: Proposal,
    *,
    state: Mapping[str, Any],
    now: datetime | None = None,
    earlier: Sequence[Earlier] = (),
    screened: Collection[str] = (),
) -> Action:
    """An unsaved action. Raises InvalidInput for invalid arguments, and for state that is needed and not given."""
    return rehearsal_of(proposal, Given(state=state, now=now, earlier=earlier, screened=screened)).action


@snapshot.pinned()
def rehearsal_of(proposal: Proposal, given: Given) -> Rehearsal:
    assessment = assess(proposal, given)
    action, findings = assessment.action, assessment.findings
    if findings is None:
        return Rehearsal(action, None, assessment.failure, ())
    over = {share.spec.name: limits.exceeded(action, [share], given.counted) for share in findings.shares}
    gate_pass = admission.rule(action, findings, [floor for floors in over.values() for floor in floors])
    if action.status == Status.APPROVED and not action.writes and given.result is not NOT_GIVEN:
        findings.shares = []  # A read would otherwise be counted under the record that it returns.
        vars(action).update(gate.perform_read(action, findings))
    assert isinstance(findings.reader, _GivenReader)
    failure = findings.unmet or findings.reader.failure
    return Rehearsal(action, gate_pass, failure, [name for name, floors in over.items() if floors])


@dataclass
class _Place:
    """The state read that is under way."""

    name: str
    is_repeated: bool
    fetched: int = 0


class _GivenReader(Reader):
    def __init__(self, user: User, base: Scope, given: Given) -> None:
        super().__init__(user, base)
        self.failure: Exception | None = None
        """Why the proposed read itself was refused."""
        self._given = given
        self._places: list[_Place] = []

    def read_state(self, facts: Facts, name: str, read: StateRead, snapshot: Snapshot) -> None:
        self._places.append(_Place(f"{self._places[-1].name}.{name}" if self._places else name, bool(read.each)))
        try:
            super().read_state(facts, name, read, snapshot)
        finally:
            self._places.pop()

    def fetch(self, tool_name: str, given: Mapping[str, Any]) -> Record:
        self._places[-1].fetched += 1
        if self._places[-1].name not in self._given.screened:
            return super().fetch(tool_name, given)
        facts = self._facts(state_tool(tool_name), given)
        if (body := self._body()) is None:
            raise Missing(screening.not_found(facts))
        return Record(body, '"given"', records.of_read(facts, body))

    def call(self, facts: Facts, snapshot: Snapshot, *, whole: bool = False) -> Record:
        try:
            return super().call(facts, snapshot, whole=whole)
        except (Denial, ExpressionError) as failure:
            self.failure = None if self._places else failure
            raise

    def send(self, tool: Tool, request: dict[str, Any]) -> Reply:
        if (body := self._body()) is None:
            raise CallFailed("There is no such record.", cause=Cause.NOT_FOUND)
        return Reply(body, version='"given"')

    def _body(self) -> Any:
        if not self._places:
            return self._given.result
        place = self._places[-1]
        if place.name not in self._given.state:
            raise NotGiven(f"The gate reads the state `{place.name}`, which is not given.")
        body = self._given.state[place.name]
        if not place.is_repeated:
            return body
        if not isinstance(body, list) or len(body) < place.fetched:
            raise NotGiven(
                f"The state `{place.name}` is read once for each item, so give a list with a record for each."
            )
        return body[place.fetched - 1]
