"""Every provider, over real HTTP, against a loopback server that speaks its wire format."""

from decimal import Decimal

import pytest

from agentdesk.planning.models import ModelCall, ModelConfig
from agentdesk.planning.providers import json_mode
from agentdesk.planning.providers.asking import NoModel, Question, ask
from agentdesk.planning.providers.messages import Exchange, Offer, Request, Round, Said, ToolCall
from agentdesk.planning.providers.usage import Account
from agentdesk.stack.ports import free_port
from tests.support.scripted_model import Move, ScriptedModel, calls, fails, says

LOOK_UP = Offer("look_up", "Look one up.", {"type": "object", "properties": {"id": {"type": "string"}}})
REQUEST = Request(instructions="Be brief.", history=[Said("user", "Where is A-1?")], tools=[LOOK_UP])

every_provider = pytest.mark.parametrize("provider", ["openai", "azure", "openai-compatible", "anthropic", "google"])
streamed_or_not = pytest.mark.parametrize("streams", [True, False])


def asked(request=REQUEST, *, streams=True, drafts=None):
    def accept(reply):
        return reply.text, [(call.name, json_mode.parsed(call.arguments)) for call in reply.calls]

    on_text = ([] if drafts is None else drafts).append if streams else None
    question = Question(build=lambda spec: request, accept=accept, on_text=on_text)
    return ask("main", question, Account(agent=None, run_id=None, purpose="plan"))


@every_provider
@streamed_or_not
def test_text_and_calls_come_back_and_usage_is_booked(model, configure, provider, streams):
    configure(model.entry(provider=provider, api_key="k-secret", price={"input": 3, "output": 15}))
    model.script(says("Looking now.") + calls("look_up", id="A-1") + calls("look_up", id="A-2"))

    value, notices = asked(streams=streams)

    assert value == ("Looking now.", [("look_up", {"id": "A-1"}), ("look_up", {"id": "A-2"})])
    assert notices == []
    (heard,) = model.heard
    assert (heard.tools, heard.message) == (["look_up"], "Where is A-1?")
    assert "Be brief." in heard.everything
    assert any("k-secret" in value for value in heard.headers.values())
    row = ModelCall.objects.get()
    assert (row.input_tokens, row.output_tokens, row.cost, row.estimated) == (100, 20, Decimal("0.0006"), False)


@every_provider
def test_every_call_in_the_history_has_its_result(model, configure, provider):
    configure(model.entry(provider=provider))
    model.script(says("Done."))
    exchanges = [Exchange(ToolCall("look_up", {"id": name}), f"result of {name}") for name in ("A-1", "A-2")]

    asked(Request(instructions="Hi.", history=[*REQUEST.history, Round(exchanges)], tools=[LOOK_UP]))

    first, second = model.heard[0].results
    assert "result of A-1" in first
    assert "result of A-2" in second


@every_provider
@pytest.mark.parametrize(
    "fault",
    [fails(429), fails(529), fails(503), fails(500), Move(raw=b"<html>"), calls("look_up", id="A-9").but(cut_off=True)],
    ids=["429", "529", "503", "500", "garbage", "cut off"],
)
def test_a_passing_fault_is_retried_once_by_us_alone(model, configure, provider, fault):
    configure(model.entry(provider=provider))
    model.script(fault, says("Fine now."))

    assert asked() == (("Fine now.", []), [])
    assert len(model.heard) == 2
    assert [bool(row.error) for row in ModelCall.objects.all()] == [True, False]


@every_provider
def test_a_call_that_reached_the_length_limit_is_never_used(model, configure, provider):
    configure(model.entry(provider=provider))
    model.script(calls("look_up", id="A-").but(finish="length"), calls("look_up", id="A-1"))

    assert asked()[0] == ("", [("look_up", {"id": "A-1"})])
    assert "cut off" in model.heard[1].prompt


@every_provider
@pytest.mark.parametrize(
    ("fault", "told", "tries"),
    [
        (fails(401, "Bad key k-secret"), "did not accept the API key", 1),
        (fails(429), "is limiting our requests", 3),
        (says("No.").but(finish="refusal"), "declined to answer", 1),
    ],
)
def test_a_lasting_fault_passes_down_the_chain_and_the_user_is_told(model, configure, provider, fault, told, tries):
    with ScriptedModel() as spare:
        configure(model.entry(provider=provider, api_key="k-secret", fallback="spare"), spare.entry("spare"))
        model.respond = lambda heard: fault
        spare.script(says("From the spare."))

        assert asked() == (("From the spare.", []), [f"The model main {told}. spare answered instead."])
    assert len(model.heard) == tries


