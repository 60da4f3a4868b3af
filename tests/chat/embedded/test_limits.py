from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from agentdesk.chat import conversations
from agentdesk.chat.embedded import limits
from agentdesk.chat.models import Conversation, Message, Run, Step
from agentdesk.core import live, tasks
from agentdesk.core.models import Counter, OutboxMessage, User
from agentdesk.core.work import broker
from approvals.models import Agent
from tests.approvals.threads import at_once
from tests.planning.conftest import chat, configure, model, modelled, store  # noqa: F401
from tests.support.customers import assertion
from tests.support.scripted_model import says


def write(person, text="Hello", **more):
    return person.client.post("/customer/messages/", {"text": text, **more})


def statuses(replies):
    return [each.status_code for each in replies]


def notices():
    return [each.payload["title"] for each in OutboxMessage.objects.filter(payload__kind="notice")]


def let_a_minute_pass():
    Counter.objects.filter(key__contains="minute of").exclude(key__startswith="told").update(until=timezone.now())


def test_a_person_waits_a_minute_and_then_a_day_whatever_they_delete(shop):
    shop.configure(person_messages_per_minute=2, person_messages_per_day=3)
    ann = shop.customer()
    *_, refused = replies = [write(ann) for _ in range(3)]
    assert statuses(replies) == [204, 204, 429]
    assert 0 < int(refused["Retry-After"]) <= 60 and "wait a minute" in refused.text
    assert (Message.objects.count(), Run.objects.count()) == (2, 2)

    conversations.erase(Conversation.objects.all(), actor=ann.user)
    assert statuses([write(shop.customer()), write(shop.customer("c-2"))]) == [429, 204]
    let_a_minute_pass()
    assert write(ann).status_code == 204 and "tomorrow" in write(ann).text
    assert notices() == []

    Counter.objects.update(until=timezone.now() - timedelta(seconds=1))
    tasks.prune()
    assert not Counter.objects.exists() and write(ann).status_code == 204


def test_the_api_and_the_frame_share_a_count_in_which_a_repeated_key_counts_once(shop):
    shop.configure(person_messages_per_minute=2)
    Agent.objects.update(options={"sentences": {"limit.too_fast": "Langsam, bitte."}})
    ann = shop.customer()
    route = f"conversations/{ann.post('conversations/', {'agent': 'desk'}).json()['id']}/messages/"
    again = [each.post(route, {"text": "Hi"}, headers={"Idempotency-Key": "1"}) for each in (ann, shop.customer(), ann)]
    assert statuses([*again, write(ann)]) == [201, 201, 201, 204]
    refused = ann.post(route, {"text": "Hi"})
    assert (refused.status_code, refused.json()["detail"]) == (429, "Langsam, bitte.") and refused["Retry-After"]


@pytest.mark.parametrize("key", ["messages_per_minute", "messages_per_day"])
def test_neither_visitors_nor_refused_messages_use_up_what_customers_have(shop, key):
    shop.configure(person_messages_per_minute=1, **{key: 2})
    assert statuses(write(shop.visitor()) for _ in range(3)) == [204, 204, 429]
    ann = shop.customer()
    assert statuses(write(ann) for _ in range(3)) == [204, 429, 429]
    assert statuses(write(shop.customer(sub)) for sub in ("c-2", "c-3")) == [204, 429]
    used = {(each.key, each.is_anonymous): each.used for each in limits.use_today(shop.embed)}
    assert [used["messages_per_day", False], used["messages_per_day", True], used["visitors_per_day", True]] == [
        2,
        2,
        3,
    ]


def test_admins_are_told_once_a_day(shop):
    shop.configure(messages_per_minute=1)
    ann = shop.customer()
    for _ in range(2):
        assert statuses([write(ann), write(ann)]) == [204, 429]
        let_a_minute_pass()
    [told] = notices()
    assert "has reached its limit of messages a minute" in told


def test_messages_at_one_moment_are_all_counted(transactional_db, shop):
    shop.configure(messages_per_day=2)
    people = [shop.customer(f"c-{number}") for number in range(5)]
    replies = at_once(*(lambda person=person: write(person) for person in people))
    assert (sorted(statuses(replies)), Message.objects.count()) == ([204, 204, 429, 429, 429], 2)


def test_a_customers_message_is_shorter_than_a_colleagues(shop, chat):  # noqa: F811
    ann = shop.customer()
    assert write(ann, "a" * 2000).status_code == 204
    refused = write(ann, "a" * 2001)
    assert refused.status_code == 400 and "2000 characters" in refused.text
    assert chat.send("a" * 2001)


def test_no_limit_keeps_a_customer_from_confirming_or_seeing_the_outcome(shop):
    shop.configure(person_messages_per_day=1, person_requests_per_minute=2)
    ann = shop.customer()
    first, second = (shop.desk.set_status(order_id=each, user=ann.user, channel="chat") for each in ("ORD-1", "ORD-2"))
    assert statuses(write(ann) for _ in range(3)) == [204, 429, 429]
    ann.client.post(f"/customer/requests/{first.pk}/confirm/", {"digest": first.digest, "verdict": "approve"})
    ann.client.post(f"/customer/requests/{second.pk}/cancel/")
    first.refresh_from_db(), second.refresh_from_db()
    assert (first.status, second.status) == ("approved", "cancelled")
    assert statuses(ann.client.get("/customer/chat/") for _ in range(4)) == [200] * 4


