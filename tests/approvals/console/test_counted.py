"""The earlier actions that a rule counted, on an action's page."""

import pytest
from playwright.sync_api import expect

from tests.approvals.console.pages import page_of, read, signed_in
from tests.support.axe import check_page

AGAIN = "times_requested('refund_order', 'record', '90d') > 0 && times_done('set_status', 'user') == 0"
QUESTION = "“Refund order” requested on this record in the last 90 days"


def review_repeats(desk, **keys):
    desk.rule(tool="refund_order", when=AGAIN, effect="review", message="It was refunded before.", **keys)


def test_nobody_learns_of_an_earlier_action_that_they_may_not_see(desk, make_user):
    lawyer, colleague = make_user("lawyer", "legal"), make_user("colleague", "support")
    review_repeats(desk, reviewed_by=["legal"])
    first = desk.refund(123, user=colleague)
    second = desk.refund()
    assert page_of(first) in signed_in(desk.reviewer).get(page_of(second)).text.partition("Recent actions")[0]
    assert f"{QUESTION}: none that you may see." in read(lawyer, page_of(second))
    assert "Earlier actions" not in read(desk.requester, page_of(second))
    for viewer in (lawyer, desk.requester):
        page = signed_in(viewer).get(page_of(second)).text
        assert "It was refunded before." in page and str(first.pk) not in page and "$1.23" not in page


@pytest.mark.integration
def test_a_reviewer_follows_the_link_to_what_was_counted(transactional_db, desk, page_as):
    review_repeats(desk)
    first = desk.run(desk.refund(123))
    page = page_as(desk.reviewer)
    page.goto(page_of(desk.refund()))
    counted = page.get_by_role("region", name="Earlier actions that the rules count")
    expect(counted).to_contain_text(QUESTION)
    check_page(page)
    counted.get_by_role("link", name="$1.23").click()
    page.wait_for_url(f"**{page_of(first)}")
