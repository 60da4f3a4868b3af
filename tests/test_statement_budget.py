"""The benchmark's cycle, in one process: a message, a read, a proposal, a review, the write and the answer."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import connection

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Run
from agentdesk.core import outbox
from approvals.actions import decisions
from approvals.models import Action
from tests.planning.conftest import chat, configure, model, modelled, store  # noqa: F401
from tests.support.scripted_model import calls, says

pytestmark = pytest.mark.django_db(transaction=True)

MOST_STATEMENTS, MOST_COMMITS = 78, 20
_WRITES = re.compile(r"\b(INSERT INTO|UPDATE \S+( \w+)? SET|DELETE FROM)\b")


@contextmanager
def counting():
    """A commit is that of a transaction which wrote something."""
    count = SimpleNamespace(statements=[], commits=0, is_dirty=False)

    def committed():
        count.commits, count.is_dirty = count.commits + 1, False

    def note(execute, sql, params, many, context):
        count.statements.append(" ".join(sql.split()))
        if _WRITES.search(count.statements[-1]) and not count.is_dirty:
            count.is_dirty = True
            connection.on_commit(committed)
        return execute(sql, params, many, context)

    with connection.execute_wrapper(note):
        yield count


def respond(heard):
    order, turn = heard.message.split()[-1], len(heard.results)
    moves = [calls("get_order", order_id=order), calls("refund_order", order_id=order, amount_cents=100)]
    return moves[turn] if turn < 2 else says("It is refunded.")


@pytest.fixture
def cycle(store, modelled, configure, drain):  # noqa: F811
    configure(modelled.entry(profile={"stream": False}))
    modelled.respond = respond

    def run(order):
        store.target.add_order(order)
        conversation = conversations.start(user=store.requester, agent=store.agent, channel="api")
        run_id = messages.send(conversation=conversation, text=f"Refund $1.00 on {order}", channel="api").run_id
        drain()
        action_id, digest = unseen(Action.objects.values_list("pk", "digest"), run_id=run_id)
        decisions.decide(action_id=action_id, user=store.reviewer, verdict="approve", digest=digest)
        drain()
        assert unseen(Run.objects.values_list("status"), pk=run_id) == ("finished",)
        assert store.target.ledger[-1]["order"] == order

    return run


def unseen(rows, **which):
    """The test's own looking does not count."""
    wrappers, connection.execute_wrappers = connection.execute_wrappers, []
    found = rows.get(**which)
    connection.execute_wrappers = wrappers
    return found


def warm_up(cycle):
    for order in ("ORD-10", "ORD-11"):
        cycle(order)
    outbox.deliver_due("news")


def test_a_cycle_keeps_to_its_budget_of_statements_and_commits(cycle):
    warm_up(cycle)
    with counting() as count:
        cycle("ORD-12")
    listing = "\n".join(each[:160] for each in count.statements)
    assert len(count.statements) <= MOST_STATEMENTS and count.commits <= MOST_COMMITS, f"{count.commits}\n{listing}"


def test_the_news_of_many_cycles_costs_no_more_statements_than_that_of_one(cycle):
    warm_up(cycle)
    counts = []
    for orders in (["ORD-12"], ["ORD-13", "ORD-14", "ORD-15", "ORD-16"]):
        for order in orders:
            cycle(order)
        with counting() as count:
            outbox.deliver_due("news")
        counts.append((len(count.statements), count.commits))
    assert counts[0] == counts[1] and counts[0][1] == 1