@pytest.mark.parametrize(
    "fault", [fails(429, retry_after=600), fails(429, "Out of quota.", retry_after=None, code="insufficient_quota")]
)
def test_a_long_wait_or_a_spent_quota_is_not_waited_for(model, configure, fault):
    configure(model.entry(provider="openai"))
    model.script(fault, says("Too late."))

    with pytest.raises(NoModel):
        asked()
    assert len(model.heard) == 1


@every_provider
def test_a_slow_model_times_out(model, configure, provider):
    configure(model.entry(provider=provider, timeout_seconds=0.1))
    model.script(says("Slow.").but(pause=1))

    with pytest.raises(NoModel, match="did not answer in time"):
        asked()


def test_a_server_that_is_down_is_named_as_such(model, configure):
    configure({**model.entry(), "base_url": f"http://127.0.0.1:{free_port()}/v1"})

    with pytest.raises(NoModel, match="could not be reached"):
        asked()


@streamed_or_not
@pytest.mark.parametrize("ids", [("same", "same"), ("", ""), (None, None)])
def test_missing_or_doubled_call_ids_do_no_harm(model, configure, ids, streams):
    configure(model.entry())
    both = calls("look_up", id="A-1") + calls("look_up", id="A-2")
    model.script(both.but(ids=ids), both)

    assert asked(streams=streams)[0][1] == [("look_up", {"id": "A-1"}), ("look_up", {"id": "A-2"})]


def test_fenced_arguments_are_read_and_broken_ones_asked_for_again_in_words(model, configure):
    configure(model.entry())
    model.script(calls("look_up", '{"id": "A-'), calls("look_up", '```json\n{"id": "A-1"}\n```'))

    assert asked()[0] == ("", [("look_up", {"id": "A-1"})])
    assert "not valid JSON" in model.heard[1].prompt
    assert "tool_calls" not in model.heard[1].everything


def test_a_gateway_that_ignores_streaming_still_works(model, configure):
    configure(model.entry())
    model.script((says("Here.") + calls("look_up", id="A-1")).but(unstreamed=True))

    assert asked()[0] == ("Here.", [("look_up", {"id": "A-1"})])


@every_provider
def test_an_answer_streams_and_a_broken_one_is_withdrawn(model, configure, provider):
    configure(model.entry(provider=provider))
    text, drafts = "This answer arrives in several pieces.", []
    model.script(says(text).but(pause=0.06, cut_off=True), says("Whole."))

    assert asked(drafts=drafts)[0] == ("Whole.", [])
    withdrawn = drafts.index("")
    assert withdrawn > 0
    assert all(text.startswith(draft) for draft in drafts[:withdrawn])


def test_missing_usage_is_estimated(model, configure):
    configure(model.entry())
    model.script(says("x" * 400).but(usage=None))

    asked()

    row = ModelCall.objects.get()
    assert (row.estimated, row.output_tokens, row.cost) == (True, 100, None)
    assert row.input_tokens > 0


def test_a_server_without_tools_is_driven_through_json(model, configure):
    configure({**model.entry(), "model": "without-tools"})
    wrapped = says('Sure!\n```json\n{"tool": "look_up", "arguments": {"id": "A-1"}}\n```')
    model.script(
        fails(400, "without-tools does not support tools"), says('{"tool": '), wrapped, says('{"answer": "Hi."}')
    )

    assert asked() == (("", [("look_up", {"id": "A-1"})]), [])
    assert asked() == (("Hi.", []), [])
    assert [heard.tools for heard in model.heard] == [["look_up"], [], [], []]
    shapes = model.heard[1].body["response_format"]["json_schema"]["schema"]["anyOf"]
    assert shapes[0]["properties"]["tool"] == {"const": "look_up"}


def test_the_servers_own_key_is_not_sent_to_a_model_that_has_none(model, configure, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k-of-the-server")
    configure(model.entry())
    model.script(says("Hi."))

    asked()

    assert "k-of-the-server" not in str(model.heard[0].headers)


def test_an_address_from_a_browser_is_checked_on_every_call(model, configure, settings):
    configure(model.entry())
    ModelConfig.objects.update(from_web=True)
    model.script(says("Hi."))

    settings.OUTBOUND_ALLOW = []
    with pytest.raises(NoModel, match="address that cannot be used"):
        asked()
    assert model.heard == []
    settings.OUTBOUND_ALLOW = [model.url.removeprefix("http://")]
    assert asked()[0] == ("Hi.", [])
