""" "What was checked", in a reviewer's words. While an action waits, each line says what is true now."""

from dataclasses import dataclass

from django.utils.text import capfirst

from agentdesk.core import money
from approvals.contract.spec import contract_of
from approvals.display.outlook import Code
from approvals.display.presentation import ActionView
from approvals.models.actions import WAITING
from approvals.policy.conditions import catalogue
from approvals.policy.conditions.fields import Field
from approvals.policy.words import condition_in_words
from approvals.text.sentences import blanked


@dataclass(frozen=True)
class Line:
    text: str
    holds: bool = True


def lines(view: ActionView) -> list[Line]:
    action, obstacles = view.action, view.outlook.obstacles
    who = action.requester.display_name
    if action.status not in WAITING:
        return [Line(f"When it was proposed, {who} had the right to ask for this."), *_conditions(view)]
    found = [Line(sentence, holds=False) for sentence in obstacles.values()]
    if Code.RIGHTS not in obstacles:
        found.append(Line(f"{capfirst(who)} has the right to ask for this, and the agent to do it."))
    # The rest was worked out on a record or a set-up that no longer holds, so it is not claimed.
    if not obstacles:
        found += [*_conditions(view), Line("No rule or limit forbids it.")]
    return found


def _conditions(view: ActionView) -> list[Line]:
    tool = view.action.tool
    messages = {check.that: check.message for check in contract_of(tool).requires} if tool else {}
    fields = catalogue.of_tool(tool, currency=view.currency) if tool and view.action.checks else []
    said = (
        _condition(that, messages.get(that, ""), view.currency or money.DEFAULT, fields) for that in view.action.checks
    )
    return [Line(text) for text in dict.fromkeys(said)]


def _condition(that: str, message: str, currency: str, fields: list[Field]) -> str:
    """A check's message says what is wrong when it fails."""
    words = condition_in_words(that, currency, fields)
    if message and any(each in words for each in ("`", " plus ", " minus ")):
        return f"Ruled out: “{blanked(message)}”"
    return "It meets a further condition that an admin has set." if "`" in words else f"{capfirst(words)}."
