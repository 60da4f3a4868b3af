from typing import Any

from django import forms
from django.db import connection

from agentdesk.core.models import User
from approvals.console.forms import DayField
from approvals.models import Rule
from connectors.models import Tool

# One step through the index for each kind, where DISTINCT would read every event.
_KINDS = """
    WITH RECURSIVE kinds AS (
        SELECT min(kind) AS kind FROM core_auditevent
        UNION ALL
        SELECT (SELECT min(kind) FROM core_auditevent WHERE kind > kinds.kind) FROM kinds WHERE kind IS NOT NULL
    ) SELECT kind, kind FROM kinds WHERE kind IS NOT NULL
"""


def _named(rows: Any, **options: Any) -> forms.Field:
    return forms.ModelChoiceField(rows, required=False, **{"to_field_name": "name", "empty_label": "Any", **options})


class SearchForm(forms.Form):
    person = _named(
        User.objects.all(),
        to_field_name="username",
        widget=forms.TextInput({"placeholder": "Username"}),
        error_messages={"invalid_choice": "Nobody has this username."},
    )
    record = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"placeholder": "Its exact id"}))
    tool = _named(Tool.objects.only("name"))
    rule = _named(Rule.objects.only("name"))
    kind = forms.CharField(label="Event", required=False)
    since = DayField(label="From (UTC)", required=False)
    until = DayField(label="To (UTC)", required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        with connection.cursor() as cursor:
            cursor.execute(_KINDS)
            self.fields["kind"].widget = forms.Select(choices=[("", "Any"), *cursor.fetchall()])
