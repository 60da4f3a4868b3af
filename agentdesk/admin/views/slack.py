"""The Slack app: how it is connected, whether reviewers may decide there, who is linked, and what has failed."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core.errors import Conflict, InvalidInput
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.paging import Page
from agentdesk.slack import api, linking, posts
from agentdesk.slack.manifest import manifest
from agentdesk.slack.models import Link, Trouble
from agentdesk.slack.reviewing import switch
from agentdesk.slack.reviewing.models import Deciding


@admins_only
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    usual = "http" if settings.SLACK_SIGNING_SECRET and not settings.SLACK_APP_TOKEN else "socket"
    socket_mode = request.GET.get("transport", usual) != "http"
    links = Link.objects.select_related("user").order_by("user__username")
    for word in request.GET.get("q", "").split():
        names = ("slack_name", "user__username", "user__first_name", "user__last_name")
        links = links.filter(Q(*((f"{name}__icontains", word) for name in names), _connector=Q.OR))
    context = {
        "is_on": api.is_on(),
        "is_by_socket": bool(settings.SLACK_APP_TOKEN),
        "socket_mode": socket_mode,
        "manifest": manifest(socket_mode=socket_mode),
        "public_url": settings.PUBLIC_URL,
        "deciding": Deciding.objects.first(),
        "page": Page(request, links, 20),
        "troubles": Trouble.objects.order_by("-at"),
        "unsent": posts.failed().values("problem").annotate(count=Count("pk")).order_by("-count")[:10],
    }
    return render(request, "admin/slack.html", context)


@admins_only
@require_POST
def deciding(request: HttpRequest) -> HttpResponse:
    if (wanted := request.POST.get("turn")) not in ("on", "off"):
        raise InvalidInput("Choose on or off.")
    if wanted == "on" and not api.is_on():
        raise Conflict("Connect Slack first.")
    switch.turn(on=wanted == "on", actor=viewer(request))
    messages.success(request, f"Deciding in Slack is {wanted}.")
    return redirect("admin:slack")


@admins_only
@require_POST
def unlink(request: HttpRequest, pk: int) -> HttpResponse:
    link = get_object_or_404(Link, pk=pk)
    linking.end(user=link.user, actor=viewer(request))
    messages.success(request, f"{link.user.display_name} is unlinked.")
    return redirect("admin:slack")


@admins_only
@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    posts.redraw(posts.failed())
    messages.success(request, "They will be tried again now.")
    return redirect("admin:slack")
