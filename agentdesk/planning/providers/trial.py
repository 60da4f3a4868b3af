"""The "test this model" button: a short conversation in which real tools are offered and none is run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.asking import Question, ask_unsaved
from agentdesk.planning.providers.messages import (
    Exchange,
    ModelFailed,
    Offer,
    Reply,
    Request,
    Round,
    Said,
    ToolCall,
    Unusable,
)
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.providers.usage import Account

_PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_TEST_TOOL = Offer("get_weather", "Get the weather in a city.", _PARAMETERS)
_ASKED = Said("user", "Get the weather in Paris.")
_MOST_AT_ONCE = 120
_MOST_FURTHER_REQUESTS = 8


@dataclass(frozen=True)
class Trial:
    ok: bool
    message: str
    reason: str = ""
    """The provider's own words."""


def try_model(spec: ModelSpec, tools: Sequence[Offer], *, trusted: bool) -> Trial:
    talk, started = _Talk(spec, trusted, [each for each in tools if each.name != _TEST_TOOL.name]), time.monotonic()
    stage = "On the first message"
    try:
        first = talk.say([_ASKED], must_call=True)
        calls = [ToolCall(call.name, json_mode.parsed(call.arguments)) for call in first.calls]
        exchanges = [Exchange(call, "Sunny, 21 degrees.") for call in calls]
        stage = "When it was given the result of its call"
        answer = talk.say([_ASKED, Round(exchanges, first.text, first.reasoning)]).text.strip() or "It is sunny."
        stage = "On the second message"
        talk.say([_ASKED, Round(exchanges, first.text), Said("assistant", answer), Said("user", "Is that warm?")])
        stage = "When it was offered further tools"
        further = 0
        while talk.move_on() and (further := further + 1) <= _MOST_FURTHER_REQUESTS:
            talk.say([_ASKED])
    except ModelFailed as failure:
        return Trial(False, f"{stage}, {spec.name} {failure}.", failure.detail)
    way = "through JSON" if talk.in_json else "natively"
    said = (
        f"{spec.name} held a conversation of two turns in {time.monotonic() - started:.1f} s, and called a tool {way}."
    )
    total = talk.tried + len(talk.waiting)
    offered = f"It took {talk.tried} of the {total} tools that its agents offer, counting the built-in ones."
    return Trial(True, f"{said} {offered if total else 'No agent uses it yet.'}")


class _Talk:
    def __init__(self, spec: ModelSpec, trusted: bool, tools: list[Offer]) -> None:
        self._spec, self._trusted, self.waiting = spec, trusted, tools
        self._offered, self.tried, self.in_json = 0, 0, False

    def say(self, history: Sequence[Said | Round], *, must_call: bool = False) -> Reply:
        def build(spec: ModelSpec) -> Request:
            self.in_json, tools = spec.profile.tools == "json", self._fitting(spec)
            self._offered = len(tools)
            instructions = "Use a tool to do what the user asks. Answer in one short sentence."
            return Request(instructions=instructions, history=history, tools=[_TEST_TOOL, *tools], must_call=must_call)

        # The chat streams its replies, and a server can be right in one form and wrong in the other.
        question = Question(build=build, accept=_called if must_call else _replied, on_text=lambda text: None)
        return ask_unsaved(
            self._spec, question, Account(agent=None, run_id=None, purpose="test"), trusted=self._trusted
        )

    def move_on(self) -> bool:
        """Whether any tools are left, once those just offered count as tried."""
        self.waiting, self.tried, self._offered = self.waiting[self._offered :], self.tried + self._offered, 0
        return bool(self.waiting)

    def _fitting(self, spec: ModelSpec) -> list[Offer]:
        tools, room = list[Offer](), spec.room // 2
        for each in self.waiting[:_MOST_AT_ONCE]:
            room -= each.size
            if tools and (room < 0 or any(each.name == other.name for other in tools)):
                break
            tools.append(each)
        return tools


def _called(reply: Reply) -> Reply:
    if not reply.calls:
        raise Unusable("Call get_weather with a city.", fault="answers, but did not call a tool (try `tools: json`)")
    for call in reply.calls:
        json_mode.parsed(call.arguments)
    return reply


def _replied(reply: Reply) -> Reply:
    if not (reply.calls or reply.text.strip()):
        raise Unusable("Reply to the user.", fault="gave an empty reply")
    return reply
