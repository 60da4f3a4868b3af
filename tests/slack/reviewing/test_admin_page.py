"""The admin's Slack page."""

import json

import lxml.html
import pytest

from agentdesk.core.models import AuditEvent, OutboxMessage, User
from agentdesk.slack.models import Link
from agentdesk.slack.reviewing.models import Deciding
from tests.support.axe import check_page
from tests.support.slack import not_ok, words

PAGE = "/admin/slack/"


@pytest.fixture
def site(client, admin):
    client.force_login(admin)
    return client


@pytest.mark.parametrize(("query", "socket_mode"), [("", True), ("?transport=http", False)])
def test_before_it_is_set_up_it_shows_the_manifest(site, query, socket_mode):
    page = site.get(PAGE + query).text
    manifest = json.loads(lxml.html.fromstring(page).get_element_by_id("manifest").text)
    assert "Not set up" in page and manifest["settings"]["socket_mode_enabled"] == socket_mode
    assert site.post(f"{PAGE}deciding/", {"turn": "on"}).status_code == 409 and not Deciding.objects.exists()


def test_it_names_the_transport_and_shows_no_secret(site, slack, settings):
    assert "Set up with signed HTTP" in site.get(PAGE).text
    settings.SLACK_APP_TOKEN = "xapp-sample"
    page = site.get(PAGE).text
    assert "Set up with Socket Mode" in page and slack.requests == []
    assert not any(each in page for each in (settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET, "xapp-sample"))


def test_turning_deciding_on_and_off_is_audited(site, slack, admin):
    for turn in ("on", "on", "maybe", "off"):
        site.post(f"{PAGE}deciding/", {"turn": turn})
        assert Deciding.objects.exists() == (turn != "off")
    events = AuditEvent.objects.filter(kind__startswith="slack.").order_by("pk").values_list("kind", "actor_id")
    assert list(events) == [("slack.deciding_on", admin.pk), ("slack.deciding_off", admin.pk)]


def test_linked_people_are_paged_and_searched(site, slack):
    for user in User.objects.bulk_create(User(username=f"sample{n:02}") for n in range(25)):
        slack.link(user)
    counts = [site.get(PAGE + query).text.count(">Unlink<") for query in ("", "?page=2", "?q=ample24", "?q=nobody")]
    assert counts == [20, 5, 1, 0]


def test_an_admin_unlinks_someone_and_their_card_is_blanked(site, waiting, person, sweep):
    site.post(f"{PAGE}links/{person.link.pk}/unlink/")
    sweep()
    assert not Link.objects.exists() and "ORD-1" not in str(person.messages)


def test_failures_are_listed_until_another_try_works(site, slack, desk, person, sweep):
    slack.fail("chat.postMessage", not_ok("invalid_auth"))
    desk.refund()
    sweep()
    assert "invalid_auth" in site.get(PAGE).text and person.messages == []
    assert "Has failures" in site.get(PAGE).text
    assert OutboxMessage.objects.filter(payload__title="Slack refuses the app").count() == 1
    site.post(f"{PAGE}retry/")
    sweep()
    assert "invalid_auth" not in site.get(PAGE).text and "ORD-1" in words(person.messages)


@pytest.mark.integration
def test_the_page_in_a_browser(transactional_db, page_as, admin, slack, desk, sweep, settings):
    page, token = page_as(admin), settings.SLACK_BOT_TOKEN
    settings.SLACK_BOT_TOKEN = ""
    page.goto(PAGE)
    check_page(page)
    settings.SLACK_BOT_TOKEN = token
    for user in (desk.reviewer, desk.second_reviewer):
        slack.link(user)
    slack.fail("chat.postMessage", not_ok("invalid_auth"))
    desk.refund()
    sweep()
    page.goto(PAGE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Turn on").click()
    page.get_by_role("button", name="Turn off").wait_for()
    assert Deciding.objects.exists()
    check_page(page)
    page.goto("/notifications/preferences/")
    check_page(page)
