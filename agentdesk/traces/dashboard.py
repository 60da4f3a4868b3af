"""The dashboard's figures and bar charts. They are counts and sums, and say nothing of any one record."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Aggregate, Count, F, FloatField, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from agentdesk.planning.models import ModelCall
from agentdesk.traces.wording import as_cost, in_words
from approvals.display.presentation import OUTCOMES
from approvals.models import Action, Decision, Status
from approvals.text.wording import label
from connectors.models import Risk


@dataclass(frozen=True)
class Bar:
    label: str
    text: str
    size: float
    """As a percentage of the largest."""
    tone: str = ""

    @property
    def gap(self) -> float:
        return round(100 - self.size, 2)


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]

    @property
    def peak(self) -> Bar | None:
        return max((bar for bar in self.bars if bar.size), key=lambda bar: bar.size, default=None)


def chart(
    title: str, values: Mapping[str, float | None], say: Callable[[float], str], tones: Mapping[str, str] | None = None
) -> Chart:
    largest = max(filter(None, values.values()), default=1)
    bars = [
        Bar(label, "—" if value is None else say(value), _size(value, largest), (tones or {}).get(label, ""))
        for label, value in values.items()
    ]
    return Chart(title, bars)


def _size(value: float | None, largest: float) -> float:
    return max(1, round(100 * value / largest, 2)) if value else 0  # Never so small that it looks like nothing.


class MedianSeconds(Aggregate):
    template = "percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM %(expressions)s))"
    output_field = FloatField()


@dataclass(frozen=True)
class Dashboard:
    totals: dict[str, str]
    by_day: list[Chart]
    outcomes: Chart


def figures(length: int) -> Dashboard:
    days = [timezone.localdate() - timedelta(days=back) for back in reversed(range(length))]
    start = datetime.combine(days[0], time.min, UTC)

    def daily(title: str, values: Mapping[date, float], say: Callable[[float], str], absent: float | None = 0) -> Chart:
        return chart(title, {f"{day.day} {day:%b}": values.get(day, absent) for day in days}, say)

    volume: Counter[date] = Counter()
    stale: Counter[date] = Counter()
    outcomes: Counter[str] = Counter()
    writes = Action.objects.filter(created_at__gte=start).exclude(risk=Risk.READ)
    for day, status, count in writes.values_list(TruncDate("created_at"), "status").annotate(count=Count("*")):
        volume[day] += count
        outcomes[label(status)] += count
        stale[day] += count if status == Status.STALE else 0

    votes = Decision.objects.filter(created_at__gte=start, is_confirmation=False).order_by()
    wait = MedianSeconds(F("created_at") - F("action__created_at"))
    median = votes.aggregate(wait=wait)["wait"]
    priced = ModelCall.objects.filter(started_at__gte=start, cost__isnull=False).order_by()
    cost = {day: float(spent) for day, spent in priced.values_list(TruncDate("started_at")).annotate(spent=Sum("cost"))}
    return Dashboard(
        totals={
            "Writes proposed": _whole(volume.total()),
            "Median time to a vote": "—" if median is None else in_words(median),
            "Stale actions caught": _whole(stale.total()),
            "Cost of model calls": as_cost(sum(cost.values())),
        },
        by_day=[
            daily("Writes proposed", volume, _whole),
            daily(
                "Median time to a vote",
                dict(votes.values_list(TruncDate("created_at")).annotate(wait=wait)),
                in_words,
                None,
            ),
            daily("Stale actions caught", stale, _whole),
            daily("Cost of model calls", cost, as_cost),
        ],
        outcomes=chart(
            "Outcomes",
            dict(outcomes.most_common()),
            _whole,
            {label(status): tone for status, (tone, _) in OUTCOMES.items()},
        ),
    )


def _whole(number: float) -> str:
    return f"{number:,.0f}"
