"""The playbooks that a person may start, and the schedules that run as them."""

import uuid

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agentdesk.chat.models import Schedule
from agentdesk.chat.views.replies import request_key
from agentdesk.core.pages import admins_only, viewer
from agentdesk.runs.playbooks import schedules, starting
from approvals.policy import rights


@require_GET
def playbook_list(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    usable = [playbook for agent in rights.usable_agents(user) for playbook in starting.usable_playbooks(user, agent)]
    timed = Schedule.objects.select_related("playbook", "user").filter(playbook__enabled=True)
    timed = timed if user.is_admin else timed.filter(user=user)
    context = {"playbooks": usable, "schedules": timed, "any_held": any(each.held for each in timed)}
    return render(request, "chat/playbooks.html", {**context, "key": uuid.uuid4()})


@require_POST
def offer(request: HttpRequest, name: str) -> HttpResponse:
    user = viewer(request)
    playbook = starting.find(user=user, name=name)
    run = starting.start(playbook=playbook, user=user, inputs={}, origins={}, key=request_key(request), as_form=True)
    return redirect(run.conversation)


@require_POST
@admins_only
def resume_schedules(request: HttpRequest) -> HttpResponse:
    schedules.resume(actor=viewer(request))
    return redirect("chat:playbooks")
