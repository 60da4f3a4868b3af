import re
from typing import Any

from django import forms
from django.urls import reverse

from agentdesk.admin.forms.entry import Part
from agentdesk.admin.pages.base import Page, listed
from agentdesk.chat.embedded.embeds import SECRETS
from agentdesk.chat.embedded.specs import EmbedSpec
from agentdesk.chat.models import Embed
from agentdesk.workspace.changes import Entry
from connectors.forms import CODE, Area, Key, Lines, Text

_AGENT = (
    "The one agent that they chat with. Whatever its model is given counts as readable by them: its instructions, "
    "and what their tools and collections return."
)
_GROUPS = "Every signed customer gets the tools and collections of these groups. One of them must have the agent."
_VISITORS = (
    "Tick a group to let anyone on the internet chat without signing in. They get its tools, and only public "
    "collections. Give them a group of their own."
)


class _Origins(Lines):
    """One that a workspace file takes from the environment is shown, and kept, as it is written there."""

    def shown(self, value: Any) -> Any:
        return super().shown([each if isinstance(each, str) else f"{{env: {each['env']}}}" for each in value or []])

    def to_python(self, value: Any) -> Any:
        lines = ((line, re.fullmatch(r"\{env: (\w+)\}", line)) for line in super().to_python(value) or [])
        return [{"env": variable[1]} if variable else line for line, variable in lines] or None


class _Colour(Text):
    widget = forms.ColorInput

    def shown(self, value: Any) -> Any:
        """A browser's picker takes only six digits."""
        return re.sub(r"^#(.)(.)(.)$", r"#\1\1\2\2\3\3", value)


class Embeds(Page):
    icon = "app-window"
    intro = "The chat on your own site, for customers and other people outside the company."
    headings = ("Agent", "Sites", "Open to")
    tabs = "admin/embeds/tabs.html"
    left_out = SECRETS

    def front_of(self, row: Embed) -> str:
        return reverse("admin:embed", args=[row.pk])

    after_saving = front_of

    def cells(self, row: Embed, entry: Entry) -> list[str]:
        people = {"Signed customers": "secret", "Anonymous visitors": "anonymous_groups"}
        sites = _Origins().shown(entry.get("origins")).splitlines()
        return [row.agent.shown_name, listed(sites, empty="None"), listed([n for n in people if people[n] in entry])]

    def parts(self, entry: Entry) -> list[Part]:
        where = [
            Key("name", hint="A short name, such as `site`. It is part of the script’s address."),
            Key("agent", hint=_AGENT),
            Key("groups", "Customers’ groups", _GROUPS),
            Key(
                "origins",
                "Sites",
                "The origins that may show it, one to a line.",
                example="https://shop.example",
                field=_Origins(widget=Area(CODE)),
            ),
            Key("enabled"),
        ]
        look = [
            Key("title", "Display name", "It heads the chat."),
            Key("colour", field=_Colour()),
            Key("greeting", is_long=True),
            Key("language", hint="That of the agent’s fixed sentences, as a code such as `en` or `pt-BR`."),
        ]
        limits = [
            Key(name, re.sub(r"^person (.*)", r"\1, for each person", name.replace("_", " ")).capitalize())
            for name, field in EmbedSpec.model_fields.items()
            if field.annotation in (int, float)
        ]
        return [
            Part("Embed", where),
            Part("How it looks", look),
            Part("Anonymous visitors", [Key("anonymous_groups", "Visitors’ groups", _VISITORS)], is_folded=True),
            Part("Limits", limits, is_folded=True),
        ]
