"""An admin reviews access, and is shown what a change affects wherever they make it."""

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from agentdesk.core import access
from retrieval.models import Collection
from tests.support.axe import check_page

pytestmark = pytest.mark.integration


@pytest.fixture
def page(transactional_db, desk, admin, page_as):
    desk.with_policy()
    desk.rule("large refunds", tool="refund_order", when="args.amount_cents > 50000", effect="review", quorum=2)
    desk.refund()
    return page_as(admin)


def panel(page):
    return page.get_by_role("region", name="What this affects")


def users_of(desk, right="use_tool"):
    return sorted(user.username for user in access.holders(right, desk.tool("refund_order")))


def test_a_quarterly_review(page):
    page.goto("/admin/")
    page.get_by_role("navigation", name="Admin").get_by_role("link", name="Access review").click()
    check_page(page)
    page.get_by_role("link", name="requester").click()
    line = page.get_by_role("row", name="Refund order")
    expect(line).to_contain_text("Has the tool through the group support.")
    line.get_by_text("Large refunds").click()
    expect(line.get_by_text("$500.00")).to_be_visible()
    check_page(page)
    line.get_by_role("link", name="Refund order").click()
    page.get_by_role("navigation", name="Rights").get_by_role("link", name="Review").click()
    expect(page.get_by_role("row", name="second_reviewer")).to_contain_text("through the group finance")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert '"second_reviewer"' in download.value.path().read_text()


def test_a_form_shows_the_impact_as_it_is_filled_in_and_holds_the_save(page, desk):
    page.goto(f"/admin/agents/{desk.agent.pk}/")
    page.get_by_role("group", name="Tools").get_by_label("refund").uncheck()
    expect(panel(page)).to_contain_text("1 waiting action would be denied")
    check_page(page)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Nothing is saved yet.")).to_be_in_viewport()
    assert desk.agent.tools.count() == 3
    check_page(page)
    page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_text("is saved, and holds")).to_be_visible()
    assert desk.agent.tools.count() == 2


def test_the_matrix_asks_only_before_a_serious_tick(page, desk):
    page.goto("/admin/grants/")
    audit = page.get_by_label("finance may audit Refund order")
    audit.hover()
    expect(panel(page)).to_contain_text("2 people gain rights")
    assert users_of(desk, "audit_tool") == []
    audit.check()
    expect(page.get_by_text("Saved: finance may now audit")).to_be_visible()

    use, question = page.get_by_label("support may use Refund order"), page.get_by_role("dialog")
    use.click()
    expect(question).to_contain_text("1 waiting action would be denied")
    check_page(page)
    page.keyboard.press("Escape")
    expect(use).to_be_checked()
    assert users_of(desk) == ["requester"]
    use.click()
    question.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_text("Saved: support may no longer use")).to_be_visible()
    expect(use).not_to_be_checked()
    assert users_of(desk) == []


def test_removing_a_member_or_a_reader_asks_first(page, desk):
    page.goto(f"/admin/groups/{Group.objects.get(name='finance').pk}/")
    page.get_by_role("button", name="Remove reviewer").click()
    expect(panel(page)).to_contain_text("1 waiting action would lose a possible reviewer")
    check_page(page)
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_role("button", name="Remove reviewer")).to_be_visible()
    page.get_by_label("Person to add").select_option("requester")
    expect(panel(page)).to_contain_text("1 person gains rights")

    page.goto(f"/knowledge/collections/{Collection.objects.get().pk}/settings/")
    page.get_by_label("finance").uncheck()
    expect(panel(page)).to_contain_text("2 people lose rights")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("olicies")
    assert [user.username for user in access.holders("read_collection", Collection.objects.get())] == ["requester"]
