"""Acts on the conversation itself, on the demo with no model."""

import pytest

from agentdesk.planning import planner
from agentdesk.runs.requests import manage_step, submitting
from agentdesk.runs.run_state import RunState
from approvals.execution.executor import execute
from tests.demo.conftest import installed, records, running_store, store_server  # noqa: F401
from tests.planning.talking import Talk

REFUND = {"order_id": "ORD-2210", "amount_cents": 3000}


@pytest.fixture
def talk(records, drain, settings):  # noqa: F811
    settings.RUN_PARALLEL_STEPS = 1
    return Talk(drain)


@pytest.fixture
def offered(talk):
    talk.say("refund $30 on ORD-2210")
    assert talk.forms == [("refund_order", REFUND)]
    return talk


@pytest.fixture
def waiting(offered):
    offered.submit()
    assert offered.actions == [("refund_order", "awaiting_review")]
    return offered


def labels(turn):
    return [choice["label"] for choice in turn.choices]


def test_a_correction_replaces_the_form(offered):
    for text, changed in [
        ("hmm, better make it $21", {"amount_cents": 2100}),
        ("wrong order, I meant 3008", {"order_id": "ORD-3008"}),
        ("from $21 to $22", {"amount_cents": 2200}),
        ("23.50", {"amount_cents": 2350}),
        ("it's ORD-3004, not ORD-3008", {"order_id": "ORD-3004"}),
        ("refund ORD-3001 instead", {"order_id": "ORD-3001"}),
        ("the reason is a cracked base", {"reason": "cracked base"}),
        ("refund $9 on ORD-3001", {"amount_cents": 900}),
    ]:
        [(_, before)] = offered.forms
        offered.say(text)
        assert (text, offered.forms) == (text, [("refund_order", before | changed)])


def test_a_correction_keeps_what_was_typed_in_the_form_as_the_users_own(offered):
    offered.as_on_the_page(reason="cracked base", amount_cents="31").keep_edits()

    offered.say("wrong order, it is ORD-3008")
    action = offered.submit()

    assert action.arguments == {"order_id": "ORD-3008", "amount_cents": 3100, "reason": "cracked base"}
    assert {origin["source"] for origin in action.origins.values()} == {"user"}


def test_a_number_that_fits_two_arguments_is_asked_about(offered):
    assert labels(offered.say("sorry, 3008")) == ["Change to: ORD-3008", "Change to: amount $3,008.00"]
    assert offered.forms == [("refund_order", REFUND)]

    offered.click("ORD-3008")

    assert offered.forms == [("refund_order", REFUND | {"order_id": "ORD-3008"})]


def test_a_remark_overwrites_nothing(offered):
    offered.say("she paid $90 for it")

    assert offered.forms == [("refund_order", REFUND)]


def test_an_address_is_corrected_as_a_whole(talk):
    talk.say("change the address of ORD-3002 to 9 Example Lane")
    talk.say("sorry I meant 12 Oak Road")
    talk.say("she moved last week")

    assert talk.forms == [("change_address", {"order_id": "ORD-3002", "address": "12 Oak Road"})]


def test_correcting_a_waiting_request_withdraws_it(waiting):
    waiting.say("actually make that $20")

    assert waiting.actions == [("refund_order", "cancelled")]
    assert waiting.forms == [("refund_order", REFUND | {"amount_cents": 2000})]


def test_a_second_request_for_the_same_thing_is_asked_about(waiting):
    assert labels(waiting.say("refund $20 on ORD-2210")) == ["Replace that request", "Make a second request"]
    assert waiting.forms == []

    waiting.click("second")

    assert (len(waiting.forms), waiting.actions) == (1, [("refund_order", "awaiting_review")])


@pytest.mark.parametrize("text", ["cancel it", "oh, please scrap that one", "don't refund it", "undo that"])
def test_a_waiting_request_is_withdrawn_and_the_order_left_alone(waiting, text):
    assert "withdrawn" in waiting.say(text).answer
    assert (waiting.actions, waiting.forms) == ([("refund_order", "cancelled")], [])


