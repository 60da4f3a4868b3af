"""Footnotes, moved from the foot of a page to the text that they limit."""

import re

from retrieval.parsing.blocks import footnote
from retrieval.parsing.layout.sheet import Grid, Item, Line, unbroken

_SIGNS = r"\*{1,3}|[†‡]{1,2}"
_OPENING = re.compile(
    rf"\^(?P<raised>\d{{1,3}}|[a-h])\)?\s*|(?P<sign>{_SIGNS})\s*|\(?(?P<number>\d{{1,3}})(?:[.)]? |(?=[A-Z]))"
)
_REACH = 2000
_RAISED = str.maketrans("¹²³⁴⁵⁶⁷⁸⁹⁰", "1234567890")


def with_notes(items: list[Item], earlier: list[Item], body_size: float) -> list[Item]:
    """A note's mark is sought on its own page, and then on the `earlier` ones. Without one, it stays where it is."""
    kept: list[Item] = []
    place = 0
    while place < len(items):
        item, end = items[place], place + 1
        if isinstance(item, Line) and (opening := _opening(item, body_size)):
            lines = [item]
            while end < len(items) and isinstance(line := items[end], Line) and _goes_on(lines[-1], line, body_size):
                lines.append(line)
                end += 1
            text = unbroken([item.text[opening.end() :], *(line.text for line in lines[1:])])
            label = opening[opening.lastgroup or 0]
            if text and (
                _attach(kept, label, text, ocr=item.ocr) or _attach(earlier[-_REACH:], label, text, ocr=False)
            ):
                place = end
                continue
        kept.append(item)
        place += 1
    return kept


def _opening(line: Line, body_size: float) -> re.Match[str] | None:
    found = _OPENING.match(re.sub("^[¹²³⁴-⁹]", lambda mark: mark[0].translate(_RAISED), line.text))
    is_small = (
        line.size < body_size * 0.95
        or line.text[0] in "¹²³⁴⁵⁶⁷⁸⁹"
        or re.match(r"\d+ ?[A-Z]" if line.ocr else r"\d+[A-Z]", line.text)
    )
    return None if found and found["number"] and not is_small else found


def _goes_on(above: Line, line: Line, body_size: float) -> bool:
    is_next = abs(line.size - above.size) < 0.6 and 0 < line.box.top - above.box.top < line.size * 1.6
    return is_next and line.box.shared_width(above.box) > 0 and not _opening(line, body_size)


def _attach(items: list[Item], label: str, text: str, *, ocr: bool) -> bool:
    note, sign = footnote(label, text), re.escape(label)
    if label.isdecimal():
        raised = label.translate({plain: high for high, plain in _RAISED.items()})
        flat = rf"(?<=[a-z][a-z.,)]){sign}(?![\w.,]\w|\w)|" if ocr else ""  # OCR does not see that a mark is raised.
        no_unit = r"(?<!\bm)(?<!\b[ckm]m)(?<!\bft)" if label in ("2", "3") else ""
        mark = re.compile(rf"{flat}{no_unit}(?:\^{sign}\b\)?|(?<![⁰¹²³⁴-⁹]){raised}(?![⁰¹²³⁴-⁹]))")
    else:
        mark = re.compile(rf"\^{sign}\b" if label.isalpha() else rf"(?<=[^\s*†‡]){sign}(?![\w*†‡])")
    leading = mark if label.isalnum() else re.compile(rf"{sign}(?=\w)")
    count = 0
    for item in items:
        if isinstance(item, Grid):
            count += _attach_in_table(item, mark, leading, note)
        else:
            item.text, found = mark.subn(lambda _: note, item.text)
            count += found
    return bool(count)


def _attach_in_table(grid: Grid, mark: re.Pattern[str], leading: re.Pattern[str], note: str) -> int:
    """A note on a column's name holds for every row, and is written once above them."""
    count, in_head = 0, True
    for number, row in enumerate(grid.rows):
        in_head = in_head and (
            not number or (number < 4 and not any(cell[:1].isdigit() for cell in row) and len(row) > 6)
        )
        for column, cell in enumerate(row):
            if not (mark.search(cell) or leading.match(cell)):
                continue
            count += 1
            if in_head and len(grid.rows) > 1:
                grid.notes += note if note not in grid.notes else ""
            else:
                row[column] = mark.sub(lambda _: note, cell) if mark.search(cell) else cell + note
    return count
