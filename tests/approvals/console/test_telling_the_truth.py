"""What the console and the API say of an action that has been overtaken while it waits, and after the decision."""

from uuid import uuid4

import lxml.html
import pytest

from approvals import stops
from approvals.console import batches
from approvals.execution import lookout
from approvals.models import Action
from approvals.text import listing
from tests.approvals.console.pages import listed, page_of, press, read, signed_in, words
from tests.support.desk import POLICY
from tests.support.target import lost_reply, refusal

FROZEN = f"{POLICY}\n## Refund freeze\n\nUnder the refund policy, no refund may be issued until the audit is over.\n"


def tree(response):
    return lxml.html.fromstring(response.content.decode())


def mark_on(user, action):
    return tree(signed_in(user).get(page_of(action))).xpath("//input[@name='outlook']/@value")[0]


def test_a_lost_right_comes_first_and_leaves_only_rejecting(desk):
    action = desk.refund()
    assert "has the right to ask for this" in read(desk.reviewer, page_of(action))
    desk.grant("use_tool", "refund_order")
    response = signed_in(desk.reviewer).get(page_of(action))
    page = tree(response)
    assert "can no longer go through. The requester may not use “Refund order”" in words(response)
    assert "has the right" not in words(response) and "It needs 1 approval" not in words(response)
    assert not page.xpath("//button[@value='approve']") and "primary" in page.get_element_by_id("reject").classes
    assert page.get_element_by_id("comment").value == "Access to this was taken away after you asked."
    assert "Will be stopped" in read(desk.reviewer, "/review/")


def test_what_was_checked_holds_no_expression(desk):
    requires = [
        {"that": "state.order.status.matches('^del')", "message": "The order is {{state.order.status}}."},
        {"that": "size(args.order_id) * 2 > 1"},
        {"that": "state.order.status in ['delivered', 'paid']"},
        {"that": "args.amount_cents < 90000"},
    ]
    desk.define("refund_order", requires=requires)
    [section] = tree(signed_in(desk.reviewer).get(page_of(desk.refund()))).xpath("//*[@aria-labelledby='checked']")
    said = section.text_content()
    assert "Ruled out: “The order is ….”" in said and "further condition" in said and "is under $900.00" in said
    assert "The live order status is one of “delivered”, “paid”." in said
    assert not any(word in said for word in ("argument", "tool", "conditional", "args", "_", "size("))


@pytest.mark.parametrize(
    ("change", "new"),
    [
        (lambda desk: desk.rule(effect="review", quorum=2), "It needs 2 approvals"),
        (lambda desk: desk.with_policy(text=FROZEN), "until the audit is over"),
        (lambda desk: stops.turn_on(scope="everything", actor=None), "This is paused"),
    ],
)
def test_an_approval_from_an_older_page_is_not_taken(desk, change, new):
    desk.with_policy()
    action = desk.refund()
    seen = mark_on(desk.reviewer, action)
    change(desk)
    response = press(desk.reviewer, action, "approve", outlook=seen, comment="Looks fine")
    assert response.status_code == 409 and not action.decisions.exists()
    assert new in words(response) and "Looks fine" in words(response)
    press(desk.reviewer, action, "approve", outlook=mark_on(desk.reviewer, action))
    assert action.decisions.exists()


def test_drift_reaches_the_list_and_its_values_only_those_who_may_read_them(desk, admin):
    desk.with_policy()
    action = desk.refund()
    desk.with_policy(text=FROZEN)
    lookout.sweep()
    assert "Policy changed" in read(desk.reviewer, "/review/")
    desk.target.change("ORD-1", status="impounded")
    read(desk.reviewer, f"{page_of(action)}look/")
    assert "Record changed" in read(desk.second_reviewer, "/review/")
    shown = read(desk.second_reviewer, page_of(action))
    assert "impounded" in shown and "will be carried out" not in shown
    shown = read(admin, page_of(action))
    assert "The record has changed" in shown and "impounded" not in shown and "until the audit" not in shown
    press(desk.reviewer, action, "reject", comment="Changed")
    assert (action.outlook, action.last_read) == ({}, {})


