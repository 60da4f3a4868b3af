"""The console's small forms."""

from functools import partial
from typing import Any

from django import forms

from agentdesk.core.editing import EditForm
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.models import User
from approvals.console import absences, queues
from approvals.display.presentation import Viewer
from approvals.models import Status
from connectors.models import Risk, Tool


class Form(forms.Form):
    def refuse(self, refusal: Refusal) -> None:
        """Show a refusal beside the fields that it names, or else above them all."""
        fields = refusal.fields if isinstance(refusal, InvalidInput) else {}
        for name, problem in (fields or {"": str(refusal)}).items():
            self.add_error(name if name in self.fields else None, problem)


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Search",
        max_length=200,
        required=False,
        widget=forms.SearchInput(attrs={"placeholder": "Search", "data-key": "/"}),
    )
    tool_name = forms.CharField(label="Kind of request", required=False)
    risk = forms.ChoiceField(choices=[("", "Any risk"), *Risk.choices], required=False)
    status = forms.ChoiceField(choices=[("", "Any status"), *Status.choices], required=False)
    whose = forms.ChoiceField(choices=[("", "Anyone’s"), ("mine", "Mine"), ("free", "Unclaimed")], required=False)

    def __init__(self, data: Any, *, queue: queues.Queue, viewer: Viewer) -> None:
        super().__init__(data)
        kinds = partial(_kinds, viewer)  # Read only if the field is drawn.
        self.fields["tool_name"].widget = forms.Select(choices=kinds)  # type: ignore[arg-type]
        orders = [queues.URGENCY, queues.AMOUNT, queues.NEWEST, queues.OLDEST]
        if queue == queues.HISTORY:
            orders = [queues.NEWEST, queues.AMOUNT, queues.OLDEST]
            choices = [("", "Anyone’s"), ("decided", "Decided by me")]
            self.fields["whose"] = forms.ChoiceField(choices=choices, required=False)
        else:
            del self.fields["status"]
        self.usual_order = orders[0]
        choices = [(order, order.capitalize()) for order in orders]
        self.fields["sort"] = forms.ChoiceField(choices=choices, required=False)

    def clean_sort(self) -> str:
        """The usual order is left out of addresses."""
        return "" if self.cleaned_data["sort"] == self.usual_order else str(self.cleaned_data["sort"])

    @property
    def is_narrowed(self) -> bool:
        return any(value for name, value in self.cleaned_data.items() if name not in ("q", "sort"))


def _kinds(viewer: Viewer) -> list[tuple[str, str]]:
    tools = Tool.objects.order_by("name")
    if not viewer.user.may_audit:
        tools = tools.filter(pk__in=viewer.standing.tool_ids | viewer.audited_ids)
    return [("", "Any kind"), *((tool.name, tool.shown_name) for tool in tools.only("name", "title"))]


class ColleagueField(forms.ModelChoiceField[User]):
    def label_from_instance(self, obj: User) -> str:
        return obj.display_name


class AbsenceForm(EditForm, Form):
    first_day = DayField()
    last_day = DayField(help_text="Days are counted in UTC.")

    def __init__(self, data: Any, *, user: User, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.row = user
        self.fields["cover"] = ColleagueField(
            absences.possible_covers(user),
            label="Who covers for you",
            required=False,
            empty_label="Nobody in particular",
        )
