"""“May this user, through this agent, do this?”, answered by the real gate. Nothing is reserved or sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentdesk.admin import requesters
from agentdesk.core import audit
from agentdesk.core.errors import Busy, Conflict, Forbidden, InvalidInput
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from agentdesk.workspace.cases.playing import usual_channel
from agentdesk.workspace.cases.views import download
from approvals import gate
from approvals.contract.spec import open_parameters
from approvals.display.presentation import ActionView, Viewer
from approvals.forms.arguments import ArgumentsForm
from approvals.gate.proposals import Proposal
from approvals.models import Action, Agent, Status
from approvals.policy import reviewers, rights
from connectors import amounts
from connectors.forms import TitledChoice
from connectors.models import Tool

_ANSWERS: dict[str, tuple[str, str]] = {
    Status.APPROVED: ("success", "Yes. It would run without a person."),
    Status.AWAITING_CONFIRMATION: ("info", "Yes, once they confirm it."),
    Status.AWAITING_REVIEW: ("info", "Yes, once it has been reviewed."),
    Status.DRAFTED: ("warning", "Only as a draft, for a person to carry out."),
}
_MOST_NAMED = 12


def _people() -> list[tuple[str, str]]:
    staff = User.objects.order_by("username").values_list("username", "username")
    return [("", "Choose…"), *requesters.outsiders().items(), *staff]


class QuestionForm(forms.Form):
    user = forms.ChoiceField(choices=_people)
    agent = TitledChoice(Agent.objects.all(), to_field_name="name", empty_label="Choose…")
    tool = TitledChoice(Tool.objects.all(), to_field_name="name", empty_label="Choose…")
    attributes = requesters.Attributes()

    def clean(self) -> None:
        if not self.errors:
            self.cleaned_data["user"] = requesters.chosen(self.cleaned_data["user"], self.cleaned_data["attributes"])


@admins_only
def trial(request: HttpRequest) -> HttpResponse:
    given = request.GET.dict()
    is_asked = all(given.get(name) for name in ("user", "agent", "tool"))
    question = QuestionForm(given if is_asked else None, initial=given)
    context: dict[str, Any] = {"question": question}
    if question.is_valid():
        user, agent, tool = (question.cleaned_data[name] for name in ("user", "agent", "tool"))
        form = ArgumentsForm(
            request.POST or None, schema=amounts.schema_of(tool, open_parameters(tool)), prefix="argument"
        )
        context |= {"form": form, "tool": tool, "missing_right": rights.missing_right(user, agent, tool)}
        if form.is_valid():
            try:
                arguments = form.arguments()
                context["verdict"] = try_the_gate(
                    user=user, agent=agent, tool=tool, arguments=arguments, actor=viewer(request)
                )
                if "save" in request.POST:
                    return download(context["verdict"].view)
            except InvalidInput as refusal:
                form.blame(refusal)
            except (Busy, Conflict, Forbidden) as refusal:
                form.add_error(None, str(refusal))
    return render(request, "admin/trial.html", context)


@dataclass(frozen=True)
class Verdict:
    tone: str
    answer: str
    view: ActionView
    """As the admin may see it, so with none of the state that they could not read themselves."""
    reviewers: list[User] | None
    """None when no review is needed."""


def try_the_gate(*, user: User, agent: Agent, tool: Tool, arguments: Mapping[str, Any], actor: User) -> Verdict:
    channel = usual_channel(user)
    action = gate.preview(Proposal(requester=user, agent=agent, tool=tool, arguments=arguments, channel=channel))
    # The question used another person's credentials, so it is on record although nothing changed.
    asked = {"user": user.username, "agent": agent.name, "tool": tool.name, "arguments": action.arguments}
    asked |= {"attributes": user.attributes} if user.is_customer else {}
    refs = [audit.ref(user), audit.ref(tool)]
    audit.record("gate.tried", actor=actor, payload={**asked, "status": action.status}, refs=refs)
    return verdict_on(action, Viewer(actor))


def verdict_on(action: Action, looking: Viewer) -> Verdict:
    tone, answer = _ANSWERS.get(action.status, ("danger", "No. It would be denied."))
    people = reviewers.possible_reviewers(action).order_by("username")[:_MOST_NAMED]
    needs_review = bool(action.requirements)
    if needs_review and action.status == Status.AWAITING_CONFIRMATION:
        answer = "Yes, once they confirm it and it has been reviewed."
    return Verdict(tone, answer, looking.view(action), list(people) if needs_review else None)
