"""The builder's drafts, written to CEL and read back."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from agentdesk.core import money
from agentdesk.core.expressions import ExpressionError, Scope, compiled
from approvals.policy.conditions import writing
from approvals.policy.conditions.drafts import COMPARISONS, Code, Earlier, Group, Row, Term, Type, Value, right_type
from approvals.policy.conditions.fields import fields_of, for_conditions, for_values
from approvals.policy.conditions.reading import Reader, rows_in

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
ARGUMENTS = {
    "type": "object",
    "required": ["amount_cents"],
    "properties": {"amount_cents": WHOLE, "reason": TEXT, "tip": {"type": "number", "format": "money"}},
}
ORDER = {
    "type": "object",
    "properties": {
        "total_cents": WHOLE,
        "fee": {"type": "integer", "format": "cents", "currency": "JPY"},
        "deposit": {"type": "string", "format": "money", "currency": "KWD"},
        "charge": {"properties": {"amount": {"type": "integer", "format": "cents"}, "currency": TEXT}},
        "status": {"type": "string", "enum": ["on_hold", "delivered"]},
        "first name": TEXT,
        "in": WHOLE,
        "weight": {"type": "number"},
        "is_gift": {"type": "boolean"},
        "tags": {"type": "array", "items": TEXT},
        "sizes": {"type": "array", "items": WHOLE},
        "placed_on": {"type": "string", "format": "date"},
        "packed": {"type": "string", "format": "date-time", "timezone": "Europe/Berlin"},
        "created": {"type": "integer", "format": "unix-time"},
    },
}
DECLARED = [*fields_of(ARGUMENTS, "args", "Request"), *fields_of(ORDER, "state.order", "Order")]
FIELDS = list(for_conditions(DECLARED))
PIECES = ["a", "it's", '"', "\\", " && ", "||", "(", ")", "]", ",", "?", "é", "日本", "😀"]
PIECES += ["{{ x }}", "//", " r'", "L", "'''"]
CODE = ["state.order.tags.all(t, t != 'a' && t != ')')", "args.amount_cents * 2 > 7", "args.tip > 1.0 ? true : false"]


def typed(rng, kind):
    if kind.kind == "money":
        number = Decimal(rng.choice([0, 1, 1999, 50000, rng.randrange(10**11)]))
        amount = number.scaleb(-money.places(kind.currency))
        return money.Unit(kind.currency).show(amount) if kind.currency else f"{amount.normalize():f}"
    if kind.kind == "number":
        return f"{Decimal(rng.randrange(10**6)).scaleb(0 if kind.whole else -rng.randrange(4)).normalize():f}"
    if kind.kind == "time":
        return str(date(2020, 1, 1) + timedelta(rng.randrange(4000)))
    return "".join(rng.choices(PIECES, k=rng.randint(1, 4))).strip()


def term(rng, kind, fields=FIELDS, **more):
    alike = [field for field in fields if (field.type.kind, field.type.minor) == (kind.kind, kind.minor)]
    if kind.kind in ("list", "flag") or rng.random() < 0.4:
        return Term(field=rng.choice(alike).source, **more)
    return Term(text=typed(rng, kind), **more)


def later(rng, kind, fields=FIELDS):
    count = rng.choice([0, 0, 1, 2]) if kind.kind in ("number", "money") and not kind.quoted else 0
    return [term(rng, kind, fields, minus=rng.random() < 0.5) for _ in range(count)]


def row(rng):
    field = rng.choice([field for field in FIELDS if not field.is_second])
    kind, first = field.type, Term(field=field.source)
    if rng.random() < 0.1:
        scope, window = rng.choice(["record", "user", "conversation"]), rng.choice(["", "90 days"])
        earlier = Earlier(counts=rng.choice(["done", "requested"]), tool="cancel_order", scope=scope, window=window)
        kind, first = Type(kind="number", whole=True), Term(earlier=earlier)
    is_plain = first.field and not first.field.startswith("size(")
    names = [name for name, each in COMPARISONS.items() if kind.kind in each.kinds and each.is_offered]
    name = rng.choice([name for name in names if is_plain or "given" not in name])
    takes, made = COMPARISONS[name].takes, Row(type=kind, left=[first], comparison=name)
    other = right_type(made)
    if takes in ("several", "item", "days"):
        right = [Term(text=typed(rng, other)) for _ in range(rng.randint(1, 3) if takes == "several" else 1)]
    else:
        right = [term(rng, other), *later(rng, other)] if takes else []
    missing = rng.choice(["", "", "no", "yes"]) if is_plain and "given" not in name else ""
    left = [first, *(later(rng, kind) if takes == "same" else [])]
    return made.model_copy(update={"left": left, "right": right, "missing": missing})


def group(rng, depth=0):
    def part():
        if (luck := rng.random()) > 0.9:
            return Code(code=rng.choice(CODE))
        return group(rng, depth + 1) if luck < 0.2 and depth < 2 else row(rng)

    rows = [row(rng), *(part() for _ in range(rng.randrange(4)))]
    rng.shuffle(rows)
    return Group(join=rng.choice(["all", "any"]) if len(rows) > 1 else "all", rows=rows)


@pytest.mark.parametrize("seed", range(20))
def test_builder_to_expression_to_builder_loses_nothing(seed):
    rng = random.Random(seed)
    for _ in range(100):
        draft = group(rng)
        source = writing.condition(draft)

        assert compiled(source)
        assert Reader(FIELDS).condition(source) == draft, source


@pytest.mark.parametrize("seed", range(5))
def test_a_built_value_comes_back_as_it_was_built(seed):
    rng, fields = random.Random(seed), list(for_values(DECLARED))
    for _ in range(100):
        kind = rng.choice([field.type for field in fields if field.type.currency or field.type.kind != "money"])
        draft = Value(type=kind, terms=[term(rng, kind, fields), *later(rng, kind, fields)])

        assert Reader(fields).value(writing.value(draft), kind) == draft, writing.value(draft)


ATOMS = ["args.amount_cents > 5", "args.reason == 'a'", "state.order.is_gift", "!state.order.is_gift", "1 < 2"]
ATOMS += ["args.amount_cents - 2 - 3 <= 0", "args.amount_cents - (2 - 3) > 6", "!(args.amount_cents in [5, 6])"]


def any_expression(rng, depth=0):
    if depth > 2 or rng.random() < 0.25:
        return rng.choice(ATOMS)
    form = rng.choice(["{} && {}", "{} || {}", "({}) && {}", "{} || ({})", "!({}) && {}", "({} ? {} : {})", "({})"])
    return form.format(*(any_expression(rng, depth + 1) for _ in range(3)))


@pytest.mark.parametrize("seed", range(5))
def test_an_expression_means_the_same_after_a_visit_to_the_builder(seed):
    rng, read = random.Random(seed), 0
    scopes = [
        Scope({"args": {"amount_cents": amount, "reason": reason}, "state": {"order": {"is_gift": is_gift}}})
        for amount in (5, 6)
        for reason in "ab"
        for is_gift in (True, False)
    ]
    for source in (any_expression(rng) for _ in range(100)):
        if draft := Reader(FIELDS).condition(source):
            read += 1
            again = writing.condition(draft)
            assert [scope.holds(again) for scope in scopes] == [scope.holds(source) for scope in scopes], source
    assert read > 50


def built(source, comparison, *texts, missing=""):
    field = next(field for field in FIELDS if field.path == source and not field.is_second)
    right = [Term(text=text) for text in texts]
    made = Row(type=field.type, left=[Term(field=field.source)], comparison=comparison, right=right, missing=missing)
    return writing.comparison(made)


@pytest.mark.parametrize(
    ("field", "text", "expression"),
    [
        ("args.amount_cents", "$500", "args.amount_cents > 50000"),
        ("args.amount_cents", " 1,250.5 ", "args.amount_cents > 125050"),
        ("args.amount_cents", "19.99", "args.amount_cents > 1999"),
        ("args.amount_cents", "-$5", "args.amount_cents > -500"),
        ("args.tip", "$19.99", "args.tip > 19.99"),
        ("state.order.fee", "500", "state.order.fee > 500"),
        ("state.order.deposit", "1.5", "cents(state.order.deposit) > 1500"),
        ("state.order.charge.amount", "500", "state.order.charge.amount > cents(500)"),
    ],
)
def test_an_amount_is_typed_as_money(field, text, expression):
    assert built(field, "over", text) == expression


@pytest.mark.parametrize(
    ("currency", "amount", "holds"), [("usd", 50001, True), ("usd", 501, False), ("jpy", 501, True)]
)
def test_an_amount_beside_a_currency_is_compared_in_that_currency(currency, amount, holds):
    scope = Scope({"args": {}, "state": {"order": {"charge": {"amount": amount, "currency": currency}}}})

    assert scope.holds(built("state.order.charge.amount", "over", "500")) is holds


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("args.amount_cents", "€500", "USD"),
        ("args.amount_cents", "5.005", "decimals"),
        ("args.amount_cents", "lots", "amount"),
        ("args.amount_cents", "", "Say what comes after “is over”"),
        ("state.order.charge.amount", "$500", "any currency"),
        ("state.order.weight", "1,5", "not a number"),
        ("state.order['in']", "1.5", "whole number"),
    ],
)
def test_what_cannot_be_read_with_certainty_is_refused(field, text, cause):
    with pytest.raises(writing.Unfinished, match=cause):
        built(field, "over", text)


@pytest.mark.parametrize("args", [{}, {"reason": None}])
def test_a_missing_field_counts_as_the_admin_chose(args):
    scope = Scope({"args": args})

    assert scope.holds(built("args.reason", "contains", "x", missing="yes")) is True
    assert scope.holds(built("args.reason", "contains", "x", missing="no")) is False
    assert scope.holds(built("args.reason", "not_given")) is True
    with pytest.raises(ExpressionError):
        scope.holds(built("args.reason", "contains", "x"))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("placed_on", "2026-03-01"),
        ("packed", "2026-03-01 01:00:00"),
        ("created", 1772323200),
        ("created", "1772323200.000"),
        ("created", 1772323200000),
    ],
)
def test_times_are_compared_however_the_system_writes_them(field, value):
    def holds(hours):
        now = datetime(2026, 3, 31, tzinfo=UTC) + timedelta(hours=hours)
        return Scope({"now": now, "state": {"order": {field: value}}}).holds(
            built(f"state.order.{field}", "within", "30")
        )

    assert (holds(0), holds(0.5)) == (True, False)


@pytest.mark.parametrize("source", ["timestamp(at) < now", "moment(at) < now"])
def test_a_time_with_no_zone_is_told_about_its_zone(source):
    with pytest.raises(ExpressionError, match=r"no zone.*Europe/Berlin"):
        Scope({"at": "2026-03-01T10:00:00", "now": datetime.now(UTC)}).holds(source)


@pytest.mark.parametrize(
    ("source", "rows"),
    [
        ("state.order.total_cents - state.order.refunded_cents > 50000", ["over"]),
        ("has(state.ticket) && 'legal' in state.ticket.labels", ["has", "includes"]),
        ('state.order.status in ["processing","on_hold"]', ["one_of"]),
        ("args.method in state.customer.methods", ["among"]),
        ("method.source != 'gift_card' || cents(method.balance) >= due_cents", ["is_not", "at_least"]),
        ("size(args.new)==size(args.old)", ["is"]),
        ("state.purchase.goods_received && items.all(i, i.available)", ["yes"]),
    ],
)
def test_expressions_are_read_back_without_any_schema(source, rows):
    assert [each.comparison for each in rows_in(Reader().condition(source))] == rows


@pytest.mark.parametrize(
    "source",
    ["a.x > 1 // && b", "a.x == '''it's'''", r"a.x == r'\d'", "a.x == 'a\\nb'", "a.x == null", "a.x > 0x10", "a.x >"],
)
def test_what_rows_cannot_say_stays_code(source):
    assert Reader().condition(source) is None


def test_a_row_of_code_cannot_reach_out_of_its_brackets():
    with pytest.raises(writing.Unfinished, match="not a valid expression"):
        writing.condition(Group(join="all", rows=[Code(code="a) || (b"), Code(code="c")]))
