from typing import Any

from django import forms
from django.contrib.auth.models import Group

from agentdesk.notifications.models import Endpoint, Kind
from approvals.console.forms import Form

_WHERE_TO_FIND: dict[str, str] = {
    Endpoint.Channel.SLACK: "The address of one of Slack’s incoming webhooks.",
    Endpoint.Channel.WEBHOOK: "It will get signed POST requests, in the Standard Webhooks format.",
}


class EndpointForm(Form):
    name = forms.CharField(max_length=100)
    url = forms.CharField(label="Address", max_length=2000, widget=forms.URLInput({"autocomplete": "off"}))
    group = forms.ModelChoiceField(
        Group.objects.order_by("name"),
        label="Only actions that this group reviews",
        required=False,
        empty_label="All actions",
    )
    kinds = forms.MultipleChoiceField(label="Send when", choices=Kind.choices, widget=forms.CheckboxSelectMultiple)
    enabled = forms.BooleanField(label="Switched on", required=False)

    def __init__(self, data: Any, *, endpoint: Endpoint) -> None:
        initial = {name: getattr(endpoint, name) for name in ("name", "group", "enabled")}
        super().__init__(data, initial={**initial, "kinds": endpoint.kinds or Kind.values})
        url = self.fields["url"]
        url.required, url.help_text = not endpoint.pk, _WHERE_TO_FIND[endpoint.channel]
        if endpoint.pk:
            url.help_text = f"Leave it empty to keep the present one, at {endpoint.host}."
        if endpoint.owner_id:
            del self.fields["group"]
