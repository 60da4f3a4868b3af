"""What a page says by other means than its text, as words: a line through a price, a bullet, a form's value."""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter

from retrieval.parsing.blocks import marked
from retrieval.parsing.layout.sheet import Box, Word, phrases_of
from retrieval.parsing.pdf.drawings import Drawings


def with_strikes(words: list[Word], rules: list[Box], marks: list[Box]) -> list[Word]:
    """A line through text starts or ends where a word does. Any other is part of a table or a drawing."""
    edges: dict[int, list[Box]] = defaultdict(list)
    for box in (word.box for word in words if not word.turn):
        edges[round(box.left)].append(box)
        edges[-round(box.right)].append(box)
    strikes = list(marks)
    for rule in (rule for rule in rules if rule.height < 2):
        near = [box for step in range(-3, 4) for x in (rule.left, -rule.right) for box in edges[round(x) + step]]
        crossed = [box for box in near if abs(rule.middle - box.middle - box.height * 0.1) < box.height * 0.25]
        strikes += [box._replace(left=rule.left, right=rule.right) for box in crossed[:1]]
    return [word._replace(text=_struck(word, strikes)) for word in words] if strikes else words


def _struck(word: Word, strikes: list[Box]) -> str:
    """A tracked change puts the new figure right behind the old one."""
    over = [box for box in strikes if box.top <= word.place.middle <= box.bottom and box.shared_width(word.place) > 0]
    if not over or word.turn:
        return marked(word.text, struck=bool(over))
    step = word.box.width / len(word.text)
    places = (word.box.left + step * (place + 0.5) for place in range(len(word.text)))
    hits = zip(word.text, (any(box.left < x < box.right for box in over) for x in places), strict=True)
    return " ".join(
        marked("".join(sign for sign, _ in run), struck=is_hit) for is_hit, run in groupby(hits, itemgetter(1))
    )


def ticks(words: list[Word], boxes: dict[Box, bool]) -> list[Word]:
    """Drawn boxes before words, with whether each is filled in. Without an empty one, they are a legend."""
    found = {
        (word, is_ticked): word._replace(
            text="☒" if is_ticked else "☐", box=word.box._replace(left=box.left, right=box.right)
        )
        for box, is_ticked in boxes.items()
        for word in words
        if not word.turn
        and box.top < word.box.middle < box.bottom
        and 1 < word.box.left - box.right < word.size * 1.5
        and not any(box.holds(other.box) for other in words)
    }
    return [] if all(is_ticked for _, is_ticked in found) else list(found.values())


def bullets(words: list[Word], drawings: Drawings) -> list[Word]:
    """Browsers draw them as dots."""
    dots = [
        box
        for box in drawings.squares
        if box.width < 7 and not any(other.width >= 7 and other.holds(box) for other in drawings.squares)
    ]
    return [
        word._replace(text="•", box=word.box._replace(left=dot.left, right=dot.right))
        for dot in dots[:200]
        for word in words
        if not word.turn
        and word.box.top < dot.middle < word.box.bottom
        and 2 < word.box.left - dot.right < word.size * 1.2
    ]


def typed(text: str, place: Box, words: list[Word], turn: int) -> Word:
    """A value stands on the line of its label, which is beside it or else above it."""
    box, upright = place.turned(turn), [word for word in words if word.turn == turn]
    beside = [word for word in upright if box.top - 3 < word.box.middle < box.bottom + 3]
    near = [word for word in upright if -8 < box.top - word.box.bottom < 16 and abs(word.box.left - box.left) < 8]
    if near and text not in "☒☐" and not any(0 <= box.left - word.box.right < 100 for word in beside):
        line = [word for word in upright if abs(word.box.bottom - near[-1].box.bottom) < 1]
        *_, last = phrases_of(sorted((word for word in line if word.box >= near[-1].box), key=lambda word: word.box))[0]
        end = last.box._replace(left=last.box.right, right=last.box.right + 1)
        return last._replace(text=f"{'' if last.text.endswith(':') else ':'} {text}", box=end)
    label = min(beside, key=lambda word: (word.box.left > box.left, abs(word.box.left - box.left)), default=None)
    size = label.size if label else 10
    bottom = label.box.bottom if label else min(box.middle + size * 0.35, box.top + size * 1.5)
    width = min(box.width, len(text) * size * 0.5)
    return Word(text, Box(box.left + 2, bottom - size * 0.7, box.left + width, bottom), size, turn=turn)
