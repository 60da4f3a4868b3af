"""Applying and exporting a workspace file in the browser."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from agentdesk.admin.forms.fields import CODE
from agentdesk.core.errors import Refusal
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import decoding
from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.problems import problems_of, sentence


class FileForm(forms.Form):
    upload = forms.FileField(label="Choose a file", required=False)
    text = forms.CharField(
        label="Or paste it", required=False, strip=False, widget=forms.Textarea({**CODE, "rows": 18})
    )


@admins_only
def apply(request: HttpRequest) -> HttpResponse:
    form = FileForm(request.POST or None, request.FILES or None)
    context: dict[str, Any] = {}
    if form.is_valid():
        upload, text = form.cleaned_data["upload"], form.cleaned_data["text"]
        try:
            if upload:
                text = decoding.tidy(decoding.decode(upload.read(decoding.LARGEST + 1)))
                form = FileForm(initial={"text": text})  # A browser does not keep a chosen file for the next submit.
            check = "apply" not in request.POST
            context["report"] = apply_text(text, actor=viewer(request), check=check, from_web=True)
        except Refusal as refusal:
            context["problems"] = [sentence(str(problem)) for problem in problems_of(refusal)]
    status = 400 if "problems" in context or form.errors else 200
    return render(request, "admin/file.html", {"form": form, **context}, status=status)


@admins_only
def export(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, "workspace.yaml") or ""}
    return HttpResponse(export_text(), content_type="application/yaml; charset=utf-8", headers=headers)
