"""Acts on the conversation itself, and on its forms and requests. None of them confirms anything."""

from collections.abc import Callable

from agentdesk.core.sentences import say
from agentdesk.planning.guided import corrections, referents, taking_back
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import OFFERED, OwnRequest
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.matching import has_verb
from agentdesk.planning.routing.router import Route, Way
from agentdesk.planning.steps import HandOver, Manage
from agentdesk.planning.words import spaced, stems
from approvals.models import Status

PERSON = "@person"
_MOST_LISTED = 5
_REPLIES = (Intent.REMARK, Intent.AGREE, Intent.DECLINE, Intent.CORRECT, Intent.FORBID, Intent.KEEP)
_BUTTONS: dict[str, str] = {
    OFFERED: "reply.form.press_submit",
    Status.AWAITING_CONFIRMATION: "reply.request.press_confirm",
}


def take(turn: GuidedTurn, route: Route) -> bool:
    """False leaves the message to the documents and the tools."""
    said, chosen, live = route.utterance, turn.situation.chosen, turn.live_requests
    if chosen:
        return chosen.startswith("@") and _clicked(turn, chosen, said.text)
    asking = [each for each in live if each.question]
    if asking and _may_answer_the_reviewer(route):
        if said.intent is Intent.CORRECT and said.is_sure:
            choices = turn.reply.choices_for("tell", "choice.tell_reviewer", asking, said.text)
            choices += turn.reply.choices_for("correct", "choice.change", asking, said.text)
            turn.reply.ask(say("reply.reviewer.answer_or_change"), choices)
            return True
        return _tell(turn, asking[0], said.text) if live == asking[:1] else _offer_to_tell(turn, asking, said.text)
    act = _act_of(turn, route)
    return act in _ACTS and _ACTS[act](turn, route)


def hand_over(turn: GuidedTurn, reason: str) -> None:
    if turn.situation.agent.options.get("hand_over_to"):
        turn.reply.say("reply.handing_over")
        turn.reply.closing.append(HandOver(id="hand_over", reason=reason, verbatim=True))
    else:
        turn.reply.say("reply.nobody_to_hand_to")


def _may_answer_the_reviewer(route: Route) -> bool:
    """While their question is open, that is what any message does, unless it plainly does something else."""
    said = route.utterance
    is_plain = said.is_sure and said.intent not in _REPLIES
    return not (is_plain or "?" in said.text or (route.way is Way.USE and has_verb(route.best.capability, said)))


def _act_of(turn: GuidedTurn, route: Route) -> Intent | None:
    said, live = route.utterance, turn.live_requests
    if said.intent is Intent.FORBID or (said.intent is Intent.KEEP and said.has_a_negation):
        is_live = any(stems(spaced(each.name).partition(" ")[0]) & stems(said.text) for each in live)
        return Intent.WITHDRAW if is_live else Intent.KEEP if route.way is Way.CHAT else None
    if said.is_about_the_conversation:
        return said.intent
    if not live or not referents.is_latest(live[-1], turn.situation) or "?" in said.text:
        return None
    if said.only_values:  # A bare id fills a gap in the form. Where there is none, it is to be looked up.
        is_lookup = route.way is Way.USE and route.best.arguments.keys() <= live[-1].arguments.keys()
        return None if is_lookup else Intent.CORRECT
    is_its_own = (said.is_sure and said.intent is not Intent.REMARK) or (
        route.way is Way.USE and has_verb(route.best.capability, said)
    )
    return None if is_its_own else Intent.CORRECT


def _clicked(turn: GuidedTurn, chosen: str, text: str) -> bool:
    act, key, argument = [*chosen.removeprefix("@").split(), "", "", ""][:3]
    request = next((each for each in turn.situation.requests if each.key == key), None)
    if chosen == PERSON:
        hand_over(turn, text)
    elif request is None:
        turn.reply.say("reply.request.gone")
    elif act == "tell":
        _tell(turn, request, text)
    elif act == "correct":
        corrections.correct(turn, request, text, argument=argument, is_sure=True)
    else:
        taking_back.take_back(turn, request, may_undo=act == "undo")
    return True


