from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentdesk.chat import conversations
from approvals.gate import provenance


def test_ten_times_the_items_are_ten_times_the_statements_and_the_tracing(chat, monkeypatch):
    chat.desk.rule(tool="set_status", effect="allow")
    take_in, traced = provenance._Tracer._take_in, []
    monkeypatch.setattr(provenance._Tracer, "_take_in", lambda *given: traced.append(take_in(*given)))

    def work(numbers):
        orders = [f"ORD-{number}" for number in numbers]
        for order in orders:
            chat.desk.target.add_order(order)
        read = {"id": "orders", "tool": "get_order", "for_each": repr(orders), "arguments": {"order_id": "item"}}
        held = {"order_id": "item.id", "status": "'on hold'"}
        write = {"id": "held", "tool": "set_status", "for_each": "steps.orders", "arguments": held}
        chat.script([{"do": "call", **read}, {"do": "call", **write}])
        chat.conversation = conversations.start(user=chat.user, agent=chat.desk.agent, channel="chat")
        traced.clear()
        with CaptureQueriesContext(connection) as statements:
            run = chat.say(f"Put {', '.join(orders)} on hold")
        assert len(chat.actions(run, status="succeeded")) == len(orders)
        return len(statements), len(traced)

    work([10])
    (few_statements, few_traced), (statements, many_traced) = work([20, 21]), work(range(30, 50))
    assert statements <= 10 * few_statements and 0 < many_traced <= 10 * few_traced
