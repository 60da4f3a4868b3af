"""Rules, limits and checks that ask about earlier actions."""

import uuid
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError, Scope, compiled
from agentdesk.core.expressions.history_calls import ANSWERS, Question, questions
from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.cases import files, running
from approvals import erasure, gate
from approvals.actions import edits, undo
from approvals.contract import checks as contract_checks
from approvals.execution import lookout, resolution
from approvals.gate.assessment import assess
from approvals.gate.earlier import Earlier
from approvals.gate.previews import preview_as_read
from approvals.models import Action
from approvals.policy import checks, history
from approvals.policy.rules import load_rules, restored, rule_on
from approvals.policy.specs import LimitSpec, RuleSpec
from tests.approvals.autonomy.past import repeat
from tests.approvals.autonomy.test_backtests import backtest  # noqa: F401
from tests.approvals.test_records import NAMED, bank  # noqa: F401
from tests.approvals.threads import at_once
from tests.support.manual import blocks
from tests.support.target import lost_reply
from tests.support.target_tools import TOOLS

TWICE = "times_requested('refund_order', 'record', '90d') > 0"
AFTER = "times_done('set_status', 'record') > 0"


def not_twice(desk, when=TWICE, **keys):
    desk.rule(**{"tool": "refund_order", "when": when, "effect": "deny", "message": "Not twice.", **keys})


def only_after(desk):
    desk.define("refund_order", requires=[{"that": AFTER, "message": "Put it on hold first."}])


def count(call, desk, proposal=None):
    action = assess(proposal or desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1})).action
    [answer] = history.answers(questions([call]), action, timezone.now()).values()
    return answer["count"]


def counts(desk, tool):
    return tuple(count(f"{name}('{tool}', 'record')", desk) for name in ("times_done", "times_requested"))


def age(action, days):
    then = timedelta(days=days)
    Action.objects.filter(pk=action.pk).update(created_at=F("created_at") - then, finished_at=F("finished_at") - then)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("times_done(args.tool, 'record')", "must be text in quotes"),
        ("times_done('a' + 'b', 'record')", "must be text in quotes"),
        ("times_done('a', 'record', 90)", "must be text in quotes"),
        ("times_done('a')", "takes a tool"),
        ("times_done('a', 'user', '1d', 'b')", "takes a tool"),
        ("times_done([], 'user')", "one or more names"),
        ("times_done('a', 'order')", "not at 'order'"),
        ("times_requested('a', 'user', 'a while')", "not a length of time"),
        ("'a'.times_done('user')", "stands on its own"),
    ],
)
def test_a_malformed_question_is_refused(source, cause):
    with pytest.raises(ExpressionError, match=cause):
        compiled(source)


def test_only_real_calls_are_answered_and_an_unanswered_one_fails():
    source = "times_done(\"a\", ['user']) + size(\"times_done('b', 'user')\") // times_done('c', 'user')"
    [question] = questions([source])
    assert Scope({ANSWERS: {question.key: {"count": 2}}}).evaluate(source) == 25
    with pytest.raises(ExpressionError, match="earlier actions"):
        Scope({}).evaluate(source)


def test_saving_refuses_a_question_that_could_not_be_answered(desk):
    def problem(when, **keys):
        found = checks.problems(RuleSpec(**{"name": "r", "tool": "refund_order", "effect": "deny", **keys}, when=when))
        return " ".join(each.message for each in found)

    desk.define("note", **{**TOOLS["set_status"], "state": {}, "changes": {}, "undo": None})
    assert problem(TWICE, message="{{ times_done(['note', 'set_status'], ['user', 'conversation']) }}") == ""
    assert "Did you mean `refund_order`?" in problem("times_done('refund_ordr', 'user') > 0")
    assert "get_order only reads" in problem("times_done('get_order', 'user') > 0")
    assert "note has no `record`" in problem("times_done('note', 'record') > 0")
    assert "note has no `record`" in problem(TWICE, tool="note")
    assert problem(f"tool.name == 'refund_order' && {TWICE}", tool=None) == ""
    assert "Did you mean `times_done`?" in problem("time_done('note', 'user') > 0")
    assert checks.problems(LimitSpec(name="l", window="1d", max=1, when="times_done('gone', 'user') > 0"))


