"""All that an action's page shows beyond the action itself: votes, questions, related actions and the policy."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils.functional import cached_property
from django.utils.text import capfirst

from agentdesk.core import admin_links
from agentdesk.core.errors import Refusal
from agentdesk.core.models import AdminLink, User
from agentdesk.core.values import digest
from approvals.actions.decisions import why_tied
from approvals.console import claims, counted, policy, precedents
from approvals.console.rows import NEVER_LISTED
from approvals.display.cards import Card
from approvals.display.presentation import ActionView, Argument
from approvals.models import Action, Channel, Decision, Status, Verdict
from approvals.models.actions import WAITING
from approvals.policy.reviewers import Standing
from approvals.text import wording
from approvals.text.origins import Origin, Source
from connectors import calls

MOST_RELATED = 8

_ORIGINS = {
    "user": "Typed by a person",
    "caller": "Sent with the request",
    "record": "From a live record",
    "computed": "Worked out",
    "document": "Found only in a document",
    "none": "Written by the agent",
}
_WHERE = {
    "the tool's default": "The usual value",
    "the tool's check against live state": "Checked against the live record",
    "filled in by the server": "Filled in automatically",
    "the playbook": "Set by the playbook",
}
_CHANNELS: dict[str, str] = {
    Channel.CHAT: "in the chat",
    Channel.PLAYBOOK: "in a playbook",
    Channel.API: "from a program",
    Channel.MCP: "from an assistant",
    Channel.CONSOLE: "in the console",
    Channel.SOURCE: "for a document source",
}


@dataclass(frozen=True)
class Remark:
    at: datetime
    author: User
    verb: str
    tone: str
    text: str
    is_void: bool = False
    link: AdminLink | None = None
    """The admin's link by which the author had lately come into their account."""


