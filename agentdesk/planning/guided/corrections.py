"""Correcting a request: it is withdrawn, and a form with the new values takes its place."""

from django.utils import timezone

from agentdesk.core.sentences import say
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.mentions import mentions
from agentdesk.planning.guided import forms, referents
from agentdesk.planning.guided.changes import Changes, readings
from agentdesk.planning.guided.replies import act_name
from agentdesk.planning.guided.turn import GuidedTurn
from agentdesk.planning.plans import OFFERED, WITHDRAWN, Choice, OwnRequest
from agentdesk.planning.routing.intents import Intent
from agentdesk.planning.routing.router import Route, Way
from agentdesk.planning.tables import in_markdown
from agentdesk.planning.words import stems, without_values
from approvals.contract.spec import contract_of
from approvals.models import Status
from approvals.text import wording
from connectors.models import Tool
from connectors.names import shown_name

_FEW_WORDS = 12
_PAST_CHANGING = (Status.SUCCEEDED, Status.EXECUTING, Status.UNKNOWN)


def take(turn: GuidedTurn, route: Route) -> bool:
    said, requests = route.utterance, [each for each in turn.situation.requests if each.status != WITHDRAWN]
    if turn.reply.forms:  # It corrects what the same message asked for.
        correct(turn, turn.reply.forms[-1], said.text, is_sure=True)
        return True
    corrects_a_lookup = route.way is Way.USE and not route.best.capability.writes
    if not requests or (corrects_a_lookup and not referents.is_latest(requests[-1], turn.situation)):
        return False
    # An id in a correction is the new one, so it rules no request out.
    among = [each for each in requests if each in turn.live_requests or each in referents.newest(requests)]
    fitting = [each for each in among if _readings(turn, each, said.text)]
    is_correction = said.is_sure and said.intent is Intent.CORRECT
    is_sure = is_correction and not said.only_values and len(said.text.split()) <= _FEW_WORDS
    if not (fitting or is_correction):
        return False
    found = referents.newest(referents.named(said.text, fitting) or fitting or among)
    if len(found) > 1:
        turn.reply.ask(say("reply.change.which"), turn.reply.choices_for("correct", "choice.change", found, said.text))
    else:
        correct(turn, found[0], said.text, is_sure=is_sure and referents.is_latest(found[0], turn.situation))
    return True


def correct(turn: GuidedTurn, request: OwnRequest, text: str, *, is_sure: bool, argument: str = "") -> None:
    """A request that has been submitted loses its place with the reviewers, so that takes certainty."""
    reply, capability, summary = turn.reply, turn.capability_of(request), request.summary
    ways = [each for each in _readings(turn, request, text) if not argument or argument in each]
    is_waiting = request.may_withdraw and request.status != OFFERED
    reply.read |= request.basis
    if capability and request.status == Status.SUCCEEDED and len(ways) == 1 and _sets_again(capability, ways[0]):
        forms.open_form(turn, capability, {**request.arguments, **ways[0]}, text)
    elif request.status in _PAST_CHANGING:
        reply.add(say("reply.change.too_late"), reply.status_of(request))
        undoable = [] if request.undo_obstacle else [request]
        reply.choices += reply.choices_for("undo", "choice.undo", undoable, say("choice.undo.sends"))
    elif capability is None:
        reply.say("reply.no_longer_granted", name=shown_name(Tool, request.name))
    elif len(ways) > 1 or (ways and not is_sure and (is_waiting or _is_a_guess(ways[0], request, text))):
        labels = {
            [*way][-1]: say("choice.change_to", values=wording.listed(way, capability.parameters)) for way in ways
        }
        choices = [Choice(name=act_name("correct", request, name), label=labels[name], message=text) for name in labels]
        reply.ask(in_markdown("reply.change.shall_i", request=summary), choices)
    elif ways or (is_waiting and turn.situation.chosen):
        if request.may_withdraw:
            withdrawn = in_markdown("reply.change.withdrawn", request=summary)
            reply.withdraw(request, withdrawn if is_waiting else say("reply.change.form_closed"))
        changes = next(iter(ways), {})
        _tell_of(turn, capability, changes, text)
        if request in reply.forms:
            reply.forms.remove(request)
        forms.open_form(turn, capability, {**request.arguments, **changes}, text)
    elif is_waiting:
        choices = reply.choices_for("correct", "choice.withdraw_and_edit", [request], text)
        choices += reply.choices_for("withdraw", "choice.withdraw", [request], say("choice.withdraw.sends"))
        reply.ask(f"{say('reply.change.unclear_so_kept')} {reply.status_of(request)}", choices)
    else:
        reply.say("reply.change.unclear")


def _tell_of(turn: GuidedTurn, capability: Capability, changes: Changes, text: str) -> None:
    if changes:
        turn.reply.say("reply.change.done", values=wording.listed(changes, capability.parameters))
    forms.admit_unread(turn, capability, changes, mentions(text, timezone.localdate()))


def _sets_again(capability: Capability, changes: Changes) -> bool:
    """A tool that is its own undo sets a value, so a second call corrects the first. A second refund would add."""
    undo = contract_of(capability.tool).undo if capability.tool else None
    return undo is not None and undo.tool == capability.name and not capability.ids_in(changes)


def _is_a_guess(changes: Changes, request: OwnRequest, text: str) -> bool:
    """ "She paid $90 for it" would overwrite an amount without naming it."""
    said = stems(without_values(text))
    return bool(said) and any(name in request.arguments and not stems(name) & said for name in changes)


def _readings(turn: GuidedTurn, request: OwnRequest, text: str) -> list[Changes]:
    capability = turn.capability_of(request)
    return readings(capability, request, text, turn.situation) if capability else []
