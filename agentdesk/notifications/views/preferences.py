"""What each person is told, and where."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentdesk.core import outbox, pages
from agentdesk.notifications import endpoints
from agentdesk.notifications.models import Kind, Preference


def preferences(request: HttpRequest) -> HttpResponse:
    user = pages.viewer(request)
    kinds = [kind for kind in Kind if user.is_admin or kind != Kind.NOTICE]
    if request.method == "POST":
        muted = {
            field: [kind for kind in kinds if kind not in request.POST.getlist(channel)]
            for field, channel in (("not_in_product", "product"), ("not_by_email", "email"))
        }
        Preference.objects.update_or_create(user=user, defaults=muted)
        messages.success(request, "Your preferences were saved.")
        return redirect("notifications:preferences")
    context = {
        "kinds": kinds,
        "wishes": Preference.objects.filter(user=user).first() or Preference(),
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
