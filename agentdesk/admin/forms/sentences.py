"""The form of an agent's own words for the fixed sentences."""

from dataclasses import dataclass

from django import forms
from django.http import QueryDict

from agentdesk.admin.marking import with_code
from agentdesk.core import sentences
from agentdesk.core.editing import EditForm
from agentdesk.core.sentences import specs
from approvals.models import Agent

_MOST_SEEN = ("page.", "reply.", "choice.", "request.")


class _Sentence(forms.CharField):
    def __init__(self, key: str, english: str) -> None:
        self.key = key
        self.is_for_customers = key.endswith(".customer")
        self.is_for_staff = f"{key}.customer" in sentences.english()
        super().__init__(label=english, required=False, widget=forms.Textarea({"rows": 1, "dir": "auto"}))
        if places := [f"`{{{name}}}`" for name in sentences.places(english)]:
            self.help_text = with_code(f"It can hold {' and '.join(places)}.")

    def clean(self, value: str | None) -> str:
        text: str = super().clean(value).replace("\r\n", "\n")
        if len(text) > specs.LONGEST:
            raise forms.ValidationError(f"A sentence can be {specs.LONGEST:,} characters at most.")
        try:
            specs.check(self.key, text)
        except ValueError as error:
            raise forms.ValidationError(with_code(f"{error}.")) from None
        return text


@dataclass(frozen=True)
class Group:
    title: str
    fields: list[forms.BoundField]
    reworded: int

    @property
    def has_errors(self) -> bool:
        return any(field.errors for field in self.fields)


class SentencesForm(EditForm):
    def __init__(self, data: QueryDict | None, *, agent: Agent) -> None:
        super().__init__(data, initial=agent.options.get("sentences", {}))
        self.row = agent
        self.fields = {key: _Sentence(key, english) for key, english in sentences.english().items() if english}

    def reworded(self) -> dict[str, str]:
        """A sentence that has no field stays as it is stored."""
        return {key: text for key, text in {**self.initial, **self.cleaned_data}.items() if text}

    def groups(self) -> list[Group]:
        found = []
        for heading, keys in sentences.groups().items():
            fields = [self[key] for key in keys if key in self.fields]
            found.append(Group(heading.rstrip("."), fields, sum(key in self.initial for key in keys)))
        return sorted(found, key=lambda group: not group.fields[0].name.startswith(_MOST_SEEN))
