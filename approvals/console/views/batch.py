"""The waiting actions of one plan, decided together."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core import pages
from agentdesk.core.errors import Refusal
from agentdesk.core.values import digest
from approvals.console import batches, decided, reauthentication
from approvals.console.details import ActionDetails
from approvals.display.presentation import Viewer
from approvals.execution import lookout
from approvals.models import Action, Verdict


def batch(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """An open page asks again with `seen`, and once with `read`, so that a slow target never holds it up."""
    viewer = Viewer(pages.viewer(request))
    actions = batches.waiting(viewer, run_id)
    sign_in_again = max((reauthentication.confirm_url(request, each, request.path) for each in actions), default="")
    ticks, verdict, comment = (
        request.POST.getlist("action"),
        request.POST.get("do", ""),
        request.POST.get("comment", ""),
    )
    refusal = None
    if request.method == "POST":
        if verdict != Verdict.REJECT and sign_in_again:
            return redirect(sign_in_again)
        try:
            done, missed = batches.decide(
                run_id=run_id, user=viewer.user, verdict=verdict, ticks=ticks, comment=comment
            )
        except Refusal as error:
            refusal, actions = error, batches.waiting(viewer, run_id)
        else:
            decided.tell(request, done)
            if missed:
                messages.warning(request, f"{len(missed)} could not be decided. {' '.join(missed)[:1000]}")
            return redirect("console:inbox")
    actions = list(map(lookout.read_and_refresh if "read" in request.GET else lookout.refresh, actions))
    marker = digest(list(map(batches.tick_of, actions)))[:16]
    if request.GET.get("seen") == marker:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    # When an open page is drawn again it keeps its own ticks, and whatever is new or changed comes unticked.
    is_update = "seen" in request.GET
    rows = batches.rows(viewer, actions, ticks if refusal or is_update else batches.ticked_at_first(actions))
    context = {
        "rows": rows,
        "policies": _one_for_each_policy([row.details for row in rows]),
        "all_will_stop": all(row.details.view.outlook.will_stop for row in rows),
        "run_id": run_id,
        "marker": marker,
        "is_update": is_update,
        "sign_in_again": sign_in_again,
        "refusal": refusal,
        "comment": comment,
        **_summed(actions, [row.tick for row in rows if row.is_ticked]),
    }
    return render(request, "console/batch.html", context, status=refusal.status if refusal else HTTPStatus.OK)


@require_POST
def total(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """It changes nothing, but 200 ticks do not fit in an address."""
    actions = batches.waiting(Viewer(pages.viewer(request)), run_id)
    return render(request, "console/batch_total.html", _summed(actions, request.POST.getlist("action")))


def _summed(actions: list[Action], ticks: list[str]) -> dict[str, Any]:
    ticked = [action for action in actions if batches.tick_of(action) in ticks]
    return {"ticked": len(ticked), "count": len(actions), "total": batches.total(ticked)}


def _one_for_each_policy(shown: list[ActionDetails]) -> list[ActionDetails]:
    """A plan's actions mostly cite the same passages, which are then shown once."""
    firsts: dict[frozenset[int], ActionDetails] = {}
    for details in shown:
        if details.action.passage_ids:
            firsts.setdefault(frozenset(details.action.passage_ids), details)
    return list(firsts.values())
