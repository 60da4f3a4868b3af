"""The button that tests a model."""

import pytest

from agentdesk.planning.models import ModelConfig
from agentdesk.workspace.applying import apply_data
from approvals.models import Action
from tests.support import strict_models as strict
from tests.support.scripted_model import ScriptedModel, calls, fails, says

TALK = (calls("get_weather", city="Paris"), says("Sunny."), says("Yes."))


def press(site, *, is_saved=True, **typed):
    url = site.url("models", "main") if is_saved else "/admin/models/new/"
    values = site.values(site.client.get(url)) | typed
    return site.client.post(f"{url}test/" if is_saved else "/admin/models/test/", values).text


@pytest.fixture
def model(site, desk):
    with strict.Anthropic() as server:
        apply_data({"models": [server.entry()], "agents": [{"name": "desk", "model": "main"}]})
        server.script(*TALK)
        yield server


@pytest.mark.parametrize("kind", strict.ALL)
def test_it_holds_two_turns_with_the_agents_tools_and_runs_none(site, desk, kind):
    with kind() as server:
        models = [server.entry("first", fallback="main"), server.entry()]
        apply_data({"models": models, "agents": [{"name": "desk", "model": "first"}]})
        server.script(calls("refund_order", order_id="ORD-1", amount_cents=100), *TALK[1:])

        assert "It works." in press(site)

    assert [heard.message for heard in server.heard] == ["Get the weather in Paris."] * 2 + ["Is that warm?"]
    assert all({"get_order", "refund_order", "search_documents"} <= set(heard.tools) for heard in server.heard)
    assert (server.refusals, Action.objects.count(), desk.target.requests) == ([], 0, [])


def test_the_typed_key_is_tried_and_not_saved(site, model):
    page = press(site, api_key="k-mistyped")

    assert "did not accept the API key" in page
    assert "HTTP 401: API key is invalid." in page
    assert model.heard[0].headers["authorization"] == "Bearer k-mistyped"
    assert "It works." in press(site)


def test_a_model_can_be_tried_before_it_exists(site, settings):
    with strict.OpenAI() as server:
        server.script(*TALK)
        settings.OUTBOUND_ALLOW = []
        assert "Nothing was sent." in press(site, is_saved=False, **server.entry())
        settings.OUTBOUND_ALLOW = [server.address]
        assert "No agent uses it yet." in press(site, is_saved=False, **server.entry())

    assert (len(server.heard), ModelConfig.objects.count()) == (3, 0)


def test_the_saved_key_does_not_go_to_another_address(site, model, settings):
    with ScriptedModel() as other:
        settings.OUTBOUND_ALLOW = [other.address]
        page = press(site, base_url=other.url)

    assert ("enter the key again" in page, other.heard, model.heard) == (True, [], [])


def test_a_refusal_of_the_second_request_is_shown_in_the_providers_words(site, model):
    model.script(TALK[0], fails(400, "Your <b>plan</b> for k-secret has no tool results."))

    page = press(site)

    assert "When it was given the result of its call, main refused the request." in page
    assert "Your &lt;b&gt;plan&lt;/b&gt; for [key] has no tool results." in page


def test_a_model_that_calls_nothing_fails(site, model):
    model.respond = lambda heard: says("Sunny.")

    assert "did not call a tool" in press(site)


def test_tools_that_do_not_fit_at_once_are_offered_in_turn(site, model, desk):
    desk.define("get_order", description="Read an order. " * 60)
    model.script(*TALK, *[says("Sunny.")] * 8)

    assert "It works." in press(site, **{"profile.context_tokens": "2048"})
    assert "set_status" not in model.heard[0].tools
    assert "set_status" in model.heard[-1].tools
