"""Block Kit in which text stays text: whatever these functions are given can neither mention, link nor format.

Each cuts its text to Slack's limit, with an ellipsis. `sections`, `paragraphs` and `facts` divide it instead.
"""

import html
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from django.conf import settings

Block = dict[str, Any]

LONGEST_TEXT = 3000
MOST_IN_A_MESSAGE = 50
MOST_IN_A_MODAL = 100
LONGEST_MESSAGE = 12_000
OPEN_PAGE = "open-page"


def escaped(text: object, longest: int = LONGEST_TEXT) -> str:
    safe = html.escape(str(text), quote=False)
    return safe if len(safe) <= longest else re.sub(r"&\w*$", "", safe[: longest - 1]) + "…"


def plain(text: object, longest: int = LONGEST_TEXT) -> Block:
    return {"type": "plain_text", "text": escaped(text, longest) or " ", "emoji": False}


def section(text: object) -> Block:
    return {"type": "section", "text": plain(text)}


def sections(text: object) -> list[Block]:
    parts = re.findall(r"(?s).{1,2990}(?:\s|\Z)|(?:&\w+;|.){1,600}", html.escape(str(text), quote=False))
    return [section(html.unescape(part)) for part in parts]


def context(*texts: object) -> Block:
    """Small grey print."""
    return {"type": "context", "elements": [plain(text, 2000) for text in texts[:10]]}


def span(text: object, **style: bool) -> Block:
    """A part of `rich`, which may be `bold`, `italic`, `strike` or `code`. Slack reads no markup in it."""
    return {"type": "text", "text": str(text) or " ", **({"style": style} if style else {})}


def page_link(text: object, path: str) -> Block:
    """A part of `rich` that leads to one of our own pages."""
    return {"type": "link", "text": str(text) or path, "url": settings.PUBLIC_URL + path}


def rich(*spans: Block, quoted: bool = False, longest: int = LONGEST_TEXT) -> Block:
    kind, room, kept = "rich_text_quote" if quoted else "rich_text_section", longest, []
    for each in spans:
        kept.append(each if len(each["text"]) <= room else {**each, "text": each["text"][:room] + "…"})
        if (room := room - len(each["text"])) < 0:
            break
    return {"type": "rich_text", "elements": [{"type": kind, "elements": kept}]}


def paragraphs(spans: Iterable[Block], kind: str = "rich_text_section") -> list[Block]:
    """As many blocks as the spans need. `kind` may also be rich_text_quote or rich_text_preformatted."""
    groups: list[list[Block]] = []
    room = 0
    for each in spans:
        for start in range(0, len(each["text"]), LONGEST_TEXT):
            if len(text := each["text"][start : start + LONGEST_TEXT]) > room:
                groups.append([])
                room = LONGEST_TEXT
            groups[-1].append({**each, "text": text})
            room -= len(text)
    return [{"type": "rich_text", "elements": [{"type": kind, "elements": group}]} for group in groups]


def heading(text: object) -> Block:
    return rich(span(text, bold=True))


def facts(pairs: Iterable[tuple[object, object]]) -> list[Block]:
    """A line for each label and its value. None if there are no pairs."""
    spans = [part for label, value in pairs for part in (span(f"{label}: ", bold=True), span(value), span("\n"))]
    return paragraphs(spans[:-1])


def button(label: object, name: str, value: str = "", *, style: str = "") -> Block:
    """`name` is its handler's, in `interactions`. `style` is primary or danger."""
    optional = {key: given for key, given in {"value": value, "style": style}.items() if given}
    return {"type": "button", "text": plain(label, 75), "action_id": name, **optional}


def link_button(label: object, path: str, *, style: str = "") -> Block:
    """It opens one of our pages in the browser."""
    return {**button(label, OPEN_PAGE, style=style), "url": settings.PUBLIC_URL + path}


def actions(*buttons: Block) -> Block:
    """Slack wants each id once in a block, so they are numbered after a `#`, which handlers never see."""
    numbered = [{**each, "action_id": f"{each['action_id']}#{place}"} for place, each in enumerate(buttons[:25])]
    return {"type": "actions", "elements": numbered}


def field(name: str, label: object, element: Block, *, optional: bool = False, hint: object = "") -> Block:
    """An input of a modal. A handler finds what was entered in `click.values[name]`."""
    block = {"type": "input", "block_id": name, "label": plain(label, 2000), "optional": optional}
    return {**block, "element": {"action_id": "value", **element}, **({"hint": plain(hint, 2000)} if hint else {})}


def text_box(initial: str = "", *, multiline: bool = False) -> Block:
    return {"type": "plain_text_input", "multiline": multiline, **({"initial_value": initial} if initial else {})}


def modal(title: object, blocks: list[Block], *, name: str = "", value: str = "", submit: object = "") -> Block:
    """With `submit`, the label of its button, it goes to the handler called `name`, which is given `value`."""
    view = {"type": "modal", "title": plain(title, 24), "close": plain("Cancel" if submit else "Close")}
    sending = {"submit": plain(submit, 24), "callback_id": name} if submit else {}
    return {**view, **sending, "private_metadata": value, "blocks": _cut(blocks, MOST_IN_A_MODAL, "/")}


def notice(text: object, title: object = "agentdesk") -> Block:
    """A modal that only says something."""
    return modal(title, [section(text)])


def fitted(blocks: list[Block], path: str = "/") -> list[Block]:
    """For a message. The end goes, and any buttons with it, so that nobody decides on what they saw a part of."""
    fitting = sum(length <= LONGEST_MESSAGE for length in accumulate(map(_length, blocks)))
    return _cut(blocks, min(fitting, MOST_IN_A_MESSAGE), path)


def _cut(blocks: list[Block], most: int, path: str) -> list[Block]:
    if len(blocks) <= most:
        return blocks
    return [*blocks[: most - 1], rich(span("The rest is too long for Slack. "), page_link("Open agentdesk", path))]


def _length(part: Any) -> int:
    if isinstance(part, dict):
        return len(part["text"]) if isinstance(part.get("text"), str) else _length(list(part.values()))
    return sum(map(_length, part)) if isinstance(part, list) else 0
