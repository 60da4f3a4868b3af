"""What a parser makes of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from agentdesk.core.errors import InvalidInput
from retrieval.text.outline import Line, outline

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\ufeff\ud800-\udfff]")
_ROUND_BRACKETS = str.maketrans("[]", "()")  # A square one would end the note.
_MOST_CHARACTERS = 20_000_000

NO_TEXT = "It has no text."
NEEDS_PASSWORD = "It is encrypted. Save a copy without a password."


class Unreadable(InvalidInput):
    """The message gives the cause, as a sentence about "it"."""


@dataclass(frozen=True)
class Block:
    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None
    alone: bool = False
    """A record, which shares its passage with no other."""
    depth: int = 0
    """How deep a list item is nested, from 1. It is 0 for any other text."""
    caption: str = ""
    """What a row's table is called, with a line for each title."""
    ocr: bool = False
    """It was read from a picture, so a letter or digit may be wrong."""


@dataclass
class Parsed:
    """Parsers add to it in reading order, and it keeps track of the headings above each block."""

    title: str = ""
    blocks: list[Block] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_cut_short: bool = False
    """Time ran out, so more of it would give more text."""
    effective_on: str = ""
    expires_on: str = ""
    page: int | None = None
    ocr: bool = False
    """Like `page`, it holds for the blocks that are added while it is set."""
    _open: list[tuple[int, str]] = field(default_factory=list)
    _heading_is_bare: bool = False
    _characters: int = 0
    _pictures: set[str] = field(default_factory=set)

    def heading(self, level: int, text: str) -> None:
        if text := squeeze(text):
            self.close(level)
            if level == 1 and not (self.title or self.blocks or self._open):
                self.title = text
            self._open.append((level, text))
            self._heading_is_bare = True

    def close(self, level: int = 0) -> None:
        """End the sections at this level and below. A heading with nothing under it is kept as text."""
        if self._heading_is_bare and self._open and self._open[-1][0] >= level:
            self.add(self._open[-1][1])
        self._open = [(depth, text) for depth, text in self._open if depth < level]

    def add(self, text: str, *, alone: bool = False, depth: int = 0, caption: str = "") -> None:
        if text := _tidy(text):
            self._characters += len(text)
            if self._characters > _MOST_CHARACTERS:
                raise Unreadable(f"It holds more than {_MOST_CHARACTERS:,} characters of text. Split it.")
            self.blocks.append(Block(text, self.headings, self.page, alone, depth, _brief(caption), self.ocr))
            self._heading_is_bare = False

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(heading for _, heading in self._open)

    @property
    def text(self) -> str:
        """Everything in reading order, with each heading where its section begins."""
        parts: list[str] = []
        above: tuple[str, ...] = ()
        for headings, run in groupby(self.blocks, lambda block: block.headings):
            parts += [text for depth, text in enumerate(headings, 1) if headings[:depth] != above[:depth]]
            above, blocks = headings, list(run)
            for source, lines in groupby(outline_of(blocks), lambda line: line.source):
                if [text := "\n".join(line.written() for line in lines)] != parts[-1:] or blocks[source].alone:
                    parts.append(text)
        return "\n\n".join(parts if not self.title or self.title in parts[:1] else [self.title, *parts])


def outline_of(blocks: Sequence[Block]) -> list[Line]:
    """The lines of one section, each under those that introduce it."""
    return outline(
        (block.text, block.depth, [each for each in block.caption.splitlines() if each not in block.headings])
        for block in blocks
    )


def squeeze(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(squeeze, text.splitlines())))


@lru_cache(maxsize=1)
def _brief(caption: str) -> str:
    """Every row has it, and a whole paragraph above a table can be one."""
    return "\n".join(Line(line, 0).brief for line in _tidy(caption).splitlines())


def marked(text: str, *, struck: bool = False, raised: bool = False) -> str:
    """Text whose type changes its meaning. A struck-out rule no longer holds, and 30 with footnote 1 is not 301."""
    if raised and text[:1].isdigit():
        text = f"^{text}"
    return f"[struck out: {text}]" if struck and text.strip() else text


def footnote(label: str, text: str) -> str:
    """A note, as it is written in the place of its marker, so that it stays with the rule that it limits."""
    return f" [note {squeeze(label).strip('[]:')}: {squeeze(text).translate(_ROUND_BRACKETS)}]"
