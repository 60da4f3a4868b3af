"""The steps that a model does best: composing, extracting and summarising. Each also works without one."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from uuid import UUID

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from agentdesk.core.errors import InvalidInput, Unavailable
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import fixed, say
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.model_planner.fitting import UNTRUSTED, fenced, shortened
from agentdesk.planning.model_planner.prompts import turn_as_text
from agentdesk.planning.plans import Turn
from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.asking import NoModel, Question, ask
from agentdesk.planning.providers.messages import Reply, Request, Said, Unusable
from agentdesk.planning.providers.usage import Account
from agentdesk.planning.routing.ranking import nearest
from agentdesk.planning.steps import Compose, Extract
from approvals.models import Agent

Value = TypeVar("Value")

MEMORY_SIZE = 2000
_LONGEST_TEXT = 20_000
_NEAR_ENOUGH = 0.2


@dataclass(frozen=True)
class Written(Generic[Value]):
    value: Value
    notices: Sequence[str] = ()


def compose(step: Compose, *, agent: Agent, user: User, run_id: UUID | None) -> Written[str]:
    if not step.instructions:
        return Written(step.template)
    task = f"{step.instructions}\nReply with the text alone. Use only the facts given, and do no arithmetic."
    facts = json.dumps(step.using, ensure_ascii=False)
    try:
        return _ask(Account(agent=agent, user=user, run_id=run_id, purpose="compose"), task, facts, _text)
    except NoModel as failure:
        if not step.template:
            why = str(failure) or f"The agent {agent.name} has no model."
            raise Unavailable(
                Explained(f"This text needs a model, or a template. {why}", say("problem.no_ai"))
            ) from None
        return Written(step.template, _instead(failure, "The text comes from its template.", say("note.from_template")))


def extract(step: Extract, *, agent: Agent, user: User, run_id: UUID | None) -> Written[dict[str, Any]]:
    validator = Draft202012Validator(step.into, registry=Registry())

    def accept(reply: Reply) -> dict[str, Any]:
        found = json_mode.parsed(reply.text)
        if error := best_match(validator.iter_errors(found)):
            raise Unusable(f"That does not fit the schema at {error.json_path}: {error.message[:200]}")
        return found

    task = (
        f"{step.instructions}\nFrom the data, fill in one JSON object of this schema: {json.dumps(step.into)}".strip()
    )
    try:
        return _ask(
            Account(agent=agent, user=user, run_id=run_id, purpose="extract"), task, step.text, accept, step.into
        )
    except NoModel as failure:
        found = _by_schema(step)
        if error := best_match(validator.iter_errors(found)):
            cause = f"The text does not give what is needed: {error.message[:200]}. {failure}".strip()
            raise InvalidInput(Explained(cause, say("problem.details_not_found"))) from None
        return Written(
            found, _instead(failure, "The values were picked out by their form.", say("note.picked_by_form"))
        )


def summarise(*, agent: Agent, user: User, run_id: UUID | None, memory: str, turns: Sequence[Turn]) -> str:
    """The memory with these turns folded in."""
    text = "\n".join(filter(None, [memory, *(turn_as_text(turn) for turn in turns)]))
    if len(text) <= MEMORY_SIZE:
        return text
    task = "Summarise this conversation in at most 200 words. Keep ids, amounts, outcomes and open questions exactly."
    try:
        return _ask(Account(agent=agent, user=user, run_id=run_id, purpose="summarise"), task, text, _text).value[
            :MEMORY_SIZE
        ]
    except NoModel:
        return text[-MEMORY_SIZE:].partition("\n")[2] or text[-MEMORY_SIZE:]


def _ask(
    account: Account, task: str, data: str, accept: Callable[[Reply], Value], schema: dict[str, Any] | None = None
) -> Written[Value]:
    if account.agent is None or not account.agent.model_name:
        raise NoModel([])
    cuts: list[bool] = []

    def build(room: int) -> Request:
        cuts.append(len(data) > room)
        history = [Said("user", f"{fenced(shortened(data, room))}\n\n{task}")]
        return Request(instructions=UNTRUSTED, history=history, schema=schema)

    question = Question(build=lambda spec: build(spec.room - len(task) - 500), accept=accept)
    value, notices = ask(account.agent.model_name, question, account)
    return Written(value, notices + [fixed("note.text_too_long")] * cuts[-1])


def _text(reply: Reply) -> str:
    if reply.cut_short or not reply.text.strip():
        raise Unusable("Reply with the whole text, and keep it short enough to finish.")
    return reply.text.strip()


def _instead(failure: NoModel, what: str, told: str) -> list[str]:
    return [Explained(f"{failure} {what}", told)] if failure.notices else []


def _by_schema(step: Extract) -> dict[str, Any]:
    shape = Capability(name="", parameters=step.into)
    found = fill(shape, step.text[:_LONGEST_TEXT]).arguments
    for name in shape.missing(found):
        values = {str(value): value for value in shape.properties.get(name, {}).get("enum", [])}
        for best, score in nearest(step.text, Catalogue(Capability(name=label, parameters={}) for label in values), 1):
            if score >= _NEAR_ENOUGH:
                found[name] = values[best.name]
    return {**{name: each["default"] for name, each in shape.properties.items() if "default" in each}, **found}
