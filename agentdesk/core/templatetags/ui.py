"""Template helpers that every page has."""

import json
import zlib
from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.utils.html import format_html
from django.utils.safestring import SafeString
from lucide.templatetags.lucide import lucide

from agentdesk.core import sentences
from agentdesk.core.markdown import new_parser
from agentdesk.core.models import User

register = template.Library()
register.simple_tag(sentences.say)

_TONE_ICONS = {"info": "clock", "success": "circle-check", "warning": "triangle-alert", "danger": "circle-x"}
_AVATAR_HUES = 6


@cache
def _drawn(name: str) -> str:
    return lucide(name, size=16, **{"class": "icon", "aria-hidden": "true"})


@register.simple_tag
def icon(name: str) -> str:
    """A Lucide icon. It is decoration: the words beside it, or its button's label, say what it means."""
    return _drawn(name)


@register.simple_tag
def tone_icon(tone: str) -> str:
    return _drawn(_TONE_ICONS.get(tone, "circle-minus"))


@register.simple_tag
def status(tone: str, words: str) -> str:
    """A badge whose icon repeats its tone, for readers who cannot tell the colours apart."""
    return format_html('<span class="badge {}">{}{}</span>', tone, tone_icon(tone), words)


@register.simple_tag
def avatar(person: User) -> str:
    """A person's initials, always in the same colour. Put their name beside it."""
    if person.is_customer:  # Their name is their own choice, and a narrow list cuts off its end.
        return format_html('<span class="avatar outside" aria-hidden="true">{}</span>', icon("globe"))
    words = person.display_name.split()
    initials = words[0][0] + words[-1][0] if len(words) > 1 else person.display_name[:1]
    hue = zlib.crc32(person.username.encode()) % _AVATAR_HUES
    return format_html(
        '<span class="avatar hue-{}" data-initials="{}" aria-hidden="true"></span>', hue, initials.upper()
    )


_markdown = cache(new_parser)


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
