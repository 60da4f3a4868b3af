"""Deleting one entry of any section, on a page that first lists what depends on it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from agentdesk.admin.pages import all_pages
from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import removal


@admins_only
@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    if (kind := all_pages().get(key)) is None:
        raise NotFound("There is no such page.")
    section = kind.section
    name = section.name_of(get_object_or_404(kind.rows(), pk=pk))
    if request.method == "GET":
        context = {"kind": kind, "name": name, "removal": removal.preview(section=section, name=name)}
        return render(request, "admin/delete.html", context)
    try:
        removed = removal.remove(section=section, name=name, actor=viewer(request))
    except Conflict as refusal:
        messages.error(request, str(refusal))
        return redirect(request.path)
    messages.success(request, " ".join([f"The {section.noun} {name} is deleted.", *removed.losses]))
    return redirect(kind.url)
