"""Drawing a playbook's cards again after a click, and its trial run. Neither saves anything."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from agentdesk.admin.pages import page_for
from agentdesk.admin.playbooks.form import PlaybookForm
from agentdesk.admin.views.entries import save
from agentdesk.chat.models import Playbook
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace import entries


@admins_only
@require_POST
def redraw(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    kind = page_for("playbooks")
    row = get_object_or_404(kind.rows(), pk=pk) if pk else None
    saved = entries.entry_of(kind.section, row) if row else None
    form = kind.form(request.POST, saved=saved, start=saved or kind.start({}))
    assert isinstance(form, PlaybookForm)
    is_tried = request.POST.get("do") == "try"
    if is_tried and form.is_valid() and (report := save(request, form, check=True)):
        entry = (report.changes[0].after if report.changes else None) or form.start
        typed = Playbook(
            pk=pk, name=entry["name"], agent=form.plan.agent, inputs=entry.get("inputs", {}), steps=entry["steps"]
        )
        form.trial_form.run(typed, viewer(request))
    return render(request, "admin/entry.html", {"kind": kind, "form": form, "row": row, "is_tried": is_tried})
