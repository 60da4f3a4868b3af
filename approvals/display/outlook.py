"""What would happen to a waiting action if it were approved now. It holds no state, so lists can show it as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from agentdesk.core.values import digest
from approvals.models import Action
from approvals.policy.rules import Requirement


class Code(StrEnum):
    """In the order in which they are told."""

    RIGHTS = "rights"
    SETUP = "setup"
    RECORD = "record"
    PASSAGE = "passage"
    CHECKS = "checks"
    RULES = "rules"
    PAUSED = "paused"
    CONFIRMATION = "confirmation"
    STRICTER = "stricter"
    LAXER = "laxer"
    POLICY = "policy"


# What the re-check makes of each obstacle, and what the requester is told of it.
_OBSTACLES: dict[str, tuple[str, str]] = {
    Code.RIGHTS: ("denied", "Access to this was taken away after you asked."),
    Code.SETUP: ("stale", "The way in which this is carried out was changed after you asked."),
    Code.RECORD: ("stale", "The record changed after you asked."),
    Code.PASSAGE: ("stale", "The policy changed after you asked."),
    Code.CHECKS: ("denied", "It no longer meets the conditions for it."),
    Code.RULES: ("denied", "The rules or limits no longer allow it."),
}
_DELAYS: dict[str, str] = {
    Code.PAUSED: "This is paused for now, so it will not be carried out until the pause ends.",
    Code.CONFIRMATION: "You will then be asked to confirm it.",
}
_MARKS: dict[str, str] = {
    Code.RECORD: "Record changed",
    Code.PASSAGE: "Policy changed",
    Code.POLICY: "Policy changed",
    Code.PAUSED: "Paused",
    Code.CONFIRMATION: "Rules changed",
    Code.STRICTER: "Rules changed",
}
STOPPED = "Will be stopped"
ALL_MARKS = (STOPPED, *_MARKS.values())


@dataclass(frozen=True)
class Outlook:
    notes: Mapping[str, str] = field(default_factory=dict)
    """Code to sentence, for each thing that is no longer as it was proposed."""
    requirements: Sequence[Requirement] = ()
    """Those of today's rules, where they ask for more."""
    policy: Sequence[Mapping[str, Any]] = ()
    """Each change of the policy, by the ids of its passages."""

    @classmethod
    def of(cls, action: Action) -> "Outlook":
        notes = action.outlook.get("notes", {})
        return cls(
            {code.value: notes[code] for code in Code if code in notes},
            tuple(Requirement(**each) for each in action.outlook.get("requirements", ())),
            tuple(action.outlook.get("policy", ())),
        )

    def stored(self) -> dict[str, Any]:
        return asdict(self) if self.notes else {}

    @property
    def mark(self) -> str:
        """An approval names it, to show that it was given with this outlook in view."""
        return digest(self.stored())[:16] if self.notes else ""

    @property
    def obstacles(self) -> dict[str, str]:
        return {code: sentence for code, sentence in self.notes.items() if code in _OBSTACLES}

    @property
    def will_stop(self) -> bool:
        return bool(self.obstacles)

    @property
    def if_approved(self) -> str:
        for code in self.obstacles:
            return _OBSTACLES[code][0]
        return "waits" if self.notes.keys() & _DELAYS.keys() else "runs"

    @property
    def outdates_reasons(self) -> bool:
        """Whether the reasons that the gate gave for making it wait are no longer the whole truth."""
        return bool(self.notes.keys() - {Code.POLICY, Code.PAUSED})

    @property
    def marks(self) -> list[str]:
        """A few words for each change that a row of a list should show, besides `will_stop`."""
        return list(dict.fromkeys(_MARKS[code] for code in self.obstacles or self.notes if code in _MARKS))

    @property
    def told(self) -> str:
        """For the requester."""
        delays = [_DELAYS[code] for code in self.notes if code in _DELAYS]
        return " ".join([_OBSTACLES[code][1] for code in self.obstacles] or delays)

    @property
    def advice(self) -> str:
        if self.if_approved == "stale":
            return "You can withdraw it, and ask again if it is still needed."
        return "You can withdraw it, or ask a member of staff for help."

    @property
    def reason_to_reject(self) -> str:
        again = " Please ask again if it is still needed." if self.if_approved == "stale" else ""
        return f"{self.told}{again}" if self.will_stop else ""
