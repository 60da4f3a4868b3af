"""No expression takes more than its share of time and memory, and honest ones are not refused."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from agentdesk.core import interruptions
from agentdesk.core.expressions import ExpressionError, Scope, compiled, cost, pool

ROWS = [{"id": number, "status": "open", "amount": number * 10, "note": "x" * 40} for number in range(10_000)]
DATA = {
    "rows": ROWS,
    "ids": list(range(1000)),
    "text": "a" * 100_000,
    "now": datetime(2026, 3, 1, tzinfo=UTC),
    "args": {"amount_cents": 500, "email": "ada@example.com", "order_id": "ORD-123456", "pattern": "a{1000}"},
    "user": {"groups": ["support", "finance"]},
    "state": {"order": {"total_cents": 900, "refunds": [{"reference": f"r{n}", "amount": n} for n in range(30)]}},
}
ENDLESS = "lists.range(1000).exists(a, lists.range(1000).exists(b, lists.range(1000).exists(c, a + b + c < 0)))"
HUNDRED = str(list(range(100)))


def is_cheap(source):
    return cost.is_cheap(source, DATA, {})


@pytest.mark.parametrize(
    "source",
    [
        "args.amount_cents <= state.order.total_cents - 100 && 'finance' in user.groups",
        "state.order.refunds.exists(r, r.reference == args.order_id)",
        "sum(state.order.refunds.map(r, r.amount)) > cents(4.5)",
        "args.order_id.matches('^ORD-[0-9]{6}$')",
        "args.email.split('@')[1] in ['example.com', 'example.org']",
        "now - timestamp('2026-01-01T00:00:00Z') > duration('24h')",
        "sets.intersects(user.groups, ['finance'])",
    ],
)
def test_ordinary_rules_are_evaluated_in_this_process(source):
    assert is_cheap(source)


@pytest.mark.parametrize(
    "source",
    [
        ENDLESS,
        "ids.all(a, ids.all(b, a + b >= 0))",
        "ids . all (a, ids. // )\n all(b, true))",
        "[r'\\', ids.all(a, ids.all(b, true)), '']",
        "['''it's''', ids.all(a, ids.all(b, true)), '']",
        "[ids].all(rows, rows.all(a, a in rows))",
        "[{'k': ids}.k].all(x, x.all(a, true))",
        f"{HUNDRED}.all(a, {HUNDRED}.all(b, {HUNDRED}.all(c, true)))",
        "rows.filter(r, true)",
        "rows.distinct()",
        "sets.contains(ids, ids)",
        "lists.range(1000000000)",
        "['ab']" + ".map(a, a + a)" * 40,
        "text.replace('a', text)",
        "ids.map(i, 'a').join(text)",
        "+".join(["text"] * 200),
        "strings.quote(" * 40 + "'\"'" + ")" * 40,
        "math.bitShiftLeft(1, 90000000000)",
        "ids.all(i, 'a'.matches('\\\\w{200}'))",
        "'a'.matches('\\\\w\\x7b200\\x7d')",
        "text.matches(args.pattern)",
    ],
    ids=lambda source: source[:40],
)
def test_what_could_be_costly_is_never_evaluated_in_this_process(source):
    compiled(source)
    assert not is_cheap(source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        pytest.param(ENDLESS, "more than 3 seconds", marks=pytest.mark.integration),
        ("size(lists.range(2000000000))", "512 MB of memory"),
        ("size(text.replace('a', text))", "512 MB of memory"),
        ("size([text]" + ".map(a, a + a + a + a)" * 20 + ")", "512 MB of memory"),
        ("lists.range(200).map(i, text)", "larger than 10 MB"),
        ("1" + "+1" * 20_000, "chains too many operations"),
        ("(" * 300 + "1" + ")" * 300, "nested too deeply"),
        ("[" * 9000 + "]" * 9000, "nested too deeply"),
        ("1" + " " * 50_000, "limit of 50,000 characters"),
        ("rows.map(r, r.colour)", "there is no field `colour`"),
    ],
    ids=lambda value: value[:30],
)
def test_going_over_a_limit_is_an_error_that_names_it(source, cause):
    with pytest.raises(ExpressionError, match=cause) as caught:
        Scope(DATA).evaluate(source)
    assert len(str(caught.value)) < 1200
    assert Scope(DATA).evaluate("size(lists.range(3))") == 3


def test_a_child_is_retired_for_its_own_size_and_not_for_that_of_the_server(monkeypatch):
    started, start = [], pool._Child
    monkeypatch.setattr(pool, "_pools", {})
    monkeypatch.setattr(pool, "_Child", lambda: started.append(start()) or started[-1])
    _ballast = b"x" * 200_000_000
    assert [pool.evaluate("n + 1", {"n": n}) for n in range(3)] == [1, 2, 3]
    assert len(started) == 1

    assert pool.evaluate("size(text) > 0", {"text": "a" * 70_000_000})
    assert started[0].process.poll() is not None


def test_the_results_of_one_template_or_shape_count_together():
    with pytest.raises(ExpressionError, match="larger than 10 MB"):
        Scope(DATA).render("{{ text }}" * 101)
    with pytest.raises(ExpressionError, match="larger than 10 MB"):
        Scope(DATA).build({"copies": ["text"] * 101})


def test_honest_work_over_ten_thousand_rows_passes():
    scope = Scope(DATA)
    assert scope.evaluate("rows.filter(r, r.status == 'open' && r.amount >= 10)") == ROWS[1:]
    assert scope.evaluate("sum(rows.map(r, r.amount))") == sum(row["amount"] for row in ROWS)
    assert scope.holds(f"4999 in {list(range(5000))}")


@pytest.mark.parametrize(
    "source",
    [
        "[1, 2, 3].filter(n, n in [1, 3]).map(n, {'n': n, 'both': [n, 1e1, 0x10, -1.5e-3]})",
        "[1, 2].map(n, n > 1, [1, 2].filter(m, m < n)) // ).map(",
        "![1].filter(n, n > 1).exists(n, true) ? 'a.map(b, c)' : r'\\'",
        "[0, 1].map(n, 1 / n).size() > 0 || [5].map(n, n) == [5]",
        "state.order.refunds.map(r, r.amount * 0.5)",
        "{'a': 1}.filter(key, true) + [now].map(t, t + duration('1h'))",
        "[1, 2].map(n, n > 1 ? optional.of(n) : optional.none())",
        "[].map(n, n)",
    ],
)
def test_a_child_gives_the_same_value_as_this_process(source, monkeypatch):
    monkeypatch.setattr(cost, "is_cheap", lambda *_: True)
    here = Scope(DATA).evaluate(source)
    monkeypatch.setattr(cost, "is_cheap", lambda *_: False)
    assert Scope(DATA).evaluate(source) == here


def test_one_persons_endless_expressions_hold_up_nobody_else_and_can_be_interrupted():
    stop, waiting = threading.Event(), threading.Barrier(7)

    def endless():
        looks = []

        def look():
            looks.append(looks or waiting.wait(60))
            if stop.is_set():
                raise interruptions.Interrupted

        with pool.used_by("mallory"), interruptions.watching(look):
            Scope({}).evaluate(ENDLESS)

    with ThreadPoolExecutor(6) as threads:
        running = [threads.submit(endless) for _ in range(6)]
        waiting.wait(60)
        with pool.used_by("ada"):
            answer = Scope({}).evaluate("size(lists.range(3))")
        stop.set()
    assert answer == 3
    assert sum(isinstance(each.exception(), interruptions.Interrupted) for each in running) >= 4
