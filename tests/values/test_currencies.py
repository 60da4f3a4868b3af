"""The currency of an amount whose parameter declares none, and the digits of a computed one."""

import json
from decimal import Decimal

import pytest

from agentdesk.chat.models import Run
from agentdesk.core.errors import InvalidInput
from agentdesk.core.expressions import Scope
from agentdesk.workspace.applying import apply_data
from tests.support.scripted_model import calls
from tests.values.test_amounts import IN_CENTS, amount

MINOR = {"amount_minor": {"type": "integer"}}
WON = b'{"currency": "KRW"}'


def read(bank, api, run):
    return api(bank.desk.requester).get(f"/api/v1/runs/{run.pk}/").json()


@pytest.mark.parametrize(
    ("currency", "said", "minor"),
    [
        ("KRW", "700", 700),
        ("KRW", "₩700", 700),
        ("KRW", "700 won", 700),
        ("KRW", "$7", None),
        ("EUR", "$7", None),
        ("EUR", "€7", 700),
        ("USD", "7", 700),
        ("BHD", "2.345", 2345),
        ("PLN", "45 zlotych", 4500),
    ],
)
def test_the_apis_form_is_in_the_records_currency(bank, api, currency, said, minor):
    bank.account = json.dumps({"currency": currency}).encode()
    bank.define(MINOR)
    run = read(bank, api, bank.chat.say(f"Credit {said} to account AC-1"))
    assert run["form"]["arguments"].get("amount_minor") == minor
    assert ("I have not filled in" in run["answer"]) == (minor is None)


def test_the_apis_form_leaves_out_an_amount_that_was_read_for_another_currency_or_no_record(bank, api):
    bank.define(MINOR)
    without_record = bank.chat.say("Credit the account with $7")
    run = read(bank, api, without_record)
    assert run["form"]["arguments"] == {} and "leaves out “Amount”" in run["warnings"][0]

    in_dollars = bank.chat.say("Credit 700 to account AC-1")
    bank.account = WON
    assert read(bank, api, in_dollars)["form"]["arguments"] == {"account_id": "AC-1"}


@pytest.mark.parametrize(("inputs", "passed"), [(MINOR, "inputs.amount_minor"), (amount(), "cents(inputs.amount)")])
def test_an_offered_playbook_is_in_the_currency_of_the_call_that_gets_its_amount(bank, api, inputs, passed):
    bank.account = WON
    bank.define(MINOR)
    arguments = {"account_id": "inputs.account_id", "amount_minor": passed}
    playbook = {
        "name": "gift",
        "agent": "desk",
        "examples": ["send a birthday gift"],
        "inputs": {"properties": {"account_id": {"type": "string", "pattern": "^AC-[0-9]+$"}, **inputs}},
        "steps": [{"id": "credit", "do": "call", "tool": "credit_account", "arguments": arguments}],
    }
    apply_data({"playbooks": [playbook]}, actor=None, from_web=False)
    form = read(bank, api, bank.chat.say("Send a birthday gift of ₩700 to AC-1"))["form"]
    assert (form["playbook"], form["arguments"]) == ("gift", {"account_id": "AC-1", **dict.fromkeys(inputs, 700)})

    started = api(bank.desk.requester).post("/api/v1/playbooks/gift/runs/", {"inputs": form["arguments"]})
    [action] = bank.chat.actions(bank.chat.settle(Run.objects.get(pk=started.json()["run"])))
    assert bank.sent(action) == {"amount_minor": 700}


@pytest.mark.parametrize(
    ("record", "call"),
    [
        ({"data": {"currency": "KRW"}}, {}),
        ({"balance": {"currency": "KRW"}}, {}),
        ({"records": [{"CurrencyIsoCode": "KRW"}]}, {}),
        ({"CurrencyRef": {"value": "KRW"}}, {}),
        ({"currency": "KRW", "customer": {"currency": "USD"}}, {}),
        ({}, {"body": {"minor": "cents(args.amount)", "currency": "'KRW'"}}),
        ({}, {"body": "{'minor': cents(args.amount), 'currency': 'krw'}"}),
        ({}, {"headers": {"X-Currency": "'KRW'"}}),
        ({"unit": "KRW"}, {"query": {"currency": "state.account.unit"}}),
    ],
)
def test_a_currency_is_found_wherever_the_record_or_the_request_has_it(bank, record, call):
    bank.account = json.dumps(record).encode()
    bank.define(amount(), call={**IN_CENTS, **call}, requires=[{"that": "cents(args.amount) <= 700"}])
    action = bank.propose(amount=700)
    view = bank.desk.view(action)
    assert "₩700" in view.summary and view.arguments[1].text == "₩700"
    assert bank.sent(action)["minor"] == 700


