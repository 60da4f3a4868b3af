"""Linking a Slack account to one's own, and ending the link."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agentdesk.accounts.views.signing_in import needs_recent_sign_in
from agentdesk.core.pages import viewer
from agentdesk.slack import linking


@never_cache
@needs_recent_sign_in
def link(request: HttpRequest, token: str) -> HttpResponse:
    invitation = linking.unclaimed(token)
    code = linking.claim(invitation, user=viewer(request)) if request.method == "POST" else ""
    return render(request, "accounts/slack_link.html", {"invitation": invitation, "code": code})


@require_POST
def unlink(request: HttpRequest) -> HttpResponse:
    linking.end(user=viewer(request), actor=viewer(request))
    messages.success(request, "Your Slack account is not linked any more. The app's messages there are being blanked.")
    return redirect("accounts:account")
