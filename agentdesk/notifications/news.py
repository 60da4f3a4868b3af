"""What happened, by ids alone, and the one insert that puts it in the outbox."""

from dataclasses import asdict, dataclass, field
from uuid import uuid4

from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from agentdesk.core import outbox
from agentdesk.notifications.models import Kind
from approvals.actions.staffing import Backlog, Stuck
from approvals.autonomy.demotion import Alarm
from approvals.display.presentation import doubts_about
from approvals.gate.events import ActionEvent
from approvals.models import Action, Channel, Status
from approvals.models.actions import WAITING
from retrieval.notices import Notice

CHANNEL = "news"
SENT_BACK, UNVERIFIED = "sent_back", "unverified"
STUCK, BACKLOG = "stuck", "backlog"
MOST_NAMED = 3

_KINDS: dict[str, Kind] = {
    Status.AWAITING_CONFIRMATION: Kind.WAITING,
    Status.AWAITING_REVIEW: Kind.WAITING,
    Status.DRAFTED: Kind.WAITING,
    "reminded": Kind.REMINDER,
    "escalated": Kind.ESCALATED,
    "asked": Kind.QUESTION,
    "answered": Kind.QUESTION,
    "undo_asked": Kind.QUESTION,
    "undone": Kind.DECIDED,
    "undone_but_not_verified": Kind.DECIDED,
    Status.APPROVED: Kind.DECIDED,
    Status.REJECTED: Kind.DECIDED,
    Status.SUPERSEDED: Kind.DECIDED,
    Status.CANCELLED: Kind.DECIDED,
    Status.EXPIRED: Kind.DECIDED,
    Status.SUCCEEDED: Kind.DECIDED,
    Status.FAILED: Kind.FAILED,
    Status.STALE: Kind.FAILED,
    Status.DENIED: Kind.FAILED,
    "flagged": Kind.FAILED,
    Status.UNKNOWN: Kind.UNKNOWN,
}

_LISTS = {Status.AWAITING_REVIEW: "console:inbox", Status.UNKNOWN: "console:unknown", Status.DRAFTED: "console:drafts"}


@dataclass(frozen=True, kw_only=True)
class News:
    kind: Kind | str
    id: str = field(default_factory=lambda: uuid4().hex)
    at: str = field(default_factory=lambda: timezone.now().isoformat())

    # About an action:
    action_id: str | None = None
    event: str = ""
    status: str = ""
    actor_id: int | None = None

    # A notice:
    title: str = ""
    text: str = ""
    path: str = ""
    groups: list[str] = field(default_factory=list)
    user_id: int | None = None
    """A notice is for this person, or for these groups, or else for the admins."""
    about: list[str] = field(default_factory=list)
    """Some of the actions that it is about."""


def notify(news: News) -> None:
    """Call it in the transaction of the change."""
    outbox.post(CHANNEL, asdict(news))


def notify_admins(*, title: str, text: str = "", path: str = "") -> None:
    """Tell every admin. Call it in the transaction of the change. `path` is a page of ours, such as "/admin/".

    Shared endpoints get the title too, so keep live state and documents' text out of it.
    """
    notify(News(kind=Kind.NOTICE, title=title, text=text, path=path))


def pass_on(notice: Alarm | Notice) -> None:
    """Incidents, demotions, failing sources and documents that were restricted as a precaution reach the admins."""
    notify_admins(title=notice.title, text=notice.text, path=notice.path)


def on_stuck(stuck: Stuck) -> None:
    count = len(stuck.actions)
    title = f"Too few people can approve {'a request' if count == 1 else f'{count} requests'}"
    text = f"{stuck.remedy}, or {pluralize(count, 'it,they')} may expire undecided."
    notify(News(kind=Kind.NOTICE, event=STUCK, title=title, text=text, path=stuck.path, about=_some(stuck.actions)))


def on_backlog(backlog: Backlog) -> None:
    actions, count = backlog.actions, len(backlog.actions)
    statuses = {action.status for action in actions}
    page = next(page for status, page in _LISTS.items() if status in statuses)
    news = News(
        kind=Kind.WAITING,
        event=BACKLOG,
        title="A request already waits for you" if count == 1 else f"{count} requests already wait for you",
        text=f"You have become one of {pluralize(count, 'its,their')} reviewers.",
        path=reverse("console:action", args=[actions[0].pk]) if count == 1 else reverse(page),
        user_id=backlog.user_id,
        about=_some(actions),
    )
    notify(news)


def _some(actions: list[Action]) -> list[str]:
    return [action.key for action in actions[:MOST_NAMED]]


def on_action_event(event: ActionEvent) -> None:
    if event.kind in _KINDS and _is_news(event):
        action, actor_id = event.action, event.actor.pk if event.actor else None
        news = News(
            kind=_KINDS[event.kind], action_id=str(action.pk), event=event.kind, status=action.status, actor_id=actor_id
        )
        notify(news)
    if turn := _turn_after_approval(event):
        notify(News(kind=Kind.FAILED, action_id=event.action.key, event=turn, status=event.action.status))


def _turn_after_approval(event: ActionEvent) -> str:
    """What only those who approved it still have to hear. They hear of its other endings with the requester."""
    action = event.action
    if action.approved_at is None or not action.requirements:
        return ""
    if event.kind in WAITING and event.actor is None:
        return SENT_BACK
    is_in_doubt = event.kind == Status.SUCCEEDED and doubts_about(action) and "readback" not in action.warnings
    return UNVERIFIED if is_in_doubt else ""


def _is_news(event: ActionEvent) -> bool:
    """Not what the requester has just done or been shown, unless reviewers have a part in it."""
    action = event.action
    by_requester = event.actor is not None and event.actor.pk == action.requester_id
    if event.kind == Status.AWAITING_CONFIRMATION:
        return not by_requester or action.channel not in (Channel.CHAT, Channel.CONSOLE)
    if event.kind == Status.SUCCEEDED:
        return event.actor is not None and (not by_requester or action.effect == "draft")
    if _KINDS[event.kind] == Kind.DECIDED:
        return not by_requester or bool(action.requirements) or action.effect == "draft"
    return _KINDS[event.kind] != Kind.FAILED or not by_requester
