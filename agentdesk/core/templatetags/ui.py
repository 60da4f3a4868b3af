"""Template helpers that every page has."""

import json
from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

register = template.Library()


@cache
def _markdown() -> MarkdownIt:
    # No raw HTML, and no images: loading one would tell another host what was read.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_markdown().render(text or ""))


@register.filter
def when(moment: datetime | None, style: str = "relative") -> str:
    """A time, which the page's script rewrites in the reader's zone. Styles: relative, absolute."""
    if moment is None:
        return ""
    fallback = f"{moment:%d %b %Y, %H:%M %Z}"
    return format_html('<time datetime="{}" data-style="{}">{}</time>', moment.isoformat(), style, fallback)


@register.filter
def pretty_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


@register.filter
def label(name: object) -> str:
    """`awaiting_review` as "Awaiting review"."""
    words = str(name).replace("_", " ").strip()
    return words[:1].upper() + words[1:]


@register.filter
def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


@register.filter
def parts(place: str) -> list[str]:
    """The templates that the application puts in this place of a page."""
    return list(settings.PAGE_PARTS.get(place, []))
