"""Admins' pages for the retrieval audit, golden questions and knowledge gaps."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core.pages import admins_only, viewer
from agentdesk.core.paging import Page
from retrieval.audit import golden
from retrieval.audit.findings import explained
from retrieval.audit.running import awaiting_audit, request_audit
from retrieval.forms.checking import saved
from retrieval.forms.collections import ImportForm, QuestionForm
from retrieval.gaps import close_gap
from retrieval.models import Collection, Gap, GoldenQuestion


@admins_only
def audit(request: HttpRequest, pk: int) -> HttpResponse:
    collection = get_object_or_404(Collection, pk=pk)
    if request.method == "POST":
        request_audit(collection)
        return redirect(request.path)
    report = collection.audit_reports.order_by("-started_at").first()
    context = {
        "collection": collection,
        "tab": "audit",
        "report": report,
        "faults": [asked for asked in report.questions if asked["fault"]] if report else [],
        "findings": explained(report, viewer(request)) if report else [],
        "pending": awaiting_audit().filter(pk=pk).exists(),
    }
    return render(request, "retrieval/audit.html", context)


@admins_only
def questions(request: HttpRequest, pk: int) -> HttpResponse:
    collection, actor = get_object_or_404(Collection, pk=pk), viewer(request)
    importing = "import" in request.POST
    form = QuestionForm(None if importing else request.POST or None, initial=request.GET.dict())
    import_form = ImportForm(request.POST, request.FILES) if importing else ImportForm()

    def add() -> None:
        question, expected = form.cleaned_data["question"], form.cleaned_data["expected"].splitlines()
        golden.save_question(collection=collection, question=question, expected=expected, actor=actor)

    def load() -> None:
        file = import_form.cleaned_data["file"]
        count = golden.import_questions(collection=collection, name=file.name, content=file.read(), actor=actor)
        messages.success(request, f"Questions imported: {count}.")

    if saved(form, add) or saved(import_form, load):
        request_audit(collection)
        return redirect(request.path)
    page = Page(request, collection.golden_questions.order_by("-pk"))
    context = {"collection": collection, "tab": "questions", "page": page, "form": form, "import_form": import_form}
    return render(request, "retrieval/questions.html", context)


@admins_only
@require_POST
def remove_question(request: HttpRequest, pk: int) -> HttpResponse:
    golden.delete_question(golden=(question := get_object_or_404(GoldenQuestion, pk=pk)), actor=viewer(request))
    request_audit(question.collection)
    return redirect("retrieval:questions", question.collection_id)


@admins_only
def gaps(request: HttpRequest) -> HttpResponse:
    rows = Gap.objects.filter(closed_at=None).prefetch_related("collections").order_by("-times", "-asked_at")
    return render(request, "retrieval/gaps.html", {"page": Page(request, rows)})


@admins_only
@require_POST
def dismiss_gap(request: HttpRequest, pk: int) -> HttpResponse:
    close_gap(gap=get_object_or_404(Gap, pk=pk), actor=viewer(request))
    return redirect("retrieval:gaps")
