"""One Slack or webhook endpoint."""

from contextlib import nullcontext

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.core import outbox, pages
from agentdesk.core.editing import locked
from agentdesk.core.errors import NotFound, Refusal
from agentdesk.notifications import endpoints
from agentdesk.notifications.forms import EndpointForm
from agentdesk.notifications.models import Endpoint


def add(request: HttpRequest, channel: str) -> HttpResponse:
    if channel not in Endpoint.Channel.values:
        raise NotFound("An endpoint is for Slack or a webhook.")
    return _edit(request, Endpoint(channel=channel, owner=None if "shared" in request.GET else pages.viewer(request)))


def change(request: HttpRequest, pk: int) -> HttpResponse:
    user = pages.viewer(request)
    endpoint = endpoints.get(user, pk)
    match request.POST.get("do"):
        case "remove":
            endpoints.remove(endpoint, actor=user)
            return redirect("notifications:preferences")
        case "rotate":
            return _show_secret(request, endpoint, endpoints.rotate_secret(endpoint, actor=user))
        case "test":
            endpoints.send_test(endpoint)
            messages.success(request, "A test is on its way. If it fails, this page will say why.")
        case "retry":
            outbox.retry_now(endpoints.failures(endpoint))
        case _:
            return _edit(request, endpoint)
    return redirect("notifications:endpoint", pk)


def _edit(request: HttpRequest, endpoint: Endpoint) -> HttpResponse:
    form, secret = EndpointForm(request.POST or None, endpoint=endpoint), ""
    if form.is_valid():
        try:
            if url := form.cleaned_data["url"]:
                endpoints.check_address(url)
            row = locked(request, Endpoint.objects.filter(pk=endpoint.pk)) if endpoint.pk else nullcontext(endpoint)
            with row as endpoint:
                form = EndpointForm(request.POST, endpoint=endpoint)
                if form.is_valid():
                    secret = endpoints.save(endpoint, actor=pages.viewer(request), **form.cleaned_data)
        except Refusal as refusal:
            form.refuse(refusal)
    if form.is_valid():
        messages.success(request, "The endpoint was saved.")
        return _show_secret(request, endpoint, secret) if secret else redirect("notifications:endpoint", endpoint.pk)
    context = {"endpoint": endpoint, "form": form, "failures": endpoints.failures(endpoint)[:20] if endpoint.pk else []}
    return render(request, "notifications/endpoint.html", context, status=400 if form.errors else 200)


def _show_secret(request: HttpRequest, endpoint: Endpoint, secret: str) -> HttpResponse:
    return render(request, "notifications/secret.html", {"endpoint": endpoint, "secret": secret})