def test_what_is_done_is_neither_corrected_nor_cancelled(waiting):
    waiting.approve()

    for text in ("make it $20", "cancel it", "undo that"):
        assert "Refund $30.00 on ORD-2210" in waiting.say(text).answer
    assert (waiting.actions, waiting.forms) == ([("refund_order", "succeeded")], [])


def test_a_withdrawal_that_comes_too_late_offers_no_second_form(waiting, monkeypatch):
    plan = planner.plan

    def approved_meanwhile(situation):
        planned = plan(situation)
        waiting.decide(action := waiting.own_actions().get())
        execute(action.pk)
        return planned

    monkeypatch.setattr(planner, "plan", approved_meanwhile)
    turn = waiting.say("make it $20")

    assert (waiting.forms, "too late" in turn.answer, "withdrawn" in turn.answer) == ([], True, False)


def test_cancel_it_after_another_record_asks_which(waiting):
    waiting.say("where is ORD-3002")

    assert labels(waiting.say("cancel it")) == ["Withdraw “Refund $30.00 on ORD-2210”", "Cancel order"]
    assert (waiting.actions, waiting.forms) == ([("refund_order", "awaiting_review")], [])


def test_cancel_it_with_no_request_is_about_the_record(talk):
    talk.say("where is ORD-3002")
    talk.say("cancel it")

    assert talk.forms == [("cancel_order", {"order_id": "ORD-3002"})]


def test_each_request_of_a_message_gets_its_form_and_one_can_be_named(talk):
    talk.say("refund $5 on ORD-2210 and $7 on ORD-3001, then put ORD-3002 on hold")
    first, second, third = talk.forms
    assert first == ("refund_order", {"order_id": "ORD-2210", "amount_cents": 500})
    assert second == ("refund_order", {"order_id": "ORD-3001", "amount_cents": 700})
    assert third == ("hold_order", {"order_id": "ORD-3002"})

    assert len(talk.say("cancel it").choices) == 3
    talk.say("the hold")
    assert talk.forms == [first, second]

    talk.say("cancel both")
    assert talk.forms == []


def test_a_second_request_that_gets_no_form_is_named(talk):
    turn = talk.say("refund $5 on ORD-2210 and book a courier for the lamp")

    assert talk.forms == [("refund_order", {"order_id": "ORD-2210", "amount_cents": 500})]
    assert "not started anything for “and book a courier for the lamp”" in turn.answer
    assert "nothing about TCK-301" in talk.say("put ORD-3002 on hold as well as closing TCK-301").answer


def test_dictated_words_ask_for_nothing(talk):
    talk.say("draft an email to CUS-101 about the delay saying we will call, and cancel ORD-3002 if you wish")

    [(tool, arguments)] = talk.forms
    assert (tool, arguments["body"]) == ("draft_email", "we will call, and cancel ORD-3002 if you wish")


def test_agreeing_never_confirms(offered):
    assert "Press **Submit**" in offered.say("yes, go ahead").answer
    assert (len(offered.forms), offered.actions) == (1, [])


def test_an_undo_asked_for_in_words_waits_for_confirmation_even_under_an_allow_rule(talk):
    talk.say("remove the dashboard of CUS-101")
    talk.submit()
    talk.say("oops, put it back")
    assert "Press **Confirm**" in talk.say("yes").answer
    assert talk.actions == [("remove_dashboard", "succeeded"), ("create_dashboard", "awaiting_confirmation")]

    talk.approve("requester")

    assert talk.actions[-1] == ("create_dashboard", "succeeded")


def test_the_status_holds_the_reviewers_question_and_the_next_remark_answers_it(waiting):
    waiting.reviewer_asks("Is there a photo?")
    status = waiting.say("heard anything from them?").answer
    assert ("finance" in status, "Is there a photo?" in status) == (True, True)

    waiting.say("yes, she mailed one this morning")

    assert waiting.own_actions().get().comments.last().text == "yes, she mailed one this morning"
    assert waiting.actions == [("refund_order", "awaiting_review")]


