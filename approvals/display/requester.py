"""An action as the chat tells it to the person who asked: what happened to them, and what they can do.

No sentence here says that nothing was changed, since another action of the same turn may have changed something.
"""

import re
from typing import TYPE_CHECKING

from django.utils.functional import cached_property

from agentdesk.core.plain import NO_ANSWER, NOT_ALLOWED, all_plain
from approvals import stops
from approvals.contract.spec import contract_of
from approvals.display.outlook import STOPPED
from approvals.display.shortages import FOR_THE_REQUESTER
from approvals.models import Action, Channel, Decision, Status, Verdict
from approvals.models.actions import UndoStatus
from approvals.text import wording
from approvals.text.sentences import Sentence, blanked

if TYPE_CHECKING:
    from approvals.display.presentation import ActionView

NOT_DONE = "Not carried out"
# A headline, and what follows it where the stored reasons have nothing to tell.
_STATUSES: dict[str, tuple[str, str]] = {
    Status.AWAITING_CONFIRMATION: ("Waiting for you", ""),
    Status.AWAITING_REVIEW: ("Waiting for review", ""),
    Status.DRAFTED: ("Prepared as a draft", ""),
    Status.APPROVED: ("About to run", ""),
    Status.EXECUTING: ("Under way", ""),
    Status.UNKNOWN: ("Not known yet", "It is not known whether this went through."),
    Status.SUCCEEDED: ("Done", ""),
    Status.FAILED: (NOT_DONE, "It did not go through."),
    Status.DENIED: (NOT_DONE, NOT_ALLOWED),
    Status.STALE: (NOT_DONE, "Something that it depends on changed after you asked, so it was stopped."),
    Status.REJECTED: (NOT_DONE, "It was rejected."),
    Status.SUPERSEDED: ("Replaced", "A reviewer edited your request, and the new one takes its place."),
    Status.EXPIRED: (NOT_DONE, "It waited too long, and has expired."),
    Status.CANCELLED: (NOT_DONE, "This request was withdrawn."),
}
_ADVICE: dict[str, str] = {
    Status.AWAITING_REVIEW: "You do not need to do anything, and can withdraw it until then.",
    Status.UNKNOWN: "A person will check, so please do not ask for it again.",
    Status.DENIED: "You can change your request, or ask a member of staff for help.",
}
_UNDOING: dict[str, str] = {
    UndoStatus.UNDER_WAY: "An undo has been asked for, and has not finished yet.",
    UndoStatus.UNDONE: "It has since been undone.",
    UndoStatus.UNVERIFIED: "An undo was sent, but is not verified. Check the record.",
}
# By the code of the stored warning. One that is not here is shown as it is stored.
_WARNINGS = {
    "origin": "You did not give the {argument} yourself. Check that it is right. A reviewer will check it too.",
    "evidence": "The policy that covers this was not found, so a reviewer will decide.",
    "duplicate": "The same request is already waiting, or has just been carried out. Check that you want it twice.",
    "earlier": "An earlier change that this relies on could not be verified. Check it before you confirm.",
    "document_changed": "",
    "document_reread": "",
    "accepted": "It was accepted, but nothing shows yet that it was carried out. Check again later.",
    "contested": "The change is there, but someone else may have made it. Check that it is what you wanted.",
    "readback": "Afterwards, the record was not as expected. Check it, or ask a member of staff to.",
    "unverified": "This outcome could not be verified. Check the record before you rely on it, or ask again.",
    "unread": "The record could not be read afterwards. Check it before you rely on this.",
    "late_reply": "It was first recorded as failed, but it went through. Do not ask for it again.",
}
_FOR_PROGRAMMERS = re.compile(r"[_`{}<>\[\]\\^=|/]|\w:\w|[a-z]\.[a-z]|[a-z][A-Z]|\b[45]\d\d\b|\d\.\d+\.\d|Exception")


def headline_of(action: Action) -> str:
    return UndoStatus(action.undo_status).label if action.undo_status else _STATUSES[action.status][0]


def _rejection(vote: Decision) -> str:
    if vote.is_confirmation:
        return "You declined this request."
    ending = f": “{vote.comment}”" if vote.comment else "."
    return f"{vote.user.display_name} rejected your request{ending}"


