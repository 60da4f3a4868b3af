"""Which lines hold only under which others: an item under its introduction, a row under its caption.

Written out, a line is indented below the one that introduces it. Items of a plain list need no indent.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from django.utils.functional import cached_property

from retrieval.text.sentences import NOTE, sentences

GAP = " … "
BRIEF = 300
_DEEPEST = 10
_MOST_PARAGRAPHS = 8
_NEXT_CASE_WITHIN = 60
MARKER = re.compile(
    r"(?:(?P<bullet>[-*+•▪◦●○■‣–·])"
    r"|(?P<clause>(?:\d{1,3}|[IVX]+)(?:\.\d{1,3})+)\.?(?= [^\Wa-z\d])"
    r"|(?!\(\d{3})(?P<left>\(?)(?P<count>\d{1,3}|[ivx]+|[IVX]+|[A-Za-z])(?P<right>[.)])) "
)
_TABLE_TITLE = re.compile(r"(?:Table|Exhibit|Schedule) [A-Z]?[\d.]+\s*[-–—:.] ?\S.{0,200}")
_OTHERWISE = re.compile(r"(?:otherwise|else|if not|(?:in|for) (?:all|any|every\w*) (?:other|else))\b", re.I)
_CONDITION = re.compile(
    rf"(?:if|when|where|unless|while|for(?! example)|in (?:the )?case)\b|{_OTHERWISE.pattern}", re.I
)
_LABEL = re.compile(r"[^\W_a-z][^\s:|]*(?: [^\s:|]+){0,7}(?<![.,;!?\]。\"”])")
_NO_CASE = re.compile(r"\b(?:examples?|notes?|dear|hi|hello|you|they|we|it|th[ie]se?|follow\w+|wrote)\b", re.I)


@dataclass(eq=False)
class Line:
    text: str
    source: int
    """The place of the block or line that it came from."""
    depth: int = 0
    """As the reader gave it. Where it is 0, the nesting is told from the words."""
    parent: "Line | None" = field(default=None, repr=False)
    indent: int = 0
    style: str = ""
    """What the markers of its list look like, if it is an item."""
    continues: bool = False
    """Its number is not the first of a list."""
    opens: bool = False
    paragraphs: int = 0
    """How many lines other than items stand right under it."""
    has_next_case: bool = False
    is_subheading: bool = False

    @property
    def above(self) -> list["Line"]:
        """The lines that introduce it, outermost first."""
        found, line = [], self.parent
        while line:
            found.append(line)
            line = line.parent
        return found[::-1]

    @property
    def chain(self) -> list["Line"]:
        return [*self.above, self]

    @cached_property
    def is_row(self) -> bool:
        return " | " in self.text

    @property
    def is_label(self) -> bool:
        """A few words that are no sentence, item, row or field."""
        return not self.style and bool(_LABEL.fullmatch(self.text))

    @property
    def is_condition(self) -> bool:
        return self.opens and bool(_CONDITION.match(self.text))

    @property
    def is_otherwise(self) -> bool:
        return self.opens and bool(_OTHERWISE.match(self.text.removeprefix("- ")))

    @property
    def is_case(self) -> bool:
        """Such as "If the customer is a gold member:" or "Gold members:", which the next of its kind ends."""
        is_named = self.opens and (self.is_subheading or len(self.text.split()) <= 4) and not _NO_CASE.search(self.text)
        return not self.style and (is_named or self.is_condition)

    @cached_property
    def brief(self) -> str:
        """The line as it is repeated. Of a long one, the first sentence names the case and the last opens the list."""
        if len(self.text) <= BRIEF:
            return self.text
        parts = sentences(self.text)
        kept = [part for place, part in enumerate(parts) if place in (0, len(parts) - 1) or NOTE.search(part)]
        return GAP.join(map(_abridged, kept)) if len(kept) < len(parts) else " ".join(map(_abridged, parts))

    def written(self, text: str = "") -> str:
        return "  " * self.indent + (text or self.text)


def outline(blocks: Iterable[tuple[str, int, Sequence[str]]]) -> list[Line]:
    """The lines of one section. A block is its text, its depth and its captions, which become lines too."""
    given = []
    for source, (text, depth, captions) in enumerate(blocks):
        first, *rest = (_line(each, source, depth) for each in text.split("\n"))
        for line in rest:
            line.depth += bool(first.style and (depth or not (line.style or line.opens)))
        given += [(line, captions) for line in (first, *rest)]
    _find_subheadings([line for line, _ in given])
    tree = _Tree()
    for place, (line, captions) in enumerate(given):
        ahead = [each for each, _ in given[place + 1 : place + _NEXT_CASE_WITHIN]] if line.opens else []
        tree.add(line, captions, ahead)
    for line in tree.lines:
        if parent := line.parent:
            line.indent = parent.indent + bool(not line.style or parent.style or parent.paragraphs)
    return tree.lines


def read(text: str) -> list[Line]:
    """The outline of text that is written out, with or without indents. `source` is the number of each line."""
    written = text.split("\n")
    numbers = [number for number, each in enumerate(written) if each.strip()]
    lines = outline((written[number].strip(), 0, ()) for number in numbers)
    for line, number in zip(lines, numbers, strict=True):
        line.source, line.indent = number, (len(written[number]) - len(written[number].lstrip(" "))) // 2
    if any(line.indent for line in lines):
        for last, line in pairwise(lines):
            over = [each for each in last.chain if (each.indent, bool(each.style)) < (line.indent, bool(line.style))]
            # Without an indent, an item stands under a paragraph only where the words say so too.
            is_shown = over and (line.indent or line.parent or over[-1].opens)
            line.parent = over[-1] if is_shown else None
    return lines


def without_repeats(previous: str, passage: str) -> str:
    """A passage, less the introducing lines that it repeats from the one before."""
    lines, earlier = read(passage), read(previous)
    still_open = [line.text for line in earlier[-1].chain] if earlier else []
    for place, (line, following) in enumerate(pairwise(lines)):
        parts = line.text.split(GAP)
        is_abridged = len(parts) > 1
        new = [part for part in parts if not any(part in each if is_abridged else part == each for each in still_open)]
        if following.parent is not line or new == parts:
            return "\n".join(each.written() for each in lines[place:])
        if new:
            return "\n".join([line.written(GAP.join(new)), *(each.written() for each in lines[place + 1 :])])
    return lines[-1].written() if lines else passage


def _find_subheadings(lines: Sequence[Line]) -> None:
    """Labels that take turns with sentences are cases, such as "Full-time staff" and "Part-time staff" set in bold."""
    found = [
        line
        for before, line, after in zip([None, *lines], lines, lines[1:], strict=False)
        if line.is_label and not (line.depth or (before and before.is_label and before is not lines[0]))
        if not (after.depth or after.style) and NOTE.sub("", after.text).endswith((".", "。"))
    ]
    for line in found if len(found) > 1 else ():
        line.opens = line.is_subheading = True


def _abridged(sentence: str) -> str:
    if len(sentence) <= 2 * BRIEF or NOTE.search(sentence):
        return sentence
    return sentence[:BRIEF].rsplit(" ", 1)[0] + GAP + sentence[-BRIEF:].split(" ", 1)[-1]


def _line(text: str, source: int, depth: int) -> Line:
    opens = NOTE.sub("", text).endswith((":", "：")) and " | " not in text
    line = Line(text, source, depth, opens=opens or bool(_TABLE_TITLE.fullmatch(text)))
    if not (marker := MARKER.match(text)):
        return line
    if count := marker["count"]:
        kind = "1" if count.isdigit() else "i" if count.lower()[0] in "ivx" else "a"
        line.style = f"{marker['left']}{kind.upper() if count.isupper() else kind}{marker['right']}"
        line.continues = count.lower() not in ("0", "1", "a", "i")
    elif clause := marker["clause"]:
        line.style, line.continues = "1" + ".1" * clause.count("."), not clause.endswith(".1")
    else:
        line.style = marker["bullet"]
    return line


class _Tree:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.latest: dict[str, Line] = {}

    def add(self, line: Line, captions: Sequence[str], ahead: Sequence[Line]) -> None:
        parent = None
        for caption in captions:
            chain = self.lines[-1].chain if self.lines else []
            known = next((each for each in chain if each.text == caption), None)
            parent = known or self._append(_line(caption, line.source, line.depth), parent, ())
        self._append(line, parent, ahead)

    def _append(self, line: Line, parent: Line | None, ahead: Sequence[Line]) -> Line:
        if self.lines and not parent:
            last = self.lines[-1]
            parent = self._over_item(line, last) if line.style or line.depth else _over_paragraph(line, last, ahead)
        line.parent = parent.parent if parent and len(parent.chain) >= _DEEPEST else parent
        if line.parent and not line.style:
            line.parent.paragraphs += 1
        if line.is_condition and (case := next((each for each in ahead if each.is_condition), None)):
            line.has_next_case = case.is_otherwise or case.text.split()[:3] == line.text.split()[:3]
        self.latest[line.style] = line
        self.lines.append(line)
        return line

    def _over_item(self, line: Line, last: Line) -> Line | None:
        chain = last.chain
        _settle_letter(line, chain)
        if last.opens and not (last.style or last.depth or line.continues):
            return last
        if sibling := _sibling(line, chain):
            # Lists are often flat where they should nest: "- If gold:", "- two bags", "- Otherwise:", "- one bag".
            if sibling is last and last.opens and not (line.opens or line.continues):
                return last
            holder = sibling.parent
            is_flat = holder and (holder.depth, holder.style) == (line.depth, line.style) and not line.continues
            return holder.parent if holder and is_flat and line.opens else holder
        if deeper := next((each for each in chain if each.depth > line.depth > 0), None):
            return deeper.parent
        if line.continues and not last.opens and line.depth < 2 and (earlier := self.latest.get(line.style)):
            return earlier.parent if earlier.parent and earlier.parent.opens else None
        is_after_bullets = len(last.style) == 1 < len(line.style) and not (last.opens or line.depth)
        return last.parent if is_after_bullets or (last.is_row and not last.style) else last


def _settle_letter(line: Line, chain: Sequence[Line]) -> None:
    """After "(h)", "(i)" is a letter and not the first Roman numeral."""
    if "i" in line.style.lower() and (marker := MARKER.match(line.text)) and len(count := marker["count"]) == 1:
        before = marker[0].replace(count, chr(ord(count) - 1))
        if letter := next((each for each in chain if each.text.startswith(before)), None):
            line.style, line.continues = letter.style, True


def _sibling(line: Line, chain: Sequence[Line]) -> Line | None:
    """The item before this one in its own list."""
    level = [each for each in chain if each.depth == line.depth and (line.depth or each.style == line.style)]
    alike = [each for each in chain if line.style and each.style == line.style and each.depth + line.depth == 1]
    return level[-1] if level else next(iter(alike), None)


def _over_paragraph(line: Line, last: Line, ahead: Sequence[Line]) -> Line | None:
    # Labels with nothing after them are the empty fields of a form.
    is_blank = line.is_case and not line.is_condition and (not ahead or ahead[0].opens)
    if last.opens and not (is_blank or line.is_otherwise):
        return last
    chain = last.chain
    if line.is_case and (cases := [each for each in chain if each.is_case]):
        word = "if" if line.is_otherwise else line.text.split()[0].lower()
        alike = [each for each in cases if each.text.split()[0].lower() == word]
        return (alike[-1] if alike else cases[0]).parent
    for holder, child in zip(chain[-2::-1], chain[::-1], strict=False):
        if holder.has_next_case or (holder.opens and _goes_on(holder, child, line)):
            return holder
    return None


def _goes_on(holder: Line, child: Line, line: Line) -> bool:
    """Whether a colon that holds for one paragraph or row holds for the next as well."""
    if child.style or child.depth:
        return False
    if child.text.startswith(">"):
        return line.text.startswith(">")
    if child.is_row:
        return line.is_row
    are_fragments = not any(NOTE.sub("", each.text).endswith((".", "!", "?", ":", "。")) for each in (child, line))
    is_series = are_fragments or child.text.endswith((";", ",", " and", " or"))
    return is_series or (holder.is_case and holder.paragraphs < _MOST_PARAGRAPHS)
