import pytest

from approvals.contract import checks as contract_checks
from approvals.models import RuleVersion
from approvals.policy import checks as policy_checks
from approvals.policy.changes import roll_back_rule
from approvals.policy.specs import LimitSpec, RuleSpec
from approvals.policy.words import condition_in_words, in_words

ORDER = {"tool": "get_order", "arguments": {"order_id": "args.order_id"}}


def test_sound_tools_have_no_problems(desk):
    desk.with_policy()
    assert [contract_checks.problems(desk.tool(name)) for name in desk.definitions] == [[], [], []]


@pytest.mark.parametrize(
    ("keys", "path", "hint"),
    [
        (
            {"requires": [{"that": "state.order.status == delivered"}]},
            ("requires", 0, "that"),
            "put it in quotes: 'delivered'",
        ),
        ({"requires": [{"that": "args.amount_cent > 1"}]}, ("requires", 0, "that"), "Did you mean `amount_cents`?"),
        ({"requires": [{"that": "state.ordr.status == 'x'"}]}, ("requires", 0, "that"), "Did you mean `order`?"),
        ({"requires": [{"that": "cent(1.5) == 1"}]}, ("requires", 0, "that"), "Did you mean `cents`?"),
        ({"requires": [{"that": "result.ok"}]}, ("requires", 0, "that"), "Use `verify`"),
        ({"summary": "For {{ user.name }}"}, ("summary",), "`user.name`, which does not exist"),
        ({"let": {"a": "b", "b": "a"}}, ("let",), "defined by each other"),
        ({"let": {"user": "1"}}, ("let", "user"), "cannot be a name"),
        ({"changes": {"invoice.total": "1"}}, ("changes", "invoice.total"), "no state read `invoice`"),
        ({"proof": "args.amount_cents > 0"}, ("proof",), "must test `after`"),
        ({"bind": {"customer": "user.username"}}, ("bind", "customer"), "no parameter"),
        ({"evidence": {"collection": "none", "query": "q"}}, ("evidence", "collection"), "no collection"),
        ({"undo": {"tool": "get_order", "arguments": ORDER["arguments"]}}, ("undo", "tool"), "that writes"),
        ({"state": {"order": {**ORDER, "tool": "get_ordr"}}}, ("state", "order", "tool"), "Did you mean `get_order`?"),
        ({"state": {"order": {"tool": "get_order"}}}, ("state", "order", "arguments"), "needs the argument `order_id`"),
        ({"state": {"order": {**ORDER, "watch": []}}}, ("state", "order", "watch"), "would see no change"),
        (
            {"state": {"order": {**ORDER, "arguments": {"order_id": "state.b.id"}}, "b": ORDER}},
            ("state", "order"),
            "run in order",
        ),
    ],
)
def test_a_mistake_in_a_contract_is_placed_and_explained(desk, keys, path, hint):
    (problem,) = contract_checks.problems(desk.define("refund_order", **keys))
    assert (problem.path[: len(path)], hint in problem.message) == (path, True), problem


def test_a_cycle_of_reads_is_found_on_saving_and_denies_at_the_gate(desk):
    (problem,) = contract_checks.problems(desk.define("get_order", state={"again": ORDER}))
    assert "cycle: get_order → get_order" in problem.message
    assert desk.refund().status == "denied"


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"tool": "refund_order", "when": "args.amount_cents > 5 && routing.confidence < 0.5"}, None),
        ({"tool": ["refund_order", "set_status"], "when": "has(args.amount_cents) && args.amount_cents > 5"}, None),
        ({"when": "has(args.colour)"}, None),
        ({"when": "args.amount_cents > 5"}, "It would deny every call of that tool"),
        ({"when": "type(args.order_id) == string"}, None),
        ({"tool": ["refund_order", "set_status"], "when": "args.amount_cents > 5"}, "For the tool set_status"),
        ({"tool": "refund_order", "when": "support in user.groups"}, "put it in quotes"),
        ({"when": "args.colour == 'red'"}, "does not exist"),
        ({"tool": "refund"}, "no tool `refund`"),
        ({"reviewed_by": "finanse"}, "Did you mean `finance`?"),
    ],
)
def test_a_rule_is_checked_against_the_tools_that_it_covers(desk, keys, hint):
    found = policy_checks.problems(RuleSpec(name="r", effect="review", **keys))
    assert [hint in problem.message for problem in found] == ([True] if hint else []), found


def test_a_rule_keeps_its_versions_and_can_be_rolled_back(desk):
    desk.rule(tool="refund_order", effect="deny")
    desk.rule(tool="refund_order", effect="confirm")
    rule = roll_back_rule(rule=desk.rule(tool="refund_order", effect="confirm"), number=1, actor=None)
    assert (rule.version, RuleVersion.objects.count(), desk.refund().status) == (3, 3, "denied")


@pytest.mark.parametrize(
    ("spec", "sentence"),
    [
        (
            RuleSpec(name="r", tool="refund_order", when="args.amount_cents > 50000", effect="Review", quorum=2),
            "When anyone uses refund_order and the amount is over $500.00, "
            "2 different people from the tool's reviewers must approve it.",
        ),
        (
            RuleSpec(name="r", groups="interns", when="!(state.order.status == 'x')", effect="deny"),
            "When someone in interns uses any tool and `!(state.order.status == 'x')` holds, it is denied.",
        ),
        (
            LimitSpec(name="l", tool="refund_order", per="record", window="1d", sum="args.amount_cents", max=50000),
            "When anyone uses refund_order, and the amount adds up to more than $500.00 per record within 1d, "
            "it is denied.",
        ),
    ],
)
def test_a_rule_in_words(db, spec, sentence):
    assert in_words(spec) == sentence


def test_a_sum_in_words():
    words = condition_in_words("args.amount_cents <= state.order.total_cents - 500")
    assert words == "the amount is at most the live order total minus $5.00"
