"""A person's own account, and their authenticator."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.accounts import authenticators, passwords
from agentdesk.accounts.forms import CodeForm
from agentdesk.accounts.models import Authenticator
from agentdesk.accounts.views.signing_in import needs_recent_sign_in
from agentdesk.core import encryption
from agentdesk.core.errors import Forbidden, InvalidInput
from agentdesk.core.pages import viewer
from agentdesk.slack.models import Link

_DRAFT = "authenticator_draft"


def account(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    context = {
        "has_password": settings.PASSWORD_SIGN_IN and passwords.with_passwords().filter(pk=user.pk).exists(),
        "authenticator": Authenticator.objects.filter(user=user).first(),
        "links": user.admin_links.select_related("admin").order_by("-pk"),
        "has_slack": bool(settings.SLACK_BOT_TOKEN),
        "slack_link": Link.objects.filter(user=user).first(),
        "groups": user.groups.order_by("name"),
    }
    return render(request, "accounts/account.html", context)


@needs_recent_sign_in
def authenticator(request: HttpRequest) -> HttpResponse:
    import segno

    user = viewer(request)
    required, enrolled = authenticators.is_required(user), authenticators.is_enrolled(user)
    if "remove" in request.POST:
        if required:
            raise Forbidden("Two-step sign-in is required here. You can move it to another app.")
        authenticators.remove(user=user, actor=user)
        messages.success(request, "Two-step sign-in is off.")
        return redirect("accounts:account")
    if _DRAFT not in request.session:
        request.session[_DRAFT] = encryption.encrypt(authenticators.new_secret())
    secret = encryption.decrypt(request.session[_DRAFT])
    form = CodeForm(request.POST or None)
    if form.is_valid():
        try:
            codes = authenticators.enrol(user=user, secret=secret, code=form.cleaned_data["code"])
        except InvalidInput as refusal:
            form.add_error("code", str(refusal))
        else:
            del request.session[_DRAFT]
            return render(request, "accounts/recovery_codes.html", {"codes": codes})
    picture = segno.make(authenticators.setup_uri(user, secret)).svg_data_uri(scale=4, light="white")
    context = {"form": form, "secret": secret, "picture": picture, "enrolled": enrolled, "required": required}
    page = "accounts/authenticator_required.html" if required and not enrolled else "accounts/authenticator.html"
    return render(request, page, context)
