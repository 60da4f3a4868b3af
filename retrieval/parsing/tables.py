"""Table rows as text that carries its column names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from retrieval.parsing.blocks import Parsed, squeeze
from retrieval.parsing.forms import has_value_for_name, leading_form, may_be_form, pairs_in, pairs_text, with_colons
from retrieval.parsing.headers import NO_VALUE, NUMERIC, SPANNED, counts_up, find_header, names_columns

_LONGEST_PREAMBLE = 8
_MOST_TITLES = 4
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
    return " | ".join(f"{name.removesuffix(':')}: {cell}" if name and name != cell else cell for name, cell in pairs)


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
    above = [caption]
    if len(tables) > 1 and not headed and _is_preamble(tables[0], tables[1]):
        above = _add_titles(parsed, tables.pop(0), above)
    for place, table in enumerate(tables):
        names = _add_rows(parsed, table, alone=alone, headed=headed and not place, above=[caption] if place else above)
    return names


def _stacked(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """People put tables under each other, with an empty row between. Each has its own column names, and titles."""
    table: list[list[str]] = []
    widest = 0
    gap = None  # Where the table ends if a new one begins here: at an empty row with only titles below it.
    for row, below in zip(rows, [*rows[1:], []], strict=False):
        if not any(row):
            gap = len(table) if gap is None else gap
            continue
        if gap and any(below) and _starts_table(row, below, table[gap - 1], widest, has_title=gap < len(table)):
            yield table[:gap]
            table, widest = table[gap:], 0
        table.append(row)
        widest = max(widest, _width(row))
        gap = gap if _is_lone(row) else None
    yield table


def _starts_table(row: list[str], below: list[str], last: list[str], widest: int, *, has_title: bool) -> bool:
    """`last` is the last row of the table before, and `widest` is that table's width."""
    if counts_up(row, [below]) and not counts_up(last, [below]):
        return True
    if not names_columns(row):
        return False
    # Under a title, rows of another shape are another table. Those of the same shape are a group within this one.
    unlike = sum(bool(one and other) and _shape(one) != _shape(other) for one, other in zip(last, below, strict=False))
    return _width(row) > widest > 1 or _names_numbers(last, row, below) or (has_title and unlike * 2 > _width(below))


def _shape(cell: str) -> tuple[bool, bool]:
    return bool(NUMERIC.fullmatch(cell)), cell.endswith("%")


def _is_lone(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) == 1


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


def _add_titles(parsed: Parsed, rows: Sequence[Sequence[str]], above: list[str]) -> list[str]:
    """Add the rows above a table, and return its captions with those rows that say what it is."""
    for row in rows:
        parsed.add(pairs_text(row) if pairs_in(row) else " ".join(row), caption="\n".join(above))
        if _is_lone(row) and len(above) <= _MOST_TITLES:
            above = [*above, "".join(row)]
    return above


def _add_form(parsed: Parsed, rows: Sequence[Sequence[str]], above: list[str]) -> list[str]:
    """Add labels with their values, and return the titles above them."""
    start = next((place for place, row in enumerate(rows) if not _is_lone(row)), 0)
    above = _add_titles(parsed, rows[:start], above)
    for row in rows[start:]:
        parsed.add(pairs_text(row), caption="\n".join(above))
    return above


def _add_rows(parsed: Parsed, rows: list[list[str]], *, alone: bool, headed: bool, above: list[str]) -> list[str]:
    headed = headed and bool(rows) and not has_value_for_name(rows[0])
    if not headed and len(rows) <= _LOOKAHEAD and not leading_form(rows):
        rows = with_colons(rows) or rows
    if form := leading_form(rows):
        above, rows, headed = _add_form(parsed, rows[:form], above), rows[form:], False
    if not rows:
        return []
    start, names, end = find_header(rows[:_LOOKAHEAD], headed=headed)
    above = _add_titles(parsed, rows[:start], above)
    header, body = rows[start:end], rows[end:]
    is_long = len(body) > _READ_AS_A_WHOLE
    if len(header) == 1 and not (headed or is_long) and may_be_form(names, body, usually_headed=alone):
        # A first row that goes with every other, but labels none, is true of a form and of a table alike.
        above, names = _add_titles(parsed, [[row_text([], names)]], above), []
    labelled = [cells for cells in body[:_LOOKAHEAD] if not _heads_a_group(cells)]
    used = {place for cells in labelled for place, cell in enumerate(cells) if cell or cell is SPANNED}
    if any(name and place not in used for place, name in enumerate(names)) and not alone:
        parsed.add(row_text([], names), caption="\n".join(above))
    alone, group = alone or (bool(names) and is_long), ""
    for cells in body:
        if _heads_a_group(cells) and cells is not body[-1]:
            parsed.add(group := cells[0], caption="\n".join(above))
        elif cells not in header:
            text = pairs_text(cells) if pairs_in(cells) > 1 else row_text(names, cells)
            parsed.add(text, alone=alone, caption="\n".join([*above, group]))
    return names


def _heads_a_group(cells: Sequence[str]) -> bool:
    """A row such as "Gold members" across the table holds for the rows below it."""
    is_across = all(cell is SPANNED for cell in cells[1:]) or cells[0].endswith(":")
    return len(cells) > 1 and bool(cells[0]) and _is_lone(cells) and is_across
