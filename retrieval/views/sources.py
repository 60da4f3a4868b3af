"""Admins' pages for a collection's sources."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core.editing import locked
from agentdesk.core.errors import InvalidInput
from agentdesk.core.pages import admins_only, viewer
from retrieval.forms.checking import saved
from retrieval.forms.sources import KINDS, SourceForm
from retrieval.models import Collection, Source
from retrieval.sources.missing import MISSING, remove_missing
from retrieval.sources.saving import delete_source, save_source
from retrieval.sources.scheduling import request_sync


@admins_only
def sources(request: HttpRequest, pk: int) -> HttpResponse:
    return _render_sources(request, get_object_or_404(Collection, pk=pk))


@admins_only
def add_source(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    return _edit(request, get_object_or_404(Collection, pk=pk), kind, None)


@admins_only
def edit_source(request: HttpRequest, pk: int) -> HttpResponse:
    with locked(request, Source.objects.filter(pk=pk), in_workspace=True) as source:
        return _edit(request, source.collection, source.kind, source)


@admins_only
@require_POST
def sync_source(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    if "remove_missing" in request.POST:
        remove_missing(source=source, actor=viewer(request))
    else:
        request_sync(source)
    return redirect("retrieval:sources", source.collection_id)


@admins_only
@require_POST
def remove_source(request: HttpRequest, pk: int) -> HttpResponse:
    delete_source(source=(source := get_object_or_404(Source, pk=pk)), actor=viewer(request))
    messages.success(request, f"{source} was removed, and its documents have left search.")
    return redirect("retrieval:sources", source.collection_id)


def _edit(request: HttpRequest, collection: Collection, kind: str, source: Source | None) -> HttpResponse:
    form = SourceForm(request.POST or None, kind, source)

    def save() -> None:
        spec = form.spec(viewer(request))
        if source is None and collection.sources.filter(name=spec.name).exists():
            raise InvalidInput("Another source has this name.", fields={"name": ""})
        save_source(collection=collection, spec=spec, actor=viewer(request), from_web=True)

    if not saved(form, save):
        context = {"collection": collection, "source": source, "form": form, "tab": "sources"}
        return render(request, "retrieval/source_form.html", context)
    if form.new_secret:  # Shown in this reply, so that it is never kept in a session or a cookie.
        return _render_sources(request, collection, form.new_secret)
    return redirect("retrieval:sources", collection.pk)


def _render_sources(request: HttpRequest, collection: Collection, new_secret: str = "") -> HttpResponse:
    rows = collection.sources.annotate(
        held=Count("documents", filter=Q(documents__current__isnull=False)),
        missing=Count("documents", filter=Q(documents__problem=MISSING)),
    )
    context = {
        "collection": collection,
        "tab": "sources",
        "sources": [(source, KINDS[source.kind]) for source in rows.order_by("name")],
        "kinds": KINDS,
        "public_url": settings.PUBLIC_URL,
        "new_secret": new_secret,
    }
    return render(request, "retrieval/sources.html", context)
