"""What the chat's views share."""

from django.http import HttpRequest, HttpResponse

from agentdesk.core.values import digest


def changed() -> HttpResponse:
    """Nothing to show: the page fetches what has changed."""
    return HttpResponse(status=204, headers={"HX-Trigger": "live:chat"})


def request_key(request: HttpRequest) -> str:
    """The same for a double click or a resend, and different for a new form or other words."""
    key = request.POST.get("key")
    return digest([key, request.POST.get("text"), request.POST.get("chosen")]) if key else ""
