"""API tokens. People manage their own; an admin can see and revoke anyone's."""

from datetime import timedelta

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from agentdesk.accounts.forms import TokenForm
from agentdesk.accounts.recovery import resume_token
from agentdesk.accounts.views.signing_in import needs_recent_sign_in
from agentdesk.core.models import ApiToken, User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.tokens import issue_token, revoke_token


def _managed_by(user: User) -> QuerySet[ApiToken]:
    return ApiToken.objects.filter(user__audience=None) if user.is_admin else ApiToken.objects.filter(user=user)


def listing(request: HttpRequest) -> HttpResponse:
    tokens = (_managed_by(viewer(request)) & ApiToken.unended()).select_related("user").order_by("-pk")
    return render(request, "accounts/tokens.html", {"tokens": tokens})


@needs_recent_sign_in
def create(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    form = TokenForm(user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/token_new.html", {"form": form})
    chosen = form.cleaned_data
    secret = issue_token(
        user=user,
        actor=user,
        name=chosen["name"],
        scopes=chosen["scopes"],
        agent_id=chosen["agent"].pk if chosen["agent"] else None,
        expires_at=timezone.now() + timedelta(days=chosen["days"]),
    )
    return render(request, "accounts/token_made.html", {"secret": secret, "name": chosen["name"]})


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(_managed_by(viewer(request)), pk=token_id)
    revoke_token(token=token, actor=viewer(request))
    messages.success(request, f"“{token}” is revoked.")
    return redirect("accounts:tokens")


@admins_only
@require_POST
def resume(request: HttpRequest, token_id: int) -> HttpResponse:
    """Not for its owner, who may be someone whom the restore brought back."""
    token = get_object_or_404(ApiToken.unended(), pk=token_id)
    resume_token(token=token, actor=viewer(request))
    messages.success(request, f"“{token}” works again.")
    return redirect("accounts:tokens")
