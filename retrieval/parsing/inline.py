"""What HTML shows by type, links, pictures and form fields, written out as words."""

import re
from copy import deepcopy
from functools import cache
from typing import Any

from retrieval.parsing.blocks import Unreadable, footnote, marked, squeeze
from retrieval.parsing.labels import NO_DESCRIPTION

_MARKERS = "//a[starts-with(@href, '#')][ancestor::sup or .//sup or @role='doc-noteref' or contains(@class, 'note')]"
_BLOCKS = "ancestor-or-self::*[self::li or self::p or self::div or self::aside or self::dd or self::tr][1]"
_LONGEST_LABEL = 8
_LONGEST_NOTE = 3000
_DECORATION = re.compile(r"(?<![a-z])(logo|icon|avatar|badge|banner|spacer|pixel|emoji|divider)s?(?![a-z])", re.I)
_SMALLEST_PICTURE = 100
_ICONS = """(//td | //th | //li | //dd)//*[self::svg or self::img or self::i or self::span][not(ancestor::svg)]
    [self::svg or not(normalize-space()) or contains(@class, 'material-')][not(ancestor::a or ancestor::button)]"""
_SIGNS = {
    "✗": re.compile(r"(?<![a-z\d])(times|cross|xmark|close|(?<=[a-z]-)x(?![\w-]*-\d))(?![a-z\d])|[✗✘❌×]", re.I),
    "✓": re.compile(r"(?<![a-z])(check|checkmark|tick)(?![a-z])|[✓✔✅]", re.I),
}
_NO_FIELD = ("hidden", "password", "submit", "reset", "button", "image", "search", "file")


def write_out(page: Any) -> None:
    _move_notes(page)
    _write_fields(page)
    for icon in page.xpath(_ICONS):
        if words := _meaning(icon):
            icon.tag = "span"
            icon.attrib.pop("aria-hidden", None)
            _set_text(icon, f" {words} ")
    for picture in page.iter("img"):
        if not (NO_DESCRIPTION.fullmatch(words := squeeze(picture.get("alt", ""))) or is_decoration(picture)):
            picture.tail = f" [picture: {words}] {picture.tail or ''}"
    for element in list(page.iter("sup")):
        _set_text(element, marked(element.text_content(), raised=True))
    for element in reversed(list(page.iter("agentdesk-note"))):
        _set_text(element, footnote(element.get("label"), text_of(element)))
    for element in list(page.iter("s", "del", "strike")):
        if element.text_content().strip() and not element.xpath(".//p | .//div | .//li | .//td"):
            _set_text(element, marked(element.text_content(), struck=True))


def _write_fields(page: Any) -> None:
    for box in page.xpath("//*[@aria-checked][not(self::input)]"):
        box.tag, box.text = "span", f" {'☒' if box.get('aria-checked') == 'true' else '☐'} {box.text or ''}"
    for field in list(page.iter("input", "select", "textarea")):
        kind, text = field.get("type", "").lower(), field.get("value") or field.text or ""
        if kind in ("checkbox", "radio"):
            text = "☒" if "checked" in field.attrib else "☐"
        elif field.tag == "select":
            shown = field.xpath(".//option[@selected]") or field.xpath("self::*[not(@multiple)]//option")[:1]
            text = ", ".join(map(text_of, shown))
        field.tag = "span"
        _set_text(field, "" if kind in _NO_FIELD else f" {text} ")


def _meaning(icon: Any) -> str:
    """In a table or list even a small sign, such as a tick, is a value."""
    label = squeeze(icon.get("aria-label") or icon.get("alt") or icon.get("title") or icon.findtext("title") or "")
    if icon.tag == "img" and not is_decoration(icon) and len(label) > 1:
        return ""  # It is described, and reported, like any other picture.
    if re.search(r"\w", label) and not (NO_DESCRIPTION.fullmatch(label) or _DECORATION.search(label)):
        return f"[picture: {label}]" if icon.tag == "img" else label
    names = " ".join(icon.xpath("@class | @src[string-length() < 300] | @data-icon | use/@* | text()"))
    sign = next((sign for sign, pattern in _SIGNS.items() if pattern.search(f"{label} {names}")), "")
    return sign or "[picture]" * bool(icon.xpath("self::svg/ancestor::td[1][not(normalize-space())]"))