def test_a_form_reads_live_records_only_so_often_by_any_route(shop, chat):  # noqa: F811
    shop.configure(person_requests_per_minute=3)
    ann = shop.customer()
    arguments = {"order_id": "ORD-1", "amount_cents": 100}
    chat.script([{"id": "f", "do": "form", "tool": "refund_order", "arguments": arguments, "verbatim": True}])
    write(ann)
    chat.drain()
    step = Step.objects.get(kind="form")
    form = f"/customer/runs/{step.run_id}/forms/{step.pk}/"
    assert ann.get(f"runs/{step.run_id}/").json()["form"] and "<form" in ann.client.get(form).text
    reads = len(shop.desk.target.requests)

    assert statuses([ann.client.post(f"{form}preview/"), ann.client.get(form)]) == [429, 429]
    run = ann.get(f"runs/{step.run_id}/").json()
    assert run["form"] is None and "too fast" in run["warnings"][-1]
    assert len(shop.desk.target.requests) == reads > 0


def test_refreshes_and_open_streams_have_a_ceiling(shop, monkeypatch):
    monkeypatch.setattr(limits, "REFRESHES_PER_MINUTE", 2)
    monkeypatch.setattr(limits, "OPEN_STREAMS", 1)
    monkeypatch.setattr(live.connections, "close_all", lambda: None)  # It would end the test's transaction.
    ann, ben = shop.customer(), shop.customer("c-2")
    assert statuses(ann.client.get("/customer/chat/") for _ in range(3)) == [200, 200, 429]
    assert ben.client.get("/customer/events/").status_code == 200
    with broker().pubsub() as stream:
        stream.subscribe(f"agentdesk.live.{ben.user.pk}")
        assert stream.get_message(timeout=10)
        assert "too many windows" in ben.client.get("/customer/events/").json()["detail"]


def test_sessions_are_limited_and_forged_ones_lock_nobody_out(shop):
    shop.configure(person_sessions_per_minute=2)
    forged = assertion(secret="a-secret-that-somebody-has-made-up")
    assert statuses(shop.knock(assertion=forged) for _ in range(3)) == [401] * 3
    *_, refused = replies = [shop.knock(assertion=assertion()) for _ in range(3)]
    assert statuses(replies) == [201, 201, 429] and refused["Retry-After"]
    assert statuses([shop.knock(assertion=forged), shop.knock(assertion=assertion("c-2"))]) == [401, 201]


def test_clearing_storage_makes_only_so_many_new_visitors(shop):
    def come(address, **body):
        return Client(REMOTE_ADDR=address).post("/api/v1/sessions/", {"embed": "site", **body}, "application/json")

    shop.configure(anonymous_groups=["visitors"], address_visitors_per_hour=1, visitors_per_day=3)
    known = come("192.0.2.1").json()["visitor"]
    addresses = ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2", "192.0.2.2", "192.0.2.3"]
    assert statuses(map(come, addresses)) == [429, 429, 201, 429, 201, 429]
    assert User.everyone.filter(audience=shop.embed.visitors).count() == 3
    assert statuses([come("192.0.2.1", visitor=known), come("192.0.2.1", assertion=assertion())]) == [201, 201]
    assert len(notices()) == 1


@pytest.mark.parametrize(
    "keys",
    [{"person_tokens_per_day": 5000}, {"person_cost_per_day": 0.04}, {"tokens_per_day": 5000}, {"cost_per_day": 0.04}],
)
def test_past_a_budget_the_guided_planner_answers(shop, chat, modelled, configure, keys):  # noqa: F811
    def reaches_the_model(person):
        before = len(modelled.heard)
        modelled.script(says("Hello.").but(usage=(4900, 50)))
        write(person)
        chat.drain()
        assert not Run.objects.exclude(status="finished").exists()
        conversations.erase(Conversation.objects.filter(owner=person.user), actor=person.user)
        return len(modelled.heard) > before

    configure(modelled.entry(price={"input": 10, "output": 10}))
    shop.configure(**keys)
    ann, is_personal = shop.customer(), next(iter(keys)).startswith("person")
    assert [reaches_the_model(ann), reaches_the_model(ann)] == [True, False]
    assert reaches_the_model(shop.customer("c-2")) == is_personal
    assert len(notices()) == (0 if is_personal else 1)
    assert reaches_the_model(shop.visitor())
    used = {each.key: each.used for each in limits.use_today(shop.embed) if each.is_anonymous}
    assert (used["tokens_per_day"], float(used["cost_per_day"])) == (4950, 0.0495)


def test_a_policy_limit_for_each_user_counts_each_customer_apart(shop):
    shop.desk.limit(tool="refund_order", window="1d", max=1, per=["user"])
    ann, ben = shop.customer().user, shop.customer("c-2").user
    asked = [shop.desk.refund(cents, user=user, channel="chat") for cents, user in enumerate((ann, ann, ben), 1)]
    assert [each.status == "denied" for each in asked] == [False, True, False]


def test_what_others_have_sent_keeps_no_customer_from_a_person(shop, drain, settings):
    settings.RUN_PARALLEL_STEPS = 1
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    shop.configure(messages_per_day=1, person_messages_per_day=2)
    write(shop.customer("c-2"))
    late = shop.customer()
    assert statuses([write(late), late.client.post("/customer/person/")]) == [429, 204]
    drain()
    handed_over = Conversation.objects.get(handovers__isnull=False).pk
    assert statuses([write(late, conversation=handed_over) for _ in range(2)]) == [204, 429]
