from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import strip_tags
from django.views.decorators.http import require_POST, require_safe

from agentdesk.admin import impact
from agentdesk.admin.guide import overview, samples
from agentdesk.admin.guide.contract import Conditions, Words
from agentdesk.admin.guide.fields import Fields
from agentdesk.admin.guide.people import People
from agentdesk.admin.guide.record import Record
from agentdesk.admin.guide.step import Step, is_out_of_reach, is_untouched, leave_open
from agentdesk.admin.guide.trying import Details, Trial
from agentdesk.admin.impact.views import PREVIEW, preview
from agentdesk.admin.pages import page_for
from agentdesk.core.editing import locked
from agentdesk.core.errors import InvalidInput, NotFound, Refusal
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.changes import Report
from agentdesk.workspace.entries import entry_of
from approvals.models import Agent
from connectors.importing import catalogue
from connectors.models import Catalogue, Connector, Risk, Tool

STEPS: dict[str, type[Step]] = {
    "record": Record,
    "fields": Fields,
    "checks": Conditions,
    "wording": Words,
    "people": People,
}
_RISKS = {
    Risk.READ: "It only reads",
    Risk.REVERSIBLE: "It makes a change that is easy to take back: the requester confirms it",
    Risk.HIGH_STAKES: "It makes a change that matters: a reviewer approves it",
}


class OperationForm(forms.Form):
    operation = forms.CharField(error_messages={"required": "Choose an operation."})
    risk = forms.ChoiceField(
        label="What it does", choices=_RISKS, widget=forms.RadioSelect, error_messages={"required": "Choose one."}
    )


@admins_only
def start(request: HttpRequest) -> HttpResponse:
    connectors = list(Connector.objects.all())
    named = [each for each in connectors if each.name == request.GET.get("connector") or len(connectors) == 1]
    form, context = OperationForm(request.POST or None), dict[str, Any](connectors=connectors)
    if not named:
        return render(request, "admin/guide/start.html", context)
    connector = named[0]
    if form.is_valid():
        try:
            tool = _adopt(request, connector, **form.cleaned_data)
            return redirect(_places(tool)[1]["url"])
        except Refusal as refusal:
            form.add_error("operation", str(refusal))
    imported = catalogue.imported_tools(connector)
    context |= {
        "connector": connector,
        "form": form,
        "imports": connector.kind in catalogue.IMPORTING_KINDS,
        "is_read": Catalogue.objects.filter(connector=connector).exists(),
        "offers": [
            (offer, imported.get(offer.id)) for offer in catalogue.stored_offers(connector) if not offer.refusal
        ],
    }
    return render(request, "admin/guide/start.html", context, status=400 if form.errors else 200)


@transaction.atomic
def _adopt(request: HttpRequest, connector: Connector, operation: str, risk: str) -> Tool:
    catalogue.import_tools(connector=connector, chosen=[operation], actor=viewer(request), with_reads=False)
    if (tool := catalogue.imported_tools(connector).get(operation)) is None:
        raise InvalidInput("Choose an operation from the list.")
    if not is_untouched(tool):
        messages.info(request, f"“{tool.shown_name}” is that operation already, so it keeps its risk and its settings.")
        return tool
    leave_open(tool, (Record.title, Fields.title))
    # A read is on at once, so that a sample can be fetched with it. Nobody has it until the step People.
    is_on = risk == Risk.READ
    entry = {"name": tool.name, "risk": risk, "enabled": is_on, "description": strip_tags(tool.description)}
    apply_data({"tools": [entry]}, actor=viewer(request), from_web=True)
    return Tool.objects.get(pk=tool.pk)


def _places(tool: Tool) -> list[dict[str, str]]:
    steps = {slug: step.title for slug, step in STEPS.items() if tool.writes or step is not Record}
    return [
        {"title": "Overview", "url": reverse("admin:tool", args=[tool.pk])},
        *({"title": title, "url": reverse("admin:step", args=[tool.pk, slug])} for slug, title in steps.items()),
        {"title": "Try it", "url": reverse("admin:try-tool", args=[tool.pk])},
    ]


def _page(request: HttpRequest, template: str, tool: Tool, here: str, status: int = 200, **more: Any) -> HttpResponse:
    context = {"tool": tool, "places": _places(tool), "here": here, "is_new": is_out_of_reach(tool), **more}
    return render(request, template, context, status=status)