def _reporting(turn: GuidedTurn, route: Route) -> bool:
    meant = referents.meant(route.utterance.text, turn.situation.requests)
    is_lookup = route.way is Way.USE and route.best.names_a_record and not route.utterance.is_sure
    if not meant and route.way is Way.SEARCH and route.utterance.is_sure:
        turn.reply.say("reply.request.none")
        return True
    if not meant or (is_lookup and not referents.is_latest(meant[-1], turn.situation)):
        return False
    for each in [each for each in meant if each.may_withdraw or each in referents.newest(meant)][-_MOST_LISTED:]:
        _report(turn, each)
    return True


def _agreeing(turn: GuidedTurn, route: Route) -> bool:
    live = turn.live_requests if route.way is Way.CHAT else []
    for each in live[-_MOST_LISTED:]:
        if button := _BUTTONS.get(each.status):
            turn.reply.read |= each.basis
            turn.reply.say(button, request=each.summary)
        else:
            turn.reply.add(turn.reply.status_of(each))
    return bool(live)


def _declining(turn: GuidedTurn, route: Route) -> bool:
    """ "No" straight after a form refuses it. After a question of ours, it only refuses what that offered."""
    live = turn.live_requests if route.way is Way.CHAT else []
    if len(live) == 1 and live[0].age == 0 and live[0].status in _BUTTONS and route.utterance.is_sure:
        taking_back.take_back(turn, live[0], may_undo=False)
        return True
    return bool(live) and _keeping(turn, route)


def _keeping(turn: GuidedTurn, route: Route) -> bool:
    if live := turn.live_requests[-_MOST_LISTED:]:
        turn.reply.say("reply.request.kept")
    for each in live:
        _report(turn, each)
    return bool(live)


def _report(turn: GuidedTurn, request: OwnRequest) -> None:
    turn.reply.add(turn.reply.status_of(request))
    if request.may_withdraw:
        turn.reply.choices += turn.reply.choices_for(
            "withdraw", "choice.withdraw", [request], say("choice.withdraw.sends")
        )


def _telling(turn: GuidedTurn, route: Route) -> bool:
    said = route.utterance
    reviewed = [each for each in turn.live_requests if each.status == Status.AWAITING_REVIEW]
    found = [each for each in reviewed if each.question] or referents.named(said.text, reviewed) or reviewed
    if len(found) == 1 and said.is_sure:
        return _tell(turn, found[0], said.text)
    if found:
        return _offer_to_tell(turn, found, said.text)
    if said.is_sure:
        turn.reply.say("reply.reviewer.none")
    return said.is_sure


def _offer_to_tell(turn: GuidedTurn, requests: list[OwnRequest], text: str) -> bool:
    choices = turn.reply.choices_for("tell", "choice.tell_reviewer", requests, text)
    turn.reply.ask(say("reply.reviewer.for_them"), choices)
    return True


def _tell(turn: GuidedTurn, request: OwnRequest, text: str) -> bool:
    turn.reply.read |= request.basis
    turn.reply.acts.append(Manage(id="tell", act="tell_reviewer", request=request.key, text=text, verbatim=True))
    turn.reply.say("reply.reviewer.told", request=request.summary)
    return True


_ACTS: dict[Intent | None, Callable[[GuidedTurn, Route], bool]] = {
    Intent.CORRECT: corrections.take,
    Intent.WITHDRAW: taking_back.take,
    Intent.UNDO: taking_back.take,
    Intent.KEEP: _keeping,
    Intent.STATUS: _reporting,
    Intent.AGREE: _agreeing,
    Intent.DECLINE: _declining,
    Intent.TELL_REVIEWER: _telling,
}
