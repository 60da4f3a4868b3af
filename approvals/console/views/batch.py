"""The waiting actions of one plan, decided together."""

from http import HTTPStatus
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agentdesk.core import pages
from agentdesk.core.errors import Refusal
from approvals.console import batches, reauthentication
from approvals.console.details import ActionDetails
from approvals.display.presentation import Viewer
from approvals.models import Verdict


def batch(request: HttpRequest, run_id: UUID) -> HttpResponse:
    viewer = Viewer(pages.viewer(request))
    actions = batches.waiting(viewer, run_id)
    sign_in_again = max((reauthentication.confirm_url(request, each, request.path) for each in actions), default="")
    digests = {ticked.partition(":")[0]: ticked.partition(":")[2] for ticked in request.POST.getlist("action")}
    verdict, comment = request.POST.get("do", ""), request.POST.get("comment", "")
    refusal = None
    if request.method == "POST":
        if verdict != Verdict.REJECT and sign_in_again:
            return redirect(sign_in_again)
        try:
            missed = batches.decide(run_id=run_id, user=viewer.user, verdict=verdict, digests=digests, comment=comment)
        except Refusal as error:
            refusal = error
        else:
            done = f"{'approved' if verdict == Verdict.APPROVE else 'rejected'} {len(digests) - len(missed)}"
            messages.add_message(
                request,
                messages.WARNING if missed else messages.SUCCESS,
                f"You {done} of {len(digests)}. {' '.join(missed)[:1000]}",
            )
            return redirect("console:inbox")
    shown = [ActionDetails(viewer.view(each)) for each in actions]
    context = {
        "rows": [(each, not refusal or str(each.action.pk) in digests) for each in shown],
        "policies": _one_for_each_policy(shown),
        "sign_in_again": sign_in_again,
        "refusal": refusal,
        "comment": comment,
    }
    return render(request, "console/batch.html", context, status=refusal.status if refusal else HTTPStatus.OK)


def _one_for_each_policy(shown: list[ActionDetails]) -> list[ActionDetails]:
    """A plan's actions mostly cite the same passages, which are then shown once."""
    firsts: dict[frozenset[int], ActionDetails] = {}
    for details in shown:
        if details.action.passage_ids:
            firsts.setdefault(frozenset(details.action.passage_ids), details)
    return list(firsts.values())