@admins_only
@require_safe
def tool_overview(request: HttpRequest, pk: int) -> HttpResponse:
    tool, kind = get_object_or_404(Tool, pk=pk), page_for("tools")
    entry = entry_of(kind.section, tool)
    context: dict[str, Any] = {
        "row": tool,
        "facts": list(overview.facts(tool, entry)),
        "warnings": list(kind.section.warnings(tool)),
    }
    return _page(request, "admin/guide/overview.html", tool, "Overview", **context, **kind.panel_context(tool))


@admins_only
def step(request: HttpRequest, pk: int, slug: str) -> HttpResponse:
    if slug not in STEPS:
        raise NotFound("There is no such page.")
    with locked(request, Tool.objects.filter(pk=pk), in_workspace=True) as tool:
        form = STEPS[slug](request.POST or None, tool=tool, query=request.GET.dict())
        if PREVIEW in request.POST:
            return preview(request, lambda: _store(form, viewer(request))) if form.is_valid() else HttpResponse()
        is_new = is_out_of_reach(tool)
        if form.is_valid() and _save(request, form):
            titles = [place["title"] for place in _places(tool)]
            following = titles.index(form.title) + 1 if is_new and form.title in titles else 0
            return redirect(_places(tool)[following]["url"])
        return _step_page(request, form)


def _store(form: Step, admin: User) -> Report:
    with transaction.atomic():
        form.prepare(admin)
        if form.is_new:
            leave_open(form.tool, (title for title in form.unsettled if title != form.title))
        return apply_data(form.workspace(), actor=admin, from_web=True)


def _save(request: HttpRequest, form: Step) -> bool:
    try:
        if found := impact.unseen(request, lambda: _store(form, viewer(request))):
            form.unseen_impact = found
            return False
        report = _store(form, viewer(request))
    except Refusal as refusal:
        form.blame(refusal)
        return False
    if not is_out_of_reach(form.tool):
        saved = "It is saved, and holds from the next call."
        messages.success(request, saved if report.changes else "Nothing was changed.")
    return True


def _step_page(request: HttpRequest, form: Step, asked: dict[str, forms.Form] | None = None) -> HttpResponse:
    """`asked` has the form of a sample that has just been asked for."""
    admin, asked, context = viewer(request), asked or {}, dict[str, Any](form=form)
    if isinstance(form, Fields):
        context["agents"] = Agent.objects.filter(enabled=True)
        context["records"] = [
            (
                table,
                samples.agent_for(admin, table.tool)
                and asked.get(table.name, samples.form_for(table.tool, table.name)),
            )
            for table in form.records
        ]
    status = 400 if form.errors or any(each.errors for each in asked.values()) else 409 if form.unseen_impact else 200
    return _page(request, form.template, form.tool, form.title, status, **context)


@admins_only
@require_POST
def sample(request: HttpRequest, pk: int) -> HttpResponse:
    tool, admin, name = get_object_or_404(Tool, pk=pk), viewer(request), request.POST.get("record", "")
    if not (reads := [table.tool for table in Fields(None, tool=tool, query={}).records if table.name == name]):
        raise InvalidInput("The tool no longer reads that record. Load the page again.")
    asked, body = dict[str, forms.Form](), None
    if "grant" in request.GET:
        agent = get_object_or_404(Agent, name=request.POST.get(f"agent-{name}", ""))
        samples.allow(admin=admin, read=reads[0], agent=agent)
    else:
        question = asked[name] = samples.form_for(reads[0], name, request.POST)
        try:
            body = question.is_valid() and samples.fetch(admin=admin, read=reads[0], arguments=question.arguments())
        except Refusal as refusal:
            question.add_error(None, str(refusal))
    form = Fields(request.POST, tool=Tool.objects.get(pk=pk), query={})  # What was typed is shown again, unsaved.
    if body:
        form.show_sample(name, body)
    return _step_page(request, form, asked)


@admins_only
def try_tool(request: HttpRequest, pk: int) -> HttpResponse:
    tool = get_object_or_404(Tool, pk=pk)
    if "turn-on" in request.POST:
        leave_open(tool, ())
        apply_data({"tools": [{"name": tool.name, "enabled": True}]}, actor=viewer(request), from_web=True)
        messages.success(request, f"“{tool.shown_name}” is on, and can be used from the next message.")
        return redirect("admin:tool", pk)
    trial = Trial(request.POST or None, tool=tool, admin=viewer(request), on=request.GET.get("on", ""))
    context: dict[str, Any] = {"trial": trial, "warnings": list(page_for("tools").section.warnings(trial.tool))}
    if request.method == "POST" and (verdict := trial.verdict()):
        view = verdict.view
        context |= {"verdict": verdict, "view": view, "action": view.action, "details": Details(view)}
    return _page(request, "admin/guide/try.html", tool, "Try it", **context)