def test_a_contract_remembers_only_in_its_checks(desk):
    def problems(name="refund_order", **keys):
        return {each.path: each.message for each in contract_checks.problems(desk.define(name, **keys))}

    assert problems(let={"held": AFTER}, requires=[{"that": "held", "message": "{{ held }}"}]) == {}
    assert "`held` asks about earlier actions" in problems(summary="{{ held }}")["summary",]
    assert "asks about earlier actions" in problems(summary=f"{{{{ {AFTER} }}}}")["summary",]
    assert "no tool `gone`" in problems(summary=None, let={"held": "times_done('gone', 'user') > 0"})["let", "held"]
    assert problems("get_order", requires=[{"that": "times_done('set_status', 'user') > 0"}]) == {}
    assert "cannot give state" in problems(let={}, requires=[])["state", "order", "tool"]
    assert desk.refund().status == "denied"


def test_not_twice_within_a_window(desk):
    not_twice(desk, message="Refunded {{ times_done('refund_order', 'record') }} time.")
    first = desk.run(desk.refund())
    assert first.status == "succeeded" and desk.refund(order_id="ORD-2").is_open
    age(first, 89)
    assert desk.said(desk.refund()).startswith("Refunded 1 time.")
    age(first, 2)
    assert desk.refund().is_open


def test_only_after_is_asked_again_at_the_recheck(desk):
    only_after(desk)
    desk.define("refund_order", state={"order": {**TOOLS["refund_order"]["state"]["order"], "watch": ["total_cents"]}})
    hold = desk.set_status()
    assert desk.said(desk.refund()) == "Put it on hold first."
    desk.run(hold)
    assert desk.refund(order_id="ORD-2").status == "denied"
    assert desk.run(desk.refund()).status == "succeeded"
    waiting = desk.refund(1)
    desk.run(undo.undo(action_id=hold.pk, user=desk.requester, channel="api"))
    assert "Put it on hold first." in str(lookout.refresh(waiting).outlook)
    assert desk.said(desk.run(waiting)) == "Put it on hold first." and len(desk.target.ledger) == 3


def test_a_let_that_remembers_serves_checks_and_rules(desk):
    desk.define("refund_order", let={"before": "times_done('refund_order', 'user')"}, requires=[{"that": "before < 2"}])
    desk.rule(tool="refund_order", when="before == 0", effect="confirm")
    first = desk.refund()
    assert first.status == "awaiting_confirmation" and desk.run(first).status == "succeeded"
    second = desk.refund()
    assert second.status == "awaiting_review" and desk.run(second).status == "succeeded"
    assert desk.refund().status == "denied"


def test_a_limit_remembers_also_when_it_counts_the_past(desk):
    desk.run(desk.refund(order_id="ORD-2"))
    desk.run(desk.refund(order_id="ORD-2"))
    desk.limit(tool="refund_order", when=TWICE, window="1d", max=2)
    assert [desk.refund().status for _ in range(3)] == ["awaiting_review", "awaiting_review", "denied"]


@pytest.mark.parametrize(
    ("status", "fields", "expected"),
    [
        ("succeeded", {}, (1, 1)),
        *((status, {}, (0, 1)) for status in ("awaiting_confirmation", "drafted", "approved", "executing", "unknown")),
        *((status, {}, (0, 0)) for status in ("failed", "stale", "rejected", "superseded", "expired", "denied")),
        *(("succeeded", {"warnings": {code: "A doubt."}}, (0, 1)) for code in ("readback", "accepted", "contested")),
        *(("failed", {"warnings": {code: "A doubt."}}, (0, 1)) for code in ("late_reply", "unverified")),
        ("succeeded", {"undo_status": "under_way"}, (0, 1)),
        ("succeeded", {"undo_status": "unverified"}, (0, 1)),
        ("succeeded", {"undo_status": "undone"}, (0, 0)),
    ],
)
def test_which_outcomes_count_and_that_erasure_changes_none(desk, status, fields, expected):
    action, now = desk.set_status(), timezone.now()
    finished_at = None if Action(status=status).is_open else now
    Action.objects.filter(pk=action.pk).update(status=status, due_at=now, finished_at=finished_at, **fields)
    assert counts(desk, "set_status") == expected
    in_a_case = Earlier(tool="set_status", status=status if not fields else "doubted" if any(expected) else "undone")
    asked = questions(f"{name}('set_status', 'record')" for name in ("times_done", "times_requested"))
    assert tuple(map(in_a_case.counts_for, asked)) == expected
    erasure.erase(Action.objects.all())
    assert counts(desk, "set_status") == expected and "A doubt." not in str(Action.objects.get().warnings)


