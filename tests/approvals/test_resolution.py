"""A person's word about an outcome is a claim too."""

import pytest

from agentdesk.core.errors import Conflict
from approvals.execution import resolution
from approvals.models import Action, Hold
from tests.support.target import Fault, lie, lost_reply, lost_request, refusal
from tests.support.target_tools import PROOF


@pytest.fixture(params=["api", "console"])
def say(request, desk, api, client):
    """`say(action, "applied", reason)` gives the HTTP status and text, and the action afterwards."""

    def post(action, what, comment=""):
        if request.param == "api":
            route = "done" if what == "done" else "resolution"
            body = {"applied": what == "applied", "comment": comment}
            reply = api(desk.reviewer, "decide").post(f"/api/v1/actions/{action.pk}/{route}/", body)
        else:
            client.force_login(desk.reviewer)
            reply = client.post(f"/review/{action.pk}/", {"do": what, "comment": comment}, follow=True)
        return reply.status_code, reply.text, Action.objects.get(pk=action.pk)

    return post


def unknown(desk, fault, **keys):
    desk.without_headers(**keys)
    desk.target.write_faults.append(fault)
    action = desk.run(desk.refund())
    assert action.status == "unknown"
    return action


def test_a_proof_that_holds_cannot_be_overruled(desk, say):
    action = unknown(desk, lost_request(), proof=PROOF)
    desk.target.handle(desk.target.writes[0])
    status, text, action = say(action, "not_applied", "I am sure.")
    assert (status, "cannot be overruled" in text) == (409, True)
    assert (action.status, action.is_verified, Hold.objects.count()) == ("succeeded", True, 0)


@pytest.mark.parametrize(
    ("fault", "what", "evidence", "ends"),
    [
        (lost_request(), "applied", "does not show the change", "succeeded"),
        (lost_reply(), "not_applied", "is as this action predicted", "failed"),
    ],
)
def test_weaker_evidence_is_overruled_only_with_a_reason(desk, say, fault, what, evidence, ends):
    status, text, action = say(unknown(desk, fault), what, "  ")
    assert (status, evidence in text, action.status) == (409, True, "unknown")
    status, text, action = say(action, what, "The bank told me.")
    assert (status, action.status, action.is_verified, "not verified" in text) == (200, ends, False, True)
    assert "The bank told me." in desk.said(action)


@pytest.mark.parametrize(("fault", "what"), [(lost_reply(), "applied"), (lost_request(), "not_applied")])
def test_agreeing_with_the_evidence_needs_no_reason(desk, say, fault, what):
    status, _, action = say(unknown(desk, fault), what)
    assert (status, action.warnings, action.is_verified) == (200, {}, what == "applied")


def test_a_proof_that_cannot_be_read_is_not_a_proof_that_fails(desk, say):
    action = unknown(desk, lost_request(), proof=PROOF)
    desk.target.read_faults.append(refusal(500))
    assert say(action, "not_applied")[2].status == "unknown"


def test_with_nothing_to_read_back_a_word_is_taken_and_shown_as_not_verified(desk, say):
    action = say(unknown(desk, lost_reply(), state={}, requires=[], changes={}), "applied")[2]
    assert desk.view(action).status == "Done, not verified"


def test_a_draft_is_done_once_the_record_shows_it(desk, say):
    desk.define("refund_order", proof=PROOF)
    desk.rule(tool="refund_order", effect="draft")
    draft, other = desk.refund(), desk.refund(order_id="ORD-2")
    assert say(draft, "done")[0] == 409
    desk.target.change("ORD-1", refunded_cents=4550)
    assert desk.view(say(draft, "done")[2]).status == "Succeeded"
    assert desk.view(say(other, "done", "Paid in cash.")[2]).status == "Done, not verified"


def test_a_request_that_landed_after_it_was_given_up_is_not_proposed_again(desk):
    action = unknown(desk, lost_request(), proof=PROOF)
    resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=False)
    desk.target.handle(desk.target.writes[0])
    with pytest.raises(Conflict, match="holds the proof"):
        resolution.propose_again(action_id=action.pk, user=desk.requester)
    assert (desk.view(action).status, "duplicate" in desk.refund().warnings) == ("Applied after all", True)


def test_a_request_that_landed_after_it_was_given_up_counts_against_its_limits_again(desk):
    desk.limit(tool="refund_order", per="record", window="1d", sum="args.amount_cents", max=5000)
    action = unknown(desk, lost_request(), proof=PROOF)
    resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=False)
    desk.target.handle(desk.target.writes[0])
    with pytest.raises(Conflict, match="holds the proof"):
        resolution.propose_again(action_id=action.pk, user=desk.requester)
    assert [desk.refund(cents).is_open for cents in (451, 450)] == [False, True]


def test_repeating_a_refused_write_that_has_since_shown_warns(desk):
    desk.without_headers()
    desk.target.write_faults.append(Fault(status=400, before=desk.target.lag))
    action = desk.run(desk.refund())
    desk.target.lagging.clear()
    again = resolution.propose_again(action_id=action.pk, user=desk.requester)
    assert (desk.view(action).status, set(again.warnings)) == ("Failed, not verified", {"duplicate", "earlier"})


@pytest.mark.parametrize(("fault", "comment"), [(Fault(drop=True), "Not ours."), (lie(202), "")])
def test_repeating_what_may_have_been_applied_warns_and_needs_a_person(desk, settings, fault, comment):
    settings.ACTION_SETTLE_SECONDS = 0
    action = unknown(desk, fault)
    resolution.resolve(action_id=action.pk, user=desk.reviewer, applied=False, comment=comment)
    desk.define("refund_order", risk="reversible")
    desk.rule(tool="refund_order", effect="allow")
    again = resolution.propose_again(action_id=action.pk, user=desk.requester)
    assert (again.status, set(again.warnings)) == ("awaiting_confirmation", {"duplicate", "earlier"})
