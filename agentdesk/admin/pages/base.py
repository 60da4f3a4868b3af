"""What the list and the form of a section show. A section that has no page of its own gets this one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse

from agentdesk.admin.forms.entry import EntryForm, Part
from agentdesk.core.specs import schema_of
from agentdesk.core.templatetags.ui import label
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.section import AnySection
from connectors.forms import Key

TITLE = Key("title", "Display name")


@dataclass(frozen=True)
class Badge:
    text: str
    tone: str = ""


class Page:
    icon: ClassVar[str] = "box"
    intro: ClassVar[str] = ""
    headings: ClassVar[Sequence[str]] = ("Description",)
    searched: ClassVar[Sequence[str]] = ()
    """Columns that the list's search looks in, besides the name."""
    panel: ClassVar[str] = ""
    """A template that stands beside the form of a saved entry."""
    live_panel: ClassVar[str] = ""
    """One that works on what is typed, so a new entry has it too."""
    tabs: ClassVar[str] = ""
    """A template that leads to a saved entry's other pages."""
    left_out: ClassVar[Sequence[str]] = ()
    checks_as_typed: ClassVar[bool] = False
    form_class: ClassVar[type[EntryForm]] = EntryForm

    def __init__(self, section: AnySection) -> None:
        self.section = section

    @property
    def title(self) -> str:
        return label(self.section.key)

    @property
    def url(self) -> str:
        return reverse("admin:list", args=[self.section.key])

    def url_of(self, row: Any) -> str:
        return reverse("admin:edit", args=[self.section.key, row.pk])

    def front_of(self, row: Any) -> str:
        """Where its name leads in a list."""
        return self.url_of(row)

    def after_saving(self, row: Any) -> str:
        return self.url_of(row)

    def rows(self) -> QuerySet[Any]:
        return self.section.rows()

    def cells(self, row: Any, entry: Entry) -> list[str]:
        return [entry.get("description", "")]

    def badges(self, row: Any, entry: Entry) -> list[Badge]:
        return [] if entry.get("enabled", True) else [Badge("Off")]

    def start(self, query: Mapping[str, str]) -> Entry:
        """What the form for a new entry holds at first."""
        return {}

    def parts(self, entry: Entry) -> list[Part]:
        return []

    def as_typed(self, entry: Entry, data: QueryDict) -> Entry:
        """With what has been posted, where that decides what the parts offer."""
        return entry

    def schema(self, entry: Entry) -> dict[str, Any]:
        spec: Any = self.section.spec
        return schema_of(spec)

    def in_words(self, entry: Entry) -> str:
        """What an entry means, said while it is typed."""
        return ""

    def panel_context(self, row: Any) -> dict[str, Any]:
        return {}

    def form(self, data: QueryDict | None, *, saved: Entry | None, start: Entry) -> EntryForm:
        parts, schema = self.parts(self.as_typed(start, data) if data else start), self.schema(start)
        placed = {key.path.partition(".")[0] for part in parts for key in part.keys}
        if rest := [Key(name) for name in schema["properties"] if name not in {*placed, *self.left_out}]:
            parts.append(Part("More", rest, is_folded=True) if parts else Part(label(self.section.noun), rest))
        return self.form_class(data, section=self.section, schema=schema, parts=parts, saved=saved, start=start)


class Elsewhere(Page):
    """A section whose package has pages of its own."""

    view_name: ClassVar[str]
    row_view_name: ClassVar[str]

    @property
    def url(self) -> str:
        return reverse(self.view_name)

    def url_of(self, row: Any) -> str:
        return reverse(self.row_view_name, args=[row.pk])


def listed(names: Sequence[str] | None, *, empty: str = "Nobody", most: int = 4) -> str:
    names = names or []
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more or empty
