"""An admin's day on the demo. It adds entries of its own, so that it disturbs no other test."""

import pytest
from playwright.sync_api import expect

from tests.support.axe import check_page
from tests.support.browser import PHONE


def open_tab(page, title):
    if page.viewport_size == PHONE:
        page.get_by_role("button", name="Menu").click()
    page.get_by_role("navigation", name="Admin").get_by_role("link", name=title, exact=True).click()


def add(page, title, noun, name):
    open_tab(page, title)
    page.get_by_role("link", name=f"New {noun}").click()
    page.get_by_label("Name", exact=True).fill(name)


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("is saved")).to_be_visible()


def tick(page, group, choice):
    page.get_by_role("group", name=group, exact=True).get_by_label(choice, exact=True).check()


def add_a_tool(page):
    page.goto("/admin/tools/new/?connector=store")
    page.get_by_label("Name", exact=True).fill("recall_order")
    page.get_by_label("Method").select_option("POST")
    page.get_by_label("Path", exact=True).fill("/orders/{order_id}/recall")
    page.get_by_label("Parameters").fill("required: [order_id]\nproperties:\n  order_id: {type: string}")
    page.get_by_label("Live state").fill("order:\n  tool: get_ordr\n  arguments: {order_id: args.order_id}")
    page.get_by_label("Condition").fill("state.order.total_cents > 0")
    page.get_by_label("Condition").nth(1).fill("false")
    page.get_by_role("group", name="Requires").get_by_role("button", name="Remove this row").nth(1).click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#field-state")).to_contain_text("Line 2, order.tool: There is no tool get_ordr. Did you mean")
    expect(page.get_by_label("Condition")).to_have_count(2)
    check_page(page)
    page.get_by_label("Live state").fill(page.get_by_label("Live state").input_value().replace("ordr", "order"))
    save(page)


def ask_the_gate(page):
    open_tab(page, "Try the gate")
    for label, name in {"User": "recaller@example.com", "Agent": "recalls", "Tool": "recall_order"}.items():
        page.get_by_label(label, exact=True).select_option(name)
    page.get_by_role("button", name="Next").click()
    page.locator("[name=argument-order_id]").fill("ORD-3011")
    page.get_by_role("button", name="Ask the gate").click()
    return page.locator("#verdict")


@pytest.mark.integration
def test_an_admins_day(page_for):
    page = page_for("admin")
    page.get_by_role("link", name="Admin", exact=True).click()
    expect(page.get_by_text("7 of 7 done")).to_be_visible()
    check_page(page)

    add(page, "Groups", "group", "recalls")
    save(page)
    open_tab(page, "Users")
    page.get_by_role("link", name="Invite people").click()
    page.get_by_label("Email addresses").fill("recaller@example.com")
    tick(page, "Groups", "recalls")
    page.get_by_role("button", name="Invite").click()
    assert "/accounts/reset/" in page.get_by_label("Link for recaller@example.com").input_value()

    add_a_tool(page)
    add(page, "Agents", "agent", "recalls")
    page.get_by_role("group", name="Tools").get_by_label("Filter the choices").fill("recall")
    expect(page.get_by_label("Look up order", exact=True)).to_be_hidden()
    tick(page, "Tools", "Recall order")
    tick(page, "Used by", "recalls")
    save(page)

    open_tab(page, "Grants")
    page.get_by_label("recalls may use Recall order").check()
    expect(page.get_by_text("Nobody can review recall_order")).to_be_visible()
    check_page(page)
    page.get_by_label("finance may review Recall order").check()
    expect(page.get_by_text("Nobody can review recall_order")).to_be_hidden()
    expect(ask_the_gate(page)).to_contain_text("Yes, once it has been reviewed.")
    check_page(page)

    page.set_viewport_size(PHONE)
    add(page, "Rules", "rule", "no recalls this week")
    tick(page, "Tools", "Recall order")
    page.get_by_label("Effect").select_option("deny")
    page.get_by_role("button", name="Only when: edit as code").click()
    page.get_by_role("textbox", name="Only when").fill("args.order_it != ''")
    expect(page.locator("#meaning")).to_contain_text("Did you mean order_id?")
    page.get_by_role("textbox", name="Only when").fill("args.order_id != ''")
    expect(page.locator("#meaning")).to_contain_text("it is denied")
    page.get_by_role("button", name="Backtest").click()
    expect(page.get_by_text("There are no past actions to try it on.")).to_be_visible()
    check_page(page)
    save(page)
    expect(ask_the_gate(page)).to_contain_text("no recalls this week")

    open_tab(page, "Stops")
    page.get_by_label("What to stop").select_option("agent:recalls")
    page.get_by_role("button", name="Stop now").click()
    check_page(page)
    page.get_by_role("button", name="Resume the agent recalls").click()

    open_tab(page, "File")
    page.get_by_label("Or paste it").fill("tools: [{name: recall_order, enabled: false}]")
    page.get_by_role("button", name="Show the difference").click()
    expect(page.get_by_role("list", name="The difference")).to_contain_text("Changed Tool recall_order")
    check_page(page)
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("0 created, 1 updated.")).to_be_visible()
    open_tab(page, "Tools")
    expect(page.get_by_role("row", name="recall_order")).to_contain_text("Off")
    check_page(page)