def is_decoration(picture: Any) -> bool:
    sizes = [re.fullmatch(r"(\d{1,5})(px)?", picture.get(side, "")) for side in ("width", "height")]
    return bool(
        picture.get("alt") == ""
        or picture.get("role") in ("presentation", "none")
        or any(size and int(size[1]) < _SMALLEST_PICTURE for size in sizes)
        or _DECORATION.search(" ".join(picture.get(name, "")[:300] for name in ("alt", "class", "src")))
    )


def text_of(element: Any) -> str:
    for inner in element.iter("br", "p", "div", "li", "td"):
        inner.tail = f" {inner.tail or ''}"
    return squeeze(element.text_content())


def _set_text(element: Any, text: str) -> None:
    element.text = text
    del element[:]


def _move_notes(page: Any) -> None:
    """Put each note in the place of the raised links that lead to it."""
    if not (links := page.xpath(_MARKERS)):
        return
    order = {element: place for place, element in enumerate(page.iter())}
    targets = {each.get("name"): each for each in page.xpath("//a[@name]")}
    targets |= {each.get("id"): each for each in page.xpath("//*[@id]")}
    moved, note_at, words_of = set(), cache(_note_at), cache(_words_of)
    room = 200_000 + 10 * len(page.text_content())
    for link in links:
        label, target = squeeze(link.text_content()).strip("[]()"), targets.get(link.get("href")[1:])
        # A link that leads upwards is a note's way back to its marker.
        if target is None or not 0 < len(label) <= _LONGEST_LABEL or order[target] < order[link]:
            continue
        if (note := note_at(target)) is None or note in link.iterancestors():
            continue
        marker = next((each for each in link.iterancestors("sup") if len(each.findall(".//a")) == 1), link)
        if (raised := next(marker.iterancestors("sup"), None)) is not None:
            raised.tag = "span"
        tail, label = marker.tail, label.partition(":")[0]
        marker.clear()
        marker.tag, marker.tail = "agentdesk-note", tail
        marker.set("label", label)
        marker.append(words := deepcopy(words_of(note, label)))
        if (room := room - len(words.text_content()) - 10 * int(words.xpath("count(.//*)"))) < 0:
            raise Unreadable("Its notes are too long to be repeated at every one of their marks. Split it.")
        moved.add(note)
    for note in moved:
        note.drop_tree()


def _note_at(target: Any) -> Any:
    is_anchor = len(squeeze(target.text_content())) <= _LONGEST_LABEL
    note = next(iter(target.xpath(_BLOCKS)), None) if is_anchor else target
    if note is None or note.xpath("descendant-or-self::*[self::h1 or self::h2 or self::h3 or self::h4 or self::table]"):
        return None
    # Notes that share one paragraph cannot be told apart, so they stay where they are.
    is_shared = is_anchor and len(note.xpath(".//a[@name or @id] | .//sup[@id]")) > 1 and note.xpath(".//br")
    return note if _LONGEST_LABEL < len(note.text_content()) <= _LONGEST_NOTE and not is_shared else None


def _words_of(note: Any, label: str) -> Any:
    """A copy without its own number and its links back."""
    words = deepcopy(note)
    words.tail = None
    words.attrib.clear()
    words.tag = "span"
    for each in words.xpath(".//a[starts-with(@href, '#')] | .//a[not(@href)] | .//sup"):
        text = squeeze(each.text_content())
        is_number = text.strip("[]().") == label and squeeze(words.text_content()).startswith(text)
        if is_number or (each.tag == "a" and not re.search(r"\w", text)):
            each.drop_tree()
    return words