@pytest.mark.parametrize(
    ("record", "call"),
    [
        ({"balance": {"currency": "KRW"}, "limit": {"currency": "EUR"}}, {}),
        ({"currency": "EUR"}, {"query": {"currency": "'KRW'"}}),
    ],
)
def test_currencies_that_disagree_are_refused(bank, record, call):
    bank.account = json.dumps(record).encode()
    bank.define(MINOR, call=call)
    action = bank.propose(amount_minor=700)
    assert action.status == "denied" and "could be in EUR or KRW" in bank.desk.said(action)


def test_a_third_decimal_is_judged_by_the_records_currency(bank, planner):
    bank.define(amount(), call=IN_CENTS)
    with pytest.raises(InvalidInput, match="more decimals than USD"):
        bank.propose(amount=2.345)

    bank.account = b'{"currency": "BHD"}'
    assert "more decimals than BHD" in bank.desk.said(bank.propose(amount=2.3456))
    planner.script(calls("credit_account", account_id="AC-1", amount=2.345))
    [action] = bank.chat.actions(bank.chat.say("Credit BHD 2.345 to AC-1"))
    assert not action.origins["amount"]["doubtful"] and bank.sent(action) == {"minor": 2345}


def test_a_computed_amount_is_sent_without_noise(bank):
    bank.account = b'{"owed": 19.99}'
    bank.define(amount(), call={"body": {"owed": "state.account.owed - args.amount"}})
    assert bank.sent(bank.propose(amount=5.01)) == {"owed": Decimal("14.98")}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("r.big - 1000000000.0", 0.1),
        ("0.1 + 0.2 - 0.3", 0.0),
        ("{'a': [r.owed - 5.01], 'b': r.noisy}", {"a": [14.98], "b": 0.30000000000000004}),
        ("string(r.owed - 5.01) + ' ' + string(1 + 2)", "14.98 3"),
        ("r.lines.map(each, each.price).sum()", 0.3),
        ("1.1 * 1.1", 1.21),
        ("0.00001 * 3.0", 0.00003),
        ("1.0 / 3.0", 1 / 3),
        ("1.0 / 4000000000000.0", 2.5e-13),
        ("r.noisy", 0.30000000000000004),
    ],
)
def test_arithmetic_loses_its_noise_and_nothing_else(source, value):
    record = {"big": 1000000000.1, "owed": 19.99, "noisy": 0.1 + 0.2, "lines": [{"price": 0.1}, {"price": 0.2}]}
    assert Scope({"r": record}).evaluate(source) == value


@pytest.mark.parametrize(
    "said", ["45.50 zlotych", "45.50 Kronen", "45.50 livres sterling", "45.50 lei", "45.50 dollars canadiens"]
)
def test_an_amount_in_a_currency_of_another_language_fills_no_dollar_form(bank, said):
    bank.define(amount())
    run = bank.chat.say(f"Credit {said} to account AC-1")
    assert run.steps.get(kind="form").filled["arguments"] == {"account_id": "AC-1"}
    assert "I have not filled in 45.50" in bank.chat.page()


@pytest.mark.parametrize("that", ["inputs.amount_minor > cents(500)", "steps.account.minor > cents(500)"])
def test_a_playbook_compares_an_amount_in_its_records_currency(bank, api, that):
    bank.account = json.dumps({"currency": "KRW", "minor": 700}).encode()
    bank.define(MINOR)
    which = {"account_id": "inputs.account_id"}
    steps = [
        {"id": "account", "do": "call", "tool": "get_account", "arguments": which},
        {"id": "large", "do": "require", "that": that, "message": "Too small."},
        {"id": "credit", "do": "call", "after": "large", "tool": "credit_account"},
    ]
    steps[-1]["arguments"] = {**which, "amount_minor": "inputs.amount_minor"}
    inputs = {"properties": {"account_id": {"type": "string"}, **MINOR}}
    apply_data({"playbooks": [{"name": "gift", "agent": "desk", "inputs": inputs, "steps": steps}]})

    given = {"inputs": {"account_id": "AC-1", "amount_minor": 700}}
    started = api(bank.desk.requester).post("/api/v1/playbooks/gift/runs/", given)
    run = bank.chat.settle(Run.objects.get(pk=started.json()["run"]))
    assert "credit_account" in [action.tool_name for action in bank.chat.actions(run)]
