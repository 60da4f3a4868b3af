import json

import pytest
from playwright.sync_api import expect

from agentdesk.workspace.applying import apply_data
from connectors.models import Connection
from tests.connectors.peers import connect
from tests.connectors.provider import Provider
from tests.connectors.test_openapi_import import NOTES
from tests.support.axe import check_page
from tests.support.browser import sign_in


@pytest.fixture
def page(live_server, open_page, admin):
    page = open_page(live_server.url)
    page.route("**/events/", lambda route: route.fulfill(status=204))  # This server would buffer the stream for ever.
    return sign_in(page, "admin", "correct horse")


@pytest.mark.integration
def test_an_admin_goes_from_an_address_to_a_governed_tool(page, settings, peer, requester, reviewer, api):
    settings.OUTBOUND_ALLOW = [peer.address]
    apply_data({"agents": [{"name": "desk", "used_by": ["support"]}]})
    page.goto("/connections/connectors/")
    page.get_by_role("link", name="HTTP").click()
    page.get_by_label("Name", exact=True).fill("notes")
    page.get_by_label("Base URL").fill(f"{peer.url}/v2")
    expect(page.get_by_label("Token", exact=True)).to_be_hidden()
    page.get_by_label("Credentials").select_option("bearer")
    page.get_by_label("Token", exact=True).fill("the-secret-token")
    page.get_by_role("button", name="Save and test").click()

    page.get_by_role("link", name="Import tools").click()
    file = {"name": "notes.json", "mimeType": "application/json", "buffer": json.dumps(NOTES).encode()}
    page.get_by_label("Description file").set_input_files(file)
    page.get_by_role("button", name="Read the operations").click()
    page.get_by_label("Filter the operations").fill("patch")
    expect(page.get_by_label("get_note")).to_be_hidden()
    page.get_by_label("edit_note").check()
    page.get_by_role("button", name="Import the chosen").click()

    page.get_by_label("get_note", exact=True).select_option("read")
    page.get_by_label("edit_note", exact=True).select_option("high_stakes")
    check_page(page)
    page.get_by_role("group", name="Used by").get_by_label("support").check()
    page.get_by_role("group", name="Reviewed by").get_by_label("finance").check()
    page.get_by_label("desk").check()
    page.get_by_label("Suggested contract").check()
    page.get_by_role("button", name="Enable").click()
    expect(page.get_by_text("2 enabled.")).to_be_visible()

    peer.always(200, {"title": "Old"}, {"ETag": '"1"'})
    proposal = {"agent": "desk", "tool": "edit_note", "arguments": {"note_id": 4, "title": "New"}}
    action = api(requester).post("/api/v1/actions/", proposal).json()
    assert (action["status"], action["state"]) == ("awaiting_review", {"note": {"title": "Old"}})


def test_a_person_signs_in_to_the_target_and_comes_back(page, live_server, settings, peer, admin):
    settings.PUBLIC_URL = live_server.url
    provider = Provider(peer)
    connect(base_url=peer.url, auth={"oauth": {**provider.client, "authorize_url": f"{peer.url}/authorize"}})
    page.goto("/connections/")
    page.get_by_role("link", name="Connect", exact=True).click()
    expect(page.get_by_text("Your target account is connected.")).to_be_visible()
    assert Connection.objects.get().user == admin
