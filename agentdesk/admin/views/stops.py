from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace.sections import all_sections
from approvals import stops
from approvals.models import Stop, StopScope


def _targets() -> list[tuple[str, object]]:
    narrower = [
        (
            f"{scope.label}s",
            [(f"{scope}:{name}", words) for name, words in all_sections()[f"{scope}s"].choices().items()],
        )
        for scope in (StopScope.AGENT, StopScope.CONNECTOR, StopScope.TOOL)
    ]
    return [(f"{StopScope.EVERYTHING}:", "Everything"), *narrower]


class StopForm(forms.Form):
    target = forms.ChoiceField(label="What to stop", choices=_targets)
    reason = forms.CharField(required=False, max_length=500, help_text="People whose calls are denied will read it.")


@admins_only
def switches(request: HttpRequest) -> HttpResponse:
    form = StopForm(request.POST or None, initial={"target": request.GET.get("target")})
    if form.is_valid():
        scope, _, name = form.cleaned_data["target"].partition(":")
        stops.turn_on(scope=scope, name=name, reason=form.cleaned_data["reason"], actor=viewer(request))
        messages.success(request, f"You have stopped {name or 'everything'}.")
        return redirect("admin:stops")
    return render(request, "admin/stops.html", {"form": form, "stops": Stop.objects.order_by("-created_at")})


@admins_only
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    stop = get_object_or_404(Stop, pk=pk)
    stops.turn_off(scope=stop.scope, name=stop.name, actor=viewer(request))
    messages.success(request, f"You have resumed {stop}.")
    return redirect("admin:stops")
