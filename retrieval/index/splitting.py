"""Splitting a document into passages that stay within one section, one page and the embedder's limit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from retrieval.parsing import Parsed
from retrieval.text.sentences import sentences

_SPECIAL_TOKENS = 8
_LONGEST_CONTEXT = 300
# A tokenizer reads a very long word as one unknown token.
_CHARACTERS_PER_TOKEN = 12

Counter = Callable[[str], int]


@dataclass(frozen=True)
class Draft:
    heading: str
    page: int | None
    text: str
    ocr: bool = False


def with_context(title: str, heading: str, text: str) -> str:
    """What is indexed for a passage. "It lasts 30 days" means little without the title and headings above it."""
    context = f"{title} › {heading}" if heading else title
    if len(context) > _LONGEST_CONTEXT:
        context = f"{context[: _LONGEST_CONTEXT // 2]} … {context[-_LONGEST_CONTEXT // 2 :]}"
    return f"{context}\n{text}"


def split(parsed: Parsed, *, title: str, limit: int, count: Counter) -> list[Draft]:
    drafts = []
    places = groupby(
        enumerate(parsed.blocks),
        lambda item: (item[1].headings, item[1].page, item[1].ocr, item[1].alone and item[0] + 1),
    )
    for (headings, page, ocr, _), blocks in places:
        heading = " › ".join(headings[1:] if headings[:1] == (title,) else headings)
        room = max(limit - count(with_context(title, heading, "")) - _SPECIAL_TOKENS, limit // 4)
        lines = (line for _, block in blocks for line in block.text.split("\n"))
        drafts += [Draft(heading, page, text, ocr) for text in _packed(lines, room, count)]
    return drafts


def _packed(lines: Iterator[str], room: int, count: Counter) -> Iterator[str]:
    text, used = "", 0
    for line in lines:
        for place, (piece, size) in enumerate(_pieces(line, room, count)):
            if text and used + size > room:
                yield text
                text, used = "", 0
            text += ((" " if place else "\n") if text else "") + piece
            used += size
    if text:
        yield text


def _pieces(text: str, room: int, count: Counter) -> Iterator[tuple[str, int]]:
    """The text whole if it fits, or else its sentences, or else halves of those."""
    if len(text) <= room * _CHARACTERS_PER_TOKEN and ((size := count(text)) <= room or len(text) == 1):
        yield text, size
        return
    smaller = sentences(text)
    if len(smaller) < 2:
        middle = len(text) // 2
        cut = text.rfind(" ", middle // 2, middle + 1)
        smaller = [text[:cut], text[cut + 1 :]] if cut > 0 else [text[:middle], text[middle:]]
    for piece in smaller:
        yield from _pieces(piece, room, count)
