"""A run tells the gate its conversation."""

from importlib import import_module

from django.db import connection

from approvals.models import Action
from tests.runs.steps import hold, refund


def test_a_rule_remembers_across_the_messages_of_a_conversation(chat, desk):
    desk.rule(tool="refund_order", when="times_done('set_status', 'conversation') == 0", effect="deny")
    chat.script([hold()])
    [held] = chat.actions(chat.say("Put ORD-1 on hold"))
    chat.decide(held)
    Action.objects.update(conversation_id=None)  # As the migration finds it.
    connection.cursor().execute(import_module("agentdesk.chat.migrations.0012_conversations_of_actions")._TELL)

    chat.script([refund(order="ORD-2")])
    assert [each.status for each in chat.actions(chat.say("Refund $45.50 on ORD-2"))] == ["awaiting_review"]
    assert desk.refund().status == "denied"
