"""Deactivating a person ends what acts in their name, and making them active again wakes none of it."""

import asyncio
from io import StringIO

import pytest
from django.core.management import call_command
from django.db.models.functions import Now
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from standardwebhooks import Webhook

from agentdesk.accounts import passwords, provisioning
from agentdesk.accounts.erasure import erase_person
from agentdesk.accounts.models import ExternalIdentity
from agentdesk.chat.models import Playbook, Run, Schedule
from agentdesk.core import live
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import AuditPayload, User
from agentdesk.notifications.models import Endpoint
from agentdesk.runs.playbooks import schedules, starting
from agentdesk.workspace.applying import apply_data, apply_text
from approvals import gate
from approvals.models import Action
from connectors.models import Connection
from retrieval.models import Source
from retrieval.sources import scheduling, syncing
from tests.runs.test_playbooks import LOOK, SECRET, refund, save
from tests.support.editing import save_page
from tests.support.target import lost_reply, refusal


def set_active(user, active, **how):
    return str(apply_data({"users": [{"username": user.username, "active": active}]}, **how))


def leave_and_return(user):
    return set_active(user, False), set_active(user, True)


def signed_in(user):
    browser = Client()
    browser.force_login(user)
    return browser


def works(link):
    return Client().get(link).status_code == 302


def status_of(action):
    return Action.objects.get(pk=action.pk).status


@pytest.fixture(params=["file", "page", "before the upgrade", "single sign-on"])
def come_and_go(request, requester, admin, settings):
    def through_the_page():
        browser, path = signed_in(admin), f"/admin/users/{requester.pk}/"
        for active in ({}, {"active": "on"}):
            assert save_page(browser, path, {"username": "requester", "groups": ["support"], **active}).url

    def before_the_upgrade():
        User.objects.filter(pk=requester.pk).update(is_active=False)
        set_active(requester, True)

    def at_the_provider():
        settings.OIDC_REQUIRED_GROUP = "staff"
        ExternalIdentity.objects.create(user=requester, issuer="issuer", subject="subject")
        with pytest.raises(Forbidden):
            provisioning.admit(claims={"iss": "issuer", "sub": "subject"})

    ways = {"page": through_the_page, "before the upgrade": before_the_upgrade, "single sign-on": at_the_provider}
    return ways.get(request.param, lambda: leave_and_return(requester))


def test_no_token_session_link_or_request_comes_back(desk, api, drain, come_and_go):
    token, browser, colleague = api(desk.requester), signed_in(desk.requester), signed_in(desk.reviewer)
    link = passwords.reset_link(User.objects.get(pk=desk.requester.pk))
    unsent = [desk.refund(), desk.set_status(), desk.decide(desk.refund(order_id="ORD-2"))]
    assert works(link)
    come_and_go()
    drain()
    assert User.objects.get(pk=desk.requester.pk).is_active
    assert token.get("/api/v1/actions/").status_code == 401
    assert [each.get("/playbooks/").status_code for each in (browser, colleague)] == [302, 200]
    assert not works(link)
    assert [status_of(action) for action in unsent] == ["cancelled"] * 3
    assert desk.target.orders["ORD-2"]["refunded_cents"] == 0
    assert desk.run(desk.refund(user=User.objects.get(pk=desk.requester.pk))).status == "succeeded"


def test_nothing_that_runs_unattended_comes_back(desk, drain):
    timed = {"cron": "* * * * *", "as": "requester", "inputs": {"order": "ORD-1"}}
    save(LOOK, refund(), schedules=[timed], webhook={"as": "requester", "secret": SECRET})
    source = {"name": "orders", "kind": "records", "user": "requester", "agent": "desk", "tool": "get_order"}
    apply_data({"collections": [{"name": "past", "sources": [source]}]})
    Endpoint.objects.create(owner=desk.requester, channel="slack", name="mine", kinds=[])
    Connection.objects.create(user=desk.requester, connector=desk.connector)
    run = starting.start(playbook=Playbook.objects.get(), user=desk.requester, inputs={"order": "ORD-1"}, origins={})
    said, _ = leave_and_return(desk.requester)
    assert "1 run, 1 schedule, 1 playbook webhook, 1 records source, 1 notification endpoint, 1 connected" in said
    Schedule.objects.update(next_at=Now())
    schedules.start_due()
    drain()
    assert list(Run.objects.values_list("pk", "status")) == [(run.pk, "cancelled")]
    assert not Action.objects.exists()
    assert not Source.objects.get().is_busy
    assert (Playbook.objects.get().webhook_user, Endpoint.objects.get().enabled) == (None, False)


@pytest.fixture
def records(desk):
    source = {"name": "orders", "kind": "records", "user": "requester", "agent": "desk", "tool": "get_order"}
    apply_data({"collections": [{"name": "past", "sources": [{**source, "webhook_secret": SECRET}]}]})
    return Source.objects.get()


def test_a_paused_source_says_so_and_only_an_admin_resumes_it(records, requester, admin, client):
    leave_and_return(requester)
    browser, now = signed_in(admin), timezone.now()
    assert (
        "<dt>Next sync</dt><dd>Paused" in browser.get(f"/knowledge/collections/{records.collection_id}/sources/").text
    )
    signature = Webhook(SECRET).sign("1", now, "{}")
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
    path = reverse("source-changed", args=[records.webhook_id])
    assert client.post(path, "{}", content_type="application/json", headers=headers).status_code == 202
    assert not scheduling.due().exists()
    browser.post(reverse("retrieval:sync-source", args=[records.pk]))
    assert scheduling.due().exists()


