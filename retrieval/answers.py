"""What is most useful to show for a question. Whether it is enough to act on is `Results.sufficient`."""

from enum import StrEnum


class Grounding(StrEnum):
    ANSWERED = "answered"
    CLOSEST = "closest"
    """Passages are offered, with no claim that they answer."""
    NONE = "none"
