"""What each person is told, and where."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core import outbox, pages
from agentdesk.core.editing import locked
from agentdesk.core.models import User
from agentdesk.notifications import endpoints
from agentdesk.notifications.forms import PreferenceForm
from agentdesk.notifications.models import Preference


def preferences(request: HttpRequest) -> HttpResponse:
    user = pages.viewer(request)
    with locked(request, User.objects.filter(pk=user.pk)):
        form = PreferenceForm(request.POST if request.method == "POST" else None, user=user)
        if form.is_valid():
            Preference.objects.update_or_create(user=user, defaults=form.muted())
            messages.success(request, "Your preferences were saved.")
            return redirect("notifications:preferences")
    context = {
        "form": form,
        "has_mail": bool(settings.EMAIL_HOST),
        "endpoints": endpoints.managed_by(user).select_related("group"),
        "failures": outbox.troubled()[:20] if user.is_admin else [],
    }
    return render(request, "notifications/preferences.html", context)


@require_POST
@pages.admins_only
def retry_all(request: HttpRequest) -> HttpResponse:
    outbox.retry_now(outbox.troubled())
    messages.success(request, "They will be tried again now.")
    return redirect("notifications:preferences")
