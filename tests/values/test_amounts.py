"""Amounts through each way in."""

from decimal import Decimal

import pytest

from agentdesk.chat.models import Run
from agentdesk.core.expressions import currency_calls
from agentdesk.workspace.applying import apply_data
from approvals.models import Action
from connectors import amounts
from tests.gateway.test_gateway import post  # noqa: F401
from tests.support.scripted_model import calls, says

IN_CENTS = {"body": {"minor": "cents(args.amount)"}}


def amount(currency=None, **more):
    return {"amount": {"type": "number", "format": "money", **({"currency": currency} if currency else {}), **more}}


@pytest.mark.parametrize(
    ("currency", "given", "shown", "minor"),
    [("JPY", 500, "¥500", 500), ("KWD", 1.234, "KWD 1.234", 1234), (None, 0.1 + 0.2, "$0.30", 30)],
)
@pytest.mark.parametrize("told_by", ["the schema", "an argument", "the record"])
def test_cents_counts_in_the_currency_that_the_reviewer_reads(bank, told_by, currency, given, shown, minor):
    beside = {"currency": currency.lower()} if currency and told_by == "an argument" else {}
    bank.define({**amount(told_by == "the schema" and currency), "currency": {"type": "string"}}, call=IN_CENTS)
    if told_by == "the record" and currency:
        bank.account = f'{{"currency": "{currency}"}}'.encode()
        given, shown, minor = (1.23, "KWD 1.230", 1230) if currency == "KWD" else (given, shown, minor)
    action = bank.propose(amount=given, **beside)
    view = bank.desk.view(action)

    assert f"amount {shown}" in view.summary and view.arguments[1].text == shown
    assert bank.sent(action) == {"minor": minor}


def test_a_value_that_a_check_used_before_the_record_was_read_gets_the_records_currency(bank):
    bank.account = b'{"currency": "JPY"}'
    contract = {"let": {"minor": "cents(args.amount)"}, "requires": [{"that": "minor > 0"}]}
    bank.define(amount(), call={"body": {"minor": "minor"}}, **contract)
    assert bank.sent(bank.propose(amount=500)) == {"minor": 500}


def test_checks_rules_and_changes_count_in_that_currency_too(bank):
    bank.account = b'{"balance": 400, "held_cents": 100}'
    bank.define(
        amount("JPY"),
        requires=[{"that": "cents(args.amount) <= cents(state.account.balance)", "message": "Too much."}],
        changes={"account.held_cents": "state.account.held_cents + cents(args.amount)"},
    )
    bank.desk.rule(tool="credit_account", when="cents(args.amount) > 350", effect="deny")
    [change] = bank.desk.view(bank.propose(amount=300)).changes

    assert (change.before, change.after) == ("¥100", "¥400")
    assert "denies" in bank.desk.said(bank.propose(amount=351))
    assert bank.desk.said(bank.propose(amount=401)) == "Too much."


@pytest.mark.parametrize(
    ("currency", "written", "said"),
    [
        ("USD", "10.004", "more decimals than USD"),
        ("JPY", "0.5", "more decimals than JPY"),
        ("KWD", "1.2345", "more decimals than KWD"),
        ("USD", "99999999999999.99", "more digits"),
        ("USD", "10.00000000000000000001", "more digits"),
    ],
)
def test_an_amount_that_the_currency_lacks_is_refused_by_the_api_and_a_model(
    bank, planner, api, currency, written, said
):
    bank.define(amount(currency))
    arguments = f'{{"account_id": "AC-1", "amount": {written}}}'
    body = f'{{"agent": "desk", "tool": "credit_account", "arguments": {arguments}}}'
    response = api(bank.desk.requester).generic("POST", "/api/v1/actions/", body, "application/json")
    planner.script(calls("credit_account", arguments), says("I cannot."))
    bank.chat.say("Credit AC-1")

    assert response.status_code == 400 and said in response.text
    assert said in str(planner.heard[1].__dict__) and not Action.objects.exists()


def test_it_is_refused_over_mcp_inside_a_list_and_once_the_record_gives_the_currency(bank, post):  # noqa: F811
    bank.define({**amount(), "lines": {"type": "array", "items": {"type": "object", "properties": amount("JPY")}}})
    arguments = {"account_id": "AC-1", "lines": [{"amount": 0.5}]}
    assert "more decimals than JPY" in post("tools/call", {"name": "credit_account", "arguments": arguments}).text

    bank.define(amount())
    bank.account = b'{"currency": "JPY"}'
    assert "more decimals than JPY" in bank.desk.said(bank.propose(amount=0.5))


def test_a_playbooks_input_keeps_its_currency(bank, api):
    bank.define({"amount_cents": {"type": "integer", "currency": "JPY"}})
    arguments = {"account_id": "'AC-1'", "amount_cents": "cents(inputs.amount)"}
    steps = [{"id": "credit", "do": "call", "tool": "credit_account", "arguments": arguments}]
    playbook = {"name": "gift", "agent": "desk", "inputs": {"properties": amount("JPY")}, "steps": steps}
    apply_data({"playbooks": [playbook]}, actor=None, from_web=False)

    def start(given):
        return api(bank.desk.requester).post("/api/v1/playbooks/gift/runs/", {"inputs": {"amount": given}})

    assert start(0.5).status_code == 400
    [action] = bank.chat.actions(bank.chat.settle(Run.objects.get(pk=start(500).json()["run"])))
    assert bank.sent(action) == {"amount_cents": 500}