class ActionDetails:
    def __init__(self, view: ActionView) -> None:
        self.view, self.action, self.viewer = view, view.action, view.viewer

    @property
    def arguments(self) -> list[tuple[Argument, str]]:
        return [(argument, _origin_in_words(argument.origin)) for argument in self.view.arguments]

    @property
    def channel(self) -> str:
        return _CHANNELS[self.action.channel]

    @cached_property
    def is_deciding(self) -> bool:
        """Whether it waits for this viewer's yes or no."""
        return self.may_vote or self.view.may_confirm

    @property
    def reasons_explain_outcome(self) -> bool:
        """For one that is on its way or done, they only say which rules applied."""
        return self.action.status not in (*WAITING, Status.APPROVED, Status.EXECUTING, Status.SUCCEEDED)

    @property
    def precedents(self) -> precedents.Precedents | None:
        return precedents.like(self.view) if self.view.may_review else None

    @property
    def counted(self) -> list[counted.Counted]:
        return counted.of(self.view)

    @property
    def records(self) -> list[Card]:
        return self.view.cards(self.view.after or self.view.state)

    @cached_property
    def votes(self) -> list[Decision]:
        return list(self.action.decisions.select_related("user"))

    @cached_property
    def remarks(self) -> list[Remark]:
        said = [
            Remark(each.created_at, each.author, "asked" if each.is_question else "answered", "", each.text)
            for each in self.action.comments.select_related("author")
        ]
        return sorted([*said, *map(self._remark, self.votes)], key=lambda remark: remark.at)

    @property
    def has_voted(self) -> bool:
        return any(vote.user_id == self.viewer.user.pk for vote in self.votes)

    @property
    def may_vote(self) -> bool:
        return self.view.may_review and not self.has_voted

    @property
    def may_ask(self) -> bool:
        return self.action.is_open and self.viewer.standing.oversees(self.action)

    @property
    def may_answer(self) -> bool:
        return self.view.is_own and self.action.is_open and any(remark.verb == "asked" for remark in self.remarks)

    @cached_property
    def may_write(self) -> bool:
        view = self.view
        return self.may_ask or self.may_answer or view.may_confirm or view.may_resolve or view.may_mark_done

    @property
    def claimed_by(self) -> User | None:
        return claims.holder(self.action)

    @property
    def may_claim(self) -> bool:
        return claims.may_claim(self.view) and not (self.view.may_review and self.has_voted)

    @cached_property
    def passages(self) -> list[policy.Cited]:
        return policy.cited(self.view)

    @property
    def withheld(self) -> int:
        return len(self.view.evidence) - len(self.passages)

    @property
    def has_window(self) -> bool:
        """Whether the record could change between the re-check and the write, unnoticed by the target."""
        tool = self.action.tool
        try:
            return bool(tool and self.action.writes and self.action.lookups and not calls.is_conditional(tool))
        except Refusal:
            return False

    @cached_property
    def plan(self) -> list[ActionView]:
        if self.action.run_id is None:
            return []
        return self._views(self._others().filter(run_id=self.action.run_id).order_by("created_at"))

    @property
    def has_batch(self) -> bool:
        return self.may_vote and any(other.may_review for other in self.plan)

    @cached_property
    def on_same_record(self) -> list[ActionView]:
        if not self.action.records:
            return []
        return self._views(self._others().filter(records__overlap=self.action.records).order_by("-created_at"))

    @cached_property
    def links(self) -> list[tuple[str, ActionView]]:
        action = self.action
        found = [("Undoes", action.undoes), ("Replaces", action.replaces)]
        if not action.is_open:
            found += [("Undo", action.undos.order_by("created_at").last())]
            found += [("Replaced by", action.replacements.order_by("created_at").last())]
        return [(words, self.viewer.view(other)) for words, other in found if other and self.viewer.sees(other)]

    @property
    def marker(self) -> str:
        """Changes whenever an open page should be drawn again."""
        action, holder = self.action, self.claimed_by
        parts = [action.status, action.waiting_for, action.warnings, action.escalated, holder and holder.pk]
        return digest(
            [*parts, len(self.remarks), action.undo_status, len(self.view.shortages), self.view.outlook.mark]
        )[:16]

    @property
    def tie(self) -> str:
        """Why one of its reviewers cannot vote on it, where an admin's link or an embed's secret is the cause."""
        action, standing = self.action, self.viewer.standing
        if action.status != Status.AWAITING_REVIEW or not standing.oversees(action):
            return ""
        return why_tied(action, standing)

    def _others(self) -> QuerySet[Action]:
        rows = self.viewer.actions().select_related(None).select_related("requester").defer(*NEVER_LISTED)
        return rows.exclude(pk=self.action.pk).exclude(risk="read", requirements=[])

    def _views(self, actions: QuerySet[Action]) -> list[ActionView]:
        return [self.viewer.view(action) for action in actions[:MOST_RELATED]]

    def _remark(self, vote: Decision) -> Remark:
        link = next(iter(admin_links.into(vote.user_id, vote.created_at)), None)
        if vote.verdict == Verdict.REJECT:
            verb = "declined" if vote.is_confirmation else "rejected"
            return Remark(vote.created_at, vote.user, verb, "danger", vote.comment, link=link)
        if vote.is_confirmation:
            return Remark(vote.created_at, vote.user, "confirmed", "info", vote.comment, link=link)
        is_void = self.action.status == Status.AWAITING_REVIEW and not Standing.of(vote.user.pk).may_review(self.action)
        return Remark(vote.created_at, vote.user, "approved", "success", vote.comment, is_void, link)


def _origin_in_words(origin: Origin) -> str:
    # A document is not named, since the viewer may have no right to know of it.
    if not origin.where or origin.source == Source.DOCUMENT:
        return _ORIGINS[origin.source]
    if origin.where in _WHERE:
        return _WHERE[origin.where]
    if origin.source == Source.USER:
        return f"From {origin.where}" if origin.where.startswith(("the ", "an ")) else capfirst(origin.where)
    if origin.where.startswith("the ") and origin.source != Source.COMPUTED:
        return f"From {origin.where}"
    read, _, path = origin.where.partition(": ")
    place = wording.label(path or read).lower() if origin.source == Source.RECORD else origin.where
    return f"{_ORIGINS[origin.source]}: {place}"
