"""Trying a model as its form has it, before anything is saved."""

from typing import cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from agentdesk.admin.pages import page_for
from agentdesk.admin.views.entries import save
from agentdesk.chat.models import Playbook
from agentdesk.core.errors import Refusal
from agentdesk.core.pages import admins_only
from agentdesk.planning import capabilities
from agentdesk.planning.model_planner.names import names_of
from agentdesk.planning.model_planner.own_tools import BUILTINS
from agentdesk.planning.providers import configs, trial
from agentdesk.planning.providers.messages import Offer
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.workspace import entries
from approvals.models import Agent


@admins_only
@require_POST
def test(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    kind, outcome = page_for("models"), None
    saved = None if pk is None else entries.entry_of(kind.section, get_object_or_404(kind.rows(), pk=pk))
    form = kind.form(request.POST, saved=saved, start=saved or {})
    if form.is_valid() and save(request, form, check=True):
        try:
            spec, trusted = configs.as_typed(cast(ModelSpec, entries.draft(kind.section, form.entry(), ()).spec))
        except Refusal as refusal:
            form.blame(refusal)
        else:
            outcome = trial.try_model(spec, _tools_for(spec.name), trusted=trusted)
    return render(request, "admin/model_tested.html", {"outcome": outcome, "form": form})


def _tools_for(model: str) -> list[Offer]:
    """Those of the agents that plan with it, or fall back on it."""
    offers: list[Offer] = []
    for agent in Agent.objects.exclude(model_name=""):
        if any(row.name == model for row in configs.chain(agent.model_name)):
            playbooks = Playbook.objects.filter(agent=agent, enabled=True)
            names = names_of(
                capabilities.of_agent(agent, playbooks.values("name", "title", "description", "examples", "inputs"))
            )
            own = [*(each.offer for each in BUILTINS), *(names.offer(name)[0] for name in names.capabilities)]
            offers += [each for each in own if each not in offers]
    return offers
