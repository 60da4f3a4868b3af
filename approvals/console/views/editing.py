"""A reviewer's edit of the arguments."""

from collections.abc import Mapping
from copy import copy
from http import HTTPStatus
from typing import Any
from uuid import UUID, uuid4

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.core import pages
from agentdesk.core.errors import Conflict, InvalidInput, Refusal
from agentdesk.core.models import User
from approvals.actions import edits
from approvals.contract.spec import open_parameters
from approvals.display import shortages
from approvals.display.presentation import Viewer
from approvals.forms.arguments import ArgumentsForm
from approvals.models import Action, Status
from approvals.text.masking import MASK
from connectors import amounts


def edit(request: HttpRequest, pk: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    action = viewer.get(pk)
    view = viewer.view(action)
    if action.tool is None:
        raise Conflict("This action's tool no longer exists.")
    if not view.may_review and "look" in request.POST:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    if request.method != "POST" and not view.may_review:
        return redirect("console:action", pk)
    form = ArgumentsForm(
        request.POST or None,
        schema=amounts.schema_of(action.tool, open_parameters(action.tool)),
        prefix="edit",
        values=view.raw_arguments,
        currency=view.currency,
    )
    comment, digest = request.POST.get("comment", ""), request.POST.get("digest", "")
    only_looks = "look" in request.POST

    def is_wanted(edited: Action) -> bool:
        """An edit that too few could approve is made only by someone who was shown that."""
        return not only_looks and ("warned" in request.POST or not shortages.of(edited))

    edited, is_held, problem = _with_the_same_values(action, viewer.user), False, ""
    if form.is_valid():
        changed = _changed(form.cleaned_data, view.raw_arguments)
        try:
            edited = edits.edit(
                action_id=pk, user=viewer.user, digest=digest, arguments=changed, comment=comment, keep_if=is_wanted
            )
        except Refusal as refusal:
            problem = str(refusal) if changed else ""
            form.blame(refusal if isinstance(refusal, InvalidInput) else InvalidInput(str(refusal)))
        else:
            if Action.objects.filter(pk=edited.pk).exists():
                messages.success(request, f"Your edit went to {action.requester.display_name} to confirm.")
                return redirect("console:action", edited.pk if viewer.sees(edited) else pk)
            is_held = not only_looks
    context = {"action": action, "view": view, "edited": viewer.view(edited), "is_held": is_held}
    if only_looks:
        has_changed = edited.arguments != action.arguments
        return render(request, "console/edit_outlook.html", {**context, "problem": problem, "has_changed": has_changed})
    status = HTTPStatus.BAD_REQUEST if form.errors else HTTPStatus.CONFLICT if is_held else HTTPStatus.OK
    context |= {"form": form, "comment": comment, "records": view.cards(view.state)}
    return render(request, "console/edit.html", context, status=status)


def _with_the_same_values(action: Action, editor: User) -> Action:
    """What an edit comes to if it changes nothing that a rule looks at. It has no votes, and is never stored."""
    edited = copy(action)
    edited.pk, edited.status, edited.barred = uuid4(), Status.AWAITING_CONFIRMATION, [*action.barred, editor.pk]
    edited.requirements = action.outlook.get("requirements") or action.requirements
    edited.escalated, edited.outlook = False, {}
    return edited


def _changed(typed: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in typed.items() if not _is_untouched(value, given.get(name))}


def _is_untouched(typed: Any, given: Any) -> bool:
    """A form shows no secret, cannot tell empty from missing, and tidies spaces and line breaks."""
    if typed is None:
        return given in (None, MASK, "", [], {})
    return typed in (given, given.replace("\r\n", "\n").strip() if isinstance(given, str) else given)