def test_a_sync_that_was_under_way_does_not_resume_its_source(records, requester, monkeypatch):
    def leaves_meanwhile(proposal, may_wait):
        set_active(requester, False)
        raise Forbidden("No rights.")

    monkeypatch.setattr(gate, "read", leaves_meanwhile)
    assert syncing.sync(records.pk)
    records.refresh_from_db()
    assert (records.due_at, "It is paused" in records.problem) == (None, True)


def test_the_page_and_the_audit_record_say_what_ended(desk, api, admin):
    api(desk.requester), signed_in(desk.requester), desk.refund(), desk.set_status()
    browser, path = signed_in(admin), f"/admin/users/{desk.requester.pk}/"
    form = {"username": "requester", "groups": ["support"]}
    assert "1 token, 1 session, 2 waiting requests" in save_page(browser, path, form, follow=True).text
    event = AuditPayload.objects.get(event__kind="user.access_ended").data
    assert (event["actor"], event["ended"]) == ("admin", {"token": 1, "session": 1, "waiting request": 2})


def test_a_check_says_what_would_end_and_ends_nothing(desk, api):
    token, action = api(desk.requester), desk.refund()
    assert "1 token, 1 waiting request" in set_active(desk.requester, False, check=True)
    assert token.get(f"/api/v1/actions/{action.pk}/").json()["status"] == "awaiting_review"


def test_a_write_that_may_have_been_applied_is_not_cancelled(desk):
    desk.without_headers(changes={})
    desk.target.write_faults.append(lost_reply())
    action = desk.run(desk.refund())
    Connection.objects.create(user=desk.requester, connector=desk.connector)
    assert "Not cancelled: 1 write" in set_active(desk.requester, False)
    assert (status_of(action), Connection.objects.count()) == ("unknown", 1)


def test_a_write_that_the_target_turned_away_is_not_tried_again_on_their_return(desk):
    desk.target.write_faults.append(refusal(429))
    action = desk.run(desk.refund())
    assert action.status == "executing"
    leave_and_return(desk.requester)
    assert desk.execute(action).status == "failed"
    assert desk.target.orders["ORD-1"]["refunded_cents"] == 0


def test_their_approvals_do_not_come_back(desk):
    desk.rule(tool="refund_order", when="args.order_id == 'ORD-1'", effect="review", quorum=2)
    half, approved = desk.decide(desk.refund()), desk.decide(desk.refund(order_id="ORD-2"))
    assert "2 pending approvals" in leave_and_return(desk.reviewer)[0]
    assert desk.decide(half, desk.second_reviewer).status == "awaiting_review"
    assert desk.execute(approved).status == "awaiting_review"
    assert desk.run(approved).status == "succeeded"


def test_erasing_a_reviewer_withdraws_their_approvals(desk):
    approved = desk.decide(desk.refund())
    erase_person(user=desk.reviewer, actor=None)
    assert not approved.decisions.exists()


@pytest.mark.parametrize("from_web", [False, True])
def test_a_file_does_not_bring_back_someone_who_was_erased(requester, admin, from_web):
    text = "users: [{username: Requester, first_name: Rita}, {username: newcomer}]"
    erase_person(user=requester, actor=None)
    assert "Requester was erased" in " ".join(apply_text(text, from_web=from_web).warnings)
    assert set(User.objects.filter(is_active=True).values_list("username", flat=True)) == {"admin", "newcomer"}
    assert signed_in(admin).post("/admin/users/new/", {"username": "Requester", "active": "on"}).status_code == 302
    assert not apply_text(text, from_web=from_web).warnings
    assert User.objects.get(username="Requester").first_name == "Rita"


def test_an_open_stream_ends(requester, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as on_commit:
        set_active(requester, False)

    async def listen():
        async for _ in live._events(requester.pk, [live._channel(requester.pk)]):
            while on_commit:
                on_commit.pop()()

    asyncio.run(asyncio.wait_for(listen(), 30))
    assert not on_commit


def test_a_renewed_invitation_ends_the_old_link(admin):
    browser = signed_in(admin)
    [first] = browser.post("/admin/users/invite/", {"emails": "ada@example.com"}).context["invitations"]
    assert works(first.link)
    [second] = browser.post(f"/admin/users/{first.user.pk}/invite/").context["invitations"]
    assert (works(first.link), works(second.link)) == (False, True)


def test_a_new_link_from_the_command_or_by_mail_ends_the_old_one(requester):
    def link():
        call_command("link", "requester", stdout=(printed := StringIO()))
        return printed.getvalue().strip()

    User.objects.update(email="requester@example.com")
    first, second = link(), link()
    assert (works(first), works(second)) == (False, True)
    passwords.request_reset(email="requester@example.com")
    assert not works(second)


def test_the_link_of_someone_who_was_inactive_before_the_upgrade_sets_no_password(requester):
    link = passwords.reset_link(requester)
    User.objects.update(is_active=False)
    assert not works(link)
