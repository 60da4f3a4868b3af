"""From a target's description to governed tools: read it, choose operations, enable them, accept changes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentdesk.admin.connectors.grant_form import GrantForm
from agentdesk.core.errors import Refusal
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.values import digest
from agentdesk.workspace import adoption
from connectors import upstream
from connectors.importing import catalogue
from connectors.importing.openapi.documents import LARGEST
from connectors.models import Catalogue, Connector, Risk, Tool

_SHOWN_TO_ENABLE = 200


@admins_only
def operations(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(Connector, pk=pk)
    if request.method == "POST":
        file = request.FILES.get("description")
        try:
            description = file.read(LARGEST + 1) if file else None
            catalogue.read_catalogue(connector=connector, user=viewer(request), description=description)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        if request.GET.get("for") == "guide":
            return redirect(reverse("admin:guide", query={"connector": connector.name}))
        return redirect("connectors:operations", pk)
    imported, offers = catalogue.imported_tools(connector), catalogue.stored_offers(connector)
    context = {
        "connector": connector,
        "catalogue": Catalogue.objects.defer("offers").filter(connector=connector).first(),
        "offers": [(offer, imported.get(offer.id)) for offer in offers if not offer.refusal],
        "refused": [offer for offer in offers if offer.refusal],
        "held": connector.tools.exclude(held={}),
    }
    return render(request, "admin/connectors/operations.html", context)


@admins_only
@require_POST
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(Connector, pk=pk)
    if not (chosen := request.POST.getlist("operation")):
        messages.error(request, "Choose at least one operation.")
        return redirect("connectors:operations", pk)
    prefix = request.POST.get("prefix", "")
    made = catalogue.import_tools(connector=connector, chosen=chosen, actor=viewer(request), prefix=prefix)
    messages.success(request, f"{len(made)} imported. They stay off until you give each a risk class.")
    return redirect("connectors:enable", pk)


@admins_only
def enable(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(Connector, pk=pk)
    tools = list(connector.tools.filter(enabled=False).order_by("-pk")[:_SHOWN_TO_ENABLE])
    tools.sort(key=lambda tool: tool.name)
    form = GrantForm(request.POST or None)
    risks = {tool: risk for tool in tools if (risk := request.POST.get(f"risk-{tool.pk}", "")) in Risk.values}
    accepted = [tool for tool in tools if f"suggestion-{tool.pk}" in request.POST]
    if form.is_valid():
        try:
            report = adoption.enable_tools(
                risks=risks, with_suggestion=accepted, actor=viewer(request), **form.cleaned_data
            )
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"{len(risks)} enabled.")
            for warning in report.warnings:
                messages.warning(request, warning)
            return redirect("connectors:detail", pk)
    imported = catalogue.imported_tools(connector)
    hints = {offer.id: offer.hint for offer in catalogue.stored_offers(connector)}
    rows = [
        {
            "tool": tool,
            "hint": hints.get(tool.upstream.get("id"), ""),
            "read": adoption.state_read_of(tool, imported),
            "risk": risks.get(tool, ""),
            "accepted": tool in accepted or not form.is_bound,
        }
        for tool in tools
    ]
    context = {"connector": connector, "rows": rows, "form": form, "risks": Risk.choices}
    return render(request, "admin/connectors/enable.html", context, status=400 if form.errors else 200)


@admins_only
def held_change(request: HttpRequest, pk: int) -> HttpResponse:
    tool = get_object_or_404(Tool.objects.select_related("connector"), pk=pk)
    if request.method == "POST":
        try:
            adoption.accept_change(tool_id=pk, seen=request.POST.get("seen", ""), actor=viewer(request))
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("connectors:change", pk)
        messages.success(request, f"The change to {tool.name} is accepted.")
    if request.method == "POST" or not tool.held:
        return redirect("connectors:detail", tool.connector_id)
    context = {
        "tool": tool,
        "is_removed": tool.held == upstream.REMOVED,
        "lines": upstream.difference(tool),
        "seen": digest(tool.held),
    }
    return render(request, "admin/connectors/change.html", context)
