"""Adding, editing, checking and deleting one entry of any section."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from agentdesk.admin import impact
from agentdesk.admin.forms.entry import EntryForm
from agentdesk.admin.history import history_of
from agentdesk.admin.impact.views import PREVIEW, preview
from agentdesk.admin.pages import all_pages, page_for
from agentdesk.admin.pages.base import Page
from agentdesk.core.errors import Conflict, NotFound, Refusal
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import editing, entries, removal
from agentdesk.workspace.changes import Report
from approvals.autonomy import backtests
from approvals.policy.specs import RuleSpec
from connectors.models import Connector

_MOST_MERGES = 3
_WITH_IMPACT = ("users", "tools", "agents", "embeds", "playbooks", "rules", "limits")


@admins_only
def add(request: HttpRequest, key: str) -> HttpResponse:
    kind = page_for(key)
    start = kind.start(request.GET.dict())
    if key == "tools" and not start:
        return render(request, "admin/choose_connector.html", {"kind": kind, "connectors": Connector.objects.all()})
    return _answer(request, kind, kind.form(request.POST or None, saved=None, start=start), None)


@admins_only
def edit(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    kind = page_for(key)
    # Addresses are looked up before the workspace is locked, so a change that lands in between means merging again.
    for _ in range(_MOST_MERGES):
        row = get_object_or_404(kind.rows(), pk=pk)
        saved = entries.entry_of(kind.section, row)
        form = kind.form(request.POST or None, saved=saved, start=saved)
        response = _answer(request, kind, form, row)
        if not form.is_overtaken:
            break
    return response


def _answer(request: HttpRequest, kind: Page, form: EntryForm, row: Any) -> HttpResponse:
    if PREVIEW in request.POST:
        is_ready = form.section.key in _WITH_IMPACT and form.is_valid()
        return preview(request, lambda: _store(form, viewer(request), check=False)) if is_ready else HttpResponse()
    if request.headers.get("HX-Request") and form.is_bound:
        return _check(request, kind, form)
    section = kind.section
    if form.is_valid() and (report := save(request, form, check=False)):
        name = form.entry()[section.identity]
        saved = f"The {section.noun} {name} is saved, and holds from the next call."
        messages.success(request, saved if report.changes else "Nothing was changed.")
        for change in report.changes:
            for sentence in change.consequences:
                messages.info(request, sentence)
        if not User.objects.filter(pk=viewer(request).pk, is_superuser=True).exists():  # They gave it up just now.
            return redirect("/")
        return redirect(kind.after_saving(section.find(name)))
    context: dict[str, Any] = {"kind": kind, "form": form, "has_impact": section.key in _WITH_IMPACT}
    if form.saved:
        context |= {
            "row": row,
            "name": section.name_of(row),
            "warnings": list(section.warnings(row)),
            "words": kind.in_words(form.saved),
            "history": history_of(section, row),
            **kind.panel_context(row),
        }
    return render(
        request, "admin/entry.html", context, status=400 if form.errors else 409 if form.unseen_impact else 200
    )


def _check(request: HttpRequest, kind: Page, form: EntryForm) -> HttpResponse:
    """What saving would say, while the entry is being typed. A rule that would be accepted can be backtested."""
    context: dict[str, Any] = {"form": form}
    if form.is_valid() and (report := save(request, form, check=True)):
        entry = report.changes[0].after if report.changes else form.start
        if "backtest" in request.POST and isinstance(spec := kind.section.parse(entry), RuleSpec):
            backtest = backtests.start(changes={spec.name: spec}, actor=viewer(request))
            return render(request, "autonomy/backtest_result.html", {"backtest": backtest})
        context |= {"words": kind.in_words(entry), "warnings": report.warnings}
    return render(request, "admin/panels/meaning.html", context)


def save(request: HttpRequest, form: EntryForm, *, check: bool) -> Report | None:
    """None if nothing was saved. Then the form has errors, or an `unseen_impact` that its page must show."""
    actor = viewer(request)
    try:
        if not check and form.section.key in _WITH_IMPACT:
            form.unseen_impact = impact.unseen(request, lambda: _store(form, actor, check=False))
        return None if form.unseen_impact else _store(form, actor, check=check)
    except Refusal as refusal:
        form.blame(refusal)
        return None


def _store(form: EntryForm, actor: User, *, check: bool) -> Report:
    if form.saved is None:
        return editing.create_entry(section=form.section, entry=form.entry(), actor=actor, check=check)
    return editing.update_entry(section=form.section, entry=form.entry(), seen=form.seen, actor=actor, check=check)


@admins_only
@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    """The page first lists what depends on it."""
    if (kind := all_pages().get(key)) is None:
        raise NotFound("There is no such page.")
    section = kind.section
    name = section.name_of(get_object_or_404(kind.rows(), pk=pk))
    remove = partial(removal.remove, section=section, name=name, actor=viewer(request))
    try:
        if request.method == "GET" or impact.unseen(request, remove):
            return _ask_to_delete(request, kind, name, remove)
        removed = remove()
    except Conflict as refusal:
        messages.error(request, str(refusal))
        return redirect(request.path)
    messages.success(request, " ".join([f"The {section.noun} {name} is deleted.", *removed.losses]))
    return redirect(kind.url)


def _ask_to_delete(request: HttpRequest, kind: Page, name: str, remove: impact.Change) -> HttpResponse:
    context = {"kind": kind, "name": name, "removal": removal.preview(section=kind.section, name=name)}
    context["back"] = kind.url_of(kind.section.find(name))
    with suppress(Conflict):  # The page says what stands in its way.
        context["impact"] = impact.foresee(remove, admin=viewer(request))
    return render(request, "admin/delete.html", context, status=409 if request.method == "POST" else 200)
