from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.accounts import first_admin, sessions
from agentdesk.accounts.forms import FirstAdminForm


@login_not_required
def create(request: HttpRequest, token: str) -> HttpResponse:
    first_admin.require_valid(token)
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        first_admin.create_first_admin(token=token, user=user)
        login(request, user, sessions.BACKEND)
        return redirect("/admin/")
    return render(request, "accounts/first_admin.html", {"form": form})
