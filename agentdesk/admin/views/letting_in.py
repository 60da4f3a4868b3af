"""Getting a locked-out person back in."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from agentdesk.accounts import authenticators, letting_in, passwords, throttling
from agentdesk.accounts.views.signing_in import needs_recent_sign_in
from agentdesk.core import admin_links
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer

_STEPS = {
    "unlock": (letting_in.unlock, "{} can try again."),
    "remove_authenticator": (letting_in.remove_authenticator, "Two-step sign-in is off for {}."),
    "vouch": (letting_in.vouch, "You have vouched for {}."),
}


@admins_only
@needs_recent_sign_in
@never_cache
def let_in(request: HttpRequest, pk: int) -> HttpResponse:
    person, admin, asked = get_object_or_404(User, pk=pk), viewer(request), request.POST.get("do", "")
    if asked in _STEPS:
        step, said = _STEPS[asked]
        step(user=person, admin=admin)
        messages.success(request, said.format(person.display_name))
        return redirect("admin:edit", "users", pk)
    context: dict[str, Any] = {"person": person, "days": admin_links.WATCHED.days}
    if asked == "link":
        removes = "lost_authenticator" in request.POST
        context["link"] = letting_in.make_link(user=person, admin=admin, removes_authenticator=removes)
        return render(request, "admin/sign_in_link.html", context)
    unchecked = [link for link in admin_links.into(pk) if not link.is_vouched_for]
    context |= {
        "obstacle": letting_in.obstacle(person, admin),
        "is_locked_out": throttling.is_locked_out(person),
        "has_password": passwords.with_passwords().filter(pk=pk).exists(),
        "passwords_work": settings.PASSWORD_SIGN_IN,
        "has_authenticator": authenticators.is_enrolled(person),
        "to_vouch_for": unchecked if letting_in.may_vouch(person, admin) else [],
    }
    return render(request, "admin/let_in.html", context)
