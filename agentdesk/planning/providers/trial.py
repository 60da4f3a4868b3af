"""The "test this model" button: can it be reached, and can it call a tool?"""

import time
from dataclasses import dataclass

from agentdesk.core.errors import NotFound
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.asking import Question, ask_one
from agentdesk.planning.providers.messages import ModelFailed, Offer, Reply, Request, Said, Unusable
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.providers.usage import Account

_PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_REQUEST = Request(
    instructions="Use the tool to do what the user asks.",
    history=[Said("user", "Get the weather in Paris.")],
    tools=[Offer("get_weather", "Get the weather in a city.", _PARAMETERS)],
)


@dataclass(frozen=True)
class Trial:
    ok: bool
    message: str


def test_model(name: str) -> Trial:
    if (row := ModelConfig.objects.filter(name=name).first()) is None:
        raise NotFound(f"There is no model {name}.")
    ways, started = [], time.monotonic()

    def build(spec: ModelSpec) -> Request:
        ways.append("through JSON" if spec.profile.tools == "json" else "natively")
        return _REQUEST

    try:
        account = Account(agent=None, run_id=None, purpose="test")
        ask_one(row, Question(build=build, accept=_accept), account, account.balance())
    except ModelFailed as failure:
        return Trial(False, f"{name} {failure}. {failure.detail}".strip())
    return Trial(True, f"{name} answered in {time.monotonic() - started:.1f} s, and called a test tool {ways[-1]}.")


def _accept(reply: Reply) -> None:
    if not any(call.name == "get_weather" and "city" in json_mode.parsed(call.arguments) for call in reply.calls):
        raise Unusable(
            "Call get_weather with a city.",
            fault="answers, but did not call the test tool (try `tools: json` in its profile)",
        )
