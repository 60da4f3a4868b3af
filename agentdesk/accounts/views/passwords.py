"""Changing a password, and choosing one from a link."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.accounts import letting_in, passwords, sessions, throttling
from agentdesk.accounts.forms import ChangePasswordForm, NewPasswordForm, ResetRequestForm
from agentdesk.core.errors import Forbidden
from agentdesk.core.models import AdminLink
from agentdesk.core.pages import viewer


def change(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    if not passwords.with_passwords().filter(pk=user.pk).exists():
        raise Forbidden("You sign in through single sign-on, so your password is changed there.")
    form = ChangePasswordForm(user, request.POST or None)
    if form.is_valid():
        attempt: dict[str, Any] = {"purpose": "password", "who": user, "address": sessions.address(request)}
        throttling.count_attempt(**attempt)
        if user.check_password(form.cleaned_data["current"]):
            throttling.forgive(**attempt)
            passwords.set_password(user=user, password=form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            messages.success(request, "Your password is changed, and your other sessions have ended.")
            return redirect("accounts:account")
        form.add_error("current", "That is not your current password.")
    return render(request, "accounts/password.html", {"form": form})


@login_not_required
def request_reset(request: HttpRequest) -> HttpResponse:
    form = ResetRequestForm(request.POST or None)
    can_mail = bool(settings.EMAIL_HOST)
    if can_mail and form.is_valid():
        email = form.cleaned_data["email"]
        throttling.count_attempt(purpose="reset", who=email, address=sessions.address(request))
        passwords.request_reset(email=email)
        messages.info(request, "If an account has that address, a link is on its way. It works for a day.")
        return redirect("accounts:login")
    return render(request, "accounts/reset.html", {"form": form if can_mail else None})


class ResetView(PasswordResetConfirmView):
    """Django's view checks the link and takes it out of the address bar. It signs nobody in, so a code is still due."""

    template_name = "accounts/reset_confirm.html"
    form_class: Any = NewPasswordForm
    token_generator = passwords.link_tokens
    link: AdminLink | None = None

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        self.link = letting_in.current_link(user) if user else None
        return None if self.link and not letting_in.is_usable(self.link) else user

    def form_valid(self, form: Any) -> HttpResponse:
        if self.link:
            letting_in.use_link(link=self.link, password=form.cleaned_data["password"])
        else:
            passwords.set_password(user=form.user, password=form.cleaned_data["password"])
        messages.success(self.request, f"Your password is set. Sign in as {form.user.username}.")
        return redirect("accounts:login")
