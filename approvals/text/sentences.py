"""Sentences that may hold live state, each with a version for people who may not see that state."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from agentdesk.core.plain import OUR_FAULT, Explained, joined


class Kind(StrEnum):
    """The reasons that a customer is told of."""

    TOOLS_OWN = "tool"
    NOT_FOUND = "missing"
    FOR_CUSTOMER = "message"


@dataclass(frozen=True)
class Sentence:
    text: str
    redacted: str = ""
    """Shown instead of `text` to a viewer who may not see the state. Empty when `text` holds none."""
    plain: str = ""
    """What the chat tells the requester. Without it, they are told nothing of this sentence."""
    plain_redacted: str = ""
    kind: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.text, Explained) and not self.plain:
            object.__setattr__(self, "plain", self.text.plain)

    @property
    def public(self) -> Explained:
        return Explained(self.redacted or self.text, self.plain_redacted or self.plain)

    @property
    def whole(self) -> Explained:
        return Explained(self.text, self.plain)

    def for_everyone(self) -> "Sentence":
        """An admin's own message needs no other wording."""
        return replace(self, plain=self.text, plain_redacted=self.redacted)

    def as_tools_own(self) -> "Sentence":
        """A tool's message is written for whoever asks, where a rule's is written for staff."""
        return replace(self.for_everyone(), kind=Kind.TOOLS_OWN.value)

    def stored(self) -> dict[str, str]:
        return {name: words for name, words in vars(self).items() if words or name in ("text", "redacted")}


def blanked(template: str) -> str:
    return re.sub(r"\{\{.+?\}\}", "…", template, flags=re.DOTALL)


class Denial(Exception):
    """The gate says no. This becomes the action's status and reasons, and is never raised to a caller."""

    usual_words = OUR_FAULT
    """What the requester is told if no reason has a plain wording."""

    def __init__(self, *reasons: Sentence | str) -> None:
        self.reasons = [Sentence(reason) if isinstance(reason, str) else reason for reason in reasons]
        if not any(reason.plain for reason in self.reasons):
            self.reasons = [replace(reason, plain=self.usual_words) for reason in self.reasons]
        super().__init__(joined(reason.public for reason in self.reasons))


ERASED = Sentence("(erased)").stored()
"""The summary of an action whose content has been erased."""
