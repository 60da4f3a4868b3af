"""The builder itself, on the pages of a rule and a limit."""

import pytest
from playwright.sync_api import expect

from approvals.models import Limit, Rule
from connectors.models import Tool
from tests.support.axe import check_page
from tests.support.building import compare, pick, tick

pytestmark = pytest.mark.integration

WHOLE = {"type": "integer"}
ORDER = {"status": {"type": "string", "enum": ["paid", "on_hold"]}, "total_cents": WHOLE, "refunded_cents": WHOLE}


@pytest.fixture
def page(transactional_db, desk, admin, page_as):
    Tool.objects.filter(name="get_order").update(returns={"type": "object", "properties": ORDER})
    return page_as(admin)


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("is saved")).to_be_visible()


def add_row(place):
    place.get_by_role("button", name="+ Condition").last.click()


def test_a_rule_is_built_from_money_groups_and_earlier_actions(page):
    page.goto("/admin/rules/new/")
    page.get_by_label("Name", exact=True).fill("careful")
    page.get_by_label("Effect").select_option("deny")
    tick(page, "Tools", "Refund order")
    when = page.get_by_role("group", name="Only when")
    compare(when, "Amount", "is over", typed="€500")
    add_row(when)
    pick(when, "Field", "Order › Status")
    pick(when, "Comparison", "is one of")
    when.get_by_label("on hold").check()
    when.get_by_role("button", name="+ Group").click()
    group = when.locator(".nested")
    first, second = (group.get_by_role("group", name=f"Condition {number}") for number in (1, 2))
    pick(first, "Field", "Requester › Groups")
    pick(first, "Value", "support")
    pick(second, "Field", "Earlier actions")
    pick(second, "Earlier tool", "Refund order")
    second.get_by_label("Within").fill("90 days")

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#field-when")).to_contain_text("must be in USD")
    expect(when.get_by_label("on hold")).to_be_checked()
    check_page(page)
    when.get_by_label("Value, typed").first.fill("$500")
    expect(page.locator("#meaning")).to_contain_text("the amount is over $500.00")
    save(page)

    assert Rule.objects.get().definition["when"] == (
        "args.amount_cents > 50000 && state.order.status in ['on_hold']"
        " && ('support' in user.groups || times_done('refund_order', 'record', '90 days') >= 1)"
    )
    expect(when.get_by_label("Value, typed").first).to_have_value("$500.00")
    expect(when.get_by_label("Earlier tool")).to_have_value("refund_order")


def test_code_completes_names_and_survives_beside_rows(page, desk):
    rule = desk.rule(tool="refund_order", when="args.amount_cents*2 > 7 && args.amount_cents>100", effect="deny")
    page.goto(f"/admin/rules/{rule.pk}/")
    when = page.get_by_role("group", name="Only when")
    expect(when.get_by_label("Condition as code")).to_have_value("args.amount_cents*2 > 7")
    when.get_by_label("Value, typed").fill("2")

    when.get_by_role("button", name="edit as code").click()
    code = when.get_by_role("textbox", name="Only when")
    expect(code).to_have_value("args.amount_cents*2 > 7 && args.amount_cents > 200")
    code.press("End")
    code.press_sequentially(" && refunded")
    expect(page.get_by_role("listbox")).to_contain_text("state.order.refunded_cents")
    check_page(page)
    code.press("Tab")
    code.press_sequentially(" == 0")
    when.get_by_role("button", name="edit in the builder").click()
    expect(when.get_by_label("Value, typed").last).to_have_value("$0.00")
    save(page)

    expected = "args.amount_cents*2 > 7 && args.amount_cents > 200 && state.order.refunded_cents == 0"
    assert Rule.objects.get().definition["when"] == expected


def test_a_limits_ceiling_is_typed_in_the_unit_of_its_sum(page):
    page.goto("/admin/limits/new/?tool=refund_order")
    page.get_by_label("Name", exact=True).fill("daily")
    page.get_by_role("group", name="At most").get_by_label("Value, typed").fill("2,500")
    pick(page.get_by_role("group", name="Adds up"), "Value", "Amount")
    page.get_by_label("Within", exact=True).fill("1 day")
    check_page(page)
    save(page)

    assert (Limit.objects.get().definition["sum"], Limit.objects.get().definition["max"]) == (
        "args.amount_cents",
        250000,
    )
    expect(page.get_by_role("group", name="At most").get_by_label("Value, typed")).to_have_value("$2,500.00")
