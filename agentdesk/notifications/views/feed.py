"""A person's notifications in the product."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core import live, pages
from agentdesk.core.errors import NotFound
from agentdesk.core.paging import Page
from agentdesk.notifications import wording
from agentdesk.notifications.models import Notification
from agentdesk.notifications.news import News
from approvals.display.presentation import Viewer


@require_safe
def feed(request: HttpRequest) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    mine = Notification.objects.filter(user=viewer.user).select_related("action__requester").order_by("-pk")
    page = Page(request, mine)
    rows = [(each, wording.for_reader(News(**each.news), each.action, viewer)) for each in page]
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
