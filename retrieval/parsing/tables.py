"""Table rows as text that carries its column names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from retrieval.parsing.blocks import Parsed, squeeze
from retrieval.parsing.headers import NO_VALUE, NUMERIC, SPANNED, find_header, names_columns

_LONGEST_PREAMBLE = 8
_LOOKAHEAD = 30
_READ_AS_A_WHOLE = 15
"""A longer table is a list of records, and each gets its own passage."""


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    """A merged cell stands under the names of all its columns, unless it is the whole row."""
    fields: list[tuple[list[str], str]] = []
    for name, cell in zip_longest(names, cells, fillvalue=""):
        if cell is SPANNED and fields:
            fields[-1][0].append(name)
        else:
            fields.append(([name], cell))
    if len(fields) == 1 and len(cells) > 1:
        return cells[0]
    pairs = ((", ".join(filter(None, dict.fromkeys(above))), cell) for above, cell in fields if cell)
    return " | ".join(f"{name}: {cell}" if name and name != cell else cell for name, cell in pairs)


def with_merges(rows: list[list[str]], merges: Iterable[Sequence[int]]) -> list[list[str]]:
    """Mark what merged cells cover. Each is its left, top, right and bottom place, counted from 0."""
    widest = max(map(len, rows), default=0)
    for left, top, right, bottom in merges:
        if top < len(rows) and left < len(rows[top]):
            cells = [rows[top][left], *[SPANNED] * (min(right, widest - 1) - left)]
            for row in filter(any, rows[top : bottom + 1]):
                row.extend([""] * (left - len(row)))
                row[left : left + len(cells)] = cells
    return rows


def add_table(
    parsed: Parsed, rows: Iterable[Sequence[str]], *, alone: bool = False, headed: bool = False, caption: str = ""
) -> list[str]:
    """Add each row under its column names, and return those. Rows above the names are titles, and are kept as text."""
    tables, names = list(_stacked([[cell and squeeze(cell) for cell in row] for row in rows])), []
    if len(tables) > 1 and not headed and _is_preamble(tables[0], tables[1]):
        for title in tables.pop(0):
            parsed.add(" ".join(title))
    for place, table in enumerate(tables):
        names = _add_rows(parsed, iter(table), alone=alone, headed=headed and not place, caption=caption)
    return names


def _stacked(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """People put tables under each other, with an empty row between. Each has column names of its own."""
    table: list[list[str]] = []
    widest = 0
    for above, row, below in zip([[], *rows], rows, [*rows[1:], []], strict=False):
        may_start = table and not any(above) and any(below) and names_columns(row)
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
    between = [cell for upper, cell, lower in columns if NUMERIC.fullmatch(upper) and NUMERIC.fullmatch(lower)]
    return bool(between) and not any(NUMERIC.fullmatch(cell) or NO_VALUE.fullmatch(cell) for cell in between)


def _is_preamble(rows: list[list[str]], table: list[list[str]]) -> bool:
    """A few lines such as "Exported by, Ann" above a wider table. The first of them names no columns."""
    return len(rows) <= _LONGEST_PREAMBLE and max(map(_width, rows)) <= 2 < _width(table[0])


def _add_rows(parsed: Parsed, filled: Iterator[list[str]], *, alone: bool, headed: bool, caption: str) -> list[str]:
    first = list(islice(filled, _LOOKAHEAD))
    if not first:
        return []
    start, names, end = find_header(first, headed=headed)
    for title in first[:start]:
        parsed.add(" ".join(title))
    header, body = first[start:end], first[end:]
    used = {place for cells in body for place, cell in enumerate(cells) if cell or cell is SPANNED}
    if any(name and place not in used for place, name in enumerate(names)) and not alone:
        parsed.add(row_text([], names))
    alone = alone or (bool(names) and len(body) > _READ_AS_A_WHOLE)
    for cells in chain(body, filled):
        if cells not in header:
            parsed.add(row_text(names, cells), alone=alone, caption=caption)
    return names
