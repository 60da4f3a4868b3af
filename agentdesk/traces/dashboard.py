"""The dashboard's figures, beside those of the period before. They say nothing of any one record."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from django.db import connection
from django.utils import timezone

from agentdesk.traces import charts
from approvals.display.presentation import OUTCOMES
from approvals.models import Status
from approvals.models.actions import OPEN
from approvals.text.wording import label
from connectors.models import Tool
from connectors.names import shown_name

MOST_TOOLS = 6


def _within(column: str) -> str:
    """Today is not over, so the earlier period ends at the same time of day."""
    return f"{column} >= %(earlier_start)s AND ({column} <= %(earlier_end)s OR {column} >= %(start)s)"


_WRITES = f"""
    SELECT (created_at AT TIME ZONE 'UTC')::date, CASE undo_status WHEN 'undone' THEN 'undone' ELSE status END,
        tool_name, count(*) FROM approvals_action
    WHERE {_within("created_at")} AND risk <> 'read' GROUP BY 1, 2, 3
"""
# A median cannot be summed from days, so each period gets a row of its own, with no day.
_VOTES = f"""
    SELECT is_now, day, percentile_cont(0.5) WITHIN GROUP (ORDER BY wait), avg(approves)::float FROM (
        SELECT vote.created_at >= %(start)s AS is_now, (vote.created_at AT TIME ZONE 'UTC')::date AS day,
            date_part('epoch', vote.created_at - action.created_at) AS wait, (verdict = 'approve')::int AS approves
        FROM approvals_decision vote JOIN approvals_action action ON action.id = action_id
        WHERE {_within("vote.created_at")} AND NOT is_confirmation
    ) votes GROUP BY is_now, ROLLUP (day)
"""
_COSTS = f"""
    SELECT (started_at AT TIME ZONE 'UTC')::date, sum(cost)::float FROM planning_modelcall
    WHERE {_within("started_at")} AND cost IS NOT NULL GROUP BY 1
"""


@dataclass(frozen=True)
class Change:
    words: str
    icon: str = "minus"
    tone: str = ""


@dataclass(frozen=True)
class Figure:
    title: str
    value: str
    earlier: str
    change: Change
    chart: charts.Chart | None
    """None when neither period has anything to draw."""


@dataclass(frozen=True)
class Bar:
    label: str
    count: str
    share: str
    change: Change | None
    """None for what is still open, since the earlier period has had longer to close."""
    tone: str


@dataclass(frozen=True)
class Dashboard:
    period: str
    earlier_period: str
    figures: list[Figure]
    outcomes: list[Bar]
    tools: list[Bar]


def figures(length: int) -> Dashboard:
    moment, span = timezone.now(), timedelta(days=length)
    days = [moment.date() - timedelta(days=back) for back in reversed(range(length))]
    earlier_days = [day - span for day in days]
    start = datetime.combine(days[0], time.min, UTC)
    bounds = {"start": start, "earlier_start": start - span, "earlier_end": moment - span}
    with connection.cursor() as cursor:
        writes, votes, costs = (cursor.execute(each, bounds).fetchall() for each in (_WRITES, _VOTES, _COSTS))

    def summed(title: str, by_day: Mapping[date, float], scale: charts.Scale = charts.COUNT) -> Figure:
        now, before = ([by_day.get(day, 0) for day in each] for each in (days, earlier_days))
        chart = charts.draw(days, now, before, scale) if any(now + before) else None
        return Figure(title, scale.say(sum(now)), scale.say(sum(before)), change(sum(now), sum(before)), chart)

    def of_votes(title: str, column: int, scale: charts.Scale) -> Figure:
        found = {row[1] or row[0]: row[column] for row in votes}  # By day, and by whether it is the later period.
        now, before = ([found.get(day) for day in each] for each in (days, earlier_days))
        value, earlier = (scale.say(found[is_now]) if is_now in found else "None" for is_now in (True, False))
        chart = charts.draw(days, now, before, scale) if found else None
        return Figure(title, value, earlier, change(found.get(True), found.get(False), scale), chart)

    volume, stale = Counter[date](), Counter[date]()
    outcomes, tools = Counter[tuple[bool, str]](), Counter[tuple[bool, str]]()
    for day, status, tool, count in writes:
        volume[day] += count
        stale[day] += count if status == Status.STALE else 0
        outcomes[day >= days[0], status] += count
        tools[day >= days[0], tool] += count
    return Dashboard(
        period=f"{charts.short(days[0])} – {charts.short(days[-1])}",
        earlier_period=f"{charts.short(earlier_days[0])} – {charts.short(earlier_days[-1])}",
        figures=[
            summed("Writes proposed", volume),
            of_votes("Median time to a vote", 2, charts.SECONDS),
            of_votes("Votes to approve", 3, charts.SHARE),
            summed("Stale actions caught", stale),
            summed("Cost of model calls", dict(costs), charts.DOLLARS),
        ],
        outcomes=_bars(outcomes, {status: tone for status, (tone, _) in OUTCOMES.items()}),
        tools=_bars(tools, {}, partial(shown_name, Tool))[:MOST_TOOLS],
    )


def change(now: float | None, before: float | None, scale: charts.Scale = charts.COUNT) -> Change:
    """Only a wait is better or worse for having changed."""
    if now is None or before is None:
        return Change("Nothing to compare")
    if now == before:
        return Change("No change")
    word, icon, tone = ("Up", "arrow-up", "warning") if now > before else ("Down", "arrow-down", "success")
    if scale is charts.SHARE:
        points = abs(round(now * 100) - round(before * 100))
        size = {0: "under 1 point", 1: "1 point"}.get(points, f"{points} points")
    elif before:
        size = f"{share:,.0%}" if (share := abs(now - before) / before) >= 0.01 else "under 1%"
    else:
        size = "from none"
    return Change(f"{word} {size}", icon, tone if scale is charts.SECONDS else "")


def _bars(
    counts: Counter[tuple[bool, str]], tones: Mapping[str, str], words: Callable[[str], str] = label
) -> list[Bar]:
    now = Counter({name: count for (is_now, name), count in counts.items() if is_now})
    return [
        Bar(
            words(name),
            f"{count:,}",
            f"{max(1, 100 * count / now.total()):.1f}",  # Never so small that it looks like nothing.
            None if name in OPEN else change(count, counts[False, name]),
            tones.get(name, "info"),
        )
        for name, count in now.most_common()
    ]
