"""Renaming one entry of any section. The page first says what will follow, and what will not."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from agentdesk.admin.marking import with_code
from agentdesk.admin.pages import all_pages
from agentdesk.core.errors import NotFound, Refusal
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import renaming
from agentdesk.workspace.problems import problems_of
from agentdesk.workspace.section import Author

_KEPT = {
    "groups": "Its members, its embeds, its grants, and the reviews and hand-overs that wait for it.",
    "collections": "Its documents, sources and readers, and the passages that actions cite.",
    "connectors": "Its tools, credentials and personal accounts, the holds on its records, and its stop switch.",
    "record_types": "The holds on records of this type.",
    "tools": "Its grants, its agents, its stop switch, its track record, and the runs that wait for it.",
    "models": "Its key, and the record of its use.",
    "agents": "Its grants, conversations, playbooks, embeds, tokens and stop switch.",
    "embeds": "Its secrets, its customers and their conversations.",
    "playbooks": "Its schedules, its webhook's secret, and its runs.",
    "rules": "Its versions, and the promotions that made it or narrowed it.",
    "limits": "Its totals.",
}
_OUTSIDE = {
    "collections": ["Programs that name it in a search or an upload, and commands such as `agentdesk ingest`."],
    "connectors": ["Commands that name it, such as `agentdesk stop` and `agentdesk pack`."],
    "tools": ["Programs that send it as `tool`, or read that from a reply or a webhook.", "MCP clients that call it."],
    "agents": ["Programs that send it as `agent`, and links to the chat that name it."],
    "embeds": [
        "Your site's backend, since the name is the `aud` of each assertion. Until then no customer can sign in.",
        "The script tag on your site, since the name is part of its address. Until then the chat does not appear.",
    ],
    "playbooks": ["Whatever starts it through the API or its webhook, since the name is part of the address."],
}


class RenameForm(forms.Form):
    name = forms.CharField(label="New name", max_length=150)
    old = forms.CharField(widget=forms.HiddenInput, strip=False)


@admins_only
@require_http_methods(["GET", "POST"])
def rename(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    if (kind := all_pages().get(key)) is None:
        raise NotFound("There is no such page.")
    section = kind.section
    row = get_object_or_404(kind.rows(), pk=pk)
    name = section.name_of(row)
    form = RenameForm(request.POST or None, initial={"old": name})
    if form.is_valid() and form.cleaned_data["old"] != name:
        form = RenameForm({"old": name, "name": form.cleaned_data["name"]})
        form.add_error("name", f"Someone renamed it to {name} after you opened this page. Rename it again if need be.")
    if form.is_valid():
        author = Author(viewer(request), from_web=True)
        try:
            change = renaming.rename(section=section, old=name, new=form.cleaned_data["name"], author=author)
        except Refusal as refusal:
            form.add_error("name", [with_code(problem.message) for problem in problems_of(refusal)])
        else:
            messages.success(request, f"The {section.noun} {name} is renamed to {change.name}.")
            return redirect(kind.url_of(row))
    plan = renaming.plan(section, row, "")
    context = {
        "kind": kind,
        "row": row,
        "name": name,
        "back": kind.url_of(row),
        "form": form,
        "obstacles": plan.obstacles,
        "following": list(map(renaming.described, plan.following)),
        "kept": _KEPT.get(key),
        "outside": _OUTSIDE.get(key, []),
    }
    return render(request, "admin/rename.html", context, status=400 if form.errors else 200)
