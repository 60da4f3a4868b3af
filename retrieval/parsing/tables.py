"""Table rows as text that carries its column names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from retrieval.parsing.blocks import Parsed, squeeze

_NUMERIC = re.compile(r"[-+($€£]*\d[\d\s.,:/%)-]*")
_NO_VALUE = re.compile(r"\W*|n/?a|tb[acd]|none|null|nil|free|unknown|unlimited|pending", re.IGNORECASE)
_LONGEST_PREAMBLE = 8
_LOOKAHEAD = 30
_READ_AS_A_WHOLE = 15
"""A longer table is a list of records, and each gets its own passage."""


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip_longest(names, cells, fillvalue="")
    return " | ".join(f"{name}: {cell}" if name and name != cell else cell for name, cell in pairs if cell)


def add_table(parsed: Parsed, rows: Iterable[Sequence[str]], *, alone: bool = False, headed: bool = False) -> list[str]:
    """Add each row under its column names, and return those. Rows above the names are titles, and are kept as text."""
    tables, names = list(_stacked([[squeeze(cell) for cell in row] for row in rows])), []
    if len(tables) > 1 and not headed and _is_preamble(tables[0], tables[1]):
        for title in tables.pop(0):
            parsed.add(" ".join(title))
    for place, table in enumerate(tables):
        names = _add_rows(parsed, iter(table), alone=alone, headed=headed and not place)
    return names


def _stacked(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """People put tables under each other, with an empty row between. Each has column names of its own."""
    table: list[list[str]] = []
    widest = 0
    for above, row, below in zip([[], *rows], rows, [*rows[1:], []], strict=False):
        may_start = table and not any(above) and any(below) and _names_columns(row)
        if may_start and (_width(row) > widest or _names_numbers(table[-1], row, below)):
            yield table
            table, widest = [], 0
        if any(row):
            table.append(row)
            widest = max(widest, _width(row))
    yield table


def _width(cells: Sequence[str]) -> int:
    return max((place for place, cell in enumerate(cells, 1) if cell), default=0)


def _names_numbers(above: Sequence[str], row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the row has a name in every column that has numbers on both sides of it."""
    columns = zip(above, row, below, strict=False)
    between = [cell for upper, cell, lower in columns if _NUMERIC.fullmatch(upper) and _NUMERIC.fullmatch(lower)]
    return bool(between) and not any(_NUMERIC.fullmatch(cell) or _NO_VALUE.fullmatch(cell) for cell in between)


def _is_preamble(rows: list[list[str]], table: list[list[str]]) -> bool:
    """A few lines such as "Exported by, Ann" above a wider table. The first of them names no columns."""
    return len(rows) <= _LONGEST_PREAMBLE and max(map(_width, rows)) <= 2 < _width(table[0])


def _add_rows(parsed: Parsed, filled: Iterator[list[str]], *, alone: bool, headed: bool) -> list[str]:
    first = list(islice(filled, _LOOKAHEAD))
    if not first:
        return []
    start = 0 if headed else _first_full_row(first)
    for title in first[:start]:
        parsed.add(" ".join(title))
    names = first[start] if len(first) > start + 1 and (headed or _names_columns(first[start])) else []
    body = first[start + bool(names) :]
    used = {place for cells in body for place, cell in enumerate(cells) if cell}
    if any(name and place not in used for place, name in enumerate(names)) and not alone:
        parsed.add(row_text([], names))
    for cells in chain(body, filled):
        if cells != names:
            parsed.add(row_text(names, cells), alone=alone or (bool(names) and len(body) > _READ_AS_A_WHOLE))
    return names


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    widths = [len(set(cells) - {""}) for cells in rows]
    return next(place for place, width in enumerate(widths) if width > max(widths) / 2)


def _names_columns(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if cell]
    values = [name for name in names if _NUMERIC.fullmatch(name) and not re.fullmatch(r"(19|20)\d\d", name)]
    return len(names) > 1 and not values and max(map(len, names)) <= 100
