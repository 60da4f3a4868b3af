"""Table rows as text that carries its column names."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

from retrieval.parsing.blocks import Parsed, squeeze

_NUMERIC = re.compile(r"[-+($€£]*\d[\d\s.,:/%)-]*")
_LOOKAHEAD = 30
_READ_AS_A_WHOLE = 15
"""A longer table is a list of records, and each gets its own passage."""


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip_longest(names, cells, fillvalue="")
    return " | ".join(f"{name}: {cell}" if name and name != cell else cell for name, cell in pairs if cell)


def add_table(parsed: Parsed, rows: Iterable[Sequence[str]], *, alone: bool = False, headed: bool = False) -> list[str]:
    """Add each row under its column names, and return those. Rows above the names are titles, and are kept as text."""
    filled = (cells for row in rows if any(cells := [squeeze(cell) for cell in row]))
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
