import time

import pytest

from approvals.models import Action
from retrieval.models import GoldenQuestion
from tests.approvals.console.pages import listed, page_of, press, read, signed_in, words
from tests.support.target import lost_reply


def test_the_page_answers_a_reviewers_questions(desk):
    desk.with_policy()
    desk.rule("large refunds", tool="refund_order", effect="review", quorum=2)
    earlier = desk.run(desk.set_status("delivered"))
    response = signed_in(desk.reviewer).get(page_of(desk.refund(request_text="It arrived broken")))
    for answer in [
        "Refund order: ORD-1, amount $45.50",
        "It arrived broken",
        "Order refunded$0.00$45.50",
        "Sent with the request",
        "large refunds",
        "It needs 2 approvals",
        "This cannot be undone",
        "can be refunded within 30 days",
        "For you to read. It was not checked.",
        desk.view(earlier).summary,
    ]:
        assert answer in words(response)
    assert response.text.count("<mark>") == 1 and "refunded within 30 days" in response.text.split("mark>")[1]


def test_it_says_what_is_not_checked(desk):
    assert "short window" not in read(desk.reviewer, page_of(desk.refund()))
    desk.without_headers()
    assert "a short window remains" in read(desk.reviewer, page_of(desk.refund()))
    desk.define("refund_order", state={}, requires=[], changes={})
    assert "not checked against live state" in read(desk.reviewer, page_of(desk.refund()))
    assert "Not checked against live state" in read(desk.reviewer, "/review/")


def test_nobody_sees_what_they_may_not_read(desk, admin, outsider):
    desk.with_policy(read_by=["support"])
    desk.target.change("ORD-1", customer="Private Person")
    action = desk.refund()
    shown = read(desk.reviewer, page_of(action))
    assert "Private Person" in shown and "Withheld" in shown and "30 days" not in shown
    assert "30 days" in read(desk.requester, page_of(action))
    for path in (page_of(action), f"{page_of(action)}look/"):
        assert "Private Person" not in read(admin, path)
        assert signed_in(outsider).get(path).status_code == 404


def test_approving_goes_on_to_the_next_and_then_to_the_inbox(desk):
    first, second = desk.refund(100), desk.refund(200)
    assert press(desk.reviewer, first, "approve").url == page_of(second)
    assert press(desk.reviewer, second, "approve").url == "/review/"
    assert first.status == second.status == "approved"


def test_following_a_link_never_decides(desk):
    action = desk.refund()
    read(desk.reviewer, page_of(action), do="approve", digest=action.digest)
    assert not action.decisions.exists()


@pytest.mark.parametrize(
    ("who", "button", "fields", "status", "why"),
    [
        ("reviewer", "approve", {"digest": "old"}, 409, "digest differs"),
        ("requester", "approve", {}, 403, "Nobody reviews their own"),
        ("reviewer", "cancel", {}, 403, "Only the requester"),
        ("requester", "claim", {}, 403, "Only someone who can decide"),
        ("reviewer", "nonsense", {}, 400, "Choose one of the buttons"),
    ],
)
def test_a_refusal_says_why_and_keeps_what_was_typed(desk, who, button, fields, status, why):
    action = desk.refund()
    response = press(getattr(desk, who), action, button, comment="my long comment", **fields)
    assert (response.status_code, action.status) == (status, "awaiting_review")
    assert why in words(response) and "my long comment" in words(response)


def test_a_rejection_needs_a_reason(desk):
    action = desk.refund()
    assert press(desk.reviewer, action, "reject", comment=" ").status_code == 400
    press(desk.reviewer, action, "reject", comment="Too late")
    assert "Rejected by reviewer: Too late" in read(desk.requester, page_of(action))


def test_the_requester_confirms_cancels_and_undoes(desk):
    unwanted, wanted = desk.set_status("lost"), desk.set_status("on hold")
    press(desk.requester, unwanted, "cancel")
    press(desk.requester, wanted, "approve")
    assert (unwanted.status, desk.execute(wanted).status) == ("cancelled", "succeeded")
    assert press(desk.requester, wanted, "undo").url == page_of(wanted.undos.get())
    desk.run(wanted.undos.get())
    assert desk.target.orders["ORD-1"]["status"] == "delivered"


def test_a_question_and_its_answer(desk):
    action = desk.refund()
    press(desk.reviewer, action, "say", comment="Is there a photo?")
    assert "Is there a photo?" in read(desk.requester, page_of(action))
    press(desk.requester, action, "say", comment="In the ticket")
    assert "In the ticket" in read(desk.second_reviewer, page_of(action))


