from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.arguments import fill
from agentdesk.planning.filling.mentions import Kind, mentions
from agentdesk.planning.routing.utterances import utterances

TEXT = {"type": "string"}
CENTS = {"type": "integer", "format": "cents"}
DAY = {"type": "string", "format": "date"}
WEDNESDAY = date(2026, 3, 11)


def filled(text, tool="do_it", **properties):
    return fill(
        Capability(name=tool, parameters={"properties": properties, "required": list(properties)}), text
    ).arguments


@pytest.mark.parametrize(
    ("text", "cents"),
    [
        ("$45.50", 4550),
        ("$19.99.", 1999),
        ("USD 1,250", 125000),
        ("12 dollars", 1200),
        ("45,50", 4550),
        ("99 cents", 99),
        ("$5 for 2 lamps", 500),
        ("not $100 but $10", 1000),
        ("2 lamps", None),
        ("€5", None),
        ("$1.234", None),
        ("-$5", None),
        ("50%", None),
        ("on ORD-2210", None),
        ("$2k", 200000),
        ("1.5 million dollars", 150000000),
        ("twenty five dollars", 2500),
        ("5 dollars and 50 cents", 550),
        ("50 cts", 50),
        ("$1 500", 150000),
        ("$1,00,000", 10000000),
        ("$20 of the $90", 2000),
        ("20, since we won", 2000),
        ("ORD-1: 20.00", 2000),
        ("$20 or $30", None),
        ("half of $90", None),
        ("$1, 500", None),
        ("$1.5 bil", None),
        ("45.50 XYZ", None),
        ("$1.5m", None),
        ("1.5m", None),
        ("1 500 dollars", None),
        ("1 500", None),
        ("₹500", None),
        ("₹500 for 2", None),
        ("500 JPY", None),
        ("45.50 rupees", None),
        ("500 back, in yen", None),
        ("C$500", None),
        ("$500 CAD", None),
        ("50p", None),
        ("$5-10", None),
        ("2 x $5", None),
        ("45€50", None),
        ("5 dollars 50", None),
        ("$5.000", None),
        ("minus $5", None),
        ("half a million dollars", None),
    ],
)
def test_amounts(text, cents):
    assert filled(f"pay {text}", amount={**CENTS, "currency": "USD"}).get("amount") == cents


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("¥500", {"amount": 500, "currency": "jpy"}),
        ("€5", {"amount": 500, "currency": "eur"}),
        ("$5", {"amount": 500, "currency": "usd"}),
        ("5", {"amount": 500}),
        ("£5", {}),
    ],
)
def test_an_amount_brings_its_currency_to_a_tool_that_takes_one(text, arguments):
    assert filled(f"pay {text}", amount=CENTS, currency={"enum": ["usd", "eur", "jpy"]}) == arguments


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow", "2026-03-12"),
        ("next Friday", "2026-03-13"),
        ("last Friday", "2026-03-06"),
        ("in 2 weeks", "2026-03-25"),
        ("3rd of April", "2026-04-03"),
        ("Jan 5", "2027-01-05"),
        ("since Jan 5", "2026-01-05"),
        ("March 31, 2028", "2028-03-31"),
        ("2026-12-01", "2026-12-01"),
        ("25/12/2026", "2026-12-25"),
        ("03/04/2026", None),
        ("February 30", None),
    ],
)
def test_days(text, day):
    found = [each.value.isoformat() for each in mentions(f"due {text}", WEDNESDAY) if each.kind is Kind.DAY]

    assert found == ([day] if day else [])


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("cancel W2378156", {**TEXT, "pattern": "^#W[0-9]{7}$"}, "#W2378156"),
        ("cancel #w2378156!", {**TEXT, "pattern": "^#W\\d+$"}, "#W2378156"),
        ("cancel order 2378156", {**TEXT, "pattern": "^#W[0-9]+$"}, "#W2378156"),
        ("cancel ORD 12", {**TEXT, "pattern": "^ORD-[0-9]+$"}, "ORD-12"),
        ("cancel 12 of them", {**TEXT, "pattern": "^ORD-[0-9]+$"}, None),
        ("cancel INV-12", {**TEXT, "pattern": "^ORD-[0-9]+$"}, None),
        ("cancel #W23/7", TEXT, "#W23/7"),
        ("cancel #12", {"type": "integer"}, 12),
    ],
)
def test_ids(text, schema, value):
    assert filled(text, order_id=schema).get("order_id") == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("make it urgnet", "urgent"),
        ("it is On Hold", "on_hold"),
        ("from low to urgent", "urgent"),
        ("from a low to an urgent one", "urgent"),
        ("urgent instead of low", "urgent"),
        ("low or urgent", None),
    ],
)
def test_enums(text, value):
    assert filled(text, state={"enum": ["low", "urgent", "on_hold"]}).get("state") == value


def test_values_of_one_kind_go_to_the_fields_that_they_stand_beside():
    text = "move $10 to ACC-2 from ACC-1, end 2026-05-02, start 2026-05-01"
    account = {**TEXT, "pattern": "^ACC-[0-9]$"}

    assert filled(
        text, from_account=account, to_account=account, start_date=DAY, end_date=DAY, amount={"type": "number"}
    ) == {
        "from_account": "ACC-1",
        "to_account": "ACC-2",
        "start_date": "2026-05-01",
        "end_date": "2026-05-02",
        "amount": 10,
    }


def test_an_email_with_its_subject_and_body():
    text = "Email ann@example.com about the delay saying we ship on Monday"

    assert filled(text, "send_email", to=TEXT, subject=TEXT, body=TEXT) == {
        "to": "ann@example.com",
        "subject": "the delay",
        "body": "we ship on Monday",
    }


def test_flags_names_and_generated_schemas():
    optional = {"anyOf": [{"type": "boolean"}, {"type": "null"}]}

    assert filled("invite Ann Lee, no welcome mail", name=TEXT, welcome=optional) == {
        "name": "Ann Lee",
        "welcome": False,
    }


@settings(max_examples=60, deadline=None)
@given(st.lists(st.text(max_size=8) | st.sampled_from(["$", "1,", "9" * 40, "May", "at 99:99", "don't", "#", " to "])))
def test_no_text_makes_it_invent_or_fail(pieces):
    text = " ".join(pieces)

    found = filled(text, order_id=TEXT, amount=CENTS, at={"format": "date-time"}, name=TEXT, note=TEXT, query=TEXT)

    assert utterances(text, {"refund"})
    assert found.get("note", "") in text
