"""An admin sets up an embed with no file, and looks after its customers."""

import pytest
from playwright.sync_api import expect

from tests.approvals.console.pages import page_of
from tests.support.axe import check_page
from tests.support.customers import assertion

pytestmark = pytest.mark.integration


def test_an_embed_is_set_up_and_its_secret_rotated(chromium, transactional_db, shop, admin, page_as):
    shop.desk.with_policy(read_by=["customers"])
    page = page_as(admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/admin/")
    page.get_by_role("navigation", name="Admin").get_by_role("link", name="Embeds").click()
    page.get_by_role("link", name="New embed").click()
    page.get_by_label("Name", exact=True).fill("help")
    page.get_by_label("Agent", exact=True).select_option("desk")
    page.get_by_role("group", name="Customers’ groups").get_by_label("customers").check()
    page.get_by_label("Sites").fill("https://help.example")
    expect(page.locator("#impact")).to_contain_text("People outside the company gain rights")
    check_page(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Save anyway").click()

    def make(button):
        page.get_by_role("button", name=button).click()
        return page.get_by_label("Secret", exact=True).input_value()

    def works(secret):
        return shop.knock(embed="help", assertion=assertion(secret=secret, aud="help")).status_code == 201

    first = make("Make the secret")
    check_page(page)
    page.get_by_role("link", name="I have copied it").click()
    second = make("Make a new secret")
    page.reload()
    page.goto(page.url.replace("/secret/", "/overview/"))
    assert works(first) and works(second)
    check_page(page)
    page.get_by_role("button", name="Retire the old secret").click()
    expect(page.get_by_text("The old secret is retired.")).to_be_visible()
    assert works(second) and not works(first)

    page.get_by_role("link", name="Try the gate").last.click()
    expect(page.get_by_label("Signed attributes")).to_be_visible()
    check_page(page)
    page.get_by_label("User").select_option("requester")
    expect(page.get_by_label("Signed attributes")).to_be_hidden()


def test_a_customer_is_found_and_shown_as_one(chromium, transactional_db, shop, admin, page_as):
    shop.customer("CUS-1")
    customer = shop.customer("CUS-2", name="Sample customer", email="sample@example.com").user
    action = shop.desk.refund(user=customer, channel="chat")
    page = page_as(admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/admin/access/audiences/{customer.audience_id}/")
    check_page(page)
    page.goto(f"/admin/embeds/{shop.embed.pk}/customers/")
    check_page(page)
    row = page.get_by_role("row").filter(has_text="CUS-2")
    row.get_by_role("button", name="Block").click()
    expect(row).to_contain_text("Blocked")
    row.get_by_role("link", name="Requests").click()
    expect(page.get_by_role("link", name="ORD-1")).to_be_visible()
    page.goto(page_of(action))
    expect(page.get_by_text("Email not verified")).to_be_visible()
    check_page(page)
