"""Sentences that may hold live state, each with a version for people who may not see that state."""

import re
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Sentence:
    text: str
    redacted: str = ""
    """Shown instead of `text` to a viewer who may not see the state. Empty when `text` holds none."""

    @property
    def public(self) -> str:
        return self.redacted or self.text

    def stored(self) -> dict[str, str]:
        return asdict(self)


def blanked(template: str) -> str:
    return re.sub(r"\{\{.+?\}\}", "…", template, flags=re.DOTALL)


class Denial(Exception):
    """The gate says no. This becomes the action's status and reasons, and is never raised to a caller."""

    def __init__(self, *reasons: Sentence | str) -> None:
        self.reasons = [Sentence(reason) if isinstance(reason, str) else reason for reason in reasons]
        super().__init__(" ".join(reason.public for reason in self.reasons))
