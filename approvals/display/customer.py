"""An action as a customer is told of it.

Every sentence is one of core/sentences/requests.yaml, or was written for them: a tool's own message, or a reviewer's
question or message. A stored reason or warning that is not picked out here is never shown.
"""

from dataclasses import dataclass
from datetime import datetime

from django.utils.functional import cached_property

from agentdesk.core.plain import OUR_FAULT, PAUSED, SWITCHED_OFF
from agentdesk.core.sentences import say
from approvals.display.outlook import Code, Outlook
from approvals.display.requester import RequesterView
from approvals.models import Action, Status
from approvals.text import wording
from approvals.text.sentences import Kind, Sentence

_NOT_DONE = (Status.FAILED, Status.DENIED, Status.STALE, Status.REJECTED, Status.EXPIRED, Status.CANCELLED)
_CAUTIONS = ("origin", "leaves", "duplicate", "earlier")
_ADVICE: dict[str, str] = {
    Status.AWAITING_REVIEW: "request.advice.wait",
    Status.DRAFTED: "request.advice.wait",
    Status.UNKNOWN: "request.advice.unknown",
    Status.DENIED: "request.advice.help",
    Status.REJECTED: "request.advice.help",
}
# Each stands for the one that has the same effect, and says nothing of rules, rights or policy.
_OUTLOOKS: dict[str, Code] = {
    Code.RIGHTS: Code.CHECKS,
    Code.SETUP: Code.SETUP,
    Code.RECORD: Code.RECORD,
    Code.PASSAGE: Code.SETUP,
    Code.CHECKS: Code.CHECKS,
    Code.RULES: Code.CHECKS,
    Code.PAUSED: Code.PAUSED,
}


def outlook_of(action: Action) -> Outlook:
    codes = [_OUTLOOKS[code] for code in Outlook.of(action).notes if code in _OUTLOOKS]
    return Outlook({code.value: say(f"request.outlook.{code}") for code in codes[:1]})


@dataclass(frozen=True)
class Remark:
    is_question: bool
    text: str
    created_at: datetime


class CustomerView(RequesterView):
    @property
    def title(self) -> str:
        summary = self.view.summary.rstrip(".")
        return say("request.undo_title", summary=summary) if self.action.undoes_id else summary

    @property
    def headline(self) -> str:
        action = self.action
        if self.view.outlook.will_stop:
            return say("request.headline.will_stop")
        if action.undo_status:
            return say(f"request.headline.undo.{action.undo_status}")
        if doubts := self.view.doubt_codes:
            return say("request.headline.late" if "late_reply" in doubts else "request.headline.unverified")
        return say("request.headline.not_done" if action.status in _NOT_DONE else f"request.headline.{action.status}")

    @property
    def explanation(self) -> str:
        action, outlook = self.action, self.view.outlook
        if action.undo_status:
            return say(f"request.undo.{action.undo_status}")
        said = [] if outlook.will_stop else [*self.reasons, *self._awaited]
        return " ".join(filter(None, [*said, *outlook.notes.values()]))

    @property
    def advice(self) -> str:
        action = self.action
        if self.view.doubt_codes or action.is_unreadable:
            return ""
        if action.undoes_id and action.status in _NOT_DONE:
            return say("request.advice.left")
        if self.view.outlook.will_stop:
            return say("request.advice.withdraw")
        if action.is_open and self.remarks and self.remarks[-1].is_question:
            return say("request.advice.question")
        if self.view.may_propose_again:
            return say("request.advice.again")
        return say(_ADVICE[action.status]) if action.status in _ADVICE and not self._was_their_choice else ""

    @cached_property
    def reasons(self) -> list[str]:
        """Why it was not carried out, or may not have been."""
        status = self.action.status
        if status not in (*_NOT_DONE, Status.UNKNOWN, Status.SUPERSEDED) or self.view.doubt_codes:
            return []
        if self._was_their_choice:
            return [say("request.declined")]
        if self.action.is_unreadable:
            return [say("request.no_answer")]
        picked = list(dict.fromkeys(filter(None, (self._reason(Sentence(**each)) for each in self.action.reasons))))
        usual = say(f"request.{status}")
        return [usual, *picked] if status == Status.REJECTED else picked or [usual]

    @property
    def cautions(self) -> list[str]:
        if not self.action.is_open:
            return [*self.doubts, *([say("request.caution.truncated")] if "truncated" in self.action.warnings else [])]
        codes = [code for code in self.action.warnings if code.partition(":")[0] in _CAUTIONS]
        codes = [code for code in codes if code != "duplicate" or self._repeats_their_own]
        return list(map(self._warning, [*codes, *(f"withheld:{name}" for name in self.view.withheld)]))

    @property
    def doubts(self) -> list[str]:
        return [say(f"request.doubt.{code}") for code in self.view.doubt_codes]

    @property
    def reviews_needed(self) -> str:
        if self.action.status == Status.AWAITING_REVIEW:
            return say("request.awaiting_review")
        follows = self.action.status == Status.AWAITING_CONFIRMATION and self.action.requirements
        return say("request.review_follows") if follows else ""

    @cached_property
    def remarks(self) -> list[Remark]:
        """The reviewers' questions and their own answers. What is said once it has ended is between staff."""
        comments, ended = self.action.comments.all(), self.action.finished_at
        said = comments.filter(created_at__lte=ended) if ended else comments
        return [Remark(each.is_question, each.text, each.created_at) for each in said]

    @property
    def _awaited(self) -> list[str]:
        match self.action.status:
            case Status.AWAITING_CONFIRMATION:
                edited = say("request.edited") if self.action.editor_id else ""
                return [edited, say("request.awaiting_confirmation"), self.reviews_needed]
            case Status.DRAFTED:
                return [say("request.drafted")]
            case Status.APPROVED | Status.EXECUTING if self.action.waiting_for:
                return [say("request.delayed")]
        return [self.reviews_needed]

    @property
    def _repeats_their_own(self) -> bool:
        """That someone else has asked for the same is not theirs to know."""
        action = self.action
        return Action.objects.filter(requester=action.requester_id, intent=action.intent).exclude(pk=action.pk).exists()

    def _reason(self, reason: Sentence) -> str:
        match reason.kind:
            case Kind.TOOLS_OWN:
                return self.view.say(reason).plain
            case Kind.FOR_CUSTOMER:
                return say("request.message", message=reason.plain)
            case Kind.NOT_FOUND:
                return say("request.not_found")
        return say("request.unavailable") if reason.plain.startswith((OUR_FAULT, PAUSED, SWITCHED_OFF)) else ""

    def _warning(self, code: str) -> str:
        kind, _, name = code.partition(":")
        schema = wording.field_schema(self.action.tool.parameters if self.action.tool else {}, name)
        return say(f"request.caution.{kind}", field=wording.label(name, schema))
