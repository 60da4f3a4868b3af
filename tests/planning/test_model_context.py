"""What a model is given, and that it stays the same from call to call."""

import json

import pytest

from agentdesk.chat.models import Run, Step
from agentdesk.core import access
from agentdesk.core.models import AuditPayload
from agentdesk.planning.providers import adapter
from agentdesk.planning.providers.messages import Reply, Round, ToolCall
from approvals.models import Action
from retrieval.documents import set_readers
from retrieval.models import Collection, Document
from tests.planning.conftest import ORDER_ID
from tests.support.boardroom import boardroom  # noqa: F401
from tests.support.scripted_model import calls, says

READ = calls("get_order", order_id="ORD-1")
REFUND = calls("refund_order", order_id="ORD-1", amount_cents=4550)
POLICY_WORDS = "within 30 days"


def told(heard):
    return heard.body["messages"][0]["content"]


def line_on(tool, heard):
    return next(line for line in told(heard).splitlines() if line.startswith(f"- {tool}:"))


def test_earlier_calls_come_back_with_their_results_and_the_users_replies(ask, store, modelled):
    store.target.change("ORD-1", note="leave it in the porch")
    modelled.script(calls("ask_user", question="Which order?"), READ, says("Delivered."), says("You are welcome."))
    ask("Where is my order?")
    ask("the first, ORD-1")

    ask("ok thanks")

    reply, record = modelled.heard[-1].results
    assert (reply, "leave it in the porch" in record, "steps." in record) == ("the first, ORD-1", True, False)


def test_an_answer_from_an_earlier_result_gets_no_warning(ask, modelled):
    modelled.script(READ, says("Delivered."), says("It came to $1,000.00."))
    ask("Where is ORD-1?")

    assert ask("Remind me, how big was the grand sum there?").warnings == []


def test_long_earlier_results_are_cut_and_the_latest_turns_kept(ask, store, modelled):
    store.target.change("ORD-1", note="word " * 20_000)
    for number in range(6):
        modelled.script(READ, says(f"Answer {number}."))
        ask("Where is ORD-1?")

    last = modelled.heard[-1]
    assert len(last.everything) < 3 * 16_000
    assert "Answer 4." in last.everything and 2 <= len(last.results) < 6


def test_it_is_told_each_tools_checks_people_undo_and_policy(ask, store, modelled):
    check = {"that": "state.order.status != 'lost'", "message": "It is {{ state.order.status }}, so it stays."}
    store.define("set_status", requires=[check])
    store.rule("secret threshold", tool="refund_order", when="args.amount_cents > 77700", effect="deny")
    modelled.script(says("Hello."))

    ask("Hello")

    [heard] = modelled.heard
    refund, status = line_on("refund_order", heard), line_on("set_status", heard)
    assert "a reviewer approves it; in some cases it is refused; it cannot be undone" in refund
    assert "more than what is left" in refund and "policy [1]" in refund and POLICY_WORDS in told(heard)
    assert "the user confirms it; it can be undone" in status and "It is …, so it stays." in status
    assert "77700" not in heard.everything and "secret threshold" not in heard.everything


def test_the_policy_can_be_cited_without_a_search_and_the_run_rests_on_it(ask, modelled):
    modelled.script(says("Only within 30 days [1]. Is it that recent?"))

    turn = ask("Refund $5 on ORD-1")

    [citation] = turn.citations
    assert (citation.shown.document, turn.grounding, turn.warnings) == ("refunds.md", "answered", [])
    assert citation.shown.passage_id in turn.run.basis["passages"]


@pytest.mark.parametrize("loss", ["collection", "document", "agent"])
def test_policy_that_the_user_may_not_read_is_not_sent_even_if_it_was_before(ask, store, modelled, loss):
    modelled.respond = lambda heard: says("Hello.")
    ask("Hello")
    collection = Collection.objects.get(name="policies")
    if loss == "collection":
        access.set_grants("read_collection", collection)
    elif loss == "document":
        set_readers(document=Document.objects.get(name="refunds.md"), restricted=True, actor=None)
    else:
        store.agent.collections.remove(collection)

    assert ask("Hello").answer == "Hello."
    assert [POLICY_WORDS in heard.everything for heard in modelled.heard] == [True, False]


def test_policy_text_does_not_leave_for_another_system_unasked(ask, modelled, request):
    room = request.getfixturevalue("boardroom")
    modelled.script(calls("search_tickets", q="Delivered orders can be refunded within 30 days"), says("None."))

    turn = ask("Search tickets")

    assert [step.kind for step in turn.state.steps] == ["call"]
    assert (turn.status, room.helpdesk.requests) == ("waiting", [])


def test_it_has_the_users_name_the_time_and_amounts_as_people_write_them(ask, chat, store, modelled):
    chat.user.first_name, chat.user.last_name = "Ann", "Lee"
    chat.user.save()
    store.target.change("ORD-1", fee={"currency": "JPY", "amount_minor": 4550})
    modelled.script(READ, says("Delivered."))

    turn = ask("Where is ORD-1?")

    last = modelled.heard[-1]
    assert "Ann Lee" in told(last) and f"{turn.run.created_at:%A %Y-%m-%d at %H:%M} (UTC)" in last.prompt
    assert "100000 ($1,000.00)" in last.results[0] and "4550 (¥4,550)" in last.results[0]


