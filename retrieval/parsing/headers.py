"""The names of a table's columns, which may be spread over several rows."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

NUMERIC = re.compile(r"[-+($€£]*\d[\d\s.,:/%)-]*(?:\^\w+|\[note .*)?")
NO_VALUE = re.compile(r"\W*|n/?a|tb[acd]|none|null|nil|free|unknown|unlimited|pending", re.IGNORECASE)
_UNIT_SIGNS = frozenset("$€£¥%")
_MOST_ROWS = 3

Row = Sequence[str]


class _Spanned(str):
    __slots__ = ()


SPANNED = _Spanned()
"""An empty cell that a merged cell on its left covers. Readers repeat a cell that is merged downwards."""


def find_header(rows: Sequence[Row], *, headed: bool) -> tuple[int, list[str], int]:
    """Where the names begin, what they are, and where the body begins. `headed` says that the first row has names."""
    start = 0 if headed else _first_full_row(rows)
    for top in range(max(0, start - _MOST_ROWS + 1), start + 1):
        names, end = list(rows[top]), top + 1
        while end < min(top + _MOST_ROWS, len(rows) - 1) and _goes_on(names, rows[end], rows[end + 1 :]):
            names, end = _joined(names, rows[end]), end + 1
        if end > max(top + 1, start):
            return top, names, end
    first, *body = rows[start:]
    if body and (headed or counts_up(first, body) or (names_columns(first) and not _has_value(first, body))):
        return start, _spread(rows[start]), start + 1
    return start, [], start


def names_columns(cells: Row) -> bool:
    names = [cell for cell in cells if cell]
    return len(names) > 1 and all(map(_is_name, names))


def counts_up(cells: Row, body: Sequence[Row]) -> bool:
    """Whether its names are rising whole numbers, such as days or quantities, over values of another kind."""
    columns = [column for column, cell in enumerate(cells) if cell.isdecimal() and len(cell) < 7]
    values = [row[column] for row in body for column in columns if column < len(row) and row[column]]
    is_rising = all(int(cells[one]) < int(cells[other]) for one, other in pairwise(columns))
    are_last = len(columns) > 2 and all(
        place in columns or not cell for place, cell in enumerate(cells[columns[0] :], columns[0])
    )
    return are_last and is_rising and len(values) > 2 and not any(value.isdecimal() for value in values)


def _has_value(cells: Row, body: Sequence[Row]) -> bool:
    """A date or a quantity over a column of words is the value of the label before it."""
    if any(cell[:1].isdigit() for cell in cells[::2]):
        return False
    columns = [column for column, cell in enumerate(cells) if cell[:1].isdigit()]
    values = [row[column] for column in columns for row in body if row[column:] and row[column]]
    return bool(values) and all(value[0].isalpha() and value.lower() not in ("yes", "no", "x") for value in values)


def heads_numbers(name: str, column: int, body: Sequence[Row]) -> bool:
    """Whether a word stands above a column of numbers."""
    values = [row[column] for row in body if column < len(row) and not NO_VALUE.fullmatch(row[column])]
    is_word = _is_name(name) and (name in _UNIT_SIGNS or not NO_VALUE.fullmatch(name))
    return bool(values) and all(map(NUMERIC.fullmatch, values)) and is_word


def _is_name(cell: str) -> bool:
    return (
        len(cell) <= 100
        and cell[:1] not in ("☒", "☐")
        and (not NUMERIC.fullmatch(cell) or bool(re.fullmatch(r"(19|20)\d\d", cell)))
    )


def _first_full_row(rows: Sequence[Row]) -> int:
    widths = [sum(map(bool, cells)) if len(set(cells) - {""}) > 1 else 1 for cells in rows]
    return next(place for place, width in enumerate(widths) if width > max(widths) / 2)


def _goes_on(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Whether the lower row divides the upper one's names, or gives their units, and so is not the first record."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    first = next(column for column, pair in enumerate(pairs) if any(pair))
    above, below = pairs[first]
    groups = [cell for cell in upper if cell]
    is_title = set(groups) == {above}
    if not is_title and (above == below or not (above and below)) and counts_up(lower, body):
        return True
    if is_title or not all(_is_name(cell) for cell in (*upper, *lower)):
        return False
    parts = {column: part for column, (name, part) in enumerate(pairs) if part and part != name}
    numeric = [heads_numbers(part, column, body) for column, part in parts.items()]
    shares_corner = above == below or not (above and below)
    repeats = len(set(parts.values())) < len(parts)
    divided = [
        pairs[column][0]
        for column in parts
        if any(upper[:column]) and pairs[column][0] in ("", pairs[column - 1][0])
        if column - 1 in parts or lower[column - 1] is SPANNED
    ]
    if any(cell is SPANNED for cell in divided):
        return shares_corner or repeats or any(numeric)
    if divided and len(groups) > 1:  # A CSV file keeps a merged cell as its text and then empty cells.
        return shares_corner or (repeats and any(numeric))
    return bool(above and shares_corner and numeric) and all(numeric)


def _joined(upper: Row, lower: Row) -> list[str]:
    names, group, left = [], "", ""
    is_merged = any(cell is SPANNED for cell in upper)
    for name, part in zip_longest(upper, _spread(lower), fillvalue=""):
        if name or not (name is SPANNED or (not is_merged and part and left)):
            group = name
        names.append(group if part == group else f"{group} {part}".strip())
        left = part
    return names


def _spread(cells: Row) -> list[str]:
    spread: list[str] = []
    for cell in cells:
        spread.append(spread[-1] if cell is SPANNED and spread else cell)
    return spread
