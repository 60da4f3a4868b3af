"""An admin installs a pack."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from agentdesk.admin.connectors.grant_form import GrantForm
from agentdesk.core.errors import InvalidInput
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace.packs.installing import install_pack
from agentdesk.workspace.packs.library import Pack, find_pack, shipped
from connectors.health import check_connection
from connectors.models import Connector


class PackForm(GrantForm):
    def __init__(self, data: Any, pack: Pack) -> None:
        super().__init__(data)
        own = {
            "name": forms.CharField(initial=pack.name, help_text="Of the connector. Each tool's name starts with it.")
        }
        for name, each in pack.about.inputs.items():
            own[f"input_{name}"] = forms.CharField(
                label=each.label,
                help_text=each.help,
                initial=each.default,
                required=each.default is None,
                widget=forms.PasswordInput({"autocomplete": "new-password"}) if each.secret else None,
            )
        self.fields = {**own, **self.fields}

    def clean_name(self) -> str:
        if Connector.objects.filter(name=self.cleaned_data["name"]).exists():
            raise forms.ValidationError("There is already a connector with this name.")
        return str(self.cleaned_data["name"])


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "admin/connectors/packs.html", {"packs": shipped()})


@admins_only
@sensitive_post_parameters()
def install(request: HttpRequest, name: str) -> HttpResponse:
    pack = find_pack(name)
    form = PackForm(request.POST or None, pack)
    if form.is_valid():
        given = dict(form.cleaned_data)
        answers = {name: given.pop(f"input_{name}") for name in pack.about.inputs}
        try:
            install_pack(pack=pack, answers=answers, actor=viewer(request), from_web=True, **given)
        except InvalidInput as refusal:
            form.add_error(None, str(refusal))
        else:
            connector = Connector.objects.get(name=given["name"])
            check_connection(connector=connector, user=viewer(request))
            messages.success(request, f"{pack.about.title} is installed.")
            return redirect("connectors:detail", connector.pk)
    context = {"pack": pack, "form": form}
    return render(request, "admin/connectors/pack.html", context, status=400 if form.errors else 200)
