"""One admin area holds every set-up page, and only admins see it."""

import lxml.html
import pytest
from playwright.sync_api import expect

from agentdesk.admin.places import grouped_places
from connectors.models import Connector
from retrieval.models import Collection, Passage
from tests.approvals.console.pages import signed_in
from tests.support.axe import check_page
from tests.support.browser import PHONE


def sidebar(user, url):
    response = signed_in(user).get(url, follow=True)
    assert response.status_code == 200, url
    return lxml.html.fromstring(response.content).xpath("//header[@class='sidebar']//nav/@aria-label")


def test_every_place_opens_inside_the_area(desk, admin):
    desk.with_policy()
    urls = [place.url for places in grouped_places().values() for place in places]
    connector, collection = Connector.objects.get(), Collection.objects.get()
    inner = [f"/connections/connectors/{connector.pk}/", f"/knowledge/collections/{collection.pk}/sources/"]
    for url in ["/admin/", "/admin/record_types/", *urls, *inner]:
        assert sidebar(admin, url) == ["Admin"], url


def test_an_admins_own_accounts_and_citations_are_outside_it(desk, admin):
    desk.with_policy()
    admin.groups.set(desk.requester.groups.all())
    for url in ("/connections/", f"/knowledge/passages/{Passage.objects.first().pk}/"):
        assert sidebar(admin, url) == ["Main"], url


def test_a_reader_has_the_knowledge_pages_and_no_admin_places(desk):
    desk.with_policy()
    for url in ("/knowledge/", Collection.objects.get().get_absolute_url()):
        assert sidebar(desk.requester, url) == ["Main"]


@pytest.mark.integration
def test_connectors_and_knowledge_are_places_of_the_area(chromium, transactional_db, desk, admin, page_as):
    desk.with_policy()
    page = page_as(admin)
    page.goto("/admin/")
    check_page(page)
    places = page.get_by_role("navigation", name="Admin")
    places.get_by_role("group", name="Systems").get_by_role("link", name="Connectors").click()
    expect(places.locator("[aria-current]")).to_have_text("Connectors")

    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Menu").click()
    check_page(page)
    places.get_by_role("group", name="Knowledge").get_by_role("link", name="Collections").click()
    expect(page.get_by_role("link", name="New collection")).to_be_visible()
    page.get_by_role("button", name="Menu").click()
    places.get_by_role("link", name="Leave Admin").click()
    page.get_by_role("button", name="Menu").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()
