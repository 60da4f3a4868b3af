"""Each mistake is made in the example, and must be reported once, on its own line, with a hint."""

import pytest

from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.problems import InvalidWorkspace

MISTAKES = [
    ("groups: [support, finance]", "group: [support, finance]", "Did you mean `groups`?"),
    ("groups: [support, finance]", "groups: support", "must be a list"),
    ("    reviewed_by: [finance]", "    reviewed-by: [finance]", "Did you mean `reviewed_by`?"),
    ("    reviewed_by: [finance]", "    reviewed_by: [finanse]", "Did you mean `finance`?"),
    ("    reviewed_by: [finance]", "    reviewed_by: [reviewer]", "write `user:reviewer`"),
    ("    reviewed_by: [finance]", "    risk: read", "`risk` is given twice"),
    ("    reviewed_by: [finance]", "\treviewed_by: [finance]", "tab"),
    ("    reviewed_by: [finance]", "    reviewed_by: [finance", "Close every"),
    ("    reviewed_by: [finance]", "    summary: {{ args.order_id }}", "quotes"),
    ("    reviewed_by: [finance]", "    summary: Refund {{ args.order }}", "Did you mean `order_id`?"),
    ("    reviewed_by: [finance]", "    verify: !after.order.closed", "leading !"),
    ("    reviewed_by: [finance]", "    verify: true ? true : false", "needs quotes"),
    ("    reviewed_by: [finance]", "    verify: 'a' == after.order.status", "quotes"),
    ("    reviewed_by: [finance]", "    verify: after.order.status = 'a'", "Compare with =="),
    ("    reviewed_by: [finance]", "    verify: after.order.status == refunded", "put it in quotes"),
    ("    reviewed_by: [finance]", "    let: {a: b + 1, b: a + 1}", "defined by each other"),
    ("    reviewed_by: [finance]", "    let: {a: money(1, 'USD')}", "quotes"),
    ("    reviewed_by: [finance]", "    reviewed_by: *finance", "anchor"),
    ("    reviewed_by: [finance]", "    enabled: maybe", "true or false"),
    ("    kind: http ", "    kind:\u00a0http ", "no-break space"),
    ("groups: [support, finance]", "```yaml", "backticks"),
    ("    risk: high_stakes", "    risk: high_stake", "Did you mean `high_stakes`?"),
    ("      method: POST", "      metod: POST", "Did you mean `method`?"),
    ("      if_match: order ", "      if_matches: order ", "Did you mean `if_match`?"),
    ('      path: "/orders/{order_id}/refunds"', "      path: /orders/{id}/refunds", "not a parameter"),
    ('path: "/orders/{order_id}"}', "path: /orders/{order_id}}", "needs quotes"),
    ("minimum: 1,", "minimun: 1,", "Did you mean `minimum`?"),
    ("type: integer,", "type: int,", "not valid JSON Schema"),
    ("required: [order_id, amount_cents]", "required: [order_id, amount_cent]", "Did you mean `amount_cents`?"),
    ("        tool: get_order", "        tool: get_orders", "Did you mean `get_order`?"),
    ("        watch: [", "        wach: [", "Did you mean `watch`?"),
    ("order.refunded_cents: state.order.refunded_cents + args.amount_cents", "order.status: 'done'", "\"'done'\""),
    ("{collection: policies,", "{collection: policy,", "no collection `policy`"),
    ("  - name: refund_order", "  - name: get_order", "has this name too"),
    ("    kind: http ", "    kind: htp ", "Did you mean `http`?"),
    ("    timeout_seconds: 10", "    timeout_seconds: 10s", "must be a number"),
    ("    timeout_seconds: 10", "    timeout_seconds: .inf", "not a number"),
    ("{bearer: {env: STORE_TOKEN}}", "{baerer: {env: STORE_TOKEN}}", "Did you mean `bearer`?"),
    ("{username: reviewer,", "{username: Requester,", "letter case"),
    ("{username: reviewer,", "{username: reviewer, email: reviewer,", "not an email address"),
    ("{username: reviewer,", "{username: reviewer, password: {env: NOT_SET},", "has no NOT_SET"),
    ("{username: reviewer,", '{username: "a\\0b",', "cannot be stored"),
    ("{username: reviewer,", "{username: 12,", "put it in quotes"),
    ("    tools: [get_order, refund_order]", "    tools: [get_order, refund]", "There is no tool `refund`"),
    ("    quorum: 2", "    quorum: 0", "greater than or equal to 1"),
    ("    effect: review", "    efect: review", "Did you mean `effect`?"),
]


@pytest.mark.parametrize(("right", "wrong", "hint"), MISTAKES, ids=[wrong.strip() for _, wrong, _ in MISTAKES])
def test_a_mistake_names_its_line(db, example_text, right, wrong, hint):
    line = example_text[: example_text.index(right)].count("\n") + 1
    with pytest.raises(InvalidWorkspace) as refused:
        apply_text(example_text.replace(right, wrong, 1))
    [problem] = refused.value.problems
    assert (problem.line, hint in problem.message) == (line, True), problem


def test_several_mistakes_are_reported_together_in_file_order(db):
    with pytest.raises(InvalidWorkspace) as refused:
        apply_text("rules:\n  - {name: a}\nusers:\n  - {username: b, admn: true}\n")
    assert str(refused.value).splitlines() == [
        "line 2, rule a, effect: This is required.",
        "line 4, user b, admn: There is no key `admn` here. Did you mean `admin`?",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "connectors: [{name: a, base_url: 'http://127.0.0.1', auth: {bearer: [sample-secret]}}]",
        "connectors: [{name: a, auth: {bearer: sample-secret}",
        "users: [{username: a, password: sample-secret}]",
    ],
)
def test_no_message_repeats_a_secret(db, text):
    with pytest.raises(InvalidWorkspace) as refused:
        apply_text(text)
    assert "sample-secret" not in str(refused.value)


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "- a list", "groups: &a [*a]", "a: 1\n---\nb: 2", "- " * 1000 + "a"]
)
def test_what_is_no_workspace_is_refused(db, text):
    with pytest.raises(InvalidWorkspace):
        apply_text(text)
