"""Applying and exporting a workspace file in the browser."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header

from agentdesk.admin.impact import foresee
from agentdesk.core import merging
from agentdesk.core.editing import BASELINE, unsealed
from agentdesk.core.encryption import encrypt
from agentdesk.core.errors import Conflict, Refusal
from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.values import digest
from agentdesk.workspace import pruning, reading
from agentdesk.workspace.applying import apply_document
from agentdesk.workspace.changes import Report
from agentdesk.workspace.editing import Overtaken
from agentdesk.workspace.exporting import export_data, export_text
from agentdesk.workspace.problems import problems_of, sentence
from agentdesk.workspace.reconciling import Entries, Reconciliation, named_in, stored_for
from connectors.forms import CODE

_EXPORTED = "exported_workspace"


class FileForm(forms.Form):
    upload = forms.FileField(label="Choose a file", required=False)
    text = forms.CharField(
        label="Or paste it", required=False, strip=False, widget=forms.Textarea({**CODE, "rows": 18})
    )
    prune = forms.BooleanField(
        label="Also remove what the file does not name",
        help_text="Only rules, limits, playbooks, tools and agents. You see the list before anything goes.",
        required=False,
    )


@dataclass(frozen=True)
class _Seen:
    """Entries as an admin last saw them: in the file that they exported, or in a difference that they were shown."""

    entries: Entries = field(default_factory=dict)
    since: str = field(default_factory=lambda: timezone.now().isoformat())


@admins_only
def apply(request: HttpRequest) -> HttpResponse:
    form = FileForm(request.POST or None, request.FILES or None)
    context: dict[str, Any] = {"baseline": request.POST.get(BASELINE, "")}
    if form.is_valid():
        upload, text, prune = (form.cleaned_data[name] for name in ("upload", "text", "prune"))
        try:
            if upload:
                text = reading.tidy(reading.decode(upload.read(reading.LARGEST + 1)))
                # A browser does not keep a chosen file for the next submit.
                form = FileForm(initial={"text": text, "prune": prune})
            context |= _apply(request, reading.read(text), prune=prune)
        except Refusal as refusal:
            context["problems"] = [sentence(str(problem)) for problem in problems_of(refusal)]
    status = 400 if "problems" in context or form.errors else 200
    return render(request, "admin/file.html", {"form": form, **context}, status=status)


@admins_only
def export(request: HttpRequest) -> HttpResponse:
    data = export_data()
    request.session[_EXPORTED] = vars(_Seen({place: entry for place, _, entry in named_in(data)}))
    headers = {"Content-Disposition": content_disposition_header(True, "workspace.yaml") or ""}
    return HttpResponse(export_text(data), content_type="application/yaml; charset=utf-8", headers=headers)


def _apply(request: HttpRequest, document: reading.Document, *, prune: bool) -> dict[str, Any]:
    written, stored = document.data, stored_for(document.data)
    seen = _last_seen(request, stored)
    replaces = "replace" in request.POST
    merge = Reconciliation({} if replaces else seen.entries, stored, datetime.fromisoformat(seen.since), request.POST)
    document.data = merge.merge(written)
    context: dict[str, Any] = {
        "baseline": encrypt(vars(seen)),
        "kept": merge.kept,
        "replaces": replaces,
        "answers": {name: request.POST[name] for name in merge.settled},
    }
    if merge.clashes:
        return context | {"clashes": merge.clashes, "problems": [merging.UNSETTLED]}

    def unnamed() -> list[str]:
        return list(pruning.unnamed_in(document.data)) if prune else []

    def is_unchanged() -> None:
        if stored_for(written) != stored or unnamed() != going:
            raise Overtaken

    going = unnamed()
    is_unseen = bool(going) and request.POST.get("going") != digest(going)
    check = "apply" not in request.POST or is_unseen

    def try_first(save: Callable[[], Report]) -> Report:
        tried: list[Report] = []
        impact = foresee(lambda: tried.append(save()), admin=viewer(request))
        if not (check or impact.is_unseen(request)):
            return save()
        context.update(impact=impact, is_held=not check)
        return replace(tried[0], is_applied=False)

    actor = viewer(request)
    report = apply_document(
        document, actor=actor, check=False, from_web=True, prune=prune, precondition=is_unchanged, around=try_first
    )
    context |= {"going": digest(going), "must_look": is_unseen and "apply" in request.POST}
    if report.is_applied:
        # The next edit of this file starts from what it says now, which may still lack what others changed.
        said = (
            dict.fromkeys(going)
            | stored_for(written)
            | {
                place: {**(seen.entries[place] or {}), **given}
                for place, _, given in named_in(written)
                if not replaces and seen.entries[place] != stored[place]
            }
        )
        if exported := request.session.get(_EXPORTED):
            request.session[_EXPORTED] = {**exported, "entries": {**exported["entries"], **said}}
        context |= {"baseline": encrypt(vars(_Seen(said, seen.since))), "answers": {}}
    return context | {"report": report}


def _last_seen(request: HttpRequest, stored: Entries) -> _Seen:
    """An entry that was neither exported nor shown counts as seen now."""
    exported = _Seen(**request.session.get(_EXPORTED, {}))
    try:
        shown = _Seen(**unsealed(request.POST[BASELINE])) if request.POST.get(BASELINE) else _Seen()
    except TypeError:
        raise Conflict("This page is too old to compare with. Copy your text, and open the page again.") from None
    known = {**stored, **exported.entries, **shown.entries}
    return _Seen({place: known[place] for place in stored}, min(exported.since, shown.since))
