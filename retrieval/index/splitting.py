"""Splitting a document into passages that stay within one section, one page and the embedder's limit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, takewhile

from retrieval.parsing.blocks import Block, Parsed, Unreadable, outline_of
from retrieval.text.outline import BRIEF, GAP, Line
from retrieval.text.sentences import EXCEPTION, NOTE, beginning, sentences

_SPECIAL_TOKENS = 8
_LONGEST_CONTEXT = 300
_LONGEST_START = 200
_LONGEST_WITH_NOTES = 8000
_MOST_CHARACTERS = 60_000_000
# A tokenizer reads a very long word as one unknown token.
_CHARACTERS_PER_TOKEN = 12

Counter = Callable[[str], int]
_Place = tuple[int | None, bool, int]
"""The page, whether OCR read it, and which record it is. Lines share a passage only if these agree."""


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
    drafts, size = [], 0
    for headings, run in groupby(parsed.blocks, lambda block: block.headings):
        heading = " › ".join(headings[1:] if headings[:1] == (title,) else headings)
        room = max(limit - count(with_context(title, heading, "")) - _SPECIAL_TOKENS, limit // 4)
        for (page, ocr, _), text in _packed(_placed(list(run)), room, count):
            if (size := size + len(text)) > _MOST_CHARACTERS:
                raise Unreadable("It is too long once the lines above its lists and tables are repeated. Split it.")
            drafts.append(Draft(heading, page, text, ocr))
    return drafts


def _placed(blocks: Sequence[Block]) -> list[tuple[Line, _Place]]:
    """A section's lines. Text from OCR has an outline of its own, so that it is never repeated as if it were sure."""
    placed = []
    for ocr in (False, True):
        numbers = [number for number, block in enumerate(blocks) if block.ocr == ocr]
        placed += [(numbers[line.source], line) for line in outline_of([blocks[number] for number in numbers])]
    return [
        (line, (blocks[number].page, blocks[number].ocr, blocks[number].alone and number + 1))
        for number, line in sorted(placed, key=lambda each: each[0])
    ]


def _packed(lines: Sequence[tuple[Line, _Place]], room: int, count: Counter) -> Iterator[tuple[_Place, str]]:
    """Every passage begins with the lines that introduce its first one."""
    size_of = cache(lambda line: count(line.brief))
    introducing = {line.parent for line, _ in lines}
    opening: list[str] = []
    body: list[tuple[Line, str]] = []
    used = 0
    here: _Place = (None, False, 0)
    pieces = [
        (line, place, number, piece, size)
        for line, place in lines
        for space in [max(room - sum(map(size_of, line.above)), room // 2)]
        for number, (piece, size) in enumerate(_pieces(line.text, space, count, apart=line in introducing))
    ]
    for index, (line, place, number, piece, size) in enumerate(pieces):
        above = line.above
        # A rule leaves room for its exceptions, and they follow it even over the end of a page.
        ahead = takewhile(lambda each: EXCEPTION.match(each[3]), pieces[index + 1 : index + 3])
        needed = size + sum(each[4] for each in ahead)
        if EXCEPTION.match(piece) and body and place[1:] == here[1:] and used + size <= room:
            place, needed = here, size
        is_cut_off = bool(body and line.parent and line.parent not in body[-1][0].chain)
        if not body or used + needed > room or place != here or is_cut_off:
            while body and body[-1][0] in above and body[-1][1] in body[-1][0].brief:
                body.pop()
            if body:
                yield here, _written(opening, body)
            opening, body, here = [each.written(each.brief) for each in above], [], place
            used = sum(map(size_of, above))
            if number and (line.style or line.is_row or line in introducing):
                piece = f"{_start_of(line)}{GAP}{piece}"
                size = count(piece)
        body.append((line, piece))
        used += size
    if body:
        yield here, _written(opening, body)


def _start_of(line: Line) -> str:
    """What says which item, row or introduction the rest of a long one belongs to."""
    return beginning(sentences(line.text[:_LONGEST_WITH_NOTES].partition(" | ")[0])[0], _LONGEST_START)


def _written(opening: Sequence[str], body: Sequence[tuple[Line, str]]) -> str:
    lines = groupby(body, lambda each: each[0])
    return "\n".join([*opening, *(line.written(" ".join(piece for _, piece in pieces)) for line, pieces in lines)])


def _pieces(text: str, room: int, count: Counter, *, apart: bool = False) -> Iterator[tuple[str, int]]:
    """The text whole if it fits, or else its sentences, or else halves of those. A rule keeps its note even so."""
    fits = len(text) <= room * _CHARACTERS_PER_TOKEN and ((size := count(text)) <= room or len(text) == 1)
    # The end of a long introduction must be free to move to the passage that has its list.
    if fits and not (apart and len(text) > BRIEF):
        yield text, size
        return
    smaller = sentences(text)
    if len(smaller) < 2:
        if fits or (NOTE.search(text) and len(text) <= _LONGEST_WITH_NOTES):
            yield text, count(text)
            return
        middle = len(text) // 2
        cut = text.rfind(" ", middle // 2, middle + 1)
        smaller = [text[:cut], text[cut + 1 :]] if cut > 0 else [text[:middle], text[middle:]]
    for piece in smaller:
        yield from _pieces(piece, room, count)
