"""What happened, by ids alone, and the one insert that puts it in the outbox."""

from dataclasses import asdict, dataclass, field
from uuid import uuid4

from django.utils import timezone

from agentdesk.core import outbox
from agentdesk.notifications.models import Kind
from approvals.autonomy.demotion import Alarm
from approvals.gate.events import ActionEvent
from approvals.models import Channel, Status
from retrieval.notices import Notice

CHANNEL = "news"

_KINDS: dict[str, Kind] = {
    Status.AWAITING_CONFIRMATION: Kind.WAITING,
    Status.AWAITING_REVIEW: Kind.WAITING,
    Status.DRAFTED: Kind.WAITING,
    "reminded": Kind.REMINDER,
    "escalated": Kind.ESCALATED,
    "asked": Kind.QUESTION,
    "answered": Kind.QUESTION,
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


def on_action_event(event: ActionEvent) -> None:
    if event.kind in _KINDS and _is_news(event):
        action, actor_id = event.action, event.actor.pk if event.actor else None
        news = News(
            kind=_KINDS[event.kind], action_id=str(action.pk), event=event.kind, status=action.status, actor_id=actor_id
        )
        notify(news)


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
