"""Stages, a tool's record, and promotion."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from agentdesk.core import audit, pages
from agentdesk.core.editing import locked
from agentdesk.core.errors import Refusal
from agentdesk.core.locks import lock
from agentdesk.core.models import User
from agentdesk.core.templatetags.ui import label
from approvals.autonomy import backtests, promotion, stages
from approvals.autonomy.advice import advise
from approvals.autonomy.forms import AppetiteForm, StageForm
from approvals.autonomy.models import Appetite
from approvals.models import Agent, Stage
from approvals.policy.words import in_words
from connectors.models import Risk, Tool

_HOLDERS: dict[str, type[Agent | Tool]] = {"agents": Agent, "tools": Tool}


@pages.admins_only
def ladder(request: HttpRequest) -> HttpResponse:
    with transaction.atomic():
        lock(["autonomy.appetite"] if request.method == "POST" else [])  # There may be no row to lock yet.
        appetite = Appetite.current()
        before = {name: round(getattr(appetite, name) * 100, 4) for name in AppetiteForm.base_fields}
        form = AppetiteForm(request.POST if request.method == "POST" else None, initial=before)
        form.row = Appetite(pk=1)
        if form.is_valid():
            _save_appetite(before, form.cleaned_data, pages.viewer(request))
            messages.success(request, "Saved.")
            return redirect("autonomy:ladder")
    advice = sorted(map(advise, Tool.objects.exclude(risk=Risk.READ)), key=lambda each: -each.records[0].trials)
    agents = [StageForm(None, agent) for agent in Agent.objects.all()]
    context = {"tab": "ladder", "form": form, "agents": agents, "advice": advice}
    return render(request, "autonomy/ladder.html", context)


@pages.admins_only
@require_POST
def set_stage(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    if kind not in _HOLDERS:
        raise Http404
    with locked(request, _HOLDERS[kind]._default_manager.filter(pk=pk), in_workspace=True) as holder:
        assert isinstance(holder, Agent | Tool)
        form = StageForm(request.POST, holder)
        if not form.is_valid() and form.clashes:
            return render(request, "autonomy/stage.html", {"tab": "ladder", "kind": kind, "form": form}, status=400)
        try:
            stages.set_stage(holder=holder, stage=form["stage"].data or "", actor=pages.viewer(request))
            messages.success(request, f"The stage of {holder.name} is saved: {label(holder.stage or 'none')}.")
        except Refusal as refusal:
            messages.error(request, str(refusal))
    return redirect("autonomy:tool", pk) if kind == "tools" else redirect("autonomy:ladder")


@pages.admins_only
@require_safe
def tool(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Tool, pk=pk)
    context = {"tab": "ladder", "advice": advise(shown), "form": StageForm(None, shown)}
    return render(request, "autonomy/tool.html", context)


@pages.admins_only
@require_POST
def promote(request: HttpRequest, pk: int) -> HttpResponse:
    """First shows the changes with their backtest, and then, given their digest, accepts them."""
    chosen, admin, condition = get_object_or_404(Tool, pk=pk), pages.viewer(request), request.POST.get("condition", "")
    if shown := request.POST.get("digest"):
        accepted = promotion.accept(tool=chosen, condition=condition, shown=shown, actor=admin)
        messages.success(request, f"Promoted: {accepted.words}. It holds from the next call.")
        return redirect("autonomy:tool", pk)
    plan = promotion.plan(tool=chosen, condition=condition)
    lifted = chosen.name if plan.stage == Stage.AUTONOMOUS else ""
    context = {
        "tab": "ladder",
        "plan": plan,
        "new_rule": in_words(plan.new_rule),
        "narrowed": [(before.name, in_words(before), in_words(after)) for before, after in plan.narrowed],
        "backtest": backtests.start(changes=plan.changes, actor=admin, lifted_tool=lifted),
    }
    return render(request, "autonomy/promotion.html", context)


@transaction.atomic
def _save_appetite(before: dict[str, float], after: dict[str, float], actor: User) -> None:
    (appetite := Appetite(pk=1, **{name: percent / 100 for name, percent in after.items()})).save()
    audit.record(
        "autonomy.changed", actor=actor, payload={"before": before, "after": after}, refs=[audit.ref(appetite)]
    )