def test_an_unknown_outcome_counts_until_it_is_resolved(desk):
    not_twice(desk)
    desk.without_headers()
    desk.target.write_faults.append(lost_reply(handle=False))
    lost = desk.run(desk.refund())
    assert (lost.status, desk.refund().status) == ("unknown", "denied")
    resolution.resolve(action_id=lost.pk, user=desk.reviewer, applied=False)
    assert resolution.propose_again(action_id=lost.pk, user=desk.requester).is_open


def test_an_undo_is_not_stopped_by_what_it_undoes_and_leaves_nothing_counted(desk):
    desk.rule(tool="set_status", when="times_requested('set_status', 'record') > 0", effect="deny")
    first = desk.run(desk.set_status())
    assert desk.run(undo.undo(action_id=first.pk, user=desk.requester, channel="api")).status == "succeeded"
    assert counts(desk, "set_status") == (0, 0)


def test_an_edit_does_not_count_what_it_replaces(desk):
    not_twice(desk)
    talk = uuid.uuid4()
    first = desk.refund(conversation_id=talk)
    edited = edits.edit(action_id=first.pk, user=desk.reviewer, digest=first.digest, arguments={"amount_cents": 1})
    assert (edited.is_open, edited.conversation_id, desk.refund().status) == (True, talk, "denied")


def test_a_person_a_conversation_and_several_of_each(desk, make_user):
    talk, colleague = uuid.uuid4(), make_user("colleague", "support")
    desk.refund(conversation_id=talk)
    desk.refund(order_id="ORD-2")
    desk.refund(user=colleague)
    desk.set_status(conversation_id=talk)
    inside = desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1}, conversation_id=talk)
    assert count("times_requested('refund_order', 'user')", desk) == 2
    assert count("times_requested('refund_order', ['user', 'record'])", desk) == 1
    assert count("times_requested(['refund_order', 'set_status'], 'conversation')", desk, inside) == 2
    assert count("times_requested('refund_order', 'conversation')", desk) == 0


def test_a_count_stops_early_only_where_that_changes_nothing(desk):
    repeat(desk.run(desk.refund()), 149)
    call = "times_done('refund_order', 'user')"
    assert count(f"{call} >= 3 && true", desk) == 100
    assert count(f"{call} < 120 && {call} > 1", desk) == 121
    for source in (call, f"{call} > 200", f"{call} > 60 * 2", f"200 - {call} > 60"):
        assert count(source, desk) == 150


def test_a_record_is_one_whatever_its_spelling_and_its_reader(bank, desk):  # noqa: F811
    bank.tools("bonus", "/v2/accounts/{id}/balance")
    bank.tools("card_credit", "/cards/{id}")
    desk.rule(when="times_requested('credit', 'record') > 0", effect="deny")
    bank.credit("AC-1")
    assert bank.credit("holder1@example.com").status == bank.credit("001", tool="bonus").status == "denied"
    assert bank.credit("1", tool="card_credit").is_open and bank.credit("AC-2").is_open


def with_two_reads(bank, name, first, second, **more):  # noqa: F811
    """`id` names the first record, and `line` the second."""
    for kind in (first, second):
        bank.desk.define(kind, risk="read", call={"method": "GET", "path": f"/{kind}/{{id}}"}, parameters=NAMED)
    state = {first: {"tool": first, "arguments": {"id": "args.id"}, **more}}
    bank.tools(name, "/unused/{id}", state={**state, second: {"tool": second, "arguments": {"id": "args.line"}}})


