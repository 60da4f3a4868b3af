"""What a change to the inbox costs, and whom it reaches."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from agentdesk.core import live
from approvals.console import absences, claims, queues
from tests.approvals.console.pages import page_of, read, signed_in

# Django's test server cannot stream, so the test plays the stream.
STREAM = """
    window.streams = [];
    window.EventSource = class { constructor() { streams.push(this); } close() { this.isClosed = true; } };
    window.send = (data) => streams.filter((each) => !each.isClosed).forEach((each) => each.onmessage({ data }));
    window.raised = 0;
    addEventListener("live:inbox", () => raised++, true);
    window.hide = (value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    };
"""


def test_the_count_stops_at_its_bound(desk, monkeypatch):
    monkeypatch.setattr(queues, "MOST_COUNTED", 2)
    for amount in (100, 200):
        desk.refund(amount)
    assert read(desk.reviewer, "/review/count/") == "2 waiting"
    for amount in (300, 400):
        desk.refund(amount)
    assert signed_in(desk.reviewer).get("/review/").context["queue_counts"] == {"inbox": 3, "unknown": 0, "drafts": 0}
    assert read(desk.reviewer, "/review/count/") == "2+ waiting"
    assert read(desk.reviewer, "/review/").startswith("(2+) Waiting")


def test_a_refresh_counts_once_at_most_and_leaves_the_sidebar_out(desk):
    client, action = signed_in(desk.reviewer), desk.refund()
    for path, counts in (("/review/", 1), ("/review/count/", 1), (page_of(action), 0)):
        with CaptureQueriesContext(connection) as queries:
            assert "sidebar" not in client.get(path, headers={"HX-Request": "true"}).text
        assert sum(f"LIMIT {queues.MOST_COUNTED + 1}" in each["sql"] for each in queries) == counts
    going_back = {"HX-Request": "true", "HX-History-Restore-Request": "true"}
    assert "sidebar" in client.get("/review/", headers=going_back).text


@pytest.fixture
def told(monkeypatch):
    """Who was told of each change to the inbox."""
    found = []
    monkeypatch.setattr(live, "announce_to", lambda topic, ids: topic == "inbox" and found.append(set(ids)))
    return found


def test_a_claim_reaches_only_those_who_see_the_action(desk, admin, outsider, told):
    action = desk.refund()
    told.clear()
    claims.claim(action_id=action.pk, user=desk.reviewer)
    claims.release(action_id=action.pk, user=desk.reviewer)
    assert told == [{desk.requester.pk, desk.reviewer.pk, desk.second_reviewer.pk, admin.pk}] * 2


def test_an_absence_reaches_only_that_person_and_their_covers(desk, make_user, told):
    user, old, new, today = desk.reviewer, desk.second_reviewer, make_user("colleague", "finance"), timezone.localdate()
    for cover in (old, new):
        absences.go_away(user=user, first_day=today, last_day=today, cover=cover)
    absences.come_back(user=user)
    assert told == [{user.pk, old.pk}, {user.pk, old.pk, new.pk}, {user.pk, new.pk}]


@pytest.fixture
def inbox(chromium, transactional_db, desk, open_page, live_server):
    page = open_page(live_server.url)
    session = signed_in(desk.reviewer).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.add_init_script(STREAM)
    page.clock.install(time=0)
    page.goto("/review/")
    page.clock.pause_at(3600)
    return page


def shows(page, count):
    expect(page.locator("[data-row]")).to_have_count(count)
    expect(page.locator("#waiting-count")).to_have_text(f"{count} waiting")


@pytest.mark.integration
def test_a_burst_of_changes_is_two_requests_and_the_last_change_shows(inbox, desk):
    asked = []
    inbox.on("request", lambda request: asked.append(request.url))
    desk.refund(100)
    inbox.evaluate("send('inbox')")
    shows(inbox, 1)
    desk.refund(200)
    inbox.evaluate("for (let i = 0; i < 50; i++) send('inbox')")
    inbox.clock.run_for(1999)
    assert inbox.evaluate("raised") == 1
    inbox.clock.run_for(1)
    shows(inbox, 2)
    inbox.clock.run_for(60_000)
    assert [url for url in asked if "/static/" not in url] == [inbox.url] * 2


@pytest.mark.integration
def test_a_change_during_a_slow_refresh_is_not_lost(inbox, desk):
    desk.refund(100)
    old, held = signed_in(desk.reviewer).get("/review/", headers={"HX-Request": "true"}).text, []
    inbox.route("**/review/", lambda route: held.append(route) if not held else route.continue_())
    with inbox.expect_request("**/review/"):
        inbox.evaluate("send('inbox')")
    desk.refund(200)
    inbox.evaluate("send('inbox')")
    inbox.clock.run_for(5000)
    held[0].fulfill(body=old, content_type="text/html")
    shows(inbox, 1)
    inbox.clock.run_for(200)
    shows(inbox, 2)


@pytest.mark.integration
def test_a_hidden_tab_waits_until_it_is_shown(inbox, desk):
    desk.refund(100)
    inbox.evaluate("send('inbox'); send('inbox')")
    shows(inbox, 1)
    desk.refund(200)
    inbox.evaluate("hide(true); addEventListener('live:all', () => raised++, true)")
    inbox.clock.run_for(120_000)
    assert inbox.evaluate("raised") == 1
    inbox.evaluate("hide(false); send('*')")
    shows(inbox, 2)
