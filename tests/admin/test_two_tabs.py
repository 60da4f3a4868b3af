"""In a real browser: an upload that is restricted as it is made, and two tabs on its settings."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import check_page

pytestmark = pytest.mark.integration


def test_a_restricted_upload_and_a_conflict_between_two_tabs(page_for):
    first = page_for("admin")
    first.goto("/knowledge/collections/new/")
    first.get_by_label("Name", exact=True).fill("minutes")
    first.get_by_role("button", name="Create").click()
    first.get_by_role("link", name="Upload", exact=True).click()
    first.get_by_text("Restrict who may read them").click()
    first.get_by_label("People who may read it").fill("reviewer")
    for name, text in {"may.txt": b"The merger is off.", "june.txt": b"A new chair was chosen."}.items():
        first.get_by_label("Drop files here").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text})
        first.get_by_role("button", name="Upload").click()
        expect(first.get_by_role("row", name=name)).to_contain_text("Added")
    first.get_by_role("link", name="Documents").click()
    expect(first.get_by_text("Restricted", exact=True)).to_have_count(2)
    first.get_by_role("link", name="june.txt").click()
    first.get_by_role("link", name="Readers, dates and deletion").click()
    expect(first.get_by_label("Expires on")).to_be_visible()

    second = first.context.new_page()
    second.goto(first.url)
    first.get_by_label("People who may read it").fill("requester")
    first.get_by_label("Expires on").fill("2098-01-01")
    first.get_by_role("button", name="Save").click()
    expect(first.get_by_text("Saved.")).to_be_visible()
    second.get_by_label("Expires on").fill("2099-01-01")
    second.get_by_role("button", name="Save").click()
    expect(second.get_by_role("group", name="Expires on")).to_contain_text("2098-01-01")
    expect(second.get_by_label("People who may read it")).to_have_value("requester")
    check_page(second)
    second.get_by_label("Replace it with mine").check()
    second.get_by_role("button", name="Save").click()
    expect(second.get_by_role("definition")).to_contain_text(["1 Jan 2099", "requester"])
