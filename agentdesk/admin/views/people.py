"""Invitations, and the members of a group."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import Group
from django.core.validators import validate_email
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agentdesk.admin import invitations
from agentdesk.admin.forms.fields import Checkboxes
from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.values import clean_text
from agentdesk.workspace.editing import set_listed
from agentdesk.workspace.sections import all_sections

_MOST_AT_ONCE = 200


class InvitationForm(forms.Form):
    emails = forms.CharField(
        label="Email addresses",
        help_text="One on each line, or with commas. The address becomes the username.",
        widget=forms.Textarea({"rows": 4, "autofocus": True}),
    )
    groups = forms.MultipleChoiceField(required=False, widget=Checkboxes)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["groups"].choices = [(name, name) for name in all_sections()["groups"].names()]  # type: ignore[attr-defined]

    def clean_emails(self) -> list[str]:
        # A mail program copies addresses as `"Last, First" <address>`.
        text = re.sub(r'(?:"[^"\n]*"|[^,;\n<>@"])*<([^<>]*)>', r" \1 ", self.cleaned_data["emails"])
        emails = list(dict.fromkeys(re.findall(r"[^\s,;]+", text.lower())))
        for email in emails:
            try:
                validate_email(email)
            except forms.ValidationError:
                raise forms.ValidationError(f"{email} is not an email address.") from None
        if not 0 < len(emails) <= _MOST_AT_ONCE:
            raise forms.ValidationError(f"Give between 1 and {_MOST_AT_ONCE} addresses.")
        return emails


@admins_only
def invite(request: HttpRequest) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        try:
            made = invitations.invite_new(**form.cleaned_data, actor=viewer(request))
            return render(request, "admin/invited.html", {"invitations": made})
        except Refusal as refusal:
            form.add_error("emails", str(refusal))
    return render(request, "admin/invite.html", {"form": form}, status=400 if form.errors else 200)


@admins_only
@require_POST
def invite_again(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = invitations.invite(user=get_object_or_404(User, pk=pk), actor=viewer(request))
    return render(request, "admin/invited.html", {"invitations": [invitation]})


@admins_only
@require_POST
def members(request: HttpRequest, pk: int) -> HttpResponse:
    group, joins = get_object_or_404(Group, pk=pk), "remove" not in request.POST
    name = clean_text(request.POST.get("add" if joins else "remove", ""))
    section = all_sections()["users"]
    set_listed(section=section, name=name, key="groups", item=group.name, is_listed=joins, actor=viewer(request))
    messages.success(request, f"{name} is {'now' if joins else 'no longer'} in {group.name}.")
    return redirect("admin:edit", "groups", pk)
