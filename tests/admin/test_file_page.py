import pytest
from playwright.sync_api import expect

from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.exporting import export_text
from approvals.models import Rule
from tests.support.axe import check_page


@pytest.mark.integration
def test_an_admin_reads_a_difference_and_then_prunes(chromium, transactional_db, desk, admin, page_as):
    apply_text('agents: [{name: desk, instructions: "Be brief. Be kind.\\nNever guess."}]')
    text = export_text().replace("Be kind.", "Be exact.")
    text = text.replace("used_by: [support]", "used_by: [finance]", 1).replace("minimum: 1", "minimum: 100")
    desk.rule("large refunds", tool="refund_order", effect="review", quorum=2)
    desk.refund()
    page = page_as(admin)
    page.goto("/admin/file/")
    page.get_by_label("Or paste it").fill(text)
    page.get_by_label("Also remove what the file does not name").check()
    page.get_by_role("button", name="Apply").click()

    expect(page.get_by_text("This would remove things.")).to_be_visible()
    difference = page.get_by_role("list", name="The difference")
    expect(difference).to_contain_text("Removed Rule large refunds")
    expect(difference.locator("del")).to_have_text(["support", "1", "Be kind."])
    expect(difference.locator("ins")).to_have_text(["finance", "100", "Be exact."])
    assert Rule.objects.exists()
    check_page(page)

    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("0 created, 3 updated, 1 removed.")).to_be_visible()
    assert not Rule.objects.exists()
