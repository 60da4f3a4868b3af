"""Where a line chart's parts go, as percentages of its plot. templates/traces/chart.html draws them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from agentdesk.traces.wording import as_cost, in_words

MOST_GAPS = 4
Values = Sequence[float | None]


@dataclass(frozen=True)
class Scale:
    say: Callable[[float], str]
    units: tuple[tuple[float, str], ...]
    """From the largest: a size, and the pattern for a tick that is counted in it."""
    least_step: float


COUNT = Scale("{:,.0f}".format, ((1_000_000, "{}M"), (1, "{}")), 1)
SHARE = Scale("{:.0%}".format, ((0.01, "{}%"),), 25)
SECONDS = Scale(in_words, ((86400, "{} d"), (3600, "{} h"), (60, "{} min"), (1, "{} s")), 1)
DOLLARS = Scale(as_cost, ((1, "${}"),), 0.001)


@dataclass(frozen=True)
class Tick:
    at: str
    label: str


@dataclass(frozen=True)
class Reading:
    day: str
    text: str
    y: str
    """Empty on a day with nothing to measure."""


@dataclass(frozen=True)
class Point:
    x: str
    left: str
    is_late: bool
    now: Reading
    before: Reading


@dataclass(frozen=True)
class Chart:
    ticks: list[Tick]
    dates: list[Tick]
    points: list[Point]
    width: str
    line: str
    area: str
    earlier_line: str


def draw(days: Sequence[date], now: Values, before: Values, scale: Scale) -> Chart:
    """`before` holds the same number of days, just before the first of `days`."""
    ticks = round_ticks(max(filter(None, [*now, *before]), default=0), scale)
    top, width = max(ticks), 100 / len(days)
    xs = [(place + 0.5) * width for place in range(len(days))]

    def y(value: float) -> str:
        return f"{100 - 100 * value / top:.2f}"

    def read(day: date, value: float | None) -> Reading:
        return Reading(f"{day:%a} {short(day)}", *(("None", "") if value is None else (scale.say(value), y(value))))

    def path(values: Values, *, closed: bool = False) -> str:
        """It passes over days with nothing to measure. A single day is a dot."""
        known = [(x, value) for x, value in zip(xs, values, strict=True) if value is not None]
        line = "L".join(f"{x:.2f} {y(value)}" for x, value in known)
        return line and (f"M{line}V100H{known[0][0]:.2f}z" if closed else f"M{line}h0")

    earlier, every = timedelta(days=len(days)), next(n for n in (2, 7, 21, 91) if len(days) <= 5 * n)
    return Chart(
        ticks=[Tick(y(value), label) for value, label in ticks.items()],
        dates=[Tick(f"{x:.2f}", short(day)) for x, day in list(zip(xs, days, strict=True))[::-every]],
        points=[
            Point(f"{x:.2f}", f"{x - width / 2:.2f}", x > 50, read(day, value), read(day - earlier, other))
            for x, day, value, other in zip(xs, days, now, before, strict=True)
        ],
        width=f"{width:.2f}",
        line=path(now),
        area=path(now, closed=True),
        earlier_line=path(before),
    )


def round_ticks(highest: float, scale: Scale) -> dict[float, str]:
    """From zero to `highest` or just past it, in steps of 1, 2 or 5 times a power of ten."""
    size, pattern = next((unit for unit in scale.units if highest >= 2 * unit[0]), scale.units[-1])
    rough = highest / size / MOST_GAPS
    step = scale.least_step
    if rough > step:
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    decimals = 0 if step >= 1 else max(2, -math.floor(math.log10(step)))
    gaps = max(1, math.ceil(round(highest / size / step, 9)))
    return {n * step * size: pattern.format(f"{n * step:,.{decimals if n else 0}f}") for n in range(gaps + 1)}


def short(day: date) -> str:
    return f"{day.day} {day:%b}"
