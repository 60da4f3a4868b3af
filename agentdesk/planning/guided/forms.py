"""Offering a write as a filled-in form, without leaving two live for one thing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from agentdesk.core import money
from agentdesk.core.sentences import either, say
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.fields import Wants
from agentdesk.planning.filling.mentions import Kind, Mention, mentions
from agentdesk.planning.guided import referents
from agentdesk.planning.guided.picking import picked
from agentdesk.planning.guided.replies import act_name
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import OFFERED, Choice, OwnRequest
from agentdesk.planning.routing.matching import Match
from agentdesk.planning.routing.router import Route
from agentdesk.planning.steps import Call, Start
from agentdesk.planning.tables import in_markdown
from approvals.text.basis import Basis

_LISTING = re.compile(r"(?:,| and| &) ", re.IGNORECASE)


def offer(turn: GuidedTurn, match: Match, route: Route) -> None:
    capability, text = match.capability, route.utterance.text
    steps = [done.step for done in turn.situation.steps if isinstance(done.step, Call | Start)]
    if capability.name in (step.tool if isinstance(step, Call) else step.playbook for step in steps):
        # A model that failed later in this run has done it. A second form would invite doing it twice.
        turn.reply.say("reply.form.already_proposed", name=capability.label)
        return
    # "Refund ORD-2 instead" is a whole request, and a correction too.
    replaced = referents.newest(turn.live_requests) if route.utterance.may_correct else []
    for each, words in _for_each_record(match, text):
        open_form(turn, capability, completed(turn, each, words), words, replaced)
    if left := [one for one in replaced if one in turn.live_requests and turn.capability_of(one) is not capability]:
        choices = turn.reply.choices_for("withdraw", "choice.withdraw", left, text)
        turn.reply.ask(say("reply.request.still_stands"), choices)


def open_form(
    turn: GuidedTurn, capability: Capability, arguments: dict[str, Any], text: str, replaced: Sequence[OwnRequest] = ()
) -> None:
    reply = turn.reply
    for form in [
        each for each in reply.forms if each.name == capability.name and _is_twin(each, capability, arguments)
    ]:
        reply.forms.remove(form)
        reply.say("reply.form.said_twice")
        arguments = {**form.arguments, **arguments}
    same = [each for each in turn.live_requests if turn.capability_of(each) is capability]
    twin = next((each for each in same if each in replaced or _is_twin(each, capability, arguments)), None)
    if twin and twin.status == OFFERED:
        reply.withdraw(twin, in_markdown("reply.form.replaced", form=twin.summary))
        reply.fill_in(capability, {**twin.arguments, **arguments})
    elif twin and turn.situation.chosen != capability.name:
        choices = [
            Choice(name=act_name("correct", twin), label=say("choice.replace"), message=text),
            Choice(name=capability.name, label=say("choice.second_request"), message=text),
        ]
        reply.ask(f"{say('reply.request.exists')} {reply.status_of(twin)}", choices)
    else:
        reply.fill_in(capability, arguments)


def completed(turn: GuidedTurn, match: Match, text: str) -> dict[str, Any]:
    """The match's arguments, with the options that the text names, and its amounts in their record's currency."""
    arguments, pickers = picked(match.capability, match.arguments, text, turn.situation)
    turn.reply.read |= Basis.joined(
        pickers[name].basis for name in arguments.keys() & pickers.keys() if name not in match.arguments
    )
    match = _in_records_currency(turn, replace(match, arguments=arguments), text)
    admit_unread(turn, match.capability, match.arguments, match.others)
    used = str(match.arguments).casefold()
    for code in (each.text for each in match.others if each.kind is Kind.CODE and each.text[0].isalpha()):
        if code.casefold() not in used:
            turn.reply.say("reply.form.code_unused", code=code)
    return match.arguments


def admit_unread(turn: GuidedTurn, capability: Capability, taken: Mapping[str, Any], values: Sequence[Mention]) -> None:
    """An amount that is left empty can mean "all of it", so the user must hear that theirs was not taken."""
    said = [each.text for each in values if each.is_amount]
    if said and (wanted := _amounts(capability)) and wanted.isdisjoint(taken):
        turn.reply.say("reply.form.amount_unused", amounts=either(said))


def _for_each_record(match: Match, text: str) -> list[tuple[Match, str]]:
    """ "Refund $5 on ORD-1 and $7 on ORD-2" is two requests, each with the values that stand beside its record."""
    capability = match.capability

    def record_in(part: str) -> tuple[Any, ...]:
        filled = fill(capability, part).arguments
        return tuple(filled[each.name] for each in capability.fields if each.identifies and each.name in filled)

    if not any(each.kind in (Kind.CODE, Kind.NUMBER) for each in match.others):
        return [(match, text)]
    parts: list[str] = []
    for part in _LISTING.split(text):
        joins = parts and not (record_in(part) and len(record_in(part)) == len(record_in(parts[-1])))
        parts.append(f"{parts.pop()}, {part}" if joins else part)
    if len(set(map(record_in, parts))) < max(len(parts), 2):
        return [(match, text)]
    shared = {name: value for name, value in match.arguments.items() if name not in _amounts(capability)}
    filled = [fill(capability, part) for part in parts]
    return [
        (replace(match, arguments={**shared, **each.arguments}, others=each.spare), part)
        for each, part in zip(filled, parts, strict=True)
    ]


def _is_twin(request: OwnRequest, capability: Capability, arguments: Mapping[str, Any]) -> bool:
    """Whether both act on the same thing. A form that does not say which thing yet may be for any."""
    telling = (Wants.HEADING, Wants.NAME, Wants.CHOICE)
    names = [each.name for each in capability.fields if each.required and (each.identifies or each.wants in telling)]
    return all(request.arguments[name] == arguments.get(name) for name in names if name in request.arguments)


def _amounts(capability: Capability) -> set[str]:
    return {each.name for each in capability.fields if each.wants is Wants.MONEY}


def _in_records_currency(turn: GuidedTurn, match: Match, text: str) -> Match:
    """Amounts were taken for dollars until it was known which record is meant."""
    capability, wanted = match.capability, _amounts(match.capability)
    found = turn.situation.currencies(capability.tool or capability.name, match.arguments) if wanted else None
    if not found or found == {money.DEFAULT}:
        return match
    before, after = fill(capability, text), fill(capability, text, currency=min(found))
    kept = {name: value for name, value in match.arguments.items() if name not in wanted & before.arguments.keys()}
    if len(found) > 1:
        return replace(match, arguments=kept, others=tuple(mentions(text, timezone.localdate())))
    read = {name: value for name, value in after.arguments.items() if name in wanted}
    return replace(match, arguments={**kept, **read}, others=after.spare)
