"""Rewording or translating the fixed sentences of one agent."""

import yaml
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET, require_http_methods

from agentdesk.admin.forms.sentences import SentencesForm
from agentdesk.core import sentences
from agentdesk.core.editing import locked
from agentdesk.core.errors import Refusal
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace.applying import apply_data
from approvals.models import Agent


@admins_only
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    with locked(request, Agent.objects.filter(pk=pk), in_workspace=True) as agent:
        form = SentencesForm(request.POST or None, agent=agent)
        if form.is_valid():
            entry = {"name": agent.name, "sentences": form.reworded()}
            try:
                report = apply_data({"agents": [entry]}, actor=viewer(request), from_web=True)
            except Refusal as refusal:
                form.add_error(None, str(refusal))
            else:
                saved = "The sentences are saved, and hold from the next message."
                messages.success(request, saved if report.changes else "Nothing was changed.")
                return redirect(request.path)
    return render(request, "admin/sentences.html", {"agent": agent, "form": form}, status=400 if form.errors else 200)


@admins_only
@require_GET
def export(request: HttpRequest, pk: int) -> HttpResponse:
    """A workspace file with every sentence: the agent's own words where it has them, and else the English."""
    agent = get_object_or_404(Agent, pk=pk)
    every = {key: text for key, text in {**sentences.english(), **agent.options.get("sentences", {})}.items() if text}
    data = {"agents": [{"name": agent.name, "sentences": every}]}
    text = yaml.safe_dump(data, allow_unicode=True, sort_keys=False, width=float("inf"))
    headers = {"Content-Disposition": content_disposition_header(True, f"{agent.name}-sentences.yaml") or ""}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)
