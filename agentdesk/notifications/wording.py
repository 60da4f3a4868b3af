"""A notification in words, for one reader, under the rights that they have at this moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.conf import settings
from django.urls import reverse
from django.utils.text import Truncator

from agentdesk.core.models import User
from agentdesk.notifications import fanout
from agentdesk.notifications.news import SENT_BACK, STUCK, UNVERIFIED, News
from approvals.display.presentation import ActionView, Viewer
from approvals.gate.rewording import why_it_stopped
from approvals.models import Action, Status
from approvals.text.wording import label

_HEADLINES: dict[str, str] = {
    Status.AWAITING_CONFIRMATION: "To confirm",
    Status.AWAITING_REVIEW: "To review",
    Status.DRAFTED: "To carry out",
    "reminded": "Still waiting",
    "asked": "A question",
    "undo_asked": "Please undo",
    Status.SUPERSEDED: "Edited",
    Status.SUCCEEDED: "Done",
    Status.STALE: "Stopped as stale",
    SENT_BACK: "Approved, but waiting again",
    UNVERIFIED: "Not verified",
    "flagged": "Check the record",
    Status.UNKNOWN: "Outcome unknown",
}


@dataclass(frozen=True)
class Words:
    title: str
    """One line."""
    text: str
    path: str
    about: Sequence[ActionView] = ()
    """The actions that a notice names."""

    @property
    def url(self) -> str:
        return f"{settings.PUBLIC_URL}{self.path}"


def for_reader(news: News, action: Action | None, viewer: Viewer) -> Words | None:
    """None when they may not see it."""
    if action is None:
        is_addressed = bool(news.groups or news.user_id)
        may_read = viewer.user.pk in fanout.of_notice(news) if is_addressed else viewer.user.is_admin
        return _notice_for(news, viewer) if may_read or news.event == "test" else None
    if not viewer.sees(action):
        return None
    view = viewer.view(action)
    if news.event == "undo_asked":
        return _about(news, action, view.summary, _plea(news, view))
    if view.is_own:
        return _for_requester(news, view)
    lines = [f"Requested by {action.requester.display_name}."]
    if news.status == action.status and news.event in (Status.STALE, Status.DENIED, SENT_BACK):
        lines += ["What you approved has not been carried out.", why_it_stopped(action)]
    elif news.status == action.status:
        lines += [*view.warnings, *view.reasons, _edit(action)] if news.event not in ("asked", "answered") else []
    else:
        lines.append(f"Since then: {view.outcome}")
    return _about(news, action, view.summary, Truncator(" ".join(filter(None, lines))).chars(1000))


def _notice_for(news: News, viewer: Viewer) -> Words:
    views = [viewer.view(each) for each in viewer.actions().filter(pk__in=news.about).order_by("created_at")]
    is_mended = news.event == STUCK and not any(view.shortages for view in views)
    return replace(_notice(news, "Since then, this has been settled." if is_mended else news.text), about=views)


def _plea(news: News, view: ActionView) -> str:
    if view.action.undo_status:
        return f"Since then: {view.outcome}"
    said = view.action.comments.filter(author=news.actor_id, created_at__lte=news.at).select_related("author").last()
    words = f"{said.author.display_name} asks: “{Truncator(said.text).chars(900)}”" if said else ""
    return words if view.undoers else f"{words} Nobody who can see it has the right to."


def _edit(action: Action) -> str:
    return f"The reason for the edit: “{action.edit_reason}”" if action.edit_reason and action.is_open else ""


def _for_requester(news: News, view: ActionView) -> Words:
    """In the chat's words."""
    action, told = view.action, view.told
    if news.status != action.status:
        return _about(news, action, view.summary, f"Since then: {told.outcome}")
    lines = [] if news.event in ("asked", "answered") else [told.explanation, *told.cautions, told.advice]
    lines.append(_edit(action) if news.event == Status.AWAITING_CONFIRMATION else "")
    words = _about(news, action, view.summary, Truncator(" ".join(filter(None, lines))).chars(1000))
    has_ended = news.event == action.status and not action.is_open
    return replace(words, title=_one_line(f"{told.headline}: {view.summary}")) if has_ended else words


def for_sending(news: News, user: User | None) -> tuple[Words, Action | None] | None:
    """For a person, or else for a shared endpoint. Nobody knows who reads that, so it learns only the tool."""
    action = Action.objects.select_related("requester").filter(pk=news.action_id).first() if news.action_id else None
    if (news.action_id and action is None) or (action and fanout.is_outdated(news, action)):
        return None
    if user is not None:
        words = for_reader(news, action, Viewer(user))
        return (words, action) if words else None
    return _about(news, action, action.tool_title, "") if action else _notice(news, ""), action


def _about(news: News, action: Action, subject: str, text: str) -> Words:
    headline = _HEADLINES.get(news.event) or label(news.event)
    if news.event == Status.SUCCEEDED and action.undo_status:
        headline = action.get_undo_status_display()
    elif news.event == Status.SUCCEEDED and "unverified" in action.warnings:
        headline = "Done, not verified"
    return Words(_one_line(f"{headline}: {subject}"), text, reverse("console:action", args=[action.pk]))


def _notice(news: News, text: str) -> Words:
    return Words(_one_line(news.title), text, news.path or reverse("notifications:list"))


def _one_line(text: str) -> str:
    return Truncator(" ".join(text.split())).chars(200)
