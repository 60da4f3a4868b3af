"""The message after a decision, as its page fetches it again."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentdesk.core import pages
from approvals.console import decided
from approvals.display.presentation import Viewer


@require_safe
def follow(request: HttpRequest) -> HttpResponse:
    votes = request.GET.get("votes", "")
    found = decided.of(Viewer(pages.viewer(request)), votes)
    if found and found.marker == request.GET.get("seen"):
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    return render(request, decided.PART, {"message": votes})
