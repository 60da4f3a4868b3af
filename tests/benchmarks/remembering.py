"""What a rule that remembers adds to a proposal, with a long history. It needs Linux.

pytest -s tests/benchmarks/remembering.py
"""

import re
import time
import uuid
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from agentdesk.core.expressions.history_calls import ENOUGH, questions
from approvals import gate
from approvals.models import Action
from approvals.policy import history

ACTIONS, ROUNDS = 100_000, 10
CONDITIONS = [
    "false",
    "times_requested('refund_order', 'record', '90d') > 0",
    "times_done('set_status', 'record') == 0",
    "times_requested('refund_order', 'user', '1d') >= 50",
    "times_done('refund_order', 'conversation') > 0",
    "times_done('refund_order', 'user') > user.attributes.size()",
    "times_done('refund_order', 'record') > user.attributes.size()",
]
# One every five minutes, back through a year. A tenth are of another tool.
# One in seven is of another person and order.
COPY = """
    INSERT INTO approvals_action SELECT copy.* FROM approvals_action original, generate_series(1, %(count)s) n,
    jsonb_populate_record(original, jsonb_build_object(
        'id', gen_random_uuid(), 'created_at', now() - n * interval '5m', 'finished_at', now() - n * interval '5m',
        'tool_name', CASE WHEN n %% 10 = 0 THEN 'set_status' ELSE 'refund_order' END,
        'intent', md5(n::text), 'words', '', 'conversation_id', md5((n / 3)::text)::uuid
    ) || CASE WHEN n %% 7 > 0 THEN '{}' ELSE jsonb_build_object(
        'requester_id', (%(people)s::bigint[])[1 + n %% 101],
        'records', ARRAY[md5((n / 21)::text)], 'own_records', ARRAY[md5((n / 21)::text)]
    ) END) copy;
    ANALYZE approvals_action;
    SET max_parallel_workers_per_gather = 0
"""


def processor_seconds():
    """Of this process and of its PostgreSQL backend, which a busy machine changes less than it does the clock."""
    nanoseconds = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0]
    return time.process_time() + int(nanoseconds) / 1e9


def propose(proposal):
    action = gate.propose(proposal)
    assert action.status == "awaiting_review"
    Action.objects.filter(pk=action.pk).update(status="cancelled", finished_at=timezone.now())
    return action


def measure(proposal, when):
    """The mean cost of a proposal, and how its question finds the actions."""
    action, started = propose(proposal), processor_seconds()
    for _ in range(ROUNDS):
        propose(proposal)
    took, plan = (processor_seconds() - started) / ROUNDS, ""
    for question in questions([when]):
        rows, values = history.statement(question, action, timezone.now())
        with connection.cursor() as cursor:
            cursor.execute(f"EXPLAIN SELECT id {rows} LIMIT {ENOUGH}", values)
            plan = str(cursor.fetchall())
    scans = sorted(set(re.findall(r"\w+_by_\w+|Seq Scan on approvals_action", plan)))
    return f"{took * 1000:.0f} ms {scans}"


@pytest.mark.timeout(900)
@pytest.mark.django_db(transaction=True)
def test_cost_of_a_proposal(desk, django_user_model, make_user):
    colleague = make_user("colleague", "support")
    people = [django_user_model.objects.create(username=f"person-{n}").pk for n in range(100)]
    desk.run(desk.refund(1))
    with connection.cursor() as cursor:
        cursor.execute(COPY, {"count": ACTIONS, "people": [*people, colleague.pk]})
    usual, busiest = (
        desk.proposal("refund_order", {"order_id": order, "amount_cents": 2}, user=user, conversation_id=uuid.uuid4())
        for order, user in (("ORD-2", colleague), ("ORD-1", desk.requester))
    )
    for when in CONDITIONS:
        desk.rule(tool="refund_order", when=when, effect="review")
        print(f"\n{when}\n  usual: {measure(usual, when)}\n  busiest: {measure(busiest, when)}")
