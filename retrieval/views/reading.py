"""What readers see: search, collections, documents and cited passages."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agentdesk.core import access
from agentdesk.core.errors import NotFound
from agentdesk.core.models import User
from agentdesk.core.pages import viewer
from agentdesk.core.paging import Page
from agentdesk.core.values import clean_text
from retrieval import rights
from retrieval.citations import cited_by_open_actions, standing
from retrieval.index import spaces
from retrieval.models import Collection, Document, DocumentVersion, Gap, Passage, Source
from retrieval.omissions import warnings_of
from retrieval.outcomes import POSTPONED
from retrieval.parsing.blocks import NO_TEXT
from retrieval.quoting import highlight
from retrieval.search import search
from retrieval.views.as_read import stretches

_PASSAGES_A_PAGE = 100
_VERSIONS_A_PAGE = 20
_EMPTY = Q(problem__startswith=NO_TEXT)
_FAILED = ~Q(problem="") & ~_EMPTY


def home(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    readable = list(rights.readable_collections(user))
    listed = _listed_collections(user)
    present = _listed_documents(user).filter(deleted_at=None).values("collection")
    tallies = present.annotate(all=Count("pk"), failed=Count("pk", _FAILED), empty=Count("pk", _EMPTY))
    counts = {row["collection"]: row for row in tallies}
    context: dict[str, Any] = {
        "collections": [(each, counts.get(each.pk, {}), each in readable) for each in listed],
        "may_search": bool(readable),
        "query": (query := _typed(request)),
    }
    if user.is_admin:
        context |= {"gaps": Gap.objects.filter(closed_at=None).count(), "embedding": spaces.progress()}
        context["sources_behind"] = Source.behind()
    if query:
        results = search(query=query, collections=readable, reader=user, limit=10)
        context |= {
            "results": results,
            "hits": [(hit, highlight(hit.text, query, hit.language)) for hit in results.hits],
        }
    return render(request, "retrieval/home.html", context)


def collection(request: HttpRequest, pk: int) -> HttpResponse:
    user = viewer(request)
    found = get_object_or_404(_listed_collections(user), pk=pk)
    listed = found.documents.filter(pk__in=_listed_documents(user), deleted_at=None)
    subsets = {"failed": listed.filter(_FAILED), "in_part": listed.read_in_part(), "empty": listed.filter(_EMPTY)}
    if user.is_admin:
        subsets["upload_again"] = listed.to_upload_again()
    documents = subsets.get(request.GET.get("show", ""), listed).filter(name__icontains=_typed(request))
    page = Page(request, documents.select_related("current", "source", "collection").order_by("name"))
    warnings = warnings_of((each.pk for each in page), user)
    context: dict[str, Any] = {
        "collection": found,
        "page": page,
        "rows": [(each, warnings.get(each.pk, [])) for each in page],
        "counts": {name: subset.count() for name, subset in subsets.items()},
    }
    if user.is_admin:
        context |= {"precautions": found.documents.awaiting_readers().count(), "skipped": found.skipped.all()}
    return render(request, "retrieval/collection.html", context | {"query": _typed(request), "tab": "documents"})


def document(request: HttpRequest, pk: int, number: int | None = None) -> HttpResponse:
    found = get_object_or_404(_listed_documents(viewer(request)), pk=pk)
    version = get_object_or_404(found.versions, number=number) if number else found.version_today
    return _render_document(request, found, version)


def passage(request: HttpRequest, pk: int) -> HttpResponse:
    readable = Passage.objects.filter(version__document__in=rights.readable_documents(viewer(request)))
    if (cited := readable.select_related("version__document").filter(pk=pk).first()) is None:
        raise NotFound("This passage does not exist, or you may not read it.")
    page = cited.position // _PASSAGES_A_PAGE + 1
    return _render_document(
        request, cited.version.document, cited.version, page, cited=cited, standing=standing([pk])[pk]
    )


def _render_document(
    request: HttpRequest, found: Document, version: DocumentVersion | None, page: int = 1, **more: Any
) -> HttpResponse:
    may_read = rights.readable_documents(viewer(request)).filter(pk=found.pk).exists()
    passages = version.passages.order_by("position") if version and may_read else Passage.objects.none()
    context: dict[str, Any] = {
        "document": found,
        "version": version,
        "may_read": may_read,
        "page": Page(request, passages, _PASSAGES_A_PAGE, default=page),
        "versions": Page(request, found.versions.order_by("-number"), _VERSIONS_A_PAGE, parameter="versions"),
        "was_reread": bool(version and found.current and version.content_hash == found.current.content_hash),
    }
    context["stretches"] = stretches(context["page"], more.get("cited"))
    if viewer(request).is_admin:
        grantees = (
            access.granted_groups(rights.READ_DOCUMENT, found),
            access.granted_users(rights.READ_DOCUMENT, found),
        )
        context["readers"] = [str(grantee) for some in grantees for grantee in some]
        context["may_read_collection"] = found.collection_id in rights.readable_collection_ids(viewer(request))
        context["outdated"] = _rereading_of(found)
    return render(request, "retrieval/document.html", context | more)


def _rereading_of(found: Document) -> str:
    """What will come of a document that may be read better now, or what an admin must do."""
    row = Document.objects.filter(pk=found.pk)
    if not row.outdated().exists():
        return ""
    if row.to_upload_again().exists():
        return "Its file is not kept, so upload or ingest it again."
    if found.source and found.source.due_at is None:
        return "It will be read again once its source is resumed."
    return POSTPONED if found.pk in cited_by_open_actions() else "It will be read again when its file is fetched."


def _typed(request: HttpRequest) -> str:
    return clean_text(request.GET.get("q", "")).strip()


def _listed_collections(user: User) -> QuerySet[Collection]:
    return Collection.objects.all() if user.is_admin else rights.readable_collections(user)


def _listed_documents(user: User) -> QuerySet[Document]:
    """An admin manages every document by its name, and reads only those that they were granted."""
    return Document.objects.all() if user.is_admin else rights.readable_documents(user)