def approve(desk, action):
    """The message, and a function that gives it as it then stands."""
    client = signed_in(desk.reviewer)
    sent = {"do": "approve", "digest": action.digest, "outlook": mark_on(desk.reviewer, action)}
    [message] = tree(client.post(page_of(action), sent, follow=True)).find_class("decided")

    def said(element):
        [notice] = element.find_class("notice")
        return (set(notice.classes) - {"notice", "flash"}).pop(), " ".join(notice.text_content().split())

    assert client.get(message.get("hx-get")).status_code == 204
    return said(message), lambda: said(tree(client.get(message.get("hx-get"))))


@pytest.mark.parametrize(
    ("meanwhile", "tone", "outcome"),
    [
        (lambda desk: None, "success", "Done."),
        (lambda desk: desk.target.change("ORD-1", status="returned"), "warning", "Stopped as stale"),
        (lambda desk: desk.grant("use_tool", "refund_order"), "danger", "may not use “Refund order”"),
        (lambda desk: desk.target.write_faults.append(refusal(422)), "danger", "It failed"),
        (lambda desk: desk.target.write_faults.append(lost_reply()), "warning", "It is not known"),
        (lambda desk: desk.rule(effect="review", quorum=2), "warning", "back with review. It needs 1 approval"),
        (lambda desk: stops.turn_on(scope="everything", actor=None), "warning", "held up"),
    ],
)
def test_the_message_follows_the_action_to_its_outcome(desk, meanwhile, tone, outcome):
    desk.without_headers()
    action = desk.refund()
    first, later = approve(desk, action)
    assert first[0] == "info" and "It is running" in first[1]
    meanwhile(desk)
    desk.execute(action)
    assert later()[0] == tone and outcome in later()[1]


@pytest.mark.parametrize(
    ("change", "tone", "said"),
    [
        (lambda desk: desk.grant("use_tool", "refund_order"), "warning", "It will be stopped"),
        (lambda desk: desk.rule(effect="review", quorum=2), "info", "It has not run yet. It needs 1 approval"),
        (lambda desk: stops.turn_on(scope="everything", actor=None), "warning", "An admin has stopped everything"),
    ],
)
def test_the_message_says_at_once_what_is_known(desk, change, tone, said):
    action = desk.refund()
    change(desk)
    first, _ = approve(desk, action)
    assert first[0] == tone and said in first[1]


def test_the_next_message_still_tells_of_the_one_before_and_nobody_else_reads_either(desk):
    first, second = desk.refund(100), desk.refund(200, "ORD-2")
    approve(desk, first)
    _, later = approve(desk, second)
    desk.target.change("ORD-1", status="returned")
    desk.execute(first)
    assert "Earlier, you approved “Refund order: ORD-1, amount $1.00”. Stopped as stale" in later()[1]
    for votes in ("0-999999999", "x", "9" * 40):
        assert not signed_in(desk.second_reviewer).get("/review/decided/", {"votes": votes}).content.strip()


class Batch:
    def __init__(self, desk):
        desk.with_policy()
        run_id = uuid4()
        self.actions = [desk.refund(1999, run_id=run_id), desk.refund(64000, "ORD-2", run_id=run_id)]
        self.client, self.path = signed_in(desk.reviewer), f"/review/plans/{run_id}/"

    def post(self, do, ticks, **fields):
        return self.client.post(self.path, {"do": do, "action": ticks, **fields})


def ticks_in(response, which=""):
    return tree(response).xpath(f"//input[@name='action']{which}/@value")


