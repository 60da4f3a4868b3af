"""A playbook's trial run."""

import pytest
from django.apps import apps

from agentdesk.core import access
from agentdesk.core.models import AuditEvent
from agentdesk.workspace.applying import apply_data
from approvals.models import Agent
from retrieval.models import Collection
from tests.runs.test_playbooks import LOOK, refund, save, status
from tests.support.desk import groups


def check(that, **more):
    return {"id": "check", "title": "Check", "do": "require", "that": that, **more}


def again(**more):
    return {**LOOK, "id": "again", "title": "Look again", **more}


def rows():
    return {model._meta.label: model.objects.count() for model in apps.get_models() if hasattr(model, "objects")}


@pytest.fixture
def tried(editor):
    def run(*steps, order="ORD-1", person="requester"):
        save(*steps)
        return editor("tidy_up").tries(person, order=order)

    return run


def test_it_shows_what_the_gate_would_say_and_leaves_only_its_audit_event(store, editor, admin):
    store.rule("two", tool="refund_order", effect="review", quorum=2)
    store.limit("reads", tool="get_order", max=5, window="1d", per=["record"])
    store.limit("refunds", tool="refund_order", max=5, window="1d")
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    save(LOOK, refund(), status("hold", "on hold", after="refund"), {"id": "staff", "do": "hand_over"})
    page, before = editor("tidy_up"), rows()
    look, pay, hold, staff = page.tries(order="ORD-1").lines
    assert "It would run to the end, once people have agreed." in page.outcome
    assert "Total$1,000.00" in look
    for words in ("Would need review", "amount $250.00", "$0.00 → $250.00", "2 approvals from finance", "reviewer,"):
        assert words in pay
    assert ("requester would confirm it" in hold, "Would hand over" in staff) == (True, True)
    assert store.target.ledger == []
    added = {name: count - before[name] for name, count in rows().items() if count != before[name]}
    assert added == {"core.AuditEvent": 1, "core.AuditPayload": 1, "core.UnsealedEvent": 1}
    event = AuditEvent.objects.latest("pk")
    assert (event.kind, event.actor_id, event.payload.data["user"]) == ("playbook.tried", admin.pk, "requester")


def test_it_tries_what_is_typed_and_saves_nothing(editor, site):
    save(LOOK, check("true"))
    page = editor("tidy_up").do("open steps 1").type(that="steps.order.status == 'lost'", message="Not lost.")
    assert "It would stop at “Check”" in page.tries(order="ORD-1").outcome
    assert "Not lost." in page.lines[1]
    assert site.saved("playbooks", "tidy_up")["steps"][1]["that"] == "true"


def test_later_steps_go_on_from_the_predicted_state(tried):
    rest = {"order_id": "inputs.order", "amount_cents": 80_000}
    page = tried(
        LOOK,
        refund(title="Pay back"),
        again(after="refund"),
        check("steps.again.refunded_cents == 25000"),
        {"id": "more", "do": "call", "tool": "refund_order", "arguments": rest, "after": "check"},
        status("never", "lost", after="more"),
    )
    assert "goes by the changes that “Pay back” would make" in page.lines[2]
    assert "Holds" in page.lines[3]
    assert "Would be denied" in page.lines[4] and "more than what is left" in page.lines[4]
    assert "Not reached" in page.lines[5]
    assert "“Pay back” cannot be undone" in page.outcome


def test_a_change_to_one_record_is_not_predicted_for_another(tried):
    other = again(after="refund", arguments={"order_id": "'ORD-2'"})
    assert "Holds" in tried(LOOK, refund(), other, check("steps.again.refunded_cents == 0")).lines[3]


def test_earlier_writes_count_towards_limits_and_rules_that_remember(store, tried):
    store.limit(tool="refund_order", sum="args.amount_cents", max=40_000, window="1d", effect="deny")
    store.rule(tool="set_status", when="times_done('refund_order', 'record') == 0", effect="deny")
    page = tried(LOOK, refund(), status("hold", "a", after="refund"), refund("second", after="hold"))
    assert ["Would be denied" in line for line in page.lines] == [False, False, False, True]
    assert "over the limit" in page.lines[3]


