"""How like requests were decided."""

from approvals.console import precedents
from tests.approvals.console.pages import page_of, read


def decided(desk, cents, words, verdict="approve", **more):
    return desk.decide(desk.refund(cents, request_text=words), verdict=verdict, **more)


def test_the_closest_come_first_and_a_rejection_is_among_them(desk):
    far = decided(desk, 5, "Postage", "reject", comment="We never refund postage")
    decided(desk, 40, "Changed their mind")
    near = [decided(desk, cents, "The lamp arrived broken") for cents in (1000, 700, 500)]
    desk.refund(1002)
    action = desk.refund(1001, request_text="It arrived broken")

    found = precedents.like(desk.view(action, desk.reviewer))
    assert (found.approved, found.rejected) == (4, 1)
    assert [each.view.action for each in found.closest] == [*near[:2], far]
    page = read(desk.reviewer, page_of(action))
    assert "Of the last 5, 4 approved and 1 rejected" in page and "We never refund postage" in page
    assert "like requests" not in read(desk.requester, page_of(action))


def test_a_reviewer_by_rule_learns_nothing_of_the_tools_other_requests(desk, make_user):
    lawyer = make_user("lawyer", "legal")
    decided(desk, 100, "A small one")
    desk.rule(tool="refund_order", when="args.amount_cents > 1000", effect="review", reviewed_by=["legal"])
    large = desk.decide(desk.refund(2000), lawyer, "reject", comment="No")
    found = precedents.like(desk.view(desk.refund(3000), lawyer))
    assert (found.total, [each.view.action for each in found.closest]) == (1, [large])
