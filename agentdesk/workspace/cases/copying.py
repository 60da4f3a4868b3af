"""What the gate was given for an action, in the keys of a case, and with nothing that its viewer may not see."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from django.db.models import Q

from agentdesk.chat.models import Embed
from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.expressions.history_calls import Question
from agentdesk.workspace.cases.playing import usual_channel
from approvals.contract import screening
from approvals.contract.facts import facts_of, setting_of
from approvals.contract.spec import contract_of
from approvals.display.presentation import ActionView
from approvals.models import Action, Status
from approvals.policy import history, limits, remembering
from approvals.text.masking import MASK, leaves
from approvals.text.origins import Source
from connectors import arguments as tool_arguments
from connectors.finding import tool_named
from connectors.models import Tool

Written = dict[str, Any]

_STAND_INS = [MASK, *(each * length for each in "0x" for length in range(1, 41)), *(10**n for n in range(19))]


def given_in(view: ActionView) -> Written:
    """Without the keys that have their default."""
    action, tool = view.action, view.action.tool
    assert tool is not None and action.agent is not None
    arguments = _with_stand_ins(tool, view.raw_arguments)
    state = {each["name"]: _masked(tool_named(each["tool"]), view.state[each["name"]]) for each in action.lookups}
    case: Written = {"agent": action.agent.name, "tool": tool.name, "arguments": arguments}
    others: Written = {
        "state": state,
        "now": action.created_at.isoformat(),
        "channel": action.channel != usual_channel(action.requester) and action.channel,
        "outside_agent": action.outside_agent,
        "source": {name: of["source"] for name, of in action.origins.items() if of["source"] != Source.CALLER},
        "evidence": action.evidence and {key: action.evidence[key] for key in ("sufficient", "strength")},
        "routing": action.routing_confidence != 1 and {"confidence": action.routing_confidence},
        "counted": dict.fromkeys(_limits_gone_over(action, tool), "all"),
        "earlier": list(_earlier(view, tool)),
    }
    case |= {key: value for key, value in others.items() if value}
    if not action.writes and view.result is not None:
        case["result"] = _masked(tool, view.result)
    shown = leaves([arguments, state, case.get("result")])
    if action.subject is not None:
        # The subject is a record of the requester's conversation, so only what is shown anyway is taken from it.
        case["subject"] = {name: value for name, value in action.subject.items() if value in shown}
    return _requester(view, shown) | case


def _requester(view: ActionView, shown: Container[Any]) -> Written:
    """Admins and auditors may read what a customer was signed with. Others get the values that are shown anyway."""
    user = view.action.requester
    if user.audience is None:
        return {"user": user.username}
    if (embed := Embed.objects.filter(Q(customers=user.audience) | Q(visitors=user.audience)).first()) is None:
        raise Conflict("This cannot be saved as a case, because the embed that it came through is gone.")
    attributes = {
        name: value
        for name, value in user.attributes.items()
        if view.viewer.user.may_audit or all(each in shown for each in leaves(value))
    }
    others = {"attributes": attributes, "anonymous": user.audience.is_anonymous}
    return {"customer": {"embed": embed.name} | {key: value for key, value in others.items() if value}}


def _masked(tool: Tool | None, body: Any) -> Any:
    """A field may have been hidden after it was read."""
    return screening.hide(contract_of(tool).hide, body) if tool else body


def _with_stand_ins(tool: Tool, arguments: Written) -> Written:
    """For each secret, the first value that its schema takes. None is made from the secret."""
    found = dict(arguments)
    for name in [name for name, value in arguments.items() if value == MASK]:
        found[name] = next((each for each in _STAND_INS if _fits(tool, name, each)), MASK)
    return found


def _fits(tool: Tool, name: str, value: Any) -> bool:
    try:
        tool_arguments.validate(tool, {name: value})
    except InvalidInput as refusal:
        return name not in refusal.fields
    return True


def _limits_gone_over(action: Action, tool: Tool) -> list[str]:
    """Only those that its reasons name. A total is made of other people's actions, so none is told."""
    said = " ".join(reason["text"] for reason in (action.passes.order_by("pk").first() or action).reasons)
    return [spec.name for _, _, spec in limits.limits_for(tool.name) if f"over the limit “{spec.name}”" in said]


def _earlier(view: ActionView, tool: Tool) -> Iterator[Written]:
    """The actions that the policy asks about, as they stood then."""
    action, then = view.action, view.action.created_at
    asked = remembering.asked_of(facts_of(action, tool, setting_of(action, then)))
    shared: dict[str, set[str]] = defaultdict(set)
    for key, answer in history.answers(asked, action, then, until=then).items():
        for pk in answer["actions"]:
            shared[pk].update(Question.of(key).scopes)
    as_done = history.answers((replace(each, function="times_done") for each in asked), action, then, until=then)
    done = {pk for answer in as_done.values() for pk in answer["actions"]}
    for other in view.viewer.actions().filter(pk__in=shared).order_by("created_at"):
        written = {"tool": other.tool_name, "same": sorted(shared[other.key])}
        if other.finished_at is None or other.finished_at >= then:
            yield {**written, "status": Status.AWAITING_REVIEW}
        else:
            minutes = max((then - other.finished_at).total_seconds() // 60, 1)
            yield {**written, "ago": f"{minutes:.0f}m", **({} if other.key in done else {"status": "doubted"})}
