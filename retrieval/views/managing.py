"""Admins' pages for collections, uploads and single documents."""

from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core import access
from agentdesk.core.editing import locked
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from retrieval import documents, rights, uploads
from retrieval.collections import save_collection
from retrieval.forms.checking import saved
from retrieval.forms.collections import CollectionForm, DocumentForm, UploadReadersForm
from retrieval.models import Collection, Document
from retrieval.omissions import warnings_of_upload
from retrieval.parsing import most_bytes
from retrieval.parsing.formats import KINDS
from retrieval.restrictions import settle_precautions

_UPLOADS_SHOWN = 100
_PRECAUTIONS_SHOWN = 400


@admins_only
def edit_collection(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    with locked(request, Collection.objects.filter(pk=pk), in_workspace=True) if pk else nullcontext() as collection:
        initial = {}
        if collection:
            initial = vars(collection) | _readers(rights.READ_COLLECTION, collection)
            initial["pass_mark"] = round(collection.pass_mark * 100)
        form = CollectionForm(request.POST or None, initial=initial)
        form.row, form.fields["name"].disabled = collection, collection is not None
        if saved(form, lambda: save_collection(spec=form.spec(), actor=viewer(request), from_web=True)):
            messages.success(request, "Saved.")
            return redirect(Collection.objects.get(name=form.cleaned_data["name"]))
    template = "retrieval/collection_settings.html" if collection else "retrieval/collection_new.html"
    return render(request, template, {"collection": collection, "form": form, "tab": "settings"})


@admins_only
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(Collection, pk=pk)
    form = UploadReadersForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        if not (files := request.FILES.getlist("file")):
            raise InvalidInput("Choose at least one file.")
        folder, readers = request.POST.get("folder", ""), form.readers()
        uploads.queue_uploads(collection=collection, files=files, folder=folder, readers=readers, actor=viewer(request))
        return HttpResponse(status=204) if "HX-Request" in request.headers else redirect(request.path)
    if form.errors and "HX-Request" in request.headers:
        raise InvalidInput(" ".join(str(error) for errors in form.errors.values() for error in errors))
    latest = collection.uploads.defer("content").order_by("-pk")[:_UPLOADS_SHOWN]
    context = {
        "collection": collection,
        "form": form,
        "tab": "upload",
        "uploads": [(each, warnings_of_upload(each, viewer(request))) for each in latest],
        "open": collection.uploads.filter(status__in=uploads.OPEN).count(),
        "kinds": KINDS,
        "most_bytes": most_bytes(),
        "megabytes": f"{most_bytes() / 10**6:g}",
    }
    return render(request, "retrieval/upload.html", context, status=400 if form.errors else 200)


@admins_only
def precautions(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(Collection, pk=pk)
    if (wanted := request.POST.get("do")) in ("keep", "open", "open_all"):
        chosen = request.POST.getlist("listed" if wanted == "open_all" else "ticked")
        ids, opens = [int(each) for each in chosen if each.isdecimal() and len(each) < 19], wanted != "keep"
        count = settle_precautions(collection=collection, ids=ids, opens=opens, actor=viewer(request))
        messages.success(request, f"{count} {'opened' if opens else 'kept restricted'}.")
        return redirect(request.path)
    waiting = collection.documents.awaiting_readers().order_by("name")[:_PRECAUTIONS_SHOWN]
    return render(request, "retrieval/precautions.html", {"collection": collection, "documents": waiting})


@admins_only
def edit_document(request: HttpRequest, pk: int) -> HttpResponse:
    # Whatever writes a document locks its collection first.
    with locked(request, Collection.objects.filter(documents=pk)):
        document = get_object_or_404(Document, pk=pk)
        form = DocumentForm(request.POST or None, initial=vars(document) | _readers(rights.READ_DOCUMENT, document))
        form.row = document
        if document.previous:
            form.fields["effective_on"].help_text += f" Version {document.previous.number} holds until then."
        if saved(form, lambda: _save_document(document, form, viewer(request))):
            messages.success(request, "Saved.")
            return redirect(document)
    return render(request, "retrieval/document_settings.html", {"document": document, "form": form})


@transaction.atomic
def _save_document(document: Document, form: DocumentForm, actor: User) -> None:
    typed, changed = form.cleaned_data, set(form.changed_data)
    if changed & {"effective_on", "expires_on"}:
        dates = {"effective_on": typed["effective_on"], "expires_on": typed["expires_on"]}
        documents.set_dates(document=document, actor=actor, **dates)
    if changed & {"restricted", "groups", "people"}:
        readers = {"groups": typed["groups"], "users": typed["people"]}
        documents.set_readers(document=document, restricted=typed["restricted"], actor=actor, **readers)


@admins_only
@require_POST
def remove_document(request: HttpRequest, pk: int) -> HttpResponse:
    document = get_object_or_404(Document, pk=pk)
    documents.delete_documents(documents=Document.objects.filter(pk=pk), actor=viewer(request))
    messages.success(request, f"{document} has left search.")
    return redirect(document.collection)


def _readers(right: str, target: Model) -> dict[str, Any]:
    people = ", ".join(user.username for user in access.granted_users(right, target))
    return {"groups": list(access.granted_groups(right, target)), "people": people}
