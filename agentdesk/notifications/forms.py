from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import Group

from agentdesk.core.editing import EditForm
from agentdesk.core.encryption import decrypt
from agentdesk.core.models import User
from agentdesk.notifications.models import Endpoint, Kind, Preference
from approvals.console.forms import Form

_WHERE_TO_FIND: dict[str, str] = {
    Endpoint.Channel.SLACK: "The address of one of Slack’s incoming webhooks.",
    Endpoint.Channel.WEBHOOK: "It will get signed POST requests, in the Standard Webhooks format.",
}
_MUTED = {"product": "not_in_product", "email": "not_by_email"}


class EndpointForm(EditForm, Form):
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
            self.row, self.unshown = endpoint, {"url": decrypt(endpoint.url)}
        if endpoint.owner_id:
            del self.fields["group"]


class PreferenceForm(EditForm):
    """What is ticked is sent. The row lists what is not."""

    def __init__(self, data: Any, *, user: User) -> None:
        self.kinds = [kind for kind in Kind if user.is_admin or kind != Kind.NOTICE]
        saved = Preference.objects.filter(user=user).first() or Preference()
        initial = {name: self._others(getattr(saved, column)) for name, column in _MUTED.items()}
        super().__init__(data, initial={**initial, "slack": not saved.not_in_slack})
        for name in _MUTED:
            self.fields[name] = forms.MultipleChoiceField(choices=Kind.choices, required=False)
        if settings.SLACK_BOT_TOKEN:
            self.fields["slack"] = forms.BooleanField(label="Send me a card in Slack for each review", required=False)

    def muted(self) -> dict[str, Any]:
        slack = {"not_in_slack": not self.cleaned_data["slack"]} if "slack" in self.fields else {}
        return {column: self._others(self.cleaned_data[name]) for name, column in _MUTED.items()} | slack

    def _others(self, kinds: list[str]) -> list[str]:
        return [kind.value for kind in self.kinds if kind not in kinds]
