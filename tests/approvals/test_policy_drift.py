"""What has changed in the policy while an action waits, and who is told."""

from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from approvals.actions import staffing
from approvals.execution import lookout
from approvals.gate import evidence
from approvals.models import Action
from retrieval.documents import delete_documents, set_dates, set_readers
from retrieval.models import Document, Passage
from tests.approvals.console.pages import page_of, press, read, signed_in, words
from tests.support.policies import AMOUNTS, DAMAGE, EXCLUDED, FREEZE, PLANTS, SECTIONS, with_policies, write
from tests.support.readers import readers  # noqa: F401


def drift(action):
    texts = {each.pk: each.heading or each.text for each in Passage.objects.all()}
    return [(each.kind, texts[each.new_id or each.old_id], each.stops) for each in evidence.drift(action)]


def reworded(old, new):
    return write(*(each.replace(old, new) for each in SECTIONS))


def dated(document, **days):
    dates = {name: timezone.localdate() + timedelta(number) for name, number in days.items()}
    set_dates(document=document, **{"effective_on": None, "expires_on": None, **dates}, actor=None)


def refunds():
    return Document.objects.filter(name="refunds.md")


@pytest.fixture
def shop(desk):
    return with_policies(desk)


@pytest.fixture
def action(shop):
    return shop.refund(request_text="It arrived broken")


def test_a_change_to_a_cited_passage_stops_the_action_and_any_other_does_not(shop, action):
    for change, expected in [
        (lambda: None, []),
        (lambda: write(*SECTIONS, FREEZE), [("added", "Refund freeze", False)]),
        (lambda: reworded("gift cards", "lamps"), [("changed", "What is not refunded", False)]),
        (lambda: write(DAMAGE, AMOUNTS), [("removed", "What is not refunded", False)]),
        (lambda: reworded("$500", "$50"), [("changed", "Refund amounts and approval", True)]),
        (lambda: write(AMOUNTS, EXCLUDED), [("removed", "Damaged or broken goods", True)]),
        (lambda: write(*SECTIONS), []),
    ]:
        change()
        assert drift(action) == expected
    write(*SECTIONS, FREEZE)
    assert shop.run(action).status == "succeeded"


def test_what_does_not_govern_the_action_raises_no_alarm(action):
    write(PLANTS, *reversed(SECTIONS))
    write("Leave of more than ten days needs a manager's approval.", name="leave.md", title="Holidays")
    assert drift(action) == []
    write(DAMAGE, AMOUNTS, EXCLUDED.replace(". ", ".\n\n"))
    assert drift(action) == []


def test_a_new_reading_of_the_same_file_is_no_change(action, readers, monkeypatch):  # noqa: F811
    monkeypatch.setattr("retrieval.index.versions.cited_by_open_actions", set)
    monkeypatch.setattr("retrieval.ingestion.cited_by_open_actions", set)
    readers.improve("every refund", "each refund")
    assert write(*SECTIONS).current.is_reread and drift(action) == []


def test_a_new_document_is_found_among_many_and_in_other_words(action):
    rule = "Do not reimburse any customer until the audit is over."
    write(*(f"## Room {n}\n\nIts window faces north.\n\n" for n in range(35)), name="rooms.md", title="Rooms")
    write(rule, name="notice.md", title="Notice from finance")
    assert drift(action) == [("added", rule, False)]


def test_a_document_counts_from_when_it_comes_into_force(shop):
    notice = write(FREEZE, name="notice.md", title="Notice")
    dated(notice, effective_on=2)
    action = shop.refund()
    assert drift(action) == []
    dated(notice, effective_on=0)
    assert drift(action) == [("added", "Refund freeze", False)]
    assert drift(shop.refund(100)) == []
    dated(refunds().get(), expires_on=0)
    assert drift(action)[0] == ("removed", "Refund amounts and approval", True)


def test_a_renamed_file_is_said_to_have_moved(shop):
    action = shop.refund()
    write(*SECTIONS, name="returns.md")
    assert drift(action) == []
    delete_documents(documents=refunds(), actor=None)
    assert drift(action) == [("changed", "Refund amounts and approval", True)]
    assert "Moved to another file" in read(shop.reviewer, page_of(action))


def test_an_action_from_an_earlier_release_is_shown_and_watched(shop, action):
    kept = ("collection", "query", "sufficient", "strength", "version_ids")
    Action.objects.update(evidence={name: action.evidence[name] for name in kept})
    write(*SECTIONS, FREEZE)
    shown = read(shop.reviewer, page_of(action))
    assert "Finance reviews every refund" in shown and "until the audit is over" in shown


