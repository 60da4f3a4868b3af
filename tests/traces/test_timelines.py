from tests.approvals.console.pages import read, signed_in
from tests.support.target import lost_reply


def test_an_actions_timeline_tells_everything_in_order(desk, outsider):
    desk.with_policy(read_by=["finance"])
    desk.target.write_faults.append(lost_reply())
    action = desk.refund(request_text="It arrived broken")
    desk.decide(action, comment="Seen the photo")
    desk.execute(desk.execute(action))
    path = f"/traces/actions/{action.pk}/"
    moments = signed_in(desk.reviewer).get(path).context["timeline"].moments
    assert [moment.told.title for moment in moments if moment.told.title != "Waiting"] == [
        "Through the gate",
        "Voted to approve",
        "Cleared to run",
        "Re-checked and sent",
        "No reply",
        "Sent again",
        "The target replied",
        "Succeeded",
    ]
    shown = read(desk.reviewer, path)
    assert all(part in shown for part in ("It arrived broken", "Seen the photo", "30 days", "/orders/ORD-1/refunds"))
    assert {field.label: field.text for field in moments[0].told.fields}["Amount"] == "$45.50"
    assert all(part in shown for part in ("Awaiting review", "What was sent", "What came back"))
    assert "30 days" not in read(desk.requester, path)
    assert signed_in(outsider).get(path).status_code == 404
