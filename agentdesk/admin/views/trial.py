"""“May this user, through this agent, do this?”, answered by the real gate."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agentdesk.admin.trials import try_the_gate
from agentdesk.core.errors import Busy, InvalidInput
from agentdesk.core.models import User
from agentdesk.core.pages import admins_only, viewer
from approvals.contract.spec import open_parameters
from approvals.forms.arguments import ArgumentsForm
from approvals.models import Agent
from approvals.policy import rights
from connectors import amounts
from connectors.models import Tool


class QuestionForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.order_by("username"), to_field_name="username", empty_label="Choose…")
    agent = forms.ModelChoiceField(Agent.objects.all(), to_field_name="name", empty_label="Choose…")
    tool = forms.ModelChoiceField(Tool.objects.all(), to_field_name="name", empty_label="Choose…")


@admins_only
def trial(request: HttpRequest) -> HttpResponse:
    given = request.GET.dict()
    is_asked = all(given.get(name) for name in QuestionForm.base_fields)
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
            except InvalidInput as refusal:
                form.blame(refusal)
            except Busy as busy:
                form.add_error(None, str(busy))
    return render(request, "admin/trial.html", context)
