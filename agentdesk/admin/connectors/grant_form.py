"""Who gets the tools that are being added."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group

from agentdesk.workspace.sections import all_sections


def _names(label: str, help_text: str) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=label, help_text=help_text, required=False, widget=widget)


class GrantForm(forms.Form):
    used_by = _names("Used by", "Nobody can use a tool without a grant, admins included.")
    reviewed_by = _names("Reviewed by", "They approve the changes that need review.")
    agents = _names("Agents", "These agents get the tools.")

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        groups = list(Group.objects.order_by("name").values_list("name", "name"))
        agents = list(all_sections()["agents"].choices().items())
        for name, field in self.fields.items():
            assert isinstance(field, forms.MultipleChoiceField)
            field.choices = agents if name == "agents" else groups
