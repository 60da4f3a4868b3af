from datetime import timedelta

from django.db.models import F

from approvals.models import Action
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
        "Approved",
        "Re-checked and sent",
        "No reply",
        "Sent again",
        "The target replied",
        "Succeeded",
    ]
    shown = read(desk.reviewer, path)
    assert all(part in shown for part in ("It arrived broken", "Seen the photo", "30 days", "/orders/ORD-1/refunds"))
    assert {"Amount": "$45.50", "Status": "Awaiting review"}.items() <= {
        field.label: field.text for field in moments[0].told.fields
    }.items()
    assert "30 days" not in read(desk.requester, path)
    assert signed_in(outsider).get(path).status_code == 404


def test_the_dashboard_counts_what_happened(desk, admin):
    assert "No write was proposed" in read(admin, "/traces/dashboard/")
    desk.run(desk.refund(100))
    caught, old = desk.refund(200), desk.refund(300)
    desk.target.change("ORD-1", status="returned")
    desk.run(caught)
    Action.objects.update(created_at=F("created_at") - timedelta(hours=2))
    Action.objects.filter(pk=old.pk).update(created_at=F("created_at") - timedelta(days=10))
    dashboard = signed_in(admin).get("/traces/dashboard/?days=7").context["dashboard"]
    totals = [dashboard.totals[name] for name in ("Writes proposed", "Median time to a vote", "Stale actions caught")]
    assert totals == ["2", "2 h", "1"]
    assert {bar.label: bar.text for bar in dashboard.outcomes.bars} == {"Succeeded": "1", "Stale": "1"}
