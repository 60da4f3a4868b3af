"""Each provider's rules, against a loopback server that refuses a request as that provider does."""

import copy
import json
from decimal import Decimal
from pathlib import Path

import httpx2
import pytest

from agentdesk.planning.models import ModelCall
from agentdesk.planning.providers import json_mode, tool_schemas
from agentdesk.planning.providers.asking import NoModel, Question, ask
from agentdesk.planning.providers.messages import Exchange, Offer, Request, Round, Said, ToolCall
from agentdesk.planning.providers.usage import Account
from tests.support import strict_models as strict
from tests.support.odd_schemas import ODD, OF_OTHER_DIALECTS, TEXT, having
from tests.support.scripted_model import Move, calls, fails, says

LOOK_UP = Offer("look_up", "Look one up.", having(id=TEXT))
ASKED = Said("user", "Where is A-1?")
FIRST, SECOND = calls("look_up", id="A-1"), calls("look_up", id="A-2")

every_kind = pytest.mark.parametrize("kind", strict.ALL)


@pytest.fixture
def server(kind, configure):
    with kind() as server:
        configure(server.entry())
        yield server


def reply_to(*history, tools=(LOOK_UP,), streams=True, build=None):
    request = Request(instructions="Be brief.", history=history, tools=tools)
    on_text = (lambda text: None) if streams else None
    question = Question(build=build or (lambda spec: request), accept=lambda reply: reply, on_text=on_text)
    return ask("main", question, Account(agent=None, run_id=None, purpose="plan"))[0]


def calls_of(reply):
    return [(call.name, json_mode.parsed(call.arguments)) for call in reply.calls]


def round_of(made, reply=None):
    exchanges = [Exchange(ToolCall(*call), "It is here.") for call in made]
    return Round(exchanges, reply.text, json.loads(json.dumps(reply.reasoning))) if reply else Round(exchanges)


@every_kind
@pytest.mark.parametrize("streams", [True, False])
def test_reasoning_goes_back_with_each_round(server, streams):
    server.script(says("Looking.") + FIRST + SECOND, calls("look_up", id="A-3"), says("Found."))

    first = reply_to(ASKED, streams=streams)
    history = [ASKED, round_of(calls_of(first), first)]
    second = reply_to(*history, streams=streams)
    last = reply_to(*history, round_of(calls_of(second), second), streams=streams)

    assert (last.text, server.refusals, len(server.heard[-1].results)) == ("Found.", [], 3)
    assert "Looking." in server.heard[-1].everything
    for move in server.issued.values():
        assert move.thought in server.heard[-1].everything
        assert move.signature in server.heard[-1].everything


@every_kind
@pytest.mark.parametrize("kept", [1, 3])
def test_a_round_may_have_fewer_or_more_calls_than_the_model_made(server, kept):
    server.script(FIRST + SECOND, says("Found."))
    first = reply_to(ASKED)

    reply_to(ASKED, round_of([*calls_of(first), ("look_up", {"id": "A-3"})][:kept], first))

    assert (server.refusals, len(server.heard[-1].results)) == ([], kept)


@every_kind
def test_rounds_that_this_model_did_not_write_are_taken(server, configure):
    with strict.Anthropic() as other:
        configure(other.entry())
        other.script(SECOND)
        foreign = reply_to(ASKED)
    configure(server.entry())
    server.script(says("Found."))
    earlier = [ASKED, round_of(FIRST.calls), Said("assistant", "Here."), Said("user", "And the rest?")]

    reply_to(*earlier, round_of(calls_of(foreign), foreign), round_of([("look_up", {"id": "A-3"})]))

    assert server.refusals == []
    assert "thought number" not in server.heard[0].everything


@pytest.mark.parametrize("kind", [strict.OpenAI])
def test_reasoning_that_is_refused_is_left_out(server):
    server.script(FIRST, says("Found."))
    first = reply_to(ASKED)
    server.issued.clear()

    assert reply_to(ASKED, round_of(calls_of(first), first)).text == "Found."
    assert server.refusals == ["The encrypted content could not be verified."]


@every_kind
def test_odd_schemas_are_taken_and_a_renamed_parameter_keeps_its_name(server):
    tools = [Offer(name, "An odd one.", schema) for name, schema in (ODD | OF_OTHER_DIALECTS).items()]
    offered = tool_schemas.wire_key("filter[id]")
    server.script(calls("brackets", {offered: "7"}), says("Found."))

    first = reply_to(ASKED, tools=tools)
    reply_to(ASKED, round_of(calls_of(first), first), tools=tools)

    assert (calls_of(first), server.refusals) == ([("brackets", {"filter[id]": "7"})], [])
    assert server.heard[1].tools == [each.name for each in tools]
    assert "filter[id]" not in server.heard[1].everything


