"""Columns of running text, which are read one after the other, as against those of a table, which are read across."""

from collections import Counter
from itertools import groupby, pairwise

from retrieval.parsing.layout.sheet import Box, Row, box_of, is_figure, phrases_of, rows_of, size_of, text_of

_FEWEST_ROWS = 3
_SHORTEST_LINE = 20
_NARROWEST_COLUMN = 60


def in_columns(rows: list[Row]) -> list[list[Row]]:
    """Cut the page at its clearest gutter, and each part again. Lines across the gutter keep their place."""
    phrases = [list(map(box_of, phrases_of(row, 0.75))) for row in rows]
    starts = Counter(round(box.left) for row in phrases for box in row)
    edge = min(starts, default=0) + _NARROWEST_COLUMN
    near = {x: sum(starts[x + step] for step in range(4)) for x in starts if x > edge and not starts[x - 1]}
    best: list[tuple[list[Row], int]] = []
    gutter = 0.0
    for x in sorted(sorted((x for x in near if near[x] > 1), key=lambda x: -near[x])[:12]):
        weighed = [(band, _weight(band, x - 4)) for band in _bands(rows, phrases, x - 4)]
        if sum(weight for _, weight in weighed) > sum(weight for _, weight in best):
            best, gutter = weighed, x - 4
    parts = []
    for are_columns, run in groupby(best, lambda each: each[1] > 0):
        bands = [band for band, _ in run]
        pieces = [side for band in bands for side in _sides(band, gutter)]
        for piece in pieces if are_columns else [[row for band in bands for row in band]]:
            parts += in_columns(piece)
    return parts or [rows]


def _bands(rows: list[Row], phrases: list[list[Box]], gutter: float) -> list[list[Row]]:
    """A band ends at a line across the gutter, and where both sides leave much room, and where the left starts anew."""
    crossing = [any(box.left < gutter + 1 and box.right > gutter - 2 for box in row) for row in phrases]
    bands = [rows[:1]]
    for place, (above, row) in enumerate(pairwise(rows)):
        stands_alone = len(bands[-1]) == 1 and above[0].box.left > gutter and row[-1].box.right < gutter
        is_far = row[0].box.top - above[0].box.bottom > (1 if stands_alone else 2.5) * min(row[0].size, above[0].size)
        right = [word.drawn for each in bands[-1] for word in each[-1:] if word.box.left > gutter]
        is_left_next = row[0].box.left < gutter and bool(right) and row[0].drawn > max(right)
        goes_on = (
            is_far
            and bool(right)
            and len(bands[-1]) > 3
            and not is_left_next
            and _are_drawn_apart([*bands[-1], row], gutter)
        )
        starts_anew = is_left_next and len(right) > 2 and _are_drawn_apart(bands[-1], gutter)
        is_heading = size_of(row) > size_of(above) * 1.1
        starts_anew = starts_anew and (is_heading or min(_long(side, 0) for side in _sides(bands[-1], gutter)) > 3)
        if crossing[place] or crossing[place + 1] or starts_anew or (is_far and not goes_on):
            bands.append([])
        bands[-1].append(row)
    return bands


def _sides(rows: list[Row], gutter: float) -> list[list[Row]]:
    words = [word for row in rows for word in row]
    return [rows_of(word for word in words if (word.box.left < gutter) == is_left) for is_left in (True, False)]


def _weight(band: list[Row], gutter: float) -> int:
    """How many lines speak for columns of text at this gutter, or 0."""
    if len(band) < 2:
        return 0
    left, right = sides = _sides(band, gutter)
    if not (left and right) or min(row[0].box.left for row in right) > gutter + 30:
        return 0
    if all(map(_is_form, sides)):
        return len(band)
    lines = [_long(left, -1), _long(right, 0)]
    if len(right) == 1 > lines[1]:
        return 0
    whole = box_of(word for row in band for word in row)
    are_texts = sum(lines) >= _FEWEST_ROWS or _are_blocks(left, right)
    if are_texts and gutter - whole.left > whole.width * 0.2 and _are_drawn_apart(band, gutter):
        return 2 * (len(left) + len(right))
    # Beside a table or a figure, running text takes about half of the width. Beside its terms, it takes more.
    has_text = 0.42 < (gutter - whole.left) / whole.width < 0.58 and any(map(_runs_on, sides))
    is_text = has_text or all(
        count >= max(_FEWEST_ROWS, len(side) / 3) for count, side in zip(lines, sides, strict=True)
    )
    return sum(lines) if is_text and not _are_cells(left, right) else 0


def _are_blocks(left: list[Row], right: list[Row]) -> bool:
    """Such as the addresses and the details at the head of an invoice, but not labels beside their values."""
    level = sum(any(abs(row[0].box.bottom - other[0].box.bottom) < 0.5 for other in left) for row in right)
    has_values = any(is_figure(text_of(row)) for row in right) or all(row[-1].text.endswith(":") for row in left)
    return min(len(left), len(right)) > 2 and (level * 2 < len(right) or (len(left) < 7 and not has_values))


def _long(side: list[Row], which: int) -> int:
    """How many rows have a line's worth of text next to the gutter. The cells of a table are short."""
    return sum(len(text_of(phrases_of(row, 2)[which]).encode()) >= _SHORTEST_LINE for row in side)


def _are_drawn_apart(band: list[Row], gutter: float) -> bool:
    """Most programs draw columns of text one after the other, and a table row by row."""
    drawn = sorted((word.drawn, word.box.left < gutter) for row in band for word in row if word.drawn)
    return [is_left for is_left, _ in groupby(is_left for _, is_left in drawn)] in ([True, False], [True, False, True])


def _runs_on(side: list[Row]) -> bool:
    wrapped = [len(phrases_of(above)) == 1 and row[0].text[0].islower() for above, row in pairwise(side)]
    return sum(wrapped) > max(3, len(side) / 3) and _long(side, 0) > len(side) / 2


def _are_cells(left: list[Row], right: list[Row]) -> bool:
    """In a table the entries of both sides start together. In running text that is chance."""
    left = [row for row in left if right[0][0].box.top - 3 < row[0].box.bottom < right[-1][0].box.bottom + 30]
    drawn = sorted((row[0].drawn, is_left) for is_left, side in ((True, left), (False, right)) for row in side)
    runs = [len(list(run)) for _, run in groupby(is_left for order, is_left in drawn if order)]
    if len(runs) > 5 and max(runs[1:-1]) > 1:  # Drawn cell by cell.
        return True
    one, other = _starts(left), _starts(right)
    together = sum(any(abs(start - each) < 2 for each in other) for start in one)
    return together >= max(2, 0.8 * len(one)) and len(left) < 3 * (len(one) + 1)


def _starts(side: list[Row]) -> list[float]:
    pitches = [below[0].box.bottom - above[0].box.bottom for above, below in pairwise(side)]
    spaced = [row for row, pitch in zip(side[1:], pitches, strict=True) if pitch > min(pitches) * 1.25]
    return [row[0].box.bottom for row in spaced or side[1:] if row[0].text[0].isupper() or row[0].text[0].isdigit()]


def _is_form(side: list[Row]) -> bool:
    labelled = sum(len(phrases := phrases_of(row)) == 2 and phrases[0][-1].text.endswith(":") for row in side)
    return labelled >= max(2, len(side) / 2)
