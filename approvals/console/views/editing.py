"""A reviewer's edit of the arguments."""

from http import HTTPStatus
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.core import pages
from agentdesk.core.errors import Conflict, Refusal
from approvals import revisions
from approvals.console.argument_form import ArgumentForm
from approvals.visibility import Viewer


def edit(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    action = viewer.get(pk)
    view = viewer.view(action)
    if action.tool is None:
        raise Conflict("This action's tool no longer exists.")
    if request.method != "POST" and not view.may_review:
        return redirect("console:action", pk)
    form = ArgumentForm(request.POST or None, tool=action.tool, arguments=action.arguments)
    comment, digest = request.POST.get("comment", ""), request.POST.get("digest", "")
    if form.is_valid():
        try:
            changed = form.changed_arguments()
            edited = revisions.edit(action_id=pk, user=viewer.user, digest=digest, arguments=changed, comment=comment)
        except Refusal as refusal:
            form.refuse(refusal)
        else:
            messages.success(request, f"Your edit went to {action.requester.display_name} to confirm.")
            return redirect("console:action", edited.pk if viewer.sees(edited) else pk)
    context = {"action": action, "view": view, "form": form, "comment": comment}
    return render(
        request, "console/edit.html", context, status=HTTPStatus.BAD_REQUEST if form.errors else HTTPStatus.OK
    )