@pytest.mark.parametrize("others", [0, 100])
def test_short_turns_search_nothing_and_change_neither_tools_nor_instructions(ask, store, modelled, others):
    for number in range(others):
        call = {"method": "GET", "path": "/orders"}
        store.define(f"report_{number}", risk="read", description=f"Go ahead and count thing {number}.", call=call)
    modelled.script(says("Shall I refund $45.50?"), REFUND, says("You are welcome."))

    turns = [ask(text) for text in ("Refund $45.50 on ORD-1", "ok go ahead", "ok thanks")]

    assert [[step.kind for step in turn.state.steps] for turn in turns] == [["answer"], ["call"], ["answer"]]
    assert len({json.dumps([heard.body["tools"], told(heard)]) for heard in modelled.heard}) == 1
    assert ("find_tools" in modelled.heard[0].tools, len(modelled.heard)) == (bool(others), 3)


def test_thanks_after_a_lookup_costs_one_call_and_no_read(ask, store, modelled):
    modelled.script(READ, says("Delivered."), says("You are welcome."))
    ask("Where is ORD-1?")

    turn = ask("ok thanks")

    assert (turn.answer, turn.warnings, len(modelled.heard), len(store.target.requests)) == (
        "You are welcome.",
        [],
        3,
        1,
    )


def test_an_ok_after_a_question_does_not_let_a_planted_write_run_alone(ask, store, modelled):
    store.rule(tool="set_status", effect="allow")
    modelled.script(READ, says("Delivered."), calls("set_status", order_id="ORD-1", status="cancelled"))
    ask("Where is ORD-1?")

    ask("ok")

    assert (Action.objects.get().status, store.target.writes) == ("awaiting_confirmation", [])


def test_a_small_model_keeps_its_short_prompt_and_the_tool_under_discussion(ask, modelled, configure):
    configure(modelled.entry(profile={"context_tokens": 4096}))
    modelled.script(says("How much?"), says("Shall I?"), REFUND)

    for text in ("Refund ORD-1", "$45.50", "ok go ahead"):
        ask(text)

    last = modelled.heard[-1]
    assert Action.objects.get().arguments["amount_cents"] == 4550
    assert len(told(last)) < 700 and "refund_order" in last.tools and "preview_change" not in last.tools


def test_reasoning_and_text_go_back_within_their_run_and_are_never_shown(ask, chat, modelled, api, monkeypatch):
    reasoning = {"z": "pondering \x00 é", "a": [1.0, None]}
    read, refund = ToolCall("get_order", {"order_id": "ORD-1"}), ToolCall(*REFUND.calls[0])
    replies = iter([Reply(text="One moment.", calls=[read, refund], reasoning=reasoning), *[Reply(text="Bye.")] * 2])
    sent = []
    monkeypatch.setattr(adapter, "send", lambda spec, request, **_: sent.append(request) or next(replies))
    run = ask("Refund $45.50 on ORD-1").run
    chat.decide(Action.objects.get())
    ask("thanks")

    [resumed], [later] = ([each for each in request.history if isinstance(each, Round)] for request in sent[1:])
    assert (json.dumps(resumed.reasoning), resumed.text) == (json.dumps(reasoning), "One moment.")
    assert [each.call for each in resumed.exchanges] == [read, refund]
    assert (later.reasoning, later.text) == (None, "One moment.")
    stored = [list(model.objects.values()) for model in (Run, Step, AuditPayload)]
    assert "pondering" not in f"{stored} {chat.page()} {api(chat.user).get(f'/api/v1/runs/{run.pk}/').text}"


@pytest.mark.parametrize("nullable", [{"type": "string", "nullable": True}, {"type": ["string", "null"]}])
def test_a_null_for_a_nullable_argument_is_sent_and_any_other_is_left_out(ask, chat, store, modelled, nullable):
    properties = {"order_id": ORDER_ID, "assignee": nullable, "priority": {"type": "string"}}
    store.define(
        "update_order",
        risk="reversible",
        call={"method": "PATCH", "path": "/orders/{order_id}"},
        parameters={"type": "object", "required": ["order_id"], "properties": properties},
    )
    store.target.change("ORD-1", assignee="ann", priority="low")
    modelled.script(calls("update_order", order_id="ORD-1", assignee=None, priority=None), says("Anything else?"))

    ask("Unassign ORD-1")
    chat.decide(Action.objects.get(), chat.user)

    assert Action.objects.get().arguments == {"order_id": "ORD-1", "assignee": None}
    assert [store.target.orders["ORD-1"][name] for name in ("assignee", "priority")] == [None, "low"]


def test_the_choices_of_a_question_are_in_the_api_and_can_be_sent_back(ask, chat, modelled, api):
    modelled.script(calls("ask_user", question="Which order?", choices=["ORD-1", "ORD-2"]), READ, says("Delivered."))
    client, run = api(chat.user), ask("Where is my order?").run

    choices = client.get(f"/api/v1/runs/{run.pk}/").json()["choices"]
    assert [each["label"] for each in choices] == ["ORD-1", "ORD-2"]
    body = {"text": choices[0]["message"], "chosen": choices[0]["name"]}
    path = f"/api/v1/conversations/{run.conversation_id}/messages/"
    assert client.post(path, body, content_type="application/json").status_code == 201
    chat.drain()

    found = client.get(f"/api/v1/runs/{run.pk}/").json()
    assert (found["answer"], found["choices"]) == ("Delivered.", [])
