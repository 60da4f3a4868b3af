"""One form for each kind of source."""

import base64
import secrets
from collections.abc import Collection
from typing import Any

from django import forms

from agentdesk.core.editing import EditForm
from agentdesk.core.encryption import decrypt
from agentdesk.core.models import User
from retrieval.models import Source
from retrieval.sources.saving import describe_source
from retrieval.specs import AnySource, source_specs

_SECRETS = ("access_key_id", "secret_access_key")


class SourceForm(EditForm):
    kind = ""
    label = ""
    text_lists = {"urls": "\n"}

    name = forms.CharField(max_length=150)
    every = forms.CharField(initial="1h", label="Sync every", help_text="Such as 15m, 1h or 1d.")
    webhook = forms.ChoiceField(
        widget=forms.RadioSelect,
        help_text="A signed webhook starts a sync at once. Its secret is shown once, after saving.",
    )

    def __init__(self, data: Any, source: Source | None) -> None:
        saved = describe_source(source) if source else {}
        self.row, self.saved, self.new_secret = source, saved, ""
        stored = decrypt(source.secrets) if source and source.secrets else {}
        self.unshown = {"webhook": stored.get("webhook_secret"), **{key: stored.get(key) for key in _SECRETS}}
        has_webhook = "webhook_secret" in saved
        shown = {key: _shown(value) for key, value in saved.items() if key not in _SECRETS}
        super().__init__(data, initial=shown | {"webhook": "keep" if has_webhook else "none"})
        self.order_fields([name for name in self.fields if name not in ("every", "webhook")])
        self.fields["name"].disabled = bool(saved)
        choices = [("keep", "Keep its secret")] * has_webhook + [("none", "No webhook"), ("new", "Make a new secret")]
        self.fields["webhook"].choices = choices  # type: ignore[attr-defined]
        for key in saved.keys() & _SECRETS:
            self.fields[key].help_text = "Leave it empty to keep the saved one."

    def relies_on(self, name: str) -> Collection[str]:
        return ("endpoint",) if name in _SECRETS else ()

    def spec(self, actor: User) -> AnySource:
        typed = {key: value for key, value in self.cleaned_data.items() if value and key != "webhook"}
        untouched = (self.saved.keys() & self.fields.keys()) - set(self.changed_data)
        typed |= {key: self.saved[key] for key in untouched}
        if self.cleaned_data["webhook"] == "new":
            typed["webhook_secret"] = self.new_secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        elif self.cleaned_data["webhook"] == "keep":
            typed["webhook_secret"] = self.saved["webhook_secret"]
        if self.kind == "records":
            typed["user"] = self.saved.get("user", actor.username)
        return source_specs.validate_python({**typed, "kind": self.kind})


def _shown(value: Any) -> Any:
    if isinstance(value, list):
        return "\n".join(map(_shown, value))
    return f"{{env: {value['env']}}}" if isinstance(value, dict) and value.keys() == {"env"} else value


class FolderForm(SourceForm):
    kind, label = "folder", "Folder"

    path = forms.CharField(help_text="On the workers' machine, within a folder in AGENTDESK_SOURCE_FOLDERS.")


class WebForm(SourceForm):
    kind, label = "web", "Web pages"

    urls = forms.CharField(
        required=False, label="Pages", widget=forms.Textarea({"rows": 4}), help_text="One address a line."
    )
    sitemap = forms.CharField(required=False, help_text="The address of a sitemap, instead or as well.")

    def clean_urls(self) -> list[str]:
        return str(self.cleaned_data["urls"]).split()


class BucketForm(SourceForm):
    kind, label = "s3", "S3 bucket"

    bucket = forms.CharField()
    prefix = forms.CharField(required=False, help_text="Such as policies/.")  # type: ignore[assignment]
    endpoint = forms.CharField(required=False, help_text="Leave it empty for Amazon S3.")
    region = forms.CharField(initial="us-east-1")
    access_key_id = forms.CharField(required=False, label="Access key ID", help_text="Empty for a public bucket.")
    secret_access_key = forms.CharField(required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))


class RecordsForm(SourceForm):
    kind, label = "records", "Records from a tool"

    agent = forms.CharField()
    tool = forms.CharField(
        help_text="A read that returns a list. It runs as you, and all the collection's readers see the result."
    )
    arguments = forms.JSONField(
        required=False, widget=forms.Textarea({"rows": 2, "class": "code"}), help_text="As JSON."
    )
    records = forms.CharField(initial="result", help_text="Where the list is in the reply, such as result.items.")
    key = forms.CharField(initial="record.id", help_text="What names each record's document.")
    title = forms.CharField(required=False, help_text="A template, such as Ticket {{ record.id }}.")
    text = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "code"}),
        help_text="A template, such as {{ record.subject }}: {{ record.body }}. Empty: every field.",
    )


FORMS = {form.kind: form for form in (FolderForm, WebForm, BucketForm, RecordsForm)}
