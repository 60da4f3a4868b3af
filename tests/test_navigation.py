"""Each role sees its own places."""

import lxml.html
import pytest
from playwright.sync_api import expect

from connectors.models import Connector
from tests.approvals.console.pages import signed_in
from tests.support.axe import check_page
from tests.support.browser import PHONE

CHAT = ["New chat", "Conversations", "My requests"]


def places(user):
    page = lxml.html.fromstring(signed_in(user).get("/accounts/").content)
    return [link.xpath("text()")[0].strip() for link in page.xpath("//nav[@aria-label='Main']//a")]


def test_each_role_has_only_its_own_places(desk, outsider, admin, make_user):
    desk.with_policy()
    assert places(desk.requester) == [*CHAT, "Knowledge"]
    assert places(desk.reviewer) == ["Review", "Knowledge", "Autonomy"]
    assert places(make_user("auditor", is_auditor=True)) == ["Dashboard", "Audit", "History", "Autonomy"]
    assert places(admin) == ["Review", "Knowledge", "Dashboard", "Audit", "Autonomy", "Admin"]
    assert places(outsider) == []


def test_a_group_that_only_a_rule_names_has_the_inbox(desk, make_user):
    lawyer = make_user("lawyer", "legal")
    assert places(lawyer) == []
    desk.rule(tool="refund_order", effect="review", reviewed_by=["legal"])
    assert places(lawyer) == ["Review"]


def test_connections_appear_once_there_is_an_account_to_connect(desk):
    connector = Connector.objects.get()
    connector.settings["auth"] = {"personal_token": {}}
    connector.save()
    assert places(desk.requester) == [*CHAT, "Connections"]


def test_someone_with_no_agent_starts_at_their_first_place(desk, make_user):
    assert signed_in(desk.requester).get("/").status_code == 200
    assert signed_in(desk.reviewer).get("/").url == "/review/"
    assert signed_in(make_user("auditor", is_auditor=True)).get("/").url == "/traces/dashboard/"


@pytest.mark.integration
def test_a_support_agents_menu_on_a_phone(chromium, transactional_db, desk, page_as):
    page = page_as(desk.requester, viewport=PHONE)
    page.goto("/")
    expect(page.get_by_role("link", name="Notifications")).to_be_visible()
    page.get_by_role("button", name="Menu").click()
    links = page.get_by_role("navigation", name="Main").get_by_role("link")
    expect(links).to_have_text(CHAT)
    expect(links.locator("svg")).to_have_count(len(CHAT))
    check_page(page)
