"""An action as one person may see it. Pages, the API and notifications all show this, and never the row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.timesince import timesince

from agentdesk.core import expressions, money
from agentdesk.core.models import User
from agentdesk.core.plain import Explained
from agentdesk.core.sentences import fixed
from agentdesk.core.specs import duration
from approvals.contract.facts import expand
from approvals.contract.spec import Undo, contract_of
from approvals.display import customer, edits, shortages, undoing
from approvals.display.cards import Card, compared, in_words
from approvals.display.clearance import Clearance
from approvals.display.outlook import Outlook
from approvals.display.requester import RequesterView
from approvals.display.shortages import ShortageView
from approvals.display.visibility import Visibility
from approvals.models import Action, Status
from approvals.models.actions import RETRIABLE, UNSENT, WAITING, UndoStatus
from approvals.policy import reviewers
from approvals.text import wording
from approvals.text.masking import MASK, scrub
from approvals.text.origins import Origin, Source
from approvals.text.sentences import ERASED, Sentence
from connectors import amounts, replies
from retrieval.citations import Shown, show

OUTCOMES: dict[str, tuple[str, str]] = {
    Status.AWAITING_CONFIRMATION: ("info", "Waiting for the requester to confirm."),
    Status.AWAITING_REVIEW: ("info", "Waiting for review."),
    Status.DRAFTED: ("info", "Prepared as a draft, for a person to carry out."),
    Status.APPROVED: ("info", "Approved, and about to run."),
    Status.EXECUTING: ("info", "Running."),
    Status.UNKNOWN: ("warning", "It is not known whether this was applied. A person must check."),
    Status.SUCCEEDED: ("success", "Done."),
    Status.FAILED: ("danger", "It failed, and nothing was changed."),
    Status.DENIED: ("danger", "Denied. Nothing was changed."),
    Status.STALE: ("warning", "Stopped as stale. Nothing was changed."),
    Status.REJECTED: ("danger", "Rejected. Nothing was changed."),
    Status.SUPERSEDED: ("", "Replaced by a reviewer's edit."),
    Status.EXPIRED: ("", "Expired. Nothing was changed."),
    Status.CANCELLED: ("", "Cancelled. Nothing was changed."),
}
# A status, and a warning that changes what it means. The first that applies is shown.
_DOUBTED: dict[tuple[str, str], tuple[str, str]] = {
    (Status.SUCCEEDED, "accepted"): ("Accepted, not verified", "It was accepted, not verified."),
    (Status.SUCCEEDED, "unverified"): ("Done, not verified", "It is recorded as done, but not verified."),
    (Status.SUCCEEDED, "readback"): ("Not as predicted", "It was sent, but is not verified."),
    (Status.SUCCEEDED, "contested"): ("Done, not verified", "The change is there, but is not verified as this one."),
    (Status.SUCCEEDED, "unread"): ("Done, not verified", "It is recorded as done, but not verified."),
    (Status.FAILED, "unverified"): ("Failed, not verified", "It is recorded as not applied, but that is not verified."),
}
_UNDOING: dict[str, tuple[str, str]] = {
    UndoStatus.UNDER_WAY: ("info", "It was done, and is being undone."),
    UndoStatus.UNDONE: ("", "It was done, and has since been undone."),
    UndoStatus.UNVERIFIED: ("warning", "It was done. Its undo was sent, but is not verified."),
}
NO_UNDO = Explained("This action declares no undo.", fixed("request.refused.no_undo"))
ALREADY_UNDONE = Explained("This action already has an undo.", fixed("request.refused.undone"))


def doubts_about(action: Action) -> list[str]:
    """The warnings about its outcome, which stand wherever that is reported. They hold no state."""
    return [action.warnings[code] for code in _doubt_codes(action)]


def _doubt_codes(action: Action) -> list[str]:
    return [code for code in action.warnings if (action.status, code) in _DOUBTED or code == "late_reply"]


@dataclass(frozen=True)
class Argument:
    name: str
    label: str
    text: str
    origin: Origin


@dataclass(frozen=True)
class Change:
    path: str
    label: str
    before: str
    after: str


class Viewer(Visibility):
    """One person, looking at actions. Make one per request."""

    @cached_property
    def clearance(self) -> Clearance:
        return Clearance(self)

    @cached_property
    def without_audit(self) -> "Viewer":
        """The same person, less their audit grants."""
        viewer = Viewer(self.user)
        viewer.audited_ids = frozenset()
        return viewer

    def view(self, action: Action) -> "ActionView":
        return (CustomersAction if self.user.is_customer else ActionView)(action, self)


class ActionView:
    """Each part is worked out when first used, so a list pays only for what it shows."""

    def __init__(self, action: Action, viewer: Viewer) -> None:
        self.action = action
        self.viewer = viewer
        self.is_own = action.requester_id == viewer.user.pk
        self.tone, self._outcome = OUTCOMES[action.status]
        self.status = action.get_status_display().capitalize()
        if doubted := [
            words for (of, key), words in _DOUBTED.items() if of == action.status and key in action.warnings
        ]:
            self.tone, (self.status, self._outcome) = "warning", doubted[0]
        if "late_reply" in action.warnings:
            self.status = "Applied after all"
            self._outcome = "It was recorded as failed, but it was applied after all."
        if action.undo_status:
            self.status, (self.tone, self._outcome) = UndoStatus(action.undo_status).label, _UNDOING[action.undo_status]

    @property
    def outcome(self) -> str:
        return self._outcome

    @cached_property
    def state(self) -> dict[str, Any]:
        readable = self.viewer.readable_state(self.action)
        names = [lookup["name"] for lookup in self.action.lookups]
        return {name: self.action.state[name] for name in names if name in readable}

    @cached_property
    def sees_state(self) -> bool:
        return len(self.state) == len(self.action.lookups)

    @cached_property
    def sees_result(self) -> bool:
        return self.viewer.clearance.sees_result(self.action)

    @cached_property
    def _acting(self) -> "ActionView | None":
        """What they would see with no audit grant. That grant is for reading, and lets them do nothing."""
        if not self.viewer.audits(self.action):
            return self
        viewer = self.viewer.without_audit
        return viewer.view(self.action) if viewer.sees(self.action) else None

    @property
    def may_read_live(self) -> bool:
        """Whether its records may be read again for them, as they are now."""
        return self._acting is not None and self._acting.sees_state

    @cached_property
    def sees_exchange(self) -> bool:
        """What was sent, and what came back. A stale undo's differences are in the original's records."""
        return self.sees_state and self.sees_result and bool(self.raw_differences) == bool(self.action.differences)

    @cached_property
    def attempts(self) -> list[dict[str, Any]]:
        """Each time that it was sent."""
        return [
            {
                **{name: getattr(each, name) for name in ("number", "started_at", "outcome", "status_code")},
                "request": scrub(each.shown_request, self.withheld) if self.sees_exchange else None,
                "reply": scrub(each.reply, self.withheld) if self.sees_exchange else None,
                "withheld": not self.sees_exchange,
            }
            for each in (self.action.attempts.all() if self.action.status not in WAITING else ())
        ]

    @property
    def missing_grant(self) -> str:
        """For an auditor: the grant that would show the records, the request and the reply."""
        action, viewer = self.action, self.viewer
        if self.is_own or action.tool_id is None or action._state.adding or viewer.reads_as_reviewer(action):
            return ""
        return wording.grant_to_audit(action.tool_name) if viewer.user.may_audit else ""

    @property
    def result(self) -> Any:
        return scrub(self.action.result, self.withheld) if self.action.result is not None and self.sees_result else None

    @cached_property
    def withheld(self) -> dict[str, Any]:
        """The arguments that repeat something that the viewer may not read. They are masked wherever they occur."""
        action = self.action
        if not any(origin.get("carries") for origin in action.origins.values()):
            return {}
        names = self.viewer.clearance.withheld(action.origins, action, to_review=self.viewer.reads_as_reviewer(action))
        return {name: value for name, value in action.arguments.items() if name in names}

    @property
    def raw_arguments(self) -> dict[str, Any]:
        return {**self.action.arguments, **dict.fromkeys(self.withheld, MASK)}

    @property
    def after(self) -> dict[str, Any]:
        after = scrub(self.action.after or {}, self.withheld)
        return {name: record for name, record in after.items() if name in self.state}

    @property
    def summary(self) -> str:
        if self.withheld:  # The stored one may hold the start of a long text, which masking would not find.
            parameters = amounts.schema_of(self.action.tool) if self.action.tool else {}
            shown = {name: value for name, value in self.action.arguments.items() if name not in self.withheld}
            return wording.default_summary(self.action.tool_title, shown, parameters, self.action.state)
        return self.say(Sentence(**self.action.summary).for_everyone())

    @property
    def reasons(self) -> list[str]:
        if self.action.status in WAITING and self.outlook.outdates_reasons:
            return [Explained(each) for each in self.outlook.notes.values()]
        refusal = wording.complaint_in(self.result) if self.action.status in (Status.FAILED, Status.UNKNOWN) else ""
        return [
            *(self.say(Sentence(**each)) for each in self.action.reasons),
            *([Explained(f"The target said: “{refusal}”")] if refusal else []),
        ]

    @property
    def warnings(self) -> list[str]:
        return [*self.action.warnings.values(), *self.withheld_notes]

    @property
    def withheld_notes(self) -> list[str]:
        return [
            f"“{wording.label(name)}” is withheld: it repeats something that you may not read."
            for name in self.withheld
        ]

    @property
    def doubts(self) -> list[str]:
        return doubts_about(self.action)

    @property
    def doubt_codes(self) -> list[str]:
        return _doubt_codes(self.action)

    @property
    def is_unchecked(self) -> bool:
        """A write that declares no state. Say "not checked against live state" wherever it is shown."""
        return self.action.writes and not self.action.lookups and bool(self.action.binding)

    @property
    def arguments(self) -> list[Argument]:
        action = self.action
        parameters = amounts.schema_of(action.tool) if action.tool else {}
        rows = []
        for name in wording.in_schema_order(action.arguments, parameters):
            schema = wording.field_schema(parameters, name)
            origin = Origin(**action.origins[name]) if name in action.origins else Origin(Source.NONE)
            if name in self.withheld:
                rows.append(Argument(name, wording.label(name, schema), "Withheld", origin))
                continue
            rows.append(
                Argument(
                    name,
                    wording.label(name, schema),
                    wording.show_argument(name, action.arguments, parameters, action.state),
                    origin,
                )
            )
        return rows

    @cached_property
    def currency(self) -> str:
        """That of the amounts which do not say their own."""
        action = self.action
        return amounts.currency_of(
            amounts.schema_of(action.tool) if action.tool else {}, action.arguments, action.state
        )

    @cached_property
    def shape(self) -> replies.Shape:
        """That of its state, which says what is an amount or a time."""
        reads = contract_of(self.action.tool).state if self.action.tool else {}
        return {"properties": {name: replies.shape_named(read.tool) for name, read in reads.items()}}

    def cards(self, state: Mapping[str, Any]) -> list[Card]:
        """The records as they are in this state, with what has changed since the proposal marked."""
        return compared(state, self.state, self.currency, self.shape)

    def change(self, path: str, before: Any, after: Any) -> Change:
        currency = money.stated_at(self.action.state, path) or self.currency
        shown = (
            in_words(path, wording.show(path, value, replies.at(self.shape, path), currency))
            for value in (before, after)
        )
        return Change(path, wording.label(path), *shown)

    @property
    def raw_changes(self) -> dict[str, Any]:
        # A predicted value may be worked out from any of the state, so it needs all of it.
        return dict(scrub(self.action.changes, self.withheld)) if self.action.changes and self.sees_state else {}

    @property
    def changes(self) -> list[Change]:
        return [self.change(path, change["before"], change["after"]) for path, change in self.raw_changes.items()]

    @cached_property
    def raw_differences(self) -> list[dict[str, Any]]:
        return self._if_readable(self.action.differences)

    def _if_readable(self, differences: list[dict[str, Any]]) -> list[dict[str, Any]]:
        original = self.action.undoes if differences else None
        if differences and self.sees_state and (original is None or self.viewer.view(original).sees_state):
            return list(scrub(differences, self.withheld))
        return []

    @property
    def differences(self) -> list[Change]:
        """Then and now, for a stale action. Predicted and found, for one that was sent."""
        return [self.change(**difference) for difference in self.raw_differences]

    @property
    def was_read_back(self) -> bool:
        return self.action.status in (Status.SUCCEEDED, Status.UNKNOWN)

    @cached_property
    def evidence(self) -> list[Shown]:
        return show(viewer=self.viewer.user, passage_ids=self.action.passage_ids) if self.action.passage_ids else []

    @cached_property
    def waiting_for(self) -> str:
        action = self.action
        if action.status not in WAITING:
            return action.waiting_for
        return "" if self.outlook.will_stop else self.approvals_needed

    @cached_property
    def approvals_needed(self) -> str:
        """By the rules that it was proposed under and by those of today, since it has to satisfy both."""
        action = self.action
        review_follows = action.status == Status.AWAITING_CONFIRMATION
        wanted = [*reviewers.requirements_of(action), *self.outlook.requirements]
        if not wanted:
            return ""
        lacking = reviewers.shortfall(action, wanted)
        usual = reviewers.usual_groups(action.tool_id)
        counts: dict[str, int] = {}
        for each, count in lacking:
            people = " or ".join(each.groups or usual) or "its reviewers"
            counts[people] = max(count, counts.get(people, 0))
        parts = [f"{count} approval{pluralize(count)} from {people}" for people, count in counts.items()]
        opening = "Once it is confirmed, it also needs" if review_follows else "It needs"
        return f"{opening} {' and '.join(parts)}." if parts else ""

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook.of(self.action)

    @property
    def raw_drift(self) -> list[dict[str, Any]]:
        """How its records differed when they were last read, while it waits."""
        return self._if_readable(self.action.last_read.get("differences", []))

    @property
    def drift(self) -> list[Change]:
        return [self.change(**difference) for difference in self.raw_drift]

    @cached_property
    def shortages(self) -> list[ShortageView]:
        return [ShortageView(each, self.action) for each in shortages.of(self.action, self.viewer.people_in)]

    @cached_property
    def edits(self) -> list[edits.Edit]:
        return edits.leading_to(self)

    @cached_property
    def told(self) -> RequesterView:
        return RequesterView(self)

    @property
    def standing(self) -> str:
        """What has become of it and what it waits for, as a chat tells its requester."""
        return self.told.standing

    @cached_property
    def declared_undo(self) -> Undo | None:
        return contract_of(self.action.tool).undo if self.action.tool else None

    @property
    def is_undone(self) -> bool:
        return self.action.undo_status in (UndoStatus.UNDONE, UndoStatus.UNVERIFIED)

    @property
    def undo_period(self) -> str:
        start, within = self.action.created_at, self.declared_undo and self.declared_undo.within
        return timesince(start, start + duration(within)) if within else ""

    @property
    def undo_deadline(self) -> datetime | None:
        start, within = self.action.finished_at, self.declared_undo and self.declared_undo.within
        return start + duration(within) if start and within else None

    @property
    def has_no_undo(self) -> bool:
        return self.declared_undo is None or self.action.agent_id is None or self.action.summary == ERASED

    @cached_property
    def undo_obstacle(self) -> str:
        """Why it cannot be undone now, or "" when an undo can be proposed."""
        action, declared = self.action, self.declared_undo
        if declared is None or self.has_no_undo:
            return NO_UNDO
        if action.status != Status.SUCCEEDED or action.finished_at is None:
            return Explained("Only an action that succeeded can be undone.", fixed("request.refused.not_done"))
        if self.undo_deadline and timezone.now() > self.undo_deadline:
            cause = f"It could be undone for {declared.within}, and that time has passed."
            return Explained(cause, fixed("request.refused.too_late_to_undo"))
        return ALREADY_UNDONE if action.undo_status else ""

    @property
    def sees_undo_arguments(self) -> bool:
        """They are built from the result and often from the state, and would show both to whoever undoes it."""
        if self.action.tool is None or self.declared_undo is None or (acting := self._acting) is None:
            return False
        sources = expand(contract_of(self.action.tool), expressions.sources(self.declared_undo.arguments))
        uses_state = any({"state", "after"} & expressions.variables(source) for source in sources)
        return (self.is_own or acting.sees_result) and (acting.sees_state or not uses_state)

    @cached_property
    def undo_refusal(self) -> str:
        return undoing.refusal(self)

    @cached_property
    def undoers(self) -> list[User]:
        return undoing.who_may(self)

    @property
    def may_undo(self) -> bool:
        return not (self.undo_obstacle or self.undo_refusal)

    @cached_property
    def asked_for_undo_at(self) -> datetime | None:
        """Nothing else can be said on an action that has finished."""
        since, said = self.action.finished_at, self.action.comments.filter(author=self.viewer.user).last()
        return said.created_at if since and said and said.created_at > since else None

    @property
    def may_ask_for_undo(self) -> bool:
        """With nobody who may undo it, the admins are asked."""
        if self.viewer.user.is_admin:
            return bool(self.undoers)
        return self.is_own or self.viewer.standing.oversees(self.action)

    @property
    def may_confirm(self) -> bool:
        return self.is_own and self.action.status == Status.AWAITING_CONFIRMATION

    @property
    def may_review(self) -> bool:
        """Approve, reject or edit."""
        return self.action.status == Status.AWAITING_REVIEW and self.viewer.standing.may_review(self.action)

    @property
    def may_cancel(self) -> bool:
        return self.action.status in UNSENT and (self.is_own or self.viewer.user.is_admin)

    @property
    def may_resolve(self) -> bool:
        return self.action.status == Status.UNKNOWN and self.viewer.resolves(self.action)

    @property
    def may_mark_done(self) -> bool:
        return self.action.status == Status.DRAFTED and self.viewer.carries_out(self.action)

    @cached_property
    def retry_obstacle(self) -> str:
        """Why it cannot be proposed again, or "" when it can."""
        action = self.action
        if action.status not in RETRIABLE:
            cause = f"An action that is {action.get_status_display().lower()} cannot be proposed again."
            return Explained(cause, fixed("request.refused.not_again"))
        if "late_reply" in action.warnings:
            return Explained(action.warnings["late_reply"], fixed("request.refused.went_through"))
        if action.successor():
            return fixed("request.refused.repeated")
        return self.viewer.view(action.undoes).undo_obstacle if action.undoes else ""

    @property
    def may_propose_again(self) -> bool:
        return self.is_own and self.action.tool_id is not None and not self.retry_obstacle

    def say(self, line: Sentence) -> Explained:
        said = line.whole if not line.redacted or self.sees_state else line.public
        return Explained(scrub(said, self.withheld), scrub(said.plain, self.withheld))


class CustomersAction(ActionView):
    """A customer's own action. Whatever has staff's words in it is put in theirs, or left out.

    Their model is told of it through this too, so no caller has to ask who is looking.
    """

    def __init__(self, action: Action, viewer: Viewer) -> None:
        super().__init__(action, viewer)
        self.outlook, self.told = customer.outlook_of(action), customer.CustomerView(self)
        self.attempts, self.edits, self.shortages, self.raw_differences = [], [], [], []
        self.status = self.told.headline
        self.waiting_for = self.approvals_needed = self.told.reviews_needed

    @property
    def outcome(self) -> str:
        return self.told.outcome

    @property
    def reasons(self) -> list[str]:
        return self.told.reasons

    @property
    def warnings(self) -> list[str]:
        return self.told.cautions

    @property
    def doubts(self) -> list[str]:
        return self.told.doubts

    @property
    def result(self) -> Any:
        """Only what they looked up. A write's reply and a refusal are another system's words to us."""
        return None if self.action.writes or self.action.status != Status.SUCCEEDED else super().result

    @property
    def arguments(self) -> list[Argument]:
        bound = contract_of(self.action.tool).bind if self.action.tool else {}
        given = (each for each in super().arguments if each.name not in bound)
        return [
            replace(each, origin=Origin(each.origin.source), text=MASK if each.name in self.withheld else each.text)
            for each in given
        ]

    @cached_property
    def evidence(self) -> list[Shown]:
        return [each for each in super().evidence if not each.withheld]

    @property
    def raw_drift(self) -> list[dict[str, Any]]:
        return []

    @property
    def may_ask_for_undo(self) -> bool:
        return False
