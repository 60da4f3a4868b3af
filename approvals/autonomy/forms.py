from typing import Any

from django import forms

from agentdesk.core.editing import EditForm
from agentdesk.core.templatetags.ui import label
from approvals.actions.decisions import LONGEST_COMMENT
from approvals.autonomy.models import Cause, Severity
from approvals.models import Agent, Stage
from connectors.models import Tool


class StageForm(EditForm):
    stage = forms.ChoiceField(
        choices=[("", "No stage: rules alone decide"), *((stage, label(stage)) for stage in Stage.values)],
        required=False,
    )

    def __init__(self, data: Any, holder: Agent | Tool) -> None:
        super().__init__(data, initial={"stage": holder.stage}, auto_id=False)
        self.row = holder
        self.fields["stage"].widget.attrs["aria-label"] = f"Stage of {holder.name}"


class AppetiteForm(EditForm):
    tolerance = forms.FloatField(
        label="Tolerated error rate, %",
        min_value=0.1,
        max_value=50,
        help_text="A promotion is recommended only when the record shows a lower rate.",
    )
    sampled_share = forms.FloatField(
        label="Reviewed afterwards, %", min_value=0, max_value=100, help_text="Of the actions that run alone."
    )


class IncidentForm(forms.Form):
    severity = forms.ChoiceField(choices=Severity.choices, widget=forms.RadioSelect)
    cause = forms.ChoiceField(choices=Cause.choices, widget=forms.RadioSelect)
    description = forms.CharField(
        label="What went wrong?", required=False, max_length=LONGEST_COMMENT, widget=forms.Textarea({"rows": 3})
    )
