"""Saying that one is away, and who covers."""

from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from agentdesk.core import pages
from agentdesk.core.editing import locked
from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from approvals.console import absences
from approvals.console.forms import AbsenceForm
from approvals.console.models import Absence


def away(request: HttpRequest) -> HttpResponse:
    user, today = pages.viewer(request), timezone.localdate()
    if request.POST.get("do") == "back":
        absences.come_back(user=user)
        return redirect("console:inbox")
    with locked(request, User.objects.filter(pk=user.pk)):
        absence = Absence.objects.filter(user=user, last_day__gte=today).first()
        initial = model_to_dict(absence) if absence else {"first_day": today}
        form = AbsenceForm(request.POST or None, user=user, initial=initial)
        if form.is_valid():
            try:
                absences.go_away(user=user, **form.cleaned_data)
            except Refusal as refusal:
                form.refuse(refusal)
            else:
                return redirect("console:away")
    gaps = absences.rights_lacked(user, absence.cover) if absence and absence.cover else []
    return render(request, "console/away.html", {"form": form, "absence": absence, "gaps": gaps})
