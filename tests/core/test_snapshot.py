import inspect
import re
import sys
import threading
from contextlib import ExitStack

import pytest
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.urls import get_resolver
from django.utils import timezone

from agentdesk.chat.embedded import embeds
from agentdesk.core import access, snapshot
from agentdesk.core.models import User
from agentdesk.core.rows import query
from agentdesk.runs.run_state import playbook_named
from agentdesk.workspace.applying import apply_file
from agentdesk.workspace.sections import all_sections
from approvals import stops
from approvals.models import Action, Agent
from approvals.policy import reviewers, rights
from connectors import calls as sending
from connectors.finding import tool_named
from connectors.models import Connector, Tool
from tests.approvals.threads import at_once
from tests.planning.conftest import chat, configure, model, modelled, store  # noqa: F401
from tests.runs.steps import answer, look
from tests.support.scripted_model import calls, says

WATCHED = """
    SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgfoid = 'core_workspace_changed'::regproc AND tgenabled = 'O'
    GROUP BY tgrelid HAVING bit_or(tgtype) & 60 = 60
"""  # 60 is INSERT, DELETE, UPDATE and TRUNCATE.
WORKSPACE = """
tools: [{name: refund_order, reviewed_by: []}, {name: get_order, description: Look it up.}]
rules: [{name: any, agent: desk, when: "user.username == 'x'", effect: confirm}]
"""


def test_every_table_that_the_snapshot_reads_has_its_triggers(chat, store, modelled, tmp_path):  # noqa: F811
    assert get_resolver().url_patterns and all_sections()  # These import every module that has a loader.
    loaders, used, tables = {load.__code__: load for load in snapshot.loaders}, set(), set()

    def note(execute, sql, params, many, context):
        frame = inspect.currentframe()
        while frame := frame.f_back:
            if frame.f_code in loaders:
                tables.update(re.findall(r'\b(?:FROM|JOIN) "?(\w+)', sql))
        return execute(sql, params, many, context)

    def watch(frame, event, argument):
        used.add(frame.f_code)

    store.limit(tool="refund_order", window="1d", max=5)
    store.rule(tool="refund_order", effect="review", reviewed_by=["finance"])
    modelled.script(calls("get_order", order_id="ORD-1"), calls("refund_order", order_id="ORD-1", amount_cents=100))
    with connection.execute_wrapper(note), ExitStack() as stack:
        stack.callback(sys.settrace, sys.gettrace())
        sys.settrace(watch)
        run = chat.say("Refund $1.00 on ORD-1")
        modelled.script(says("It is refunded."))
        assert chat.decide(Action.objects.get()).status == "finished"
        store.agent.model_name = ""
        store.agent.save()
        assert chat.say("What is the refund policy?").status == "finished" and run.text in chat.page()
        playbook_named("any")
        embeds.running()
        access.audiences()
        reviewers.usual_groups(tool_named("refund_order").pk)
        (tmp_path / "workspace.yaml").write_text(WORKSPACE)
        apply_file(tmp_path / "workspace.yaml")

    assert not [load.__qualname__ for code, load in loaders.items() if code not in used], "Use them in this test."
    assert {"connectors_tool", "approvals_rule", "core_user_groups"} <= tables
    assert not tables - {"core_generation"} - {name for (name,) in query(WATCHED)}


def test_it_is_read_once_until_something_changes(desk, django_assert_num_queries):
    tool = tool_named("get_order")
    with django_assert_num_queries(1), snapshot.pinned():
        assert tool_named("get_order") is tool is tool_named("get_order")
    User.objects.update(last_login=timezone.now())
    Tool.objects.update(enabled=True)
    Connector.objects.update(checked_at=timezone.now(), health_detail="It answers.")
    assert tool_named("get_order") is tool
    with connection.cursor() as cursor:
        cursor.execute("UPDATE connectors_connector SET timeout_seconds = 3")
    assert tool_named("get_order").connector.timeout_seconds == 3


@pytest.mark.parametrize("is_pinned_before", [False, True])
def test_what_a_transaction_rolls_back_is_not_remembered(desk, is_pinned_before):
    with pytest.raises(KeyError), snapshot.pinned(), transaction.atomic():
        if is_pinned_before:
            snapshot.refresh()
        access.set_grants("use_agent", desk.agent, users=[desk.reviewer])
        assert rights.may_use_agent(desk.reviewer, desk.agent.pk)
        raise KeyError
    assert not rights.may_use_agent(desk.reviewer, desk.agent.pk)


def test_two_changes_at_once_do_not_wait_for_each_other_and_both_count(transactional_db):
    both, seen = threading.Barrier(2, timeout=20), {snapshot.refresh()}

    def add(name, last):
        with transaction.atomic():
            Group.objects.create(name=name)
            both.wait()
            if last:
                both.wait()
        seen.add(snapshot.refresh())
        if not last:
            both.wait()

    at_once(lambda: add("a", False), lambda: add("b", True))
    assert len(seen) == 3


CHANGES = {
    "grant": lambda desk: desk.grant("use_tool", "get_order"),
    "group": lambda desk: desk.requester.groups.clear(),
    "person": lambda desk: User.objects.filter(pk=desk.requester.pk).update(is_active=False),
    "agent": lambda desk: Agent.objects.update(enabled=False),
    "agent's tools": lambda desk: desk.agent.tools.clear(),
    "tool": lambda desk: Tool.objects.update(enabled=False),
    "rule": lambda desk: desk.rule(tool="get_order", effect="deny"),
    "limit": lambda desk: desk.limit(tool="get_order", window="1d", max=0),
    "stop": lambda desk: stops.turn_on(scope="everything", actor=None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_while_the_planner_thinks_holds_for_the_very_next_call(chat, change):  # noqa: F811
    def think(situation):
        CHANGES[change](chat.desk)
        return [look()]

    chat.script([look()], think, [answer()])
    run = chat.say("Where is ORD-1?")
    assert [step.status for step in run.steps.filter(kind="call")] == ["done", "denied"]
    assert len(chat.desk.target.requests) == 1


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_during_one_call_holds_for_the_next_in_the_same_plan(chat, monkeypatch, change):  # noqa: F811
    send = sending.send
    monkeypatch.setattr(sending, "send", lambda *given, **more: (send(*given, **more), CHANGES[change](chat.desk))[0])
    chat.script([look(), {**look(), "id": "again"}], [answer()])
    run = chat.say("Where is ORD-1?")
    assert [step.status for step in run.steps.filter(kind="call")] == ["done", "denied"]
    assert len(chat.desk.target.requests) == 1
