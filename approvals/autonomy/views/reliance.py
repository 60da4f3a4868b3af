from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.paging import PAGE_SIZE, Page
from agentdesk.core.values import clean_text
from approvals.actions import undo
from approvals.autonomy import reliance
from approvals.display.presentation import Viewer
from approvals.models import Channel, RuleVersion
from retrieval.models import DocumentVersion
from retrieval.rights import readable_documents


@pages.auditors_only
@require_safe
def choose(request: HttpRequest) -> HttpResponse:
    words = clean_text(request.GET.get("q", "")).strip()
    documents = DocumentVersion.objects.filter(document__name__icontains=words).select_related("document__collection")
    if not pages.viewer(request).is_admin:  # An admin manages every collection, and so knows the names in it.
        documents = documents.filter(document__in=readable_documents(pages.viewer(request)))
    context = {
        "tab": "relied",
        "words": words,
        "documents": documents.order_by("-pk")[:20],
        "rules": RuleVersion.objects.filter(definition__name__icontains=words).order_by("-pk")[:20],
    }
    return render(request, "autonomy/relied_choice.html", context)


@pages.auditors_only
def document(request: HttpRequest, version_id: int) -> HttpResponse:
    version, user = get_object_or_404(DocumentVersion, pk=version_id), pages.viewer(request)
    may_name = user.is_admin or readable_documents(user).filter(pk=version.document_id).exists()
    name = version.document.name if may_name else "a document"
    return _show(request, f"version {version.number} of {name}", reliance.on_document(version_id))


@pages.auditors_only
def rule(request: HttpRequest, rule_id: int, number: int) -> HttpResponse:
    version = get_object_or_404(RuleVersion, rule_id=rule_id, number=number)
    return _show(
        request, f"version {number} of the rule “{version.definition['name']}”", reliance.on_rule(rule_id, number)
    )


@pages.auditors_only
def record(request: HttpRequest, key: str) -> HttpResponse:
    return _show(request, "this record", reliance.on_record(key))


def _show(request: HttpRequest, subject: str, found: reliance.Reliance) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    if request.method == "POST":
        _propose_undos(request, viewer)
        return redirect(request.get_full_path())
    page = Page(request, found.actions)
    context = {
        "tab": "relied",
        "subject": subject,
        "page": page,
        "views": [viewer.view(action) for action in page],
        "runs": Page(request, found.runs, parameter="runs"),
    }
    return render(request, "autonomy/relied.html", context)


def _propose_undos(request: HttpRequest, viewer: Viewer) -> None:
    try:
        chosen = [UUID(text) for text in request.POST.getlist("action")[:PAGE_SIZE]]
    except ValueError:
        raise InvalidInput("Choose actions from the list.") from None
    if not chosen:
        messages.error(request, "Choose the actions to undo first.")
    for action_id in chosen:
        summary = viewer.view(viewer.get(action_id)).summary
        try:
            view = viewer.view(undo.undo(action_id=action_id, user=viewer.user, channel=Channel.CONSOLE))
        except Refusal as refusal:
            messages.error(request, f"Undo of “{summary}”: {refusal}")
        else:
            level, more = (messages.SUCCESS, []) if view.action.is_open else (messages.ERROR, view.reasons)
            messages.add_message(request, level, " ".join([f"Undo of “{summary}”: {view.outcome}", *more]))
