from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.accounts import first_admin
from agentdesk.core.models import User


class FirstAdminForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Used to reset your password."}


@login_not_required
def create(request: HttpRequest, token: str) -> HttpResponse:
    first_admin.require_valid(token)
    form = FirstAdminForm(request.POST or None)
    form.fields["password1"].help_text = "At least 10 characters."
    if form.is_valid():
        user = form.save(commit=False)
        first_admin.create_first_admin(token=token, user=user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect("/admin/")
    return render(request, "accounts/first_admin.html", {"form": form})
