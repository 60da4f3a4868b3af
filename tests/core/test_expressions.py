import pytest
from pydantic import TypeAdapter, ValidationError

from agentdesk.core.expressions import Expression, ExpressionError, Scope, Template, check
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