def test_a_batch_never_approves_a_changed_record_unseen(desk):
    batch = Batch(desk)
    page = batch.client.get(batch.path)
    assert "2 of 2 ticked Total $659.99" in words(page)
    desk.target.change("ORD-2", status="returned")
    again = batch.post("approve", ticks_in(page), comment="All fine")
    assert again.status_code == 409 and "Order statusdeliveredreturned" in words(again) and "All fine" in words(again)
    assert "1 of 2 ticked Total $19.99" in words(again)
    assert batch.post("approve", ticks_in(again)).status_code == 409
    assert batch.post("reject", ticks_in(again)).status_code == 400
    assert set(Action.objects.values_list("status", flat=True)) == {"awaiting_review"}
    batch.post("approve", ticks_in(again, "[@checked]"))
    batch.post("reject", ticks_in(again, "[not(@checked)]"))
    assert [desk.view(each).action.status for each in batch.actions] == ["approved", "rejected"]
    assert "The record changed after you asked" in desk.said(batch.actions[1])


def test_a_batch_shows_a_new_section_once_and_leaves_the_ticking_to_the_reviewer(desk):
    batch = Batch(desk)
    before = ticks_in(batch.client.get(batch.path))
    desk.with_policy(text=FROZEN)
    again = batch.post("approve", before)
    assert again.status_code == 409 and words(again).count("until the audit is over") == 1
    assert not ticks_in(batch.client.get(batch.path), "[@checked]")
    assert batch.post("approve", ticks_in(again)).status_code == 302


def test_a_batch_says_which_of_its_actions_would_stop_another(desk):
    run_id = uuid4()
    first, _, third = (
        desk.refund(cents, order, run_id=run_id) for cents, order in [(1, "ORD-1"), (2, "ORD-2"), (3, "ORD-1")]
    )
    rows = signed_in(desk.reviewer).get(f"/review/plans/{run_id}/").context["rows"]
    assert [row.has_rival for row in rows] == [False, False, True]
    assert [desk.run(each).status for each in (first, third)] == ["succeeded", "stale"]


def test_a_batch_has_no_total_that_would_leave_an_amount_out(desk):
    plain, quoted = desk.refund(2000), desk.refund(64000, "ORD-2")
    assert batches.total([plain, quoted, desk.set_status()]) == "$660.00"
    quoted.origins["amount_cents"]["carries"] = {"quotes": {"passages": [1]}}
    vars(quoted).update(listing.fields_for(quoted))
    assert batches.total([plain, quoted]) == ""


def test_opening_the_inbox_has_its_records_read_next_and_a_mark_can_be_searched_for(desk):
    changed, _ = desk.refund(), desk.refund(900, "ORD-2")
    desk.target.change("ORD-1", status="returned")
    lookout.read_round()
    assert listed(desk.reviewer, q="record changed") == [] and len(listed(desk.reviewer)) == 2
    lookout.read_round()
    for typed in ("record changed", "Stopped ord"):
        assert listed(desk.reviewer, q=typed) == [changed]


def test_a_first_vote_under_a_rule_that_now_wants_two_goes_on_waiting(desk):
    action = desk.refund()
    desk.rule(effect="review", quorum=2)
    press(desk.reviewer, action, "approve", outlook=mark_on(desk.reviewer, action))
    assert (action.status, action.approved_at) == ("awaiting_review", None)
    assert "1 of 2" in read(desk.second_reviewer, "/review/")
    press(desk.second_reviewer, action, "approve", outlook=mark_on(desk.second_reviewer, action))
    assert desk.execute(action).status == "succeeded"


@pytest.mark.parametrize(("amount", "told"), [("12.00", "With your edit"), ("50000", "more than what is left")])
def test_an_edit_shows_what_it_would_come_to(desk, amount, told):
    action = desk.refund()
    typed = {"edit-order_id": "ORD-1", "edit-amount_cents": amount, "digest": action.digest, "look": "ahead"}
    assert told in signed_in(desk.reviewer).post(f"{page_of(action)}edit/", typed).text
    assert Action.objects.count() == 1 and "Refunded" in read(desk.reviewer, f"{page_of(action)}edit/")
