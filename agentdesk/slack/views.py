"""Where Slack delivers over HTTP."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST


@login_not_required
@csrf_exempt
@require_POST
def events(request: HttpRequest) -> HttpResponse:
    if not settings.SLACK_SIGNING_SECRET:
        return HttpResponse("Slack does not deliver here.", status=404, content_type="text/plain")
    from slack_bolt.adapter.django import SlackRequestHandler

    from agentdesk.slack import receiving

    try:
        return SlackRequestHandler(receiving.app()).handle(request)
    except (ValueError, TypeError, AttributeError):  # Bolt reads the body and the headers before it checks them.
        return HttpResponse("This is not a delivery from Slack.", status=401, content_type="text/plain")
