"""A passage as escaped HTML: with one sentence marked, or as its difference from an earlier one."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

_CONTEXT = 30
_WORD = re.compile(r"\S+\s*")


@dataclass(frozen=True)
class Marked:
    sentence: str
    """Plain text. The whole passage, if nothing is marked."""
    excerpt: SafeString
    whole: SafeString


def marked(text: str, start: int, end: int) -> Marked:
    if start == end:
        return Marked(text, escape(text), escape(text))
    before, sentence, after = text[:start], text[start:end], text[end:]
    near = _shortened(before, 0, _CONTEXT), sentence, _shortened(after, _CONTEXT, 0)
    shape = "{}<mark>{}</mark>{}"
    return Marked(sentence, format_html(shape, *near), format_html(shape, before, sentence, after))


def difference(old: str, new: str) -> SafeString:
    """The words that went are in <del>, and those that came in <ins>. Long stretches that stayed are cut short."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    steps = SequenceMatcher(None, old.split(), new.split(), autojunk=False).get_opcodes()
    pieces = []
    for place, (verb, start, end, new_start, new_end) in enumerate(steps):
        went, came = "".join(before[start:end]), "".join(after[new_start:new_end])
        if verb != "equal":
            pieces += [_wrapped(tag, text) for tag, text in (("del", went), ("ins", came)) if text]
        elif place < len(steps) - 1:
            pieces.append(escape(_shortened(_spaced(came), _CONTEXT * bool(place), _CONTEXT)))
        else:
            pieces.append(escape(_shortened(came, _CONTEXT, 0) if place else came))
    return SafeString("".join(pieces).removesuffix("&#32;"))


def _wrapped(tag: str, text: str) -> SafeString:
    """The space after it is an entity, which `spaceless` leaves alone."""
    gap = "&#10;" if text.endswith("\n") else "&#32;"
    return format_html("<{0}>{1}</{0}>{2}", tag, text.rstrip(), SafeString(gap))


def _spaced(text: str) -> str:
    return text if text[-1].isspace() else f"{text} "


def _shortened(text: str, first: int, last: int) -> str:
    """So many words of each end, if that leaves out enough to be worth it."""
    words = list(_WORD.finditer(text))
    if len(words) <= 1.5 * (first + last):
        return text
    return f"{text[: words[first].start()]}…{' ' + text[words[-last].start() :] if last else ''}"
