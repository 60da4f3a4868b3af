from django import forms

from approvals.autonomy.models import Cause, Severity
from approvals.decisions import LONGEST_COMMENT


class AppetiteForm(forms.Form):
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
