"""What a call comes to: a reply, or a failure that says whether the target may have acted."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Claim(StrEnum):
    """What a reply with a success status says became of a write."""

    DONE = "done"
    ACCEPTED = "accepted"
    """It will be done later."""
    UNCLEAR = "unclear"
    """Pending or partial, or not in the shape that the tool expects."""
    ERROR = "error"
    """It reports a failure, or is no result at all. The target may have changed something even so."""
    DECLINED = "declined"
    """The tool's `failed_if` holds."""


@dataclass(frozen=True)
class Reply:
    body: Any
    status: int | None = None
    version: str = ""
    truncated: bool = False
    claim: Claim = Claim.DONE
    doubt: str = ""
    """For people: why the claim is not that it is done."""
    unshaped: Any = None
    """The body before `select`, `map` and `keep`. It tells which record this is, and is never stored or shown."""


class Cause(StrEnum):
    NOT_FOUND = "not_found"
    PRECONDITION = "precondition"
    """The record is no longer at the version that the request named."""
    REFUSED = "refused"
    """Any other definite no."""
    UNAVAILABLE = "unavailable"
    """Never sent, or turned away for now: safe to try again."""
    NOT_CONNECTED = "not_connected"
    """The person must connect their account first."""
    UNCERTAIN = "uncertain"
    """The target may have acted."""


class CallFailed(Exception):
    """The message is for people, and holds neither a credential nor the reply's body."""

    def __init__(
        self, message: str, *, cause: Cause, reply: Reply | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.reply = reply
        self.retry_after = retry_after

    @property
    def may_have_applied(self) -> bool:
        return self.cause is Cause.UNCERTAIN

    @property
    def is_busy(self) -> bool:
        """The target, or our own guard on it, said "not now". That tells nothing about the record."""
        says_when = self.retry_after is not None and self.cause in (Cause.UNAVAILABLE, Cause.REFUSED)
        return says_when or (self.reply is not None and self.reply.status in (425, 429))
