import json

import pytest
from pydantic import TypeAdapter, ValidationError

from agentdesk.core import long_numbers
from agentdesk.core.expressions import Expression, ExpressionError, Scope, Template, as_text, check
from agentdesk.core.expressions.currency_calls import DECLARED
from agentdesk.core.specs import Duration, duration
from agentdesk.core.values import digest


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("cents(19.99)", 1999),
        ("cents(1.005)", 101),
        ("cents('45.50')", 4550),
        ("cents(-0.1 - 0.2)", -30),
        ("round(2.5)", 3),
        ("round(2.675, 2)", 2.68),
        ("[3, 1].sort()", [1, 3]),
        ("sum([1, 2])", 3),
        ("first([{'a': 1}]).a + last([1, 2])", 3),
        ("keys({'b': 1, 'c': 2, 'a': 3})", ["a", "b", "c"]),
        ("values({'b': 1, 'c': 2, 'a': 3})", [3, 1, 2]),
        ("[optional.of(1), optional.none()]", [1, None]),
        ("money(12.4)", "$12.40"),
        ("money_cents(500, 'JPY')", "¥500"),
        ("math.greatest([1, 2])", 2),
        ("[1].all(x, x > 0)", True),
    ],
)
def test_functions(source, value):
    check(source, {})
    assert Scope({}).evaluate(source) == value


@pytest.mark.parametrize(
    "source", ["r.secret", "r[r.secret]", "r.secret + 1 > 0", "cents(r.secret) > 0", "int(r.secret) > 0"]
)
def test_only_true_or_false_is_a_condition_and_no_error_quotes_data(source):
    with pytest.raises(ExpressionError) as raised:
        Scope({"r": {"secret": "hunter2"}}).holds(source)
    assert "hunter2" not in str(raised.value)


def test_a_map_reads_the_same_every_time():
    assert Scope({"m": dict.fromkeys("edcba", 1)}).render("{{ m }}") == "a: 1, b: 1, c: 1, d: 1, e: 1"


def test_text_in_a_template_stays_text():
    assert Scope({"a": "{{ b }}", "b": "x"}).render("Say {{ a }}") == "Say {{ b }}"


@pytest.mark.parametrize(
    ("kind", "text", "hint"),
    [
        (Expression, "a = 1", "Compare with =="),
        (Expression, "a and b", "Write &&"),
        (Expression, "s == on hold", "in quotes"),
        (Template, "{{ a", "never closed"),
        (Duration, "30", "write it like"),
        (Duration, "0d", "write it like"),
    ],
)
def test_common_mistakes_get_a_hint(kind, text, hint):
    with pytest.raises(ValidationError, match=hint):
        TypeAdapter(kind).validate_python(text)


def test_lengths_of_time_as_people_write_them():
    assert {duration(text).total_seconds() for text in ("2h", "2 Hours", "120m", " 7200 seconds")} == {7200}


def test_a_digest_survives_what_jsonb_does_to_a_value():
    assert digest({"b": 1e2, "a": [1e30]}) == digest({"a": [10**30], "b": 100})
    assert len({digest(value) for value in (1, "1", True, 1.5)}) == 4


@pytest.mark.parametrize(("paid", "fee"), [(10, 0.5), (10.5, 0), (10.25, 0.25)])
def test_an_amount_that_json_wrote_as_a_whole_number_adds_to_a_decimal_one(paid, fee):
    assert Scope({"args": {"paid": paid}, "fees": [fee]}).evaluate("args.paid + fees[0]") == 10.5


def in_currency(currency, **variables):
    return Scope({**variables, DECLARED: {"args.amount": currency}})


