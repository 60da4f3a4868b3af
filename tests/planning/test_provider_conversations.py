"""Three turns with tools through the real chat, for each provider, against a server that enforces its rules."""

import pytest

from agentdesk.planning.models import ModelCall
from approvals.models import Action
from tests.support import strict_models as strict
from tests.support.odd_schemas import ODD
from tests.support.scripted_model import calls, says


@pytest.fixture
def server(kind, store, configure):
    def add_odd_tools():
        for name, schema in ODD.items():
            store.define(
                name, description="List odd things.", parameters=schema, call={"method": "GET", "path": "/odd"}
            )

    store.set_up("odd tools", add_odd_tools)
    with kind() as server:
        configure(server.entry())
        store.agent.model_name = "main"
        store.agent.save()
        yield server


def converse(server, ask, chat):
    both = calls("get_order", order_id="ORD-1") + calls("search_documents", query="refund policy")
    server.script(
        says("Let me look.") + both,
        says("ORD-1 was delivered."),
        calls("compute", value="4000 + 550"),
        calls("refund_order", order_id="ORD-1", amount_cents=4550),
        says("That is refunded."),
        says("It has shipped, I think."),  # A guess, so the server reads the order itself.
        says("ORD-2 was delivered."),
    )
    first = ask("Where is order ORD-1?")
    refund = ask("Refund $45.50 on ORD-1").run
    while (action := Action.objects.get(tool__name="refund_order")).status.startswith("awaiting"):
        chat.decide(action, *[chat.user] * (action.status == "awaiting_confirmation"))
    return [first, ask.view(refund), ask("Where is order ORD-2?")]


@pytest.mark.parametrize("kind", strict.ALL)
def test_three_turns_with_tools_break_no_rule(server, ask, chat):
    turns = converse(server, ask, chat)

    assert server.refusals == []
    answers = [turn.answer.splitlines()[-1 if turn is turns[0] else 0] for turn in turns]
    assert answers == ["ORD-1 was delivered.", "That is refunded.", "ORD-2 was delivered."]
    assert chat.desk.target.orders["ORD-1"]["refunded_cents"] == 4550
    assert [row.error for row in ModelCall.objects.all()] == [""] * 7
    assert all(set(ODD) <= set(heard.tools) for heard in server.heard)
    # The reasoning behind the refund waited in the database while a person decided.
    for move in list(server.issued.values())[1:]:
        assert move.thought in server.heard[4].everything
        assert move.signature in server.heard[4].everything


@pytest.mark.parametrize("kind", [strict.Anthropic])
def test_each_call_reads_the_start_of_its_prompt_from_the_cache(server, ask, chat):
    converse(server, ask, chat)

    rows = list(ModelCall.objects.all())
    assert rows[0].cached_tokens == 0
    assert all(row.cached_tokens > 0.7 * rows[0].input_tokens for row in rows[1:])
    assert rows[1].cached_tokens == rows[0].input_tokens
    assert rows[5].cached_tokens > rows[2].cached_tokens
