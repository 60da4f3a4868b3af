"""Withdrawing and undoing. People say "cancel" and "undo" for one another, so the request's state decides."""

from agentdesk.core.sentences import say
from agentdesk.planning.guided import referents
from agentdesk.planning.guided.replies import tool_choices
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import OFFERED, OwnRequest
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.matching import has_verb
from agentdesk.planning.routing.router import Route, Way
from agentdesk.planning.steps import Manage
from agentdesk.planning.tables import escaped, in_markdown
from agentdesk.planning.words import stems, words
from approvals.models import Status

_ALL = frozenset({"both", "all", "everything"})


def take(turn: GuidedTurn, route: Route) -> bool:
    said, reply = route.utterance, turn.reply
    # The "cancel" of "cancel it" does not name a request to cancel an order.
    text = said.text.lower().replace(said.verb, " ", 1) if said.verb else said.text
    if not (meant := referents.meant(text, turn.situation.requests)):
        return False
    live = [each for each in meant if each in turn.live_requests]
    found = live if live and said.intent is not Intent.UNDO else referents.newest(meant)
    is_clear = bool(referents.named(text, found)) or referents.is_latest(found[-1], turn.situation)
    # A tool may answer to the same words: "cancel it" after a look at an order, or "cancel that order".
    is_tools = route.way is Way.USE and route.best.capability.writes and has_verb(route.best.capability, said)
    rival = route.best.capability if is_tools else None
    if rival and not (live or is_clear):
        return False
    is_open = rival and (not is_clear or not said.is_sure or rival.topic <= stems(said.text))
    is_sure = said.is_sure and is_clear and not is_open and not (rival and rival.name == found[-1].name and live)
    # What is not wanted after a "don't" may be the request, or its withdrawal. A submitted one has too much to lose.
    is_sure &= not (said.has_a_negation and said.intent is not Intent.FORBID and found[-1].status != OFFERED)
    if is_sure and (len(found) == 1 or (found == live and not _ALL.isdisjoint(words(text)))):
        for each in found:
            take_back(turn, each, may_undo=said.intent is Intent.UNDO)
        return True
    choices = reply.choices_for("withdraw", "choice.withdraw", [each for each in found if each in live], said.text)
    choices += reply.choices_for("undo", "choice.undo", [each for each in found if not each.undo_obstacle], said.text)
    if choices:
        choices += tool_choices([route.best] if is_open else [], said.text)
        reply.ask(say("reply.request.which" if len(choices) > 1 else "reply.request.this_one"), choices)
    elif said.is_sure and not is_open:
        take_back(turn, found[-1], may_undo=False)
    return bool(choices) or (said.is_sure and not is_open)


def take_back(turn: GuidedTurn, request: OwnRequest, *, may_undo: bool) -> None:
    reply, summary = turn.reply, request.summary
    if request.status == OFFERED:
        reply.withdraw(request, in_markdown("reply.form.closed", form=summary))
    elif request.may_withdraw:
        reply.withdraw(request, in_markdown("reply.request.withdrawn", request=summary))
    elif request.status != Status.SUCCEEDED:
        reply.add(say("reply.request.not_withdrawn"), reply.status_of(request))
    elif request.undo_obstacle:
        reply.add(reply.status_of(request), escaped(request.undo_obstacle))
    elif may_undo:
        reply.acts.append(
            Manage(id="undo", title=say("step.title.undo"), act="undo", request=request.key, verbatim=True)
        )
    else:
        choices = reply.choices_for("undo", "choice.undo", [request], say("choice.undo.sends"))
        reply.ask(f"{reply.status_of(request)} {say('reply.request.can_be_undone')}", choices)
