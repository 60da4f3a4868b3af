from datetime import date, timedelta

import pytest
from django.db.models import F

from agentdesk.traces import charts, dashboard
from approvals.models import Action, Decision
from tests.approvals.console.pages import read, signed_in


def moved(action, *, waited=0, **back):
    Action.objects.filter(pk=action.pk).update(created_at=F("created_at") - timedelta(**back) - timedelta(hours=waited))
    Decision.objects.filter(action=action).update(created_at=F("created_at") - timedelta(**back))


def headlines(board):
    return {each.title: (each.value, each.earlier, each.change.words) for each in board.figures}


def test_it_compares_each_figure_with_the_period_before(desk, admin):
    assert "No write was proposed" in read(admin, "/traces/dashboard/")
    moved(desk.run(desk.refund(100)), waited=2)
    caught = desk.refund(200)
    desk.target.change("ORD-1", status="returned")
    moved(desk.run(caught), days=1, waited=2)
    moved(desk.decide(desk.refund(300), verdict="reject"), days=2, waited=9)
    moved(desk.run(desk.refund(400)), days=8, waited=4)
    moved(desk.set_status(), days=9)
    moved(desk.refund(500), days=15)
    desk.propose("get_order", {"order_id": "ORD-1"})

    response = signed_in(admin).get("/traces/dashboard/?days=7")
    board = response.context["dashboard"]
    assert headlines(board) == {
        "Writes proposed": ("3", "2", "Up 50%"),
        "Median time to a vote": ("2 h", "4 h", "Down 50%"),
        "Votes to approve": ("67%", "100%", "Down 33 points"),
        "Stale actions caught": ("1", "0", "Up from none"),
        "Cost of model calls": ("$0.00", "$0.00", "No change"),
    }
    assert {bar.label: bar.count for bar in board.outcomes} == {"Succeeded": "1", "Stale": "1", "Rejected": "1"}
    assert [(bar.label, bar.count, bar.change.words) for bar in board.tools] == [("Refund order", "3", "Up 200%")]
    waits = board.figures[1].chart.points
    assert [(point.now.text, point.before.text) for point in waits[-3:-1]] == [("9 h", "None"), ("2 h", "4 h")]
    assert "refund_order" not in response.text
    assert headlines(dashboard.figures(30))["Median time to a vote"] == ("3 h", "None", "Nothing to compare")


@pytest.mark.parametrize(
    ("highest", "scale", "labels"),
    [
        (0, charts.COUNT, "0|1"),
        (3, charts.COUNT, "0|1|2|3"),
        (37, charts.COUNT, "0|10|20|30|40"),
        (4100, charts.COUNT, "0|2,000|4,000|6,000"),
        (1, charts.SHARE, "0%|25%|50%|75%|100%"),
        (5400, charts.SECONDS, "0 min|50 min|100 min"),
        (26000, charts.SECONDS, "0 h|2 h|4 h|6 h|8 h"),
        (0.0123, charts.DOLLARS, "$0|$0.005|$0.010|$0.015"),
        (1.2, charts.DOLLARS, "$0|$0.50|$1.00|$1.50"),
    ],
)
def test_ticks_are_round_and_cover_the_highest_value(highest, scale, labels):
    ticks = charts.round_ticks(highest, scale)
    assert "|".join(ticks.values()) == labels and max(ticks) >= highest


def test_both_periods_share_the_axis_and_a_day_without_a_value_is_no_zero():
    chart = charts.draw(
        [date(2026, 3, day) for day in (1, 2, 3, 4)], [1, 2, None, 0], [4, None, None, None], charts.COUNT
    )
    assert (chart.line, chart.earlier_line) == ("M12.50 75.00L37.50 50.00L87.50 100.00h0", "M12.50 0.00h0")
    assert (chart.points[0].before.day, chart.dates[0].label) == ("Wed 25 Feb", "4 Mar")
