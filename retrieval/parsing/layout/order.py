"""The order in which people read a page."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

import shapely

from retrieval.parsing.layout.aligned import lines_and_tables
from retrieval.parsing.layout.ruled import ruled_tables, touching
from retrieval.parsing.layout.sheet import (
    MARKER,
    Box,
    Item,
    Line,
    Row,
    Sheet,
    Word,
    box_of,
    line_of,
    phrases_of,
    rows_of,
    text_of,
)

_GUTTER = 8
_FEWEST_ROWS = 3
_SHORTEST_LINE = 22
_MARGIN = 0.1


def reading_order(sheet: Sheet) -> list[Item]:
    """What runs in another direction than most of the text, such as a stamp or a sideways table, comes after it."""
    items: list[Item] = []
    words = sheet.words
    while words:
        turn = main_turn(words)
        rules = [rule.turned(turn) for rule in sheet.rules]
        upright, over = _layers([word for word in words if word.turn == turn])
        others = _in_cells([word for word in words if word.turn != turn], upright, rules)
        tables, rest = ruled_tables([*upright, *others], rules)
        words = [word for word in words if word.turn != turn and word not in others.values()]
        words += [others[word] for word in rest if word in others]
        edges = [box.turned(turn) for box in sheet.shades]
        dividers = [rule for rule in rules if rule.width > rule.height]
        dividers += [Box(box.left, y, box.right, y) for box in edges for y in (box.top, box.bottom)]
        found = _ordered(_unnumbered(rows_of(word for word in rest if word not in others)), dividers)
        for table in sorted(tables, key=lambda table: table.box.top):
            insert(found, [table], table.box)
        page = sheet.box.turned(turn)
        for line in found:
            if isinstance(line, Line):
                line.in_margin = abs(line.box.middle - page.middle) > page.height * (0.5 - _MARGIN)
        items += [*found, *map(line_of, rows_of(over))]
    return items


def main_turn(words: Sequence[Word]) -> int:
    return Counter(word.turn for word in words for _ in word.text).most_common(1)[0][0] if words else 0


def insert(items: list[Item], new: Sequence[Item], box: Box) -> None:
    """After the last thing that stands above it in its column."""
    above = [place for place, item in enumerate(items, 1) if item.box.top <= box.top]
    in_column = [place for place in above if items[place - 1].box.shared_width(box) > 0]
    place = max(in_column, default=0)
    while place + 1 in above and items[place].box.top >= items[max(place - 1, 0)].box.top:
        place += 1
    items[place:place] = new


def _layers(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """The text, and what is printed across it in another size, such as a watermark."""
    tree = shapely.STRtree(shapely.box(*zip(*(word.box for word in words), strict=True)))
    sizes, crossing, doubles = Counter(word.size for word in words), set(), set()
    for first, second in zip(*tree.query(tree.geometries), strict=True):
        one, other = words[first], words[second]
        if first < second and one.box.shared_width(other.box) > min(one.size, one.box.width, other.box.width) * 0.7:
            if one.text == other.text and one.box.holds(other.box):  # Printed twice, for bold or for a shadow.
                doubles.add(second)
            elif one.size != other.size and not (one.ocr or other.ocr):
                rarer = min(one, other, key=lambda word: sizes[word.size])
                crossing.add((rarer.size, round(rarer.box.bottom)))
    words = [word for place, word in enumerate(words) if place not in doubles]
    over = [word for word in words if (word.size, round(word.box.bottom)) in crossing]
    return [word for word in words if word not in over], over


def _in_cells(sideways: list[Word], upright: list[Word], rules: list[Box]) -> dict[Word, Word]:
    """Sideways column names, as though they were upright, each with the word that it stands for."""
    standing: dict[Word, Word] = {}
    for frame in (Box(*drawing.bounds) for drawing in (touching(rules) if sideways and upright else ())):
        turn = upright[0].turn
        inside = [word for word in sideways if frame.holds(word.place.turned(turn))]
        if len(inside) < sum(frame.holds(word.box) for word in upright):
            for phrase in (phrase for row in rows_of(inside) for phrase in phrases_of(row)):
                x, y = (place := phrase[0].place.turned(turn)).centre, place.middle
                for step, word in enumerate(phrase):
                    left = x + step / 100
                    standing[word._replace(text=f"{word.text} ", box=Box(left, y - 1, left, y + 1), turn=turn)] = word
    return standing


def _unnumbered(rows: list[Row]) -> list[Row]:
    """Transcripts and pleadings number every line, and a number would stand in the middle of each sentence."""
    numbered = [row for row in rows if row[0].text.isdecimal() and len(phrases_of(row[:2])) == len(row[:2])]
    counts = [int(row[0].text) for row in numbered]
    runs_on = sum(len(row) == 1 or row[1].text[0].islower() for row in numbered)
    if len(counts) < 15 or counts[:15] != list(range(1, 16)) or runs_on < 3:
        return rows
    return [rest for row in rows if (rest := row[1:] if row in numbered else row)]


def _ordered(rows: list[Row], dividers: list[Box]) -> list[Item]:
    """Cut the page at a gutter between columns, and each side again. Lines across it keep their place."""
    if (gutter := _gutter(rows)) is None:
        return lines_and_tables(rows, dividers)
    items: list[Item] = []
    for are_columns, bands in groupby(_bands(rows, gutter), lambda band: _are_columns(band, gutter)):
        if are_columns:
            items += [item for band in bands for side in _sides(band, gutter) for item in _ordered(side, dividers)]
        else:
            items += _ordered([row for band in bands for row in band], dividers)
    return items


def _gutter(rows: list[Row]) -> float | None:
    starts = Counter(round(phrase[0].box.left / 2) * 2 for row in rows for phrase in phrases_of(row))
    edge = min(starts, default=0) + _GUTTER * 5
    candidates = [x - _GUTTER / 2 - 1 for x in starts if x > edge and starts[x] + starts[x + 2] >= _FEWEST_ROWS]
    for gutter in sorted(candidates, key=lambda gutter: (sum(_crosses(row, gutter) for row in rows), gutter)):
        if any(_are_columns(band, gutter) for band in _bands(rows, gutter)):
            return gutter
    return None


def _crosses(row: Row, gutter: float) -> bool:
    return any(word.box.left < gutter + _GUTTER / 4 and word.box.right > gutter - _GUTTER / 4 for word in row)


def _bands(rows: list[Row], gutter: float) -> list[list[Row]]:
    """A band ends at a line that crosses the gutter, and where both sides leave much room."""
    bands = [rows[:1]]
    for above, row in pairwise(rows):
        stands_alone = len(bands[-1]) == 1 and above[0].box.left > gutter and row[-1].box.right < gutter
        is_far = row[0].box.top - above[0].box.bottom > (1 if stands_alone else 2.5) * min(row[0].size, above[0].size)
        if is_far or _crosses(above, gutter) or _crosses(row, gutter):
            bands.append([])
        bands[-1].append(row)
    return bands


def _sides(rows: list[Row], gutter: float) -> list[list[Row]]:
    words = [word for row in rows for word in row]
    return [rows_of(word for word in words if (word.box.left < gutter) == is_left) for is_left in (True, False)]


def _are_columns(band: list[Row], gutter: float) -> bool:
    """The cells of a table are short, and must stay in their rows."""
    if len(band) < _FEWEST_ROWS:
        return False
    left, right = sides = _sides(band, gutter)
    if not (left and right):
        return False
    if all(map(_is_form, sides)):
        return True
    # Beside a table or a figure, running text takes about half of the width. Beside its terms, it takes more.
    whole = box_of(word for row in band for word in row)
    has_text = gutter - whole.left > whole.width * 0.42 and any(_is_prose(side) and _runs_on(side) for side in sides)
    return (has_text or all(map(_is_prose, sides))) and not _are_cells(left, right)


def _is_prose(side: list[Row]) -> bool:
    phrases = [text_of(phrase) for row in side for phrase in phrases_of(row)]
    lengths = [len(phrase.encode()) for phrase in phrases if not MARKER.fullmatch(phrase)]
    return len(lengths) >= len(side) >= _FEWEST_ROWS and median(lengths) >= _SHORTEST_LINE


def _runs_on(side: list[Row]) -> bool:
    return sum(row[0].text[0].islower() for row in side) * 2 > len(side) > 4


def _are_cells(left: list[Row], right: list[Row]) -> bool:
    """In a table the entries of both sides start together, and are short. In running text that is chance."""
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