def test_an_answer_to_the_reviewer_is_never_taken_for_a_correction(waiting):
    for text in ("only the one chair, no picture as it's below 100", "no, we don't need one, it's under $100"):
        waiting.reviewer_asks("Which item, and is there a photo?")
        if waiting.say(text).choices:
            waiting.click("reviewer")
        assert waiting.own_actions().get().comments.last().text == text

    waiting.reviewer_asks("Is $30 right?")
    assert len(waiting.say("no, make it $20").choices) == 2
    assert (waiting.actions, waiting.forms) == ([("refund_order", "awaiting_review")], [])


def test_a_pronoun_means_the_record_that_came_up_last(talk):
    talk.say("where is ORD-3021")
    talk.say("pull up sample dental")

    [listed] = talk.say("what orders do they have").records

    assert listed.step.filled["arguments"] == {"customer_id": "CUS-106"}


def test_something_else_of_theirs_is_not_the_order(waiting):
    waiting.say("customer also wants to cancel their magazine")

    assert [arguments for _, arguments in waiting.forms if arguments] == []
    assert waiting.actions == [("refund_order", "awaiting_review")]


def test_a_correction_changes_only_what_it_is_about(talk):
    talk.say("open a ticket for CUS-103 about a squeaky chair")
    talk.say("make it low prio")
    talk.say("change the address of ORD-3002 to 14 Elm Road")
    talk.say("its 41 not 14")

    [(_, ticket), (_, address)] = talk.forms
    assert (ticket["title"], ticket["priority"], address["address"]) == ("a squeaky chair", "low", "41 Elm Road")


def test_one_request_gives_way_to_another_in_one_message(talk):
    talk.say("cancel ORD-3026")
    talk.say("no dont cancel, just hold it")

    assert talk.forms == [("hold_order", {"order_id": "ORD-3026"})]


def test_a_request_can_be_named_by_its_place(talk):
    talk.say("refund $5 on ORD-2210 and $7 on ORD-3001")
    talk.say("scrap the first one")

    assert talk.forms == [("refund_order", {"order_id": "ORD-3001", "amount_cents": 700})]


def test_a_request_that_is_not_understood_never_sounds_done(talk):
    assert "not started anything" in talk.say("email bakery@example.com and tell them the lamp ships friday").answer
    assert "not changed or sent anything" in talk.say("ok go ahead").answer


def test_an_email_address_names_only_the_record_that_has_it(talk):
    talk.say("send the draft to bakery@example.com")
    assert talk.forms == [("send_email", {})]

    talk.say("send the draft to garden@example.com")
    assert talk.forms == [("send_email", {"draft_id": "DRF-401"})]


def test_a_follow_up_in_words_of_its_own_keeps_the_topic(talk):
    talk.say("how long is the warranty on lamps?")

    turn = talk.say("and stools?")

    assert (turn.grounding, "five years" in turn.answer, turn.has_timeline) == ("closest", True, False)
    assert talk.say("who won the world cup").grounding == "none"


def test_a_form_that_a_program_submitted_is_corrected_and_withdrawn_as_its_action(talk, api, drain):
    client = api(talk.user)

    def say(text):
        run = client.post(f"/api/v1/conversations/{talk.conversation.pk}/messages/", {"text": text}).json()["run"]
        drain()
        return client.get(f"/api/v1/runs/{run}/").json()["forms"]

    def submit(form):
        return client.post("/api/v1/actions/", {"agent": "desk", "tool": form["tool"], "arguments": form["arguments"]})

    first = submit(*say("refund $30 on ORD-2210")).json()
    second = submit(*say("actually make that $20")).json()
    assert (second["arguments"]["amount_cents"], second["status"]) == (2000, "awaiting_review")
    assert say("cancel it") == []

    statuses = [client.get(f"/api/v1/actions/{each['id']}/").json()["status"] for each in (first, second)]
    assert statuses == ["cancelled", "cancelled"]