def test_drift_is_marked_on_opening_and_a_stale_action_shows_its_difference(desk):
    action = desk.refund()
    assert "has changed" not in read(desk.reviewer, f"{page_of(action)}look/")
    desk.target.change("ORD-1", status="returned", note="seen")
    look = read(desk.reviewer, f"{page_of(action)}look/")
    assert "will stop as stale" in look and "returned changed from delivered" in look and "seen changed from" in look
    assert desk.run(action).status == "stale"
    assert "Order statusdeliveredreturned" in read(desk.requester, page_of(action))
    assert press(desk.requester, action, "again").url == page_of(action.replacements.get())
    assert signed_in(desk.reviewer).get(f"{page_of(action)}look/").status_code == 204


def test_an_unknown_outcome_is_resolved_with_the_read_back(desk):
    desk.without_headers()
    desk.target.write_faults.append(lost_reply())
    action = desk.run(desk.refund())
    assert listed(desk.reviewer, "/review/unknown/") == [action]
    assert "The record is as this action predicted" in read(desk.reviewer, f"{page_of(action)}look/")
    assert press(desk.requester, action, "applied").status_code == 403
    press(desk.reviewer, action, "applied")
    assert (action.status, len(desk.target.ledger)) == ("succeeded", 1)


def test_a_draft_is_marked_done_and_nothing_is_sent(desk):
    desk.rule(tool="refund_order", effect="draft")
    action = desk.refund()
    assert listed(desk.requester, "/review/drafts/") == listed(desk.reviewer, "/review/drafts/") == [action]
    desk.target.change("ORD-1", refunded_cents=4550)
    press(desk.reviewer, action, "done")
    assert (action.status, desk.target.writes) == ("succeeded", [])


def test_an_edit_is_typed_in_money_and_a_refused_one_keeps_the_original(desk):
    action = desk.refund()
    client, path = signed_in(desk.reviewer), f"{page_of(action)}edit/"
    assert b'value="45.50"' in client.get(path).content

    def edit(amount):
        return client.post(path, {"digest": action.digest, "edit-order_id": "ORD-1", "edit-amount_cents": amount})

    for amount, why in [("2000", "more than what is left"), ("45.50", "Nothing was changed"), ("", "is required")]:
        assert why in words(edit(amount))
    assert Action.objects.get().status == "awaiting_review"
    response = edit("19.99")
    edited = action.replacements.get()
    assert response.url == page_of(edited)
    assert edited.arguments == {"order_id": "ORD-1", "amount_cents": 1999}
    press(desk.requester, edited, "approve")
    assert (listed(desk.reviewer), listed(desk.second_reviewer)) == ([], [edited])


def test_a_high_stakes_approval_can_need_a_fresh_sign_in(desk, settings):
    settings.REAUTHENTICATION_SECONDS = 60
    action, client = desk.refund(), signed_in(desk.reviewer)

    def approve(signed_in_ago):
        session = client.session
        session["signed_in_at"] = time.time() - signed_in_ago
        session.save()
        return client.post(page_of(action), {"do": "approve", "digest": action.digest})

    assert approve(120).url.startswith("/accounts/confirm/") and not action.decisions.exists()
    assert "Sign in again to approve" in words(client.get(page_of(action)))
    assert approve(5).url == "/review/" and action.decisions.exists()


def test_only_a_reviewer_marks_evidence_as_wrong(desk):
    desk.with_policy()
    action = desk.refund()
    path = f"{page_of(action)}passages/{action.passage_ids[0]}/wrong/"
    assert [signed_in(user).post(path).status_code for user in (desk.requester, desk.reviewer)] == [403, 200]
    assert GoldenQuestion.objects.get().wrong == ["refunds.md"]


def test_text_stays_text(desk):
    markup = '<img src="/x" id="planted">'
    desk.target.change("ORD-1", note=markup)
    desk.rule(tool="set_status", effect="review")
    action = desk.set_status(markup, request_text=markup)
    press(desk.reviewer, action, "say", comment=markup)
    for path in ["/review/", "/review/history/", *(page_of(action) + tail for tail in ("", "look/", "edit/"))]:
        response = signed_in(desk.reviewer).get(path)
        assert markup in words(response) and b'id="planted"' not in response.content