def test_what_cannot_be_predicted_is_said_to_be_unknown(store, tried):
    store.define("set_status", changes={})
    told = {"id": "told", "do": "answer", "text": "{{ steps.hold.status }}"}
    page = tried(status("hold", "a", title="Hold"), again(after="hold"), check("steps.again.status == 'a'"), told)
    assert "What “Hold” changes cannot be known until it runs" in page.lines[1]
    assert ["Not known yet" in line for line in page.lines] == [False, True, True, True]
    assert "as far as the trial can tell" in page.outcome


@pytest.mark.parametrize("that", ["steps.order.total_cents > 5", "steps.order.total_cents < 5"])
def test_an_admin_learns_nothing_from_what_they_may_not_read(store, admin, tried, that):
    admin.groups.clear()
    told = {"id": "told", "do": "answer", "text": "{{ steps.order.status }}"}
    each = {"id": "each", "do": "compute", "for_each": "steps.order.refunds", "value": "1"}
    page = tried(LOOK, check(that), refund(), status("hold", "a", after="check"), each, told)
    assert "You could not make this read yourself" in page.lines[0]
    assert ["Not known yet" in line for line in page.lines] == [False, True, True, False, True, True]
    assert ("Would need confirming" in page.lines[3], "The live state is withheld" in page.lines[3]) == (True, True)
    assert not [secret for secret in ("1,000", "250", "delivered") if secret in " ".join(page.lines)]


def test_a_record_that_only_its_owner_may_read_is_withheld(store, tried):
    store.target.orders["ORD-1"] |= {"owner": "requester", "status": "seized"}
    store.target.orders["ORD-2"] |= {"owner": "requester"}
    mine, free = {"that": "result.owner == user.username"}, {"that": "result.status != 'seized'", "message": "Seized."}
    store.define("get_order", requires=[mine, free])
    [seized], [other] = (tried(LOOK, order=order).lines for order in ("ORD-1", "ORD-2"))
    assert (seized, "Withheld" in other) == (other, True)


def test_documents_are_searched_only_if_the_admin_may_read_them_all(store, admin, tried):
    store.with_policy()
    search = {"id": "policy", "do": "search", "query": "refund policy"}
    assert "within 30 days" in tried(search, check("steps.policy.sufficient")).lines[0]
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("finance"))
    apply_data({"users": [{"username": "requester", "groups": ["support", "finance"]}]})
    page = tried(search, check("steps.policy.sufficient"))
    assert ("Withheld" in page.lines[0], "Not known yet" in page.lines[1]) == (True, True)
    assert "30 days" not in page.html


def test_it_asks_no_model_and_takes_answers_from_the_form(store, tried):
    apply_data(
        {"models": [{"name": "main", "provider": "openai-compatible", "model": "m", "base_url": store.target.url}]}
    )
    Agent.objects.update(model_name="main")
    ask, write = {"id": "ask", "do": "ask", "question": "Sure?"}, {"id": "note", "do": "compose", "instructions": "Go."}
    page = tried(ask, check("steps.ask == 'yes'"), write)
    assert ("wait for their answer" in page.lines[0], "asks no model" in page.lines[2]) == (True, True)
    assert "Holds" in page.fill(**{"trial-answer-ask": "yes"}).tries(order="ORD-1").lines[1]


def test_each_turn_of_a_repeat_is_tried(tried):
    page = tried(status("hold", "a", order="item", for_each="['ORD-1', 'ORD-9']"))
    assert ["Would be denied" in line for line in page.lines] == [False, True]
    assert "would then be undone" in page.outcome


@pytest.mark.parametrize(
    ("person", "order", "said"),
    [("", "ORD-1", "Choose a person."), ("reviewer", "ORD-1", "could not start"), ("requester", "", "is required")],
)
def test_it_says_why_it_cannot_start(tried, person, order, said):
    page = tried(LOOK, person=person, order=order)
    assert (page.lines, said in page.text("//form[@id='trial']")[0]) == ([], True)


def test_a_secret_input_is_neither_shown_nor_recorded(editor):
    inputs = {"properties": {"pin": {"type": "string", "secret": True}}}
    save({"id": "told", "do": "answer", "text": "It is {{ inputs.pin }}"}, inputs=inputs)
    page = editor("tidy_up").tries(pin="sesame-4711")
    assert "It is" in page.lines[0]
    assert "sesame-4711" not in page.html + str(AuditEvent.objects.latest("pk").payload.data)
