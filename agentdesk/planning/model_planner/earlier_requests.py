"""Holding a model's steps against the conversation's requests, so that no request is live twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentdesk.core import expressions
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.guided import referents
from agentdesk.planning.model_planner.repeats import is_within
from agentdesk.planning.model_planner.routes import Routed
from agentdesk.planning.model_planner.toolbox import Toolbox
from agentdesk.planning.plans import Outcome, OwnRequest, Situation
from agentdesk.planning.providers.messages import Unusable
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.steps import Ask, Call, Manage, Start, Step
from agentdesk.planning.words import stems
from approvals.contract.facts import expand
from approvals.contract.identity import is_like
from approvals.contract.spec import contract_of
from approvals.models.actions import OPEN_OR_DONE
from connectors.models import Risk

_TWICE = "kept proposing what the conversation already has"


def check_managing(steps: Sequence[Step], situation: Situation, *, only_asks: bool) -> None:
    """These steps pass no gate, and text that was planted in a record must not steer them. Raises Unusable."""
    replies = [str(done.result) for done in situation.steps if isinstance(done.step, Ask)]
    own_words = _plain(" ".join([situation.message, *replies]))
    for step in (each for each in steps if isinstance(each, Manage)):
        if step.request not in (keys := [each.key for each in situation.requests]):
            raise Unusable(f"There is no such request. The keys are: {', '.join(keys) or 'none'}.")
        if step.act == "withdraw" and only_asks and not replies:
            raise Unusable("The user only asked a question. Ask whether they want the request withdrawn.")
        if step.act == "tell_reviewer" and _plain(step.text) not in own_words:
            raise Unusable("It is sent in the user's name, so `text` must be copied word for word from their message.")


def without_rivals(
    steps: Sequence[Step], situation: Situation, toolbox: Toolbox, route: Routed, said: Utterance
) -> list[Step]:
    """The steps, with each write that replaces a request made to depend on its withdrawal. Raises Unusable."""
    done = [each.step for each in situation.steps if each.outcome is Outcome.DONE]
    acts = {(each.request, each.act): each for each in (*done, *steps) if isinstance(each, Manage)}
    checked = []
    for step in steps:
        capability, conditions = toolbox.capability(step), []
        if isinstance(step, Call | Start) and capability and capability.writes:
            _refuse_for_a_withdrawal(capability, situation, said, {key for key, _ in acts})
            for rival in _requests_of(step, situation):
                if withdrawal := acts.get((rival.key, "withdraw")):
                    # It fails if the request was carried out meanwhile, and then the new one would come on top.
                    conditions += [f"steps.{withdrawal.id} != null"] if withdrawal in steps else []
                else:
                    is_named = bool(route.tools) and toolbox.named[route.tools[0]] is capability
                    stands_alone = route.is_ready and is_named and not said.may_correct
                    is_kept = (rival.key, "keep") in acts
                    _refuse_beside(rival, step, capability, route, is_kept=is_kept, stands_alone=stands_alone)
        when = " && ".join(f"({each})" for each in (*conditions, step.when) if each)
        checked.append(step.model_copy(update={"when": when}) if conditions else step)
    return checked


def _refuse_for_a_withdrawal(capability: Capability, situation: Situation, said: Utterance, managed: set[str]) -> None:
    """Straight after a refund, "cancel it" means the refund, and not the order."""
    if said.intent is not Intent.WITHDRAW or not said.is_sure or capability.topic <= stems(said.text):
        return
    if any(isinstance(done.step, Ask) for done in situation.steps):
        return
    for each in situation.requests:
        if each.may_withdraw and each.key not in managed and referents.is_latest(each, situation):
            raise Unusable(
                f"The user most likely means the request {each.key} ({each.summary}). `withdraw` it, or ask them.",
                fault="kept proposing a change where a request was to be withdrawn",
            )


def _requests_of(step: Call | Start, situation: Situation) -> Iterator[OwnRequest]:
    """A playbook that is under way is known by the actions that it waits for."""
    name = step.tool if isinstance(step, Call) else step.playbook
    yield from (each for each in situation.requests if each.name == name and each.is_playbook == (step.do != "call"))
    for age, turn in enumerate(reversed(situation.turns)):
        for started in (done.step for done in turn.steps if done.outcome is Outcome.WAITING):
            if isinstance(started, Start) and isinstance(step, Start) and started.playbook == name:
                waiting = (each for each in situation.requests if each.age == age and each.may_withdraw)
                yield from (replace(each, arguments=started.inputs) for each in waiting)


def _refuse_beside(
    rival: OwnRequest, step: Call | Start, capability: Capability, route: Routed, *, is_kept: bool, stands_alone: bool
) -> None:
    """`stands_alone`: the message is a whole request for this tool, so it corrects none about another record."""
    given = step.arguments if isinstance(step, Call) else step.inputs
    is_same = is_within({name: value for name, value in given.items() if not name.endswith("reason")}, rival.arguments)
    is_elsewhere = step.verbatim and not is_same and _names_another_record(capability, given, rival.arguments)
    about = f"The request {rival.key} ({rival.summary})"
    if rival.may_withdraw and is_same and not stands_alone:
        raise Unusable(f"{about} already waits. Propose nothing, and tell the user what it waits for.", fault=_TWICE)
    if is_kept or (stands_alone and is_elsewhere):
        return
    if rival.may_withdraw:
        raise Unusable(
            f"{about} still waits. If this replaces it, `withdraw` it in the same reply. If the user wants both, "
            "`keep` it in the same reply. If it is what they want, propose nothing and say what it waits for.",
            fault=_TWICE,
        )
    adds_up = capability.tool is not None and capability.tool.risk == Risk.HIGH_STAKES and not is_elsewhere
    if rival.status in OPEN_OR_DONE and ((is_same and not stands_alone) or (adds_up and route.is_follow_up)):
        raise Unusable(
            f"{about} was already sent, so this would come on top of it. Tell the user. Only if they want both, "
            "`keep` it in the same reply.",
            fault=_TWICE,
        )


def _names_another_record(capability: Capability, given: Mapping[str, Any], earlier: Mapping[str, Any]) -> bool:
    """A call that reads no record, such as one that opens a ticket, is about a new one each time."""
    contract = contract_of(capability.tool) if capability.tool else None
    if contract is None or (read := next(iter(contract.state.values()), None)) is None:
        return True
    sources = expand(contract, [*expressions.sources(read.arguments), *filter(None, [read.each])])
    names = {name for source in sources for name in expressions.fields(source, "args")} & given.keys() & earlier.keys()
    return any(
        not isinstance(given[name], list) and not is_like(str(given[name]), str(earlier[name])) for name in names
    )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!")