def test_a_schema_keeps_its_meaning():
    either, one_of, all_of, tree = (tool_schemas.portable(ODD[name]) for name in ("either", "one_of", "all_of", "tree"))

    assert either == {**having(id=TEXT, email=TEXT), "description": "Give id, or email."}
    assert one_of == having(kind={"anyOf": [{"enum": [1]}, {"enum": [2]}]}, id=TEXT, to=TEXT)
    assert all_of == {**having(id=TEXT, note=TEXT), "required": ["note"]}
    assert tree["properties"]["top"]["properties"]["children"]["items"]["properties"]["name"] == TEXT


def test_references_that_multiply_stay_small():
    levels = {f"n{n}": having(**{f"p{k}": {"$ref": f"#/$defs/n{n + 1}"} for k in range(9)}) for n in range(12)}

    assert len(json.dumps(tool_schemas.portable({**levels["n0"], "$defs": levels | {"n12": TEXT}}))) < 20_000


@pytest.mark.parametrize(
    "refusal", ["Invalid schema for function 'either': no.", "tools.1.custom.input_schema: no", "declarations[1].x: no"]
)
def test_a_schema_that_is_refused_all_the_same_is_put_in_words(model, configure, refusal):
    configure(model.entry())
    model.respond = lambda heard: fails(400, refusal) if "Give id" in heard.everything else says("Hello.")
    tools = [LOOK_UP, Offer("either", "An odd one.", ODD["either"])]

    assert [reply_to(ASKED, tools=tools).text for _ in range(2)] == ["Hello."] * 2
    assert [heard.tools for heard in model.heard] == [["look_up", "either"]] * 3
    assert model.heard[-1].body["tools"][0]["function"]["parameters"] == LOOK_UP.parameters


@pytest.mark.parametrize(
    ("kind", "keys", "path", "refusals"),
    [
        (strict.Azure, {}, "/openai/v1/", 0),
        (strict.Azure, {}, "?api-version=2025-04-01-preview", 0),
        (strict.Azure, {}, "/openai/responses?api-version=2025-04-01-preview", 0),
        (strict.Azure, {}, "/openai/deployments/prod-chat/chat/completions?api-version=2025-04-01-preview", 0),
        (strict.Azure, {"provider": "openai-compatible"}, strict.DatedAzure.path, 0),
        (strict.Azure, {"profile": {"temperature": 0}}, "", 1),
        (strict.OpenAI, {"provider": "openai-compatible"}, "/v1", 1),
        (strict.DeepSeek, {"model": "house-model"}, "/v1", 1),
        (strict.Gemini, {"model": "house-model"}, "/v1", 1),
    ],
)
def test_an_entry_works_however_it_is_written_and_is_refused_once_at_most(server, configure, keys, path, refusals):
    configure(server.entry(base_url=server.url + path, **keys))
    server.respond = lambda heard: says("Found.")

    assert [reply_to(ASKED, round_of(FIRST.calls)).text for _ in range(2)] == ["Found."] * 2
    assert (len(server.refusals), server.heard[-1].tools) == (refusals, ["look_up"])