@pytest.mark.parametrize(("currency", "given", "ends"), [("JPY", 500, "stale"), ("EUR", 5, "succeeded")])
def test_an_action_proposed_when_cents_meant_times_100_never_sends_something_else(bank, currency, given, ends):
    bank.define(amount(currency), call=IN_CENTS)
    with pytest.MonkeyPatch.context() as as_before:
        as_before.setattr(currency_calls, "with_currencies", lambda source, variables: source)
        action = bank.propose(amount=given)
    assert (bank.desk.run(action).status, len(bank.writes)) == (ends, ends == "succeeded")


def test_an_action_proposed_when_extra_decimals_were_hidden_is_not_sent(bank):
    bank.define(amount())
    with pytest.MonkeyPatch.context() as as_before:
        as_before.setattr(amounts, "objections", lambda *_: [])
        action = bank.propose(amount=10.004)
    assert (bank.desk.run(action).status, bank.writes) == ("denied", [])


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("amount_cents", {"type": "integer"}),
        ("amountCents", {"type": "integer", "format": "int64", "description": "The amount in cents."}),
        ("amount_in_cents", {"anyOf": [{"type": "integer"}, {"type": "null"}], "title": "Amount In Cents"}),
        ("amount_minor", {"type": "integer"}),
        ("amount", {"type": "integer", "description": "A positive integer in the smallest currency unit."}),
    ],
)
def test_an_imported_amount_in_cents_is_typed_and_shown_in_dollars(bank, name, schema):
    bank.define({name: schema}, required=[name])
    form = bank.form("Credit $600 to account AC-1")
    assert form.value(name) == "600.00" and ">Amount (USD)<" in form.html and "in cents" not in form.html.lower()

    action = form.submit(**{name: "600"})
    assert bank.desk.view(action).summary.endswith("amount $600.00")
    assert bank.sent(action) == {name: 60000}


@pytest.mark.parametrize("said", ["₹500", "$1.5m", "1 500 dollars"])
def test_the_chat_says_when_it_has_left_an_amount_out(bank, ask, said):
    bank.define(amount())
    turn = ask(f"Credit {said} to account AC-1")
    assert turn.run.steps.get(kind="form").filled["arguments"] == {"account_id": "AC-1"}
    assert f"I have not filled in {said}" in bank.chat.page()


def test_a_form_reads_an_amount_in_the_currency_that_is_chosen_beside_it(bank):
    bank.define({"amount_cents": {"type": "integer"}, "currency": {"enum": ["usd", "jpy"]}})
    form = bank.form()
    assert form.submit(amount_cents="$5", currency='"jpy"') is None and "must be in JPY" in form.html
    assert bank.sent(form.submit(amount_cents="500", currency='"jpy"')) == {"amount_cents": 500, "currency": "jpy"}


def test_a_form_reads_an_amount_in_its_records_currency(bank):
    bank.account = b'{"currency": "JPY"}'
    bank.define({"amount_cents": {"type": "integer", "minimum": 1}}, required=["amount_cents"])
    form = bank.form("Credit $5 to account AC-1")
    assert form.value("amount_cents") is None and ">Amount (JPY)<" in form.html
    assert bank.sent(form.submit(amount_cents="¥500")) == {"amount_cents": 500}


@pytest.mark.parametrize(("said", "is_doubtful"), [("€45.50", False), ("$45.50", True)])
def test_a_models_amount_is_the_users_only_in_the_records_currency(bank, planner, said, is_doubtful):
    bank.account = b'{"currency": "EUR"}'
    bank.define({"amount_cents": {"type": "integer"}})
    planner.script(calls("credit_account", account_id="AC-1", amount_cents=4550))
    [action] = bank.chat.actions(bank.chat.say(f"Credit {said} to AC-1"))
    assert action.origins["amount_cents"]["doubtful"] is is_doubtful


@pytest.mark.parametrize(("said", "is_stray"), [("¥500", False), ("500 yen", False), ("$500", True), ("¥5", True)])
def test_a_models_report_is_held_to_the_currency_that_was_sent(bank, planner, ask, said, is_stray):
    bank.define({"amount": {"type": "integer", "format": "cents", "currency": "JPY"}})
    planner.script(calls("credit_account", account_id="AC-1", amount=500), says(f"I have credited {said}."))
    run = bank.chat.decide(bank.chat.actions(bank.chat.say("Credit ¥500 to AC-1"))[0])
    assert len(ask.view(run).warnings) == is_stray
    assert "In JPY." in str(planner.heard[0].__dict__)


def test_long_numbers_in_state_are_shown_and_sent_digit_for_digit(bank):
    bank.account = (
        b'{"ref": 123456789012345678901, "rate": 0.12345678901234567890123, "text": "1.00000000000000000001"}'
    )
    body = {name: f"state.account.{name}" for name in ("ref", "rate", "text")}
    bank.define({}, call={"body": body}, summary="Credit {{ state.account.ref }} at {{ state.account.rate }}")
    action = bank.propose()

    assert bank.desk.view(action).summary == "Credit 123456789012345678901 at 0.12345678901234567890123"
    rate = Decimal("0.12345678901234567890123")
    assert bank.sent(action) == {"ref": 123456789012345678901, "rate": rate, "text": "1.00000000000000000001"}


@pytest.mark.parametrize("number", ["12345678901234567890", "0.1234567890123456789"])
def test_a_change_in_the_last_digit_makes_an_action_stale(bank, number):
    bank.define({})
    bank.account = f'{{"n": {number}1}}'.encode()
    action = bank.propose()
    bank.account = f'{{"n": {number}2}}'.encode()
    assert bank.desk.run(action).status == "stale"