@pytest.mark.parametrize(
    ("currency", "amount", "source", "value"),
    [
        ("JPY", 500, "cents(args.amount)", 500),
        ("JPY", 500, "args.amount.cents()", 500),
        ("JPY", 500, "cents(args['amount'])", 500),
        ("JPY", 500, "(args.amount * 2).cents()", 1000),
        ("JPY", 500, "[args].map(each, cents(each.amount))", [500]),
        ("JPY", 500, "money(args.amount) + ' cents(x)'", "¥500 cents(x)"),
        ("JPY", 500, "money_cents(cents(args.amount))", "¥500"),
        ("JPY", 500, "cents(args.amount, 'USD')", 50000),
        ("JPY", 500, "cents(19.99)", 1999),
        ("JPY", 500, "cents(args.amount) <= cents(state.account.balance)", False),
        ("JPY", 500, "cents(args.amount) <= cents(400.0)", False),
        ("KWD", 1.234, "cents(args.amount)", 1234),
        ("KWD", "1.234", "cents(args.amount)", 1234),
        ("HUF", 10.5, "cents(args.amount)", 1050),
        ("USD", 5, "cents(500, 'jpy')", 500),
        ("USD", 5, "money(10.004)", "$10.004"),
        ("USD", 5, "money(0.1 + 0.2)", "$0.30"),
    ],
)
def test_amounts_are_counted_in_their_declared_currency(currency, amount, source, value):
    scope = in_currency(currency, args={"amount": amount}, state={"account": {"balance": 400}})
    assert scope.evaluate(source) == value


def test_an_amount_with_no_declared_currency_is_in_the_one_beside_it():
    assert Scope({"args": {"amount": 500, "currency": "jpy"}}).evaluate("cents(args.amount)") == 500
    order = {"total": 1.234, "currency": "KWD"}
    assert Scope({"steps": {"order": order}}).evaluate("cents(steps.order.total)") == 1234
    assert Scope({"args": {"amount": 1.5}, "state": {"order": order}}).evaluate("cents(args.amount)") == 1500


def test_cents_neither_rounds_an_argument_nor_guesses_between_currencies():
    with pytest.raises(ExpressionError, match="more decimals than USD"):
        Scope({"args": {"amount": 10.004}}).evaluate("cents(args.amount)")
    both = Scope({"args": {"a": 1, "b": 2}, "fee": 3, DECLARED: {"args.a": "USD", "args.b": "JPY"}})
    assert both.evaluate("[cents(args.a), cents(args.b)]") == [100, 2]
    with pytest.raises(ExpressionError, match="several currencies"):
        both.evaluate("cents(fee)")


LONG = json.loads(
    '{"id": 123456789012345678901, "next": 123456789012345678902, "rate": 9.99999999999999999999, "n": 2,'
    ' "text": "0.12345678901234567890123", "double": 19.989999999999998}',
    parse_float=long_numbers.number,
)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("r.id", 123456789012345678901),
        ("{'ids': [r].map(each, each.next)}", {"ids": [123456789012345678902]}),
        ("'ref-' + string(r.id) + string(r.n)", "ref-1234567890123456789012"),
        ("r.id == r.next", False),
        ("lists.range(200).filter(a, lists.range(200).exists(b, a + b == 398)).map(a, r.id)", [LONG["id"]]),
        ("r.rate", "9.99999999999999999999"),
        ("r.rate < 10.0 && r.rate > 9", True),
        ("cents(r.rate)", 1000),
        ("round(r.rate * 2.0, 2)", 20),
        ("'at ' + r.text", "at 0.12345678901234567890123"),
        ("r.n + 0.5", 2.5),
        ("r.double", 19.99),
    ],
)
def test_long_numbers_are_copied_and_compared_exactly(source, value):
    found = Scope({"r": LONG}).evaluate(source)
    assert found == value and isinstance(found, float) == (source in ("r.n + 0.5", "r.double") or "round" in source)


@pytest.mark.parametrize("source", ["r.id + 1", "r.id < r.next", "r.rate + 1.0", "double(r.id)", "r.rate + r.text"])
def test_arithmetic_that_would_lose_digits_is_refused(source):
    with pytest.raises(ExpressionError, match="too many digits"):
        Scope({"r": LONG}).evaluate(source)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.1 + 0.2, "0.3"), (1234567890123456.0, "1234567890123456"), (1e-7, "0.0000001"), (100.0, "100")],
)
def test_a_decimal_is_shown_whole(value, text):
    assert as_text(value) == text