def test_two_calls_share_a_record_that_one_of_them_is_about(bank, desk):  # noqa: F811
    bank.tools("cancel", "/orders/{id}")
    with_two_reads(bank, "voucher", "customers", "orders")
    with_two_reads(bank, "exchange", "orders", "customers")
    with_two_reads(bank, "reprice", "prices", "orders", hold=False)
    desk.rule(when="times_requested(['cancel', 'exchange', 'reprice'], 'record') > 0", effect="deny")
    bank.credit("1", tool="cancel")
    assert bank.credit("7", tool="voucher", line="1").status == "denied"
    assert bank.credit("7", tool="voucher", line="2").is_open
    assert bank.credit("2", tool="exchange", line="8").is_open
    assert bank.credit("3", tool="exchange", line="8").is_open, "another order of the same customer"
    assert bank.credit("9", tool="reprice", line="4").is_open
    assert bank.credit("9", tool="reprice", line="5").is_open, "the same price list"
    assert bank.credit("5", tool="cancel").status == "denied"


def test_one_number_in_two_shops_is_two_records(bank, desk):  # noqa: F811
    both = {**NAMED, "properties": {**NAMED["properties"], "shop_id": {"type": "string"}}}
    call = {"method": "GET", "path": "/shops/{shop_id}/orders/{id}"}
    desk.define("shop_order", risk="read", call=call, parameters=both)
    desk.define("credit", state={"it": {"tool": "shop_order", "arguments": {"id": "args.id", "shop_id": "args.line"}}})
    desk.rule(when="times_requested('credit', 'record') > 0", effect="deny")
    assert [bank.credit("7", line=shop).is_open for shop in ("1", "2", "1")] == [True, True, False]


@pytest.mark.parametrize("main_records", [F("main_records"), None])
def test_the_migration_gives_stored_actions_what_the_gate_would(bank, desk, main_records):  # noqa: F811
    with_two_reads(bank, "reprice", "prices", "orders", hold=False)
    with_two_reads(bank, "voucher", "customers", "orders")
    for tool in ("credit", "reprice", "voucher"):
        bank.credit("1", tool=tool, line="2")
    stored = Action.objects.order_by("created_at").values_list("own_records", "record_places")
    expected, migration = list(stored), import_module("approvals.migrations.0013_history")
    Action.objects.update(own_records=[], record_places={}, main_records=main_records)
    with connection.schema_editor() as editor, pytest.MonkeyPatch.context() as patch:
        patch.setattr("connectors.models.Tool.writes", None)  # As on a migration's own model.
        editor.execute(migration._FROM_LIMITS, None)
        migration.name_from_replies(apps, editor)
    assert list(stored.all()) == expected


def test_of_two_that_wait_the_one_ruled_on_first_runs(desk):
    slow = assess(desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1}))
    first, second, third = desk.refund(2), gate.store(slow), desk.refund(3)
    not_twice(desk)
    assert [desk.run(each).status for each in (second, first)] == ["denied", "succeeded"]
    assert desk.run(third).status == "stale" and len(desk.target.ledger) == 1


def test_a_later_one_that_has_run_counts_against_an_earlier(desk):
    earlier = desk.refund()
    desk.run(desk.refund(order_id="ORD-2"))
    not_twice(desk, "times_requested('refund_order', 'user') > 0")
    assert desk.run(earlier).status == "denied"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("as_check", [False, True])
def test_of_proposals_at_once_exactly_one_passes(desk, make_user, as_check):
    desk.define("refund_order", requires=[{"that": f"!({TWICE})"}]) if as_check else not_twice(desk)
    arguments = {"order_id": "ORD-1", "amount_cents": 1}
    ready = [assess(desk.proposal("refund_order", arguments, user=make_user(f"u{n}", "support"))) for n in range(6)]
    [passed] = [each for each in at_once(*(lambda each=each: gate.store(each) for each in ready)) if each.is_open]
    assert desk.run(passed).status == "succeeded"


