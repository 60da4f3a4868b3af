"""An admin adds, edits and tests connectors."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from agentdesk.admin.connectors.connector_form import SIGN_INS, ConnectorForm
from agentdesk.admin.connectors.views.accounts import callback_url
from agentdesk.core.editing import locked
from agentdesk.core.errors import InvalidInput, NotFound
from agentdesk.core.expressions import as_text
from agentdesk.core.pages import admins_only, viewer
from connectors.drivers import driver_for
from connectors.health import check_connection
from connectors.importing.catalogue import IMPORTING_KINDS
from connectors.models import Connector, Kind, Tool
from connectors.specs import call_warnings
from connectors.specs.saving import check_addresses, load_spec, store_connector


@admins_only
def index(request: HttpRequest) -> HttpResponse:
    context = {
        "connectors": Connector.objects.annotate(tool_count=Count("tools")).order_by("name"),
        "held": Tool.objects.exclude(held={}),
        "kinds": Kind.choices,
    }
    return render(request, "admin/connectors/connectors.html", context)


@admins_only
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    connector = get_object_or_404(Connector, pk=pk)
    tools = list(connector.tools.all())
    address = driver_for(connector.kind).identify(load_spec(connector))[0]
    context = {
        "connector": connector,
        "address": " ".join(address) if isinstance(address, list) else as_text(address),
        "sign_in": SIGN_INS[next(iter(connector.settings["auth"]))] if "auth" in connector.settings else "",
        "callback": callback_url() if "oauth" in connector.settings.get("auth", {}) else "",
        "tools": tools,
        "held": [tool for tool in tools if tool.held],
        "disabled": sum(not tool.enabled for tool in tools),
        "warnings": [warning for tool in tools for warning in call_warnings(tool)],
        "imports": connector.kind in IMPORTING_KINDS,
    }
    return render(request, "admin/connectors/connector.html", context)


@admins_only
@sensitive_post_parameters()
def add(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in Kind.values:
        raise NotFound("There is no such kind of connector.")
    form, connector = ConnectorForm(request.POST or None, kind=kind), None
    if _may_be_reached(form):
        connector = _store(request, form)
    return _answer(request, form, connector, f"Add a connector: {Kind(kind).label}")


@admins_only
@sensitive_post_parameters()
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    found, connector = get_object_or_404(Connector, pk=pk), None
    form = ConnectorForm(request.POST or None, kind=found.kind, connector=found)
    if _may_be_reached(form):
        with locked(request, Connector.objects.filter(pk=pk), in_workspace=True) as found:
            form = ConnectorForm(request.POST, kind=found.kind, connector=found)
            connector = _store(request, form)
    return _answer(request, form, connector, f"Edit {found.name}")


def _may_be_reached(form: ConnectorForm) -> bool:
    """This looks names up, so it comes before any lock."""
    try:
        if form.is_valid():
            check_addresses(form.spec())
    except InvalidInput as refusal:
        form.refuse(refusal)
    return form.is_valid()


def _store(request: HttpRequest, form: ConnectorForm) -> Connector | None:
    try:
        return store_connector(spec=form.spec(), actor=viewer(request), from_web=True) if form.is_valid() else None
    except InvalidInput as refusal:
        form.refuse(refusal)
        return None


def _answer(request: HttpRequest, form: ConnectorForm, saved: Connector | None, title: str) -> HttpResponse:
    if saved:
        check_connection(connector=saved, user=viewer(request))
        messages.success(request, f"{saved.name} is saved.")
        return redirect("connectors:detail", saved.pk)
    context = {"form": form, "title": title, "callback": callback_url()}
    return render(request, "admin/connectors/connector_form.html", context, status=400 if form.errors else 200)


@admins_only
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    check_connection(connector=get_object_or_404(Connector, pk=pk), user=viewer(request))
    return redirect("connectors:detail", pk)
