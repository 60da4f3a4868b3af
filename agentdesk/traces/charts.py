"""Bar charts, laid out here and drawn as SVG by a template."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta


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


def in_words(length: timedelta | float) -> str:
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")):
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.0f} ms"


def as_cost(dollars: float) -> str:
    """A model call often costs less than a cent."""
    return f"${dollars:.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def _size(value: float | None, largest: float) -> float:
    return max(1, round(100 * value / largest, 2)) if value else 0  # Never so small that it looks like nothing.
