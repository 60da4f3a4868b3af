from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from approvals.console.models import Claim
from approvals.models import Action
from tests.approvals.console.pages import listed, page_of, press, read, signed_in, words
from tests.support.editing import save_page


def test_the_inbox_holds_what_one_may_decide_by_deadline_then_risk(desk, admin, outsider):
    desk.rule(tool="set_status", effect="review")
    mild, grave, urgent = desk.set_status(), desk.refund(100), desk.set_status("lost")
    tomorrow = timezone.now() + timedelta(days=1)
    Action.objects.update(expires_at=tomorrow)
    Action.objects.filter(pk=urgent.pk).update(expires_at=tomorrow - timedelta(hours=5))
    assert listed(desk.reviewer) == [urgent, grave, mild]
    assert read(desk.reviewer, "/review/").startswith("(3) Waiting")
    assert listed(desk.requester) == listed(admin) == listed(outsider) == []


def test_a_vote_moves_an_action_to_ones_history_and_frees_the_claim(desk):
    desk.rule(tool="refund_order", effect="review", quorum=2)
    action, other = desk.refund(100), desk.refund(200)
    press(desk.reviewer, action, "claim")
    press(desk.reviewer, action, "approve")
    assert listed(desk.reviewer) == [other]
    assert listed(desk.reviewer, "/review/history/", whose="decided") == [action]
    assert listed(desk.second_reviewer, whose="free") == [action, other]


def test_search_and_filters_look_only_at_what_the_viewer_may_see(desk, admin):
    desk.define("refund_order", summary="Refund {{ state.order.customer }}")
    desk.target.change("ORD-1", customer="Zebediah")
    broken, late = desk.refund(request_text="It arrived broken"), desk.refund(order_id="ORD-2")
    assert listed(desk.reviewer, q="BROKEN requester") == [broken]
    assert listed(desk.reviewer, q="ord-2", risk="high_stakes") == [late]
    assert listed(desk.reviewer, q="Zebediah") == [broken]
    assert listed(admin, "/review/history/", q="Zebediah") == listed(desk.reviewer, tool_name="set_status") == []
    assert listed(desk.reviewer, q="\0", risk="odd", page="-1") == [broken, late]


def test_a_claim_is_advice_that_lapses(desk):
    first, second, third = desk.refund(100), desk.refund(200), desk.refund(300)
    press(desk.reviewer, second, "claim")
    assert listed(desk.reviewer, whose="mine") == [second]
    assert "Claimed by reviewer" in read(desk.second_reviewer, "/review/")
    assert press(desk.second_reviewer, first, "approve").url == page_of(third)
    Claim.objects.update(lapses_at=timezone.now())
    assert listed(desk.second_reviewer, whose="free") == [second, third]


def test_cover_passes_on_claims_and_gives_no_right(desk, make_user):
    colleague = make_user("colleague", "office")
    desk.reviewer.groups.add(colleague.groups.get())
    action, today = desk.refund(), timezone.localdate()
    press(desk.reviewer, action, "claim")

    def go_away(cover, last_day=today):
        days = {"first_day": today, "last_day": last_day}
        return words(save_page(signed_in(desk.reviewer), "/review/away/", {**days, "cover": cover.pk}, follow=True))

    assert "cannot be in the past" in go_away(colleague, today - timedelta(days=1))
    assert "cannot decide what comes to you only through the tool refund_order" in go_away(colleague)
    assert listed(colleague) == [] and press(colleague, action, "approve").status_code == 404
    go_away(desk.second_reviewer)
    assert listed(desk.second_reviewer, whose="mine") == [action]
    signed_in(desk.reviewer).post("/review/away/", {"do": "back"})
    assert listed(desk.second_reviewer, whose="mine") == []


@pytest.mark.parametrize("fault", ["", "warning", "digest", "other plan"])
def test_a_batch_is_decided_whole_each_under_its_digest_and_never_with_a_warning(desk, fault):
    run_id = uuid4()
    first = desk.refund(100, run_id=run_id)
    second = desk.refund(100 if fault == "warning" else 200, run_id=uuid4() if fault == "other plan" else run_id)
    ticked = [f"{first.pk}:{first.digest}", f"{second.pk}:{first.digest if fault == 'digest' else second.digest}"]
    client, path = signed_in(desk.reviewer), f"/review/plans/{run_id}/"
    assert (ticked[1].encode() in client.get(path).content) == (not fault)
    response = client.post(path, {"do": "approve", "action": ticked})
    assert response.status_code == (409 if fault else 302)
    assert Action.objects.filter(status="approved").count() == (0 if fault else 2)


@pytest.mark.parametrize("may_read", [True, False])
def test_a_batch_shows_the_policy_once_with_origins_and_open_questions(desk, may_read):
    desk.with_policy(read_by=["support", "finance"] if may_read else ["support"])
    desk.target.change("ORD-1", customer="Zebediah")
    run_id = uuid4()
    desk.refund(100, run_id=run_id)
    press(desk.second_reviewer, desk.refund(200, run_id=run_id), "say", comment="Is there a photo?")
    shown = read(desk.reviewer, f"/review/plans/{run_id}/")
    assert (shown.count("within 30 days"), shown.count("that you may not read")) == ((1, 0) if may_read else (0, 1))
    assert "$2.00 · Sent with the request" in shown and "Is there a photo?" in shown and "Zebediah" in shown


def test_the_number_of_queries_does_not_grow(desk):
    client, run_id = signed_in(desk.reviewer), uuid4()

    def queries_after_adding(amounts):
        for amount in amounts:
            press(desk.second_reviewer, action := desk.refund(amount, run_id=run_id), "claim")
        with CaptureQueriesContext(connection) as queries:
            for path in ("/review/", "/review/history/", page_of(action)):
                client.get(path)
        return len(queries)

    queries_after_adding([9])  # The first requests also fill the snapshot of the workspace.
    assert queries_after_adding([1, 2]) == queries_after_adding(range(3, 9))