class RequesterView:
    """It only words what `view` lets its viewer see. The causes stay in `view.reasons`."""

    def __init__(self, view: "ActionView") -> None:
        self.view, self.action = view, view.action

    @property
    def title(self) -> str:
        return f"{'To undo it: ' if self.action.undoes_id else ''}{self.view.summary.rstrip('.')}"

    @property
    def is_undone(self) -> bool:
        return self.view.is_undone

    @property
    def tone(self) -> str:
        if self.view.outlook.will_stop or self.view.shortages:
            return "warning"
        return "" if self._was_their_choice else self.view.tone

    @property
    def headline(self) -> str:
        if self.view.outlook.will_stop:
            return STOPPED
        return self.view.status if self.view.doubts else headline_of(self.action)

    @property
    def explanation(self) -> str:
        """Why it stands so, and what it waits for."""
        if self.action.undo_status:
            return f"It was carried out. {_UNDOING[self.action.undo_status]}"
        if self.action.status == Status.SUCCEEDED or "late_reply" in self.action.warnings:
            return ""
        if self.action.status in (Status.APPROVED, Status.EXECUTING):
            return self._delay
        if self.view.outlook.will_stop:
            return f"It cannot be carried out as it stands. {self.view.outlook.told}"
        return " ".join(filter(None, [*self.reasons, *self._awaited, self.view.outlook.told]))

    @property
    def advice(self) -> str:
        action = self.action
        if action.undoes_id and self.headline == NOT_DONE:
            return "The earlier change was left as it is."
        if action.is_unreadable or self.view.doubts or (action.channel == Channel.PLAYBOOK and not action.is_open):
            return ""
        if self.view.outlook.will_stop:
            return self.view.outlook.advice
        if self.view.may_propose_again:
            return "You can ask for it again."
        if action.status == Status.REJECTED and not self._was_their_choice:
            return "You can make a new request, or ask them about it."
        return _ADVICE.get(action.status, "")

    @property
    def outcome(self) -> str:
        """What has become of it. Unlike advice, this stays true when it is stored."""
        return " ".join(filter(None, [f"{self.headline}.", self.explanation, *self.doubts]))

    @property
    def standing(self) -> str:
        return f"{self.outcome} {self.advice}".strip()

    @cached_property
    def reasons(self) -> list[str]:
        told = all_plain(self.view.reasons) or self._from_its_rows() or [_STATUSES[self.action.status][1]]
        # Another system's refusal is often the best explanation there is, and as often a stack trace.
        was_sent = self.action.status in (Status.FAILED, Status.UNKNOWN)
        complaint = wording.complaint_in(self.view.result) if was_sent else ""
        return (
            [*told, f"The reply to it was: “{complaint}”"]
            if complaint and not _FOR_PROGRAMMERS.search(complaint)
            else told
        )

    @property
    def cautions(self) -> list[str]:
        """What to check while it is open, and afterwards what is in doubt."""
        if not self.action.is_open:
            return self.doubts
        return list(filter(None, [*map(self._warning, self.action.warnings), *self.view.withheld_notes]))

    @property
    def doubts(self) -> list[str]:
        return [self._warning(code) for code, text in self.action.warnings.items() if text in self.view.doubts]

    @property
    def reviews_needed(self) -> str:
        return self.view.waiting_for.replace("_", " ")

    @property
    def shortage(self) -> str:
        return FOR_THE_REQUESTER if self.view.shortages else ""

    @property
    def _awaited(self) -> list[str]:
        match self.action.status:
            case Status.AWAITING_CONFIRMATION:
                edited = "A reviewer edited your request." if self.action.editor_id else ""
                return [edited, "Nothing happens until you confirm.", self.reviews_needed, self.shortage]
            case Status.AWAITING_REVIEW:
                return [self.reviews_needed, self.shortage]
            case Status.DRAFTED:
                return ["It will not happen by itself. Once a person has carried it out, it can be marked as done."]
        return []

    @property
    def _delay(self) -> str:
        action = self.action
        if not action.waiting_for:
            return ""
        if (
            action.status == Status.APPROVED
            and action.tool
            and stops.reason(tool=action.tool, agent_name=action.agent_name)
        ):
            return "It is paused for now, and goes ahead by itself when the pause ends. You can still withdraw it."
        return "It is taking longer than usual, and goes on by itself. You do not need to ask again."

    @cached_property
    def _was_their_choice(self) -> bool:
        declined = self.action.decisions.filter(is_confirmation=True, verdict=Verdict.REJECT)
        return self.action.status == Status.REJECTED and declined.exists()

    def _warning(self, code: str) -> str:
        kind, _, name = code.partition(":")
        if kind not in _WARNINGS:
            return str(self.action.warnings[code]).replace("_", " ")
        schema = wording.field_schema(self.action.tool.parameters if self.action.tool else {}, name)
        return _WARNINGS[kind].format(argument=f"“{wording.label(name, schema)}”")

    def _from_its_rows(self) -> list[str]:
        """For reasons that have no plain wording: the vote that ended it, or those that are an admin's messages."""
        action = self.action
        if action.status == Status.REJECTED:
            return list(map(_rejection, action.decisions.filter(verdict=Verdict.REJECT).select_related("user")))
        if action.status != Status.DENIED or action.tool is None:
            return []
        if action.is_unreadable:
            return [NO_ANSWER]
        messages = {blanked(check.message) for check in contract_of(action.tool).requires if check.message}
        stored = zip(action.reasons, self.view.reasons, strict=True)
        return [said for reason, said in stored if Sentence(**reason).public in messages]