def test_the_page_shows_the_difference_and_what_approving_does(shop, action):
    reworded("$500", "$50 & < $90")
    response = signed_in(shop.reviewer).get(page_of(action))
    assert "<del>$500</del>&#32;<ins>$50 &amp; &lt; $90</ins>" in response.text
    assert words(response).count("it will stop as stale") == 1 and "will not stop it" not in words(response)
    write(*SECTIONS, FREEZE)
    shown = read(shop.reviewer, page_of(action))
    assert "The change will not stop it" in shown and "stop as stale" not in shown


def test_a_change_that_the_viewer_may_not_read_is_only_mentioned(shop, action, api):
    notice = write(FREEZE, name="notice.md", title="Board minutes")
    assert "Board minutes" in read(shop.reviewer, page_of(action))
    set_readers(document=notice, restricted=True, actor=None)
    page = signed_in(shop.reviewer).get(page_of(action))
    assert "Something has changed that you may not read" in words(page)
    assert not any(secret in page.text for secret in ("Board minutes", "Refund freeze", "audit is over"))
    reply = api(shop.reviewer, "decide").get(f"/api/v1/actions/{action.pk}/").json()
    assert reply["outlook"]["policy"] == [{"withheld": True, "stops": False}]


def test_the_second_reviewer_hears_that_the_first_approved_before_the_change(shop):
    shop.rule(effect="review", quorum=2)
    early, late = shop.refund(), shop.refund(100)
    press(shop.reviewer, early, "approve")
    write(*SECTIONS, FREEZE)
    press(shop.reviewer, late, "approve", outlook=mark_for(shop, late))
    told = f"{shop.reviewer.display_name} approved before the policy last changed"
    assert told in read(shop.second_reviewer, page_of(early))
    assert late.decisions.exists() and told not in read(shop.second_reviewer, page_of(late))


def mark_for(desk, action):
    return signed_in(desk.reviewer).get(page_of(action)).context["view"].outlook.mark


def test_a_program_that_names_the_outlook_does_not_approve_over_a_new_section_unseen(shop, api):
    shop.rule(effect="review", quorum=2)
    action = shop.refund()
    first, second, path = (
        api(shop.reviewer, "decide"),
        api(shop.second_reviewer, "decide"),
        f"/api/v1/actions/{action.pk}/",
    )
    vote = {"verdict": "approve", "digest": action.digest, "outlook": ""}
    write(*SECTIONS, PLANTS)
    assert first.post(f"{path}decisions/", vote).status_code == 200
    write(*SECTIONS, FREEZE)
    assert second.post(f"{path}decisions/", vote).status_code == 409
    outlook = second.get(path).json()["outlook"]
    [change] = outlook["policy"]
    assert (change["kind"], change["before"], change["after"]["heading"]) == ("added", None, "Refund freeze")
    assert second.post(f"{path}decisions/", {**vote, "outlook": outlook["mark"]}).json()["status"] == "approved"


def test_a_requester_who_is_to_confirm_sees_a_new_section_on_the_card(shop):
    shop.rule(tool="refund_order", effect="confirm")
    action = shop.refund()
    write(*SECTIONS, FREEZE)
    view = shop.view(lookout.refresh(action), shop.requester)
    card = render_to_string("chat/pieces/action.html", {"thing": view})
    assert view.may_confirm and "<ins>No refunds may be issued until the audit is over.</ins>" in card


def test_a_vote_that_counts_again_does_not_carry_an_action_over_a_new_section(shop):
    shop.rule(effect="review", quorum=2)
    action, finance = shop.decide(shop.refund()), shop.reviewer.groups.get()
    shop.reviewer.groups.clear()
    shop.decide(action, shop.second_reviewer)
    staffing.sweep()
    write(*SECTIONS, FREEZE)
    lookout.sweep()
    shop.reviewer.groups.add(finance)
    staffing.sweep()
    assert shop.execute(action).status == "cancelled" and "The policy changed" in shop.said(action)


def test_a_wrong_outlook_does_not_change_who_is_refused_or_a_repeat(shop, api):
    shop.rule(effect="review", quorum=2)
    action = shop.decide(shop.refund())
    path, vote = f"/api/v1/actions/{action.pk}/decisions/", {"verdict": "approve", "digest": action.digest}
    people = (shop.requester, shop.reviewer, shop.second_reviewer)
    replies = [api(each, "decide").post(path, {**vote, "outlook": "old"}).status_code for each in people]
    assert replies == [403, 200, 409]
