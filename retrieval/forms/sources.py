"""The form of a source, of whichever kind."""

import base64
import secrets
from collections.abc import Collection
from typing import Any

from django import forms

from agentdesk.core.encryption import decrypt
from agentdesk.core.models import User
from agentdesk.core.specs import schema_of
from connectors.forms import Key, Lines, Secret, SpecForm
from retrieval.models import Source
from retrieval.sources.saving import describe_source
from retrieval.specs import AnySource, BucketSource, FolderSource, RecordsSource, WebSource, source_specs

KINDS = {"folder": "Folder", "web": "Web pages", "s3": "S3 bucket", "records": "Records from a tool"}
_SPECS = {"folder": FolderSource, "web": WebSource, "s3": BucketSource, "records": RecordsSource}
_KEYS = {
    "folder": [Key("path", hint="On the workers' machine, within a folder in AGENTDESK_SOURCE_FOLDERS.")],
    "web": [
        Key("urls", "Pages", "One address a line."),
        Key("sitemap", hint="The address of a sitemap, instead or as well."),
    ],
    "s3": [
        Key("bucket"),
        Key("prefix", hint="Such as policies/."),
        Key("endpoint", hint="Leave it empty for Amazon S3."),
        Key("region"),
        Key("access_key_id", "Access key ID", "Empty for a public bucket."),
        Key("secret_access_key", hint=""),
    ],
    "records": [
        Key("agent"),
        Key(
            "tool", hint="A read that returns a list. It runs as you, and all the collection's readers see the result."
        ),
        Key("arguments", hint="As JSON."),
        Key("records", hint="Where the list is in the reply, such as result.items."),
        Key("key", hint="What names each record's document."),
        Key("title", hint="A template, such as Ticket {{ record.id }}."),
        Key("text", hint="A template, such as {{ record.subject }}: {{ record.body }}. Empty: every field."),
    ],
}
_SECRETS = ("access_key_id", "secret_access_key")


class SourceForm(SpecForm):
    def __init__(self, data: Any, kind: str, source: Source | None) -> None:
        saved = describe_source(source) if source else {}
        super().__init__(data, schema=schema_of(_SPECS[kind]), start={key: _shown(saved[key]) for key in saved})
        self.kind, self.label, self.row, self.saved, self.new_secret = kind, KINDS[kind], source, saved, ""
        stored = decrypt(source.secrets) if source and source.secrets else {}
        self.unshown = {"webhook": stored.get("webhook_secret"), **{key: stored.get(key) for key in _SECRETS}}
        for key in (Key("name"), *_KEYS[kind], Key("every", "Sync every", "Such as 15m, 1h or 1d.")):
            is_needed = key.path in self.schema["required"] or self.schema["properties"][key.path].get("default")
            self.add(key).required = bool(is_needed)
        self.fields["name"].disabled = bool(saved)
        for name in saved.keys() & _SECRETS:
            self.fields[name].help_text = "Leave it empty to keep the saved one."
        keep = [("keep", "Keep its secret")] if "webhook_secret" in saved else []
        self.fields["webhook"] = forms.ChoiceField(
            choices=[*keep, ("none", "No webhook"), ("new", "Make a new secret")],
            initial="keep" if keep else "none",
            widget=forms.RadioSelect,
            help_text="A signed webhook starts a sync at once. Its secret is shown once, after saving.",
        )

    def field_for(self, key: Key, value: Any) -> forms.Field:
        own = {
            "urls": Lines(widget=forms.Textarea({"rows": 4})),
            "access_key_id": Secret(widget=forms.TextInput),
            "arguments": forms.JSONField(widget=forms.Textarea({"rows": 2, "class": "code"})),
            "text": forms.CharField(widget=forms.Textarea({"rows": 3, "class": "code"})),
        }
        return own.get(key.path) or super().field_for(key, value)

    def relies_on(self, name: str) -> Collection[str]:
        return ("endpoint",) if name in _SECRETS else ()

    def clean_urls(self) -> list[str]:
        return " ".join(self.cleaned_data["urls"] or []).split()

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
        return [_shown(item) for item in value]
    return f"{{env: {value['env']}}}" if isinstance(value, dict) and value.keys() == {"env"} else value
