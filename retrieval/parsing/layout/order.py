"""The order in which people read a page."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import shapely

from retrieval.parsing.layout.aligned import lines_and_tables
from retrieval.parsing.layout.columns import in_columns
from retrieval.parsing.layout.ruled import ruled_tables, touching
from retrieval.parsing.layout.sheet import (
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
)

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
        found = _flow([word for word in rest if word not in others], tables, dividers)
        page = sheet.box.turned(turn)
        for line in found:
            if isinstance(line, Line):
                line.in_margin = abs(line.box.middle - page.middle) > page.height * (0.5 - _MARGIN)
        items += [*found, *map(line_of, rows_of(over))]
    return items


def _flow(words: list[Word], tables: list[tuple[list[Item], Row]], dividers: list[Box]) -> list[Item]:
    """While the columns are sought, one long word stands for each line of a ruled table."""
    standing = {}
    for place, (_, own) in enumerate(tables):
        left, _, right, _ = box_of(own)
        for first, *_ in rows_of(own):
            standing[first._replace(text="x" * 40, box=first.box._replace(left=left, right=right))] = place
    items: list[Item] = []
    waiting = {place: table for place, (table, _) in enumerate(tables)}
    for part in in_columns(_unnumbered(rows_of([*words, *standing]))):
        for has_table, run in groupby(part, lambda row: any(word in standing for word in row)):
            rows = list(run)
            for word in (word for row in rows for word in row if word in standing) if has_table else ():
                items += waiting.pop(standing[word], [])
            beside = [rest for row in rows if (rest := [word for word in row if word not in standing])]
            items += lines_and_tables(beside, dividers)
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