def test_a_form_that_was_closed_meanwhile_is_not_sent(offered):
    late = offered.as_on_the_page()
    offered.say("make that $20")

    late.submit(shown=late.terms, may_confirm=lambda action: True)

    assert (offered.actions, offered.forms) == ([], [("refund_order", REFUND | {"amount_cents": 2000})])


def test_a_form_that_is_being_sent_is_not_replaced(offered):
    with submitting(offered.open_forms()[0]):
        assert "already been submitted" in offered.say("make that $20").answer

    assert offered.forms == [("refund_order", REFUND)]


def test_a_message_that_corrects_itself_gives_one_form(talk):
    for text in (
        "refund $30 on ORD-2210, sorry, refund $20 on ORD-2210",
        "Refund $30 on ORD-2210. Actually make that $20.",
    ):
        talk.say(text)
        assert (text, talk.forms) == (text, [("refund_order", REFUND | {"amount_cents": 2000})])
        talk.say("never mind")


def test_a_choice_that_is_sent_twice_gives_one_form(waiting):
    choice = waiting.say("refund $20 on ORD-2210").choices[0]

    for _ in range(2):
        waiting.say(choice["message"], chosen=choice["name"])

    assert waiting.forms == [("refund_order", REFUND | {"amount_cents": 2000})]


def test_words_that_do_not_clearly_ask_for_it_withdraw_nothing(waiting):
    for text in (
        "2",
        "make it $5 more",
        "it should not be $20",
        "please do not withdraw that",
        "never mind, keep it",
        "could we still cancel it",
        "cancel it. no wait, don't",
    ):
        waiting.say(text)
        assert (text, waiting.actions, waiting.forms) == (text, [("refund_order", "awaiting_review")], [])


def test_an_amount_that_a_correction_does_not_take_is_named(offered):
    assert "not filled in €20" in offered.say("wrong order, it is ORD-3008 and €20").answer


def test_a_request_can_be_withdrawn_however_long_ago_it_was_made(waiting):
    for _ in range(13):
        waiting.say("thanks")

    waiting.say("withdraw the refund on ORD-2210")

    assert waiting.actions == [("refund_order", "cancelled")]


def test_a_message_for_the_reviewer_is_passed_on_once_though_its_step_runs_again(waiting):
    step = waiting.say("tell the reviewer that the customer is waiting").run.steps.get(kind="manage")

    manage_step(RunState(step.run), step, step.spec)

    assert waiting.own_actions().get().comments.count() == 1


def test_a_request_of_another_conversation_cannot_be_named(waiting, drain):
    other = Talk(drain)

    other.say("Withdraw it", chosen=f"@withdraw {waiting.own_actions().get().key}")

    assert waiting.actions == [("refund_order", "awaiting_review")]


@pytest.mark.parametrize("text", ["onboard Sample Pottery", "onboard sample pottery"])
def test_a_name_fills_a_playbooks_input(talk, text):
    talk.say(text)
    assert talk.forms == [("onboard_customer", {"customer_id": "CUS-202"})]
    assert "Sample Kayaks (CUS-201)" in str(talk.as_on_the_page().form)

    talk.say("no sorry, Sample Kayaks")
    assert talk.forms == [("onboard_customer", {"customer_id": "CUS-201"})]


def test_a_lookup_by_name_opens_with_the_tools_sentence(talk):
    assert talk.say("who is sample garden").answer.startswith("Sample Garden (CUS-104) is a customer, with 30 days")
    assert talk.say("credit score for Sample Cycles").answer.startswith("Sample Cycles has a credit score of 78,")
    assert talk.say("show the orders of Sample Bakery").answer.startswith("7 orders match.")


def test_a_question_opens_no_form_and_offers_no_unrelated_one(talk):
    for text, related in [
        ("customer bought it 6 weeks ago and wants a refund, what do i tell them", {"Refund order"}),
        ("who pays for return postage?", set()),
        ("she wants $30 back on ORD-2210, is that allowed?", set()),
        ("could we still cancel if it left the warehouse", {"Cancel order"}),
    ]:
        assert (text, set(labels(talk.say(text))) - related, talk.forms) == (text, set(), [])
