"""The playbooks that a person may start, their latest runs, and the schedules that run as them."""

import uuid
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agentdesk.chat.models import Schedule
from agentdesk.chat.showing import playbook_steps
from agentdesk.chat.showing.timeline import Timeline
from agentdesk.chat.views.replies import changed, request_key
from agentdesk.core.errors import Conflict
from agentdesk.core.pages import admins_only, viewer
from agentdesk.runs import control, derivation
from agentdesk.runs.playbooks import schedules, starting
from agentdesk.runs.turns import turns_of
from approvals.policy import rights
from approvals.text.masking import MASK
from approvals.text.origins import Origin

_LATEST_RUNS = 6


@require_GET
def playbook_list(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    usable = [playbook for agent in rights.usable_agents(user) for playbook in starting.usable_playbooks(user, agent)]
    timed = Schedule.objects.select_related("playbook", "user").filter(playbook__enabled=True)
    timed = timed if user.is_admin else timed.filter(user=user)
    latest = starting.latest_runs(user)[:_LATEST_RUNS]
    context = {
        "playbooks": [(playbook, playbook_steps.steps_of(playbook, user)) for playbook in usable],
        "plans": [Timeline(turn) for run in latest for turn in turns_of(user, run.conversation, [run])],
        "schedules": [(each, schedules.in_words(each)) for each in timed],
        "any_held": any(each.held for each in timed),
    }
    return render(request, "chat/playbooks.html", {**context, "key": uuid.uuid4()})


@require_POST
def offer(request: HttpRequest, name: str) -> HttpResponse:
    user = viewer(request)
    playbook = starting.find(user=user, name=name)
    run = starting.start(playbook=playbook, user=user, inputs={}, origins={}, key=request_key(request), as_form=True)
    return redirect(run.conversation)


@require_POST
def offer_again(request: HttpRequest, pk: UUID) -> HttpResponse:
    """The form of a playbook that stopped, filled in as it was. Its inputs keep their origins."""
    user = viewer(request)
    run = control.find(user=user, run_id=pk)
    [turn] = turns_of(user, run.conversation, [run])
    if not (plan := Timeline(turn)).may_start_again:
        raise Conflict("Only a playbook that has stopped can be started again.")
    [step] = plan.playbooks
    inputs = {name: value for name, value in (step.filled or step.written)["inputs"].items() if value != MASK}
    starting.start(
        playbook=starting.find(user=user, name=step.written["playbook"], agent_id=run.conversation.agent_id),
        user=user,
        inputs=inputs,
        origins={name: Origin(**origin) for name, origin in step.origins.items() if name in inputs},
        conversation=run.conversation,
        key=request_key(request),
        as_form=True,
        basis=derivation.of_run(turn.state),
    )
    return changed()


@require_POST
@admins_only
def resume_schedules(request: HttpRequest) -> HttpResponse:
    schedules.resume(actor=viewer(request))
    return redirect("chat:playbooks")
