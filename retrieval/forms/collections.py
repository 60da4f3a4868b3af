"""Forms for a collection, a document and golden questions."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group

from agentdesk.core.editing import EditForm
from agentdesk.core.models import User
from retrieval.models import Collection
from retrieval.restrictions import Readers
from retrieval.specs import CollectionSpec
from retrieval.text.terms import LANGUAGES


class ReadersForm(forms.Form):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Groups that may read it",
    )
    people = forms.CharField(
        required=False, label="People who may read it", help_text="User names, with commas between."
    )

    def clean_people(self) -> list[User]:
        names = {name.strip() for name in self.cleaned_data["people"].split(",")} - {""}
        found = list(User.objects.filter(username__in=names))
        if missing := names - {user.username for user in found}:
            raise forms.ValidationError(f"Nobody is called {', '.join(sorted(missing))}.")
        return found


class CollectionForm(EditForm, ReadersForm):
    text_lists = {"people": ", "}
    field_order = ["name", "title", "description", "groups", "people", "public"]

    name = forms.CharField(max_length=150)
    title = forms.CharField(max_length=150, required=False, label="Display name")
    description = forms.CharField(required=False)
    public = forms.BooleanField(
        required=False,
        label="Make it public",
        help_text="Everyone who may use an agent that has this collection can read it, and all that is added to it "
        "later. Through an embedded chat, that is your customers, or anyone on the internet if the chat lets "
        "anonymous visitors in. Restricted documents stay restricted.",
    )
    language = forms.ChoiceField(
        choices=[(name, name.capitalize()) for name in LANGUAGES],
        initial="english",
        help_text="Decides which forms of a word match. Changing it indexes the words again.",
    )
    max_age = forms.CharField(
        required=False,
        label="Greatest age",
        help_text="Such as 30d. A document that was last synced or uploaded longer ago counts as missing.",
    )
    pass_mark = forms.IntegerField(
        min_value=0,
        max_value=100,
        initial=80,
        label="Pass mark (%)",
        help_text="What each measure of the audit must reach.",
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not self.fields["name"].disabled and Collection.objects.filter(name=name).exists():
            raise forms.ValidationError("A collection of this name exists already.")
        return name

    def spec(self) -> CollectionSpec:
        typed = self.cleaned_data
        stated = {
            "title": typed["title"],
            "description": typed["description"],
            "read_by": [group.name for group in typed["groups"]],
            "read_by_users": [user.username for user in typed["people"]],
            "public": typed["public"],
            "language": typed["language"],
            "max_age": typed["max_age"] or None,
        }
        if "pass_mark" in self.changed_data:  # It is shown rounded.
            stated["pass_mark"] = typed["pass_mark"] / 100
        return CollectionSpec(name=typed["name"], **stated)


class UploadReadersForm(ReadersForm):
    field_order = ["restricted"]

    restricted = forms.BooleanField(
        required=False,
        label="Only some of the collection's readers may read these files",
        help_text="Those named below. Otherwise a new document is open to them all, and a known one keeps its readers.",
    )

    def readers(self) -> Readers | None:
        """Naming a reader is enough, so that a forgotten tick leaves nothing open."""
        named = Readers(frozenset(self.cleaned_data["groups"]), frozenset(self.cleaned_data["people"]))
        return named if self.cleaned_data["restricted"] or named != Readers() else None


def _day(label: str, help_text: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(required=False, label=label, help_text=help_text, widget=widget, input_formats=["%Y-%m-%d"])


class DocumentForm(EditForm, ReadersForm):
    text_lists = {"people": ", "}
    field_order = ["restricted"]

    restricted = forms.BooleanField(
        required=False,
        label="Only some of the collection's readers may read it",
        help_text="Those named below, if they may also read the collection.",
    )
    effective_on = _day("Takes effect on", "Before this day, search leaves its newest version out.")
    expires_on = _day("Expires on", "From this day, search leaves it out.")

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if not typed.get("restricted") and (typed.get("groups") or typed.get("people")):
            self.add_error("restricted", "Tick this to limit it to the readers below, or name none.")
        return typed


class QuestionForm(forms.Form):
    question = forms.CharField(max_length=500)
    expected = forms.CharField(
        required=False,
        label="Documents that answer it",
        widget=forms.Textarea({"rows": 2}),
        help_text="One name a line. Leave it empty for a question that search must not claim to answer.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text="CSV with the columns question and documents (several joined by |), or JSON Lines."
    )