@pytest.mark.django_db(transaction=True)
def test_of_two_tools_that_exclude_each_other_one_passes(desk):
    desk.rule("a", tool="refund_order", when="times_requested('set_status', 'user') > 0", effect="deny")
    desk.rule("b", tool="set_status", when="times_requested('refund_order', 'record') > 0", effect="deny")
    for _ in range(5):
        ready = [
            assess(desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1})),
            assess(desk.proposal("set_status", {"order_id": "ORD-1", "status": "on hold"})),
        ]
        [passed] = [each for each in at_once(*(lambda each=each: gate.store(each) for each in ready)) if each.is_open]
        desk.decide(passed, verdict="reject")


def test_a_pass_replays_from_its_context_and_shadows_and_previews_ask_too(desk):
    not_twice(desk, shadow=True)
    first, second = desk.refund(), desk.refund()
    assert [each.passes.get().shadow_effect for each in (first, second)] == ["review", "deny"]
    not_twice(desk)
    proposal = desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 1})
    assert gate.preview(proposal).status == preview_as_read(proposal).view.action.status == "denied"
    desk.decide(first, verdict="reject")
    scope, floors = restored(second.passes.get().context, [])
    assert rule_on(scope, load_rules(), floors).effect == "deny"


def test_a_rule_on_a_read_remembers_and_hides_no_state_that_it_allows(desk):
    talk = uuid.uuid4()
    desk.rule(tool="get_order", when="times_done('set_status', 'conversation') == 0", effect="deny")
    look = desk.proposal("get_order", {"order_id": "ORD-1"}, conversation_id=talk)
    assert not gate.read(look).ok and not desk.view(desk.refund(conversation_id=talk)).sees_state
    desk.run(desk.set_status(conversation_id=talk))
    assert gate.read(look).ok and desk.view(desk.refund(conversation_id=talk)).sees_state


def test_a_backtest_answers_as_of_each_actions_own_time(desk, backtest):  # noqa: F811
    def would_deny(when):
        return backtest(tool="refund_order", when=when, effect="deny").outcome["changed"]

    age(desk.run(desk.refund(1)), 100)
    rejected = desk.refund(2)
    beside_it = desk.refund(3)
    for each in (rejected, beside_it):
        desk.decide(each, verdict="reject")
    hold = desk.set_status()
    desk.decide(desk.refund(4), verdict="reject")
    desk.run(hold)
    while_held = desk.run(desk.refund(5))
    desk.run(undo.undo(action_id=hold.pk, user=desk.requester, channel="api"))
    desk.refund(6)
    assert would_deny(TWICE) == 2, "the third, while the second waited, and the last"
    assert would_deny("times_requested('set_status', 'record') > 0") == 2, "the fourth and the fifth"
    found = backtest(tool="refund_order", when=AFTER, effect="deny").outcome
    assert (found["changed"], found["blocked"]["examples"]) == (1, [str(while_held.pk)])


def test_answers_follow_a_rename(desk):
    not_twice(desk)
    desk.refund()
    second = desk.refund()
    apply_text("tools: [{name: repay, renamed_from: refund_order}]")
    assert desk.propose("repay", {"order_id": "ORD-1", "amount_cents": 1}).status == "denied"
    [(key, answer)] = second.passes.get().context[ANSWERS].items()
    assert (Question.of(key).tools, answer["count"]) == (("repay",), 1)


def test_the_guide_does_what_it_says(desk, tmp_path):
    desk.define("cancel_order", **{**TOOLS["set_status"], "undo": None})
    desk.define("issue_voucher", **TOOLS["refund_order"])
    only_after, once, cases = blocks("docs/how-to/remember-actions.md", "yaml")
    apply_text(only_after + once)

    def voucher():
        return desk.propose("issue_voucher", {"order_id": "ORD-1", "amount_cents": 1000})

    assert "only for a cancelled order" in desk.said(voucher())
    desk.run(desk.propose("cancel_order", {"order_id": "ORD-1", "status": "cancelled"}))
    assert voucher().is_open and "already requested" in desk.said(voucher())
    (tmp_path / "workspace.yaml").write_text("groups: [support]")
    (tmp_path / "cases.yaml").write_text(cases)
    assert [result.outcome for result in running.run([files.load(tmp_path / "cases.yaml")]).results] == ["passed"]