@pytest.mark.parametrize(
    ("provider", "unwanted", "refusal"),
    [
        ("openai", '"input"', fails(404, "Not found.")),
        ("openai", "encrypted_content", fails(400, "Encrypted content is not supported with this model.")),
        (
            "openai-compatible",
            '"max_tokens"',
            fails(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        ),
    ],
)
def test_a_server_that_lacks_something_is_asked_without_it(model, configure, provider, unwanted, refusal):
    configure(model.entry(provider=provider))
    model.respond = lambda heard: refusal if unwanted in heard.everything else says("Hello.")

    assert ([reply_to(ASKED).text for _ in range(2)], len(model.heard)) == (["Hello."] * 2, 3)


def test_a_model_that_was_missing_for_a_while_is_still_asked_through_responses(model, configure):
    configure(model.entry(provider="openai"))
    model.script(fails(404), fails(404), says("Hello."))

    with pytest.raises(NoModel, match="is not known"):
        reply_to(ASKED)
    assert (reply_to(ASKED).text, model.heard[-1].path) == ("Hello.", "/v1/responses")


def piece(arguments, name=None, key=None, index=0):
    return {"tool_calls": [{"index": index, "id": key, "function": {"name": name, "arguments": arguments}}]}


def recorded(name):
    return json.loads((Path(__file__).parent / "streams" / f"stream-{name}.json").read_text())["deltas"]


@pytest.mark.parametrize(
    "deltas",
    [
        recorded("same-index"),
        [piece('{"id": 11}', "get_ticket", ""), piece('{"id": 12}', "get_ticket", "")],
        [piece('{"id": 11}', "get_ticket", "a", None), piece('{"id": 12}', "get_ticket", "a", None)],
        [piece("", "get_ticket", "a"), piece('{"id": 11}'), piece('{"id"', "get_ticket", "b"), piece(": 12}")],
        [piece('{"id"', "get_ticket", "a"), piece(": 11}", "get_ticket", "a"), piece('{"id": 12}', "get_ticket", "b")],
        [piece("", "get_ticket", "a"), piece('{"id": 12}', "get_ticket", "b", 1), piece('{"id": 11}')],
    ],
    ids=["same index", "no ids", "no index", "in pieces", "name repeated", "interleaved"],
)
def test_streamed_calls_stay_apart(model, configure, deltas):
    configure(model.entry())
    model.script(Move(deltas=tuple(deltas)))

    assert calls_of(reply_to(ASKED)) == [("get_ticket", {"id": 11}), ("get_ticket", {"id": 12})]


def test_streamed_reasoning_goes_back_to_a_server_that_we_know_nothing_of(model, configure):
    configure(model.entry())
    model.script(Move(deltas=tuple(recorded("reasoning"))), says("Found."))

    first = reply_to(ASKED)
    reply_to(ASKED, round_of(calls_of(first), first))

    assert model.heard[1].body["messages"][-2]["reasoning_content"] == "I should look it up."


@pytest.mark.parametrize(
    ("provider", "price", "cached", "cost"),
    [
        ("anthropic", {"input": 3, "output": 15}, (10_000, 2000), "0.0111"),
        ("anthropic", None, (10_000, 2000), "0.0111"),
        ("openai", {"input": 3, "output": 15, "cached_input": 0.5}, (12_000, 0), "0.0066"),
        ("openai", {"input": 3, "output": 15}, (12_000, 0), "0.0366"),
    ],
)
def test_cached_tokens_are_counted_and_priced(model, configure, provider, price, cached, cost):
    configure(model.entry(provider=provider, price=price))
    model.script(says("Hello.").but(cached=cached, extra={"model": "claude-sonnet-4-5"}))

    reply_to(ASKED)

    row = ModelCall.objects.get()
    assert (row.input_tokens, row.cached_tokens, row.cost) == (12_100, cached[0], Decimal(cost))


def filling(spec):
    return Request(instructions="Be brief.", history=[Said("user", "x" * spec.room)], tools=[LOOK_UP])


@pytest.mark.parametrize("kind", [strict.Ollama])
@pytest.mark.parametrize(("provider", "refusals"), [("openai-compatible", 0), ("openai", 2)])
def test_ollama_is_given_the_context_that_the_prompt_needs(server, configure, provider, refusals):
    configure(server.entry(provider=provider))
    server.script(says("One\u2028line."))

    assert (reply_to(build=filling).text, server.cuts, len(server.refusals)) == ("One\u2028line.", 0, refusals)


@pytest.mark.parametrize("kind", [strict.Ollama])
def test_a_prompt_that_ollama_cannot_hold_is_shortened_by_us(server):
    server.longest_context = 4096
    server.script(says("Hello."))

    assert (reply_to(build=filling).text, server.cuts) == ("Hello.", 0)
    assert [heard.body["options"]["num_ctx"] for heard in server.heard] == [16_000, 16_000]
    assert ModelCall.objects.first().error == "could not take in so much text"


@pytest.mark.parametrize("kind", [strict.Ollama])
@pytest.mark.parametrize("streams", [True, False])
def test_a_reply_to_a_prompt_that_was_cut_behind_a_gateway_is_not_used(server, streams):
    server.is_ollama = False
    server.script(says("From half a prompt."), says("From a whole one."))

    assert (reply_to(build=filling, streams=streams).text, server.cuts) == ("From a whole one.", 1)


@pytest.mark.parametrize("kind", [strict.Ollama])
def test_ollamas_faults_are_told_apart(server):
    server.script(FIRST.but(cut_off=True), fails(500), says("Hello."), fails(404, "model 'scripted' not found"))

    assert reply_to(ASKED).text == "Hello."
    with pytest.raises(NoModel, match="is not known to its provider"):
        reply_to(ASKED)
    server.script(fails(400, "scripted does not support tools"), says('{"answer": "Hi."}'))
    assert reply_to(ASKED).text == "Hi."
    assert "anyOf" in server.heard[-1].body["format"]


def put(*path, value):
    def spoil(body):
        *steps, last = path
        for step in steps:
            body = body[step]
        if value is None:
            del body[last]
        else:
            body[last] = value

    return spoil


CHAT_SCHEMA = ("tools", 0, "function", "parameters")
SIGNATURE = ("messages", 2, "tool_calls", 0, "extra_content")
BROKEN = {
    strict.OpenAI: {
        "cannot be stored": put("store", value=None),
        "returned encrypted": put("include", value=None),
        "'temperature'": put("temperature", value=0),
        "required 'reasoning' item": put("input", -3, value=None),
        "could not be verified": put("input", -3, "encrypted_content", value="x"),
        "following item": put("input", slice(-2, None), value=None),
        "No tool output": put("input", -1, value=None),
        "pattern": put("tools", 0, "name", value="a.b"),
        "top level": put("tools", 0, "parameters", value=ODD["either"]),
        "missing items": put("tools", 0, "parameters", value=ODD["bare_lists"]),
        "not valid JSON Schema": put("tools", 0, "parameters", value=OF_OTHER_DIALECTS["letters"]),
    },
    strict.DatedAzure: {
        "'max_tokens'": put("max_tokens", value=9),
        "'temperature'": put("temperature", value=0),
        "followed by a tool message": put("messages", -1, value=None),
        "preceding tool call": put("messages", -1, "tool_call_id", value="x"),
    },
    strict.Anthropic: {
        "Expected `thinking`": put("messages", 1, "content", 0, value=None),
        "Invalid `signature`": put("messages", 1, "content", 0, "thinking", value="x"),
        "without `tool_result`": put("messages", 2, "content", 0, "tool_use_id", value="x"),
        "non-empty": put("messages", 0, "content", 0, "text", value=" "),
        "maximum of 4": put("system", value=[{"text": "x", "cache_control": {}}] * 3),
        "top level": put("tools", 0, "input_schema", value=ODD["one_of"]),
        "Property keys": put("tools", 0, "input_schema", value=ODD["brackets"]),
        "schema is invalid": put("tools", 0, "input_schema", value=OF_OTHER_DIALECTS["draft_four"]),
    },
    strict.DeepSeek: {"passed back": put("messages", 2, "reasoning_content", value=None)},
    strict.Gemini: {
        "missing a thought_signature": put(*SIGNATURE, value=None),
        "Corrupted": put(*SIGNATURE, "google", "thought_signature", value="x"),
        "Unknown name": put(*CHAT_SCHEMA, value=ODD["tree"]),
        "not repeating": put(*CHAT_SCHEMA, value=having(id={"type": ["string", "null"]})),
        "missing field": put(*CHAT_SCHEMA, value=ODD["pairs"]),
        "Invalid value": put(*CHAT_SCHEMA, value=having(id={"enum": [1]})),
    },
    strict.Google: {"missing a thought_signature": put("contents", 1, "parts", 0, "thoughtSignature", value=None)},
    strict.Ollama: {
        "unmarshal bool": put(*CHAT_SCHEMA, value=ODD["anything"]),
        "unmarshal the arguments": put("messages", 2, "tool_calls", 0, "function", "arguments", value="{}"),
        "exceeds the context": put("options", "num_ctx", value=10),
    },
}


@pytest.mark.parametrize("kind", BROKEN)
def test_the_server_refuses_a_request_that_breaks_one_rule(server, kind):
    server.script(FIRST, says("Found."))
    first = reply_to(ASKED)
    reply_to(ASKED, round_of(calls_of(first), first))
    good = server.heard[-1]
    headers = {name: value for name, value in good.headers.items() if name != "content-length"}

    for words, spoil in BROKEN[kind].items():
        spoil(body := copy.deepcopy(good.body))
        answer = httpx2.post(server.url + good.path, json=body, headers=headers, trust_env=False)
        assert (answer.status_code, words in answer.text) == (400, True), (words, answer.text)
