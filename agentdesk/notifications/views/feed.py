"""A person's notifications in the product."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core import access, live, pages, snapshot
from agentdesk.core.errors import NotFound
from agentdesk.core.models import User
from agentdesk.core.paging import Page
from agentdesk.notifications import wording
from agentdesk.notifications.models import Kind, Notification
from agentdesk.notifications.news import STUCK, News
from approvals.display.presentation import ActionView, Viewer
from approvals.models import Status

_TONES: dict[str, str] = {
    Kind.WAITING: "info",
    Kind.QUESTION: "info",
    Kind.REMINDER: "warning",
    Kind.ESCALATED: "warning",
    Kind.UNKNOWN: "warning",
    Kind.FAILED: "danger",
}
# Events that say more than their kind does.
_EMBLEMS: dict[str, tuple[str, str]] = {
    Status.APPROVED: ("check", "success"),
    Status.SUCCEEDED: ("check", ""),
    Status.REJECTED: ("x", "danger"),
    Status.EXPIRED: ("timer-off", ""),
    Status.CANCELLED: ("ban", ""),
    "undo_asked": ("undo-2", "info"),
    "undone": ("undo-2", ""),
    STUCK: ("user-round-x", "warning"),
}


class Row(NamedTuple):
    notification: Notification
    words: wording.Words | None
    icon: str
    tone: str
    person: User | None = None
    view: ActionView | None = None
    """For a badge that says how the action stands now."""


def _row(notification: Notification, viewer: Viewer) -> Row:
    news, action = News(**notification.news), notification.action
    if (words := wording.for_reader(news, action, viewer)) is None:
        return Row(notification, None, "eye-off", "")
    emblem = _EMBLEMS.get(news.event) or (Kind(news.kind).icon, _TONES.get(news.kind, ""))
    if action is None:
        return Row(notification, words, *emblem)
    view, actor = viewer.view(action), access.person(news.actor_id) if news.actor_id else None
    if news.event == "undo_asked":  # Here a badge that said "Done" would be read as the undo's.
        return Row(notification, words, *emblem, actor, view if action.undo_status else None)
    person = action.requester if not view.is_own else actor if news.status == action.status else None
    return Row(notification, words, *emblem, person, view)


@require_safe
@snapshot.pinned()
def feed(request: HttpRequest) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    mine = (
        Notification.objects.filter(user=viewer.user)
        .select_related("action__requester", "action__tool")
        .order_by("-pk")
    )
    page = Page(request, mine)
    rows = [_row(each, viewer) for each in page]
    return render(request, "notifications/feed.html", {"page": page, "rows": rows})


@require_safe
def follow(request: HttpRequest, pk: int) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    notification = get_object_or_404(Notification, pk=pk, user=viewer.user)
    Notification.objects.filter(pk=pk, read_at=None).update(read_at=timezone.now())
    if (words := wording.for_reader(News(**notification.news), notification.action, viewer)) is None:
        raise NotFound("You may no longer see what this was about.")
    return redirect(words.path)


@require_POST
def read_all(request: HttpRequest) -> HttpResponse:
    user = pages.viewer(request)
    Notification.objects.filter(user=user, read_at=None).update(read_at=timezone.now())
    live.announce("notifications", user_id=user.pk)
    return redirect("notifications:list")


@require_safe
def count(request: HttpRequest) -> HttpResponse:
    return render(request, "notifications/count.html")
