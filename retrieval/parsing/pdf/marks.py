"""What a page says by other means than its text, as words: a line through a price, a bullet, a form's value."""

from collections import defaultdict

from retrieval.parsing.blocks import marked
from retrieval.parsing.layout.sheet import Box, Word, phrases_of
from retrieval.parsing.pdf.drawings import Drawings


def with_strikes(words: list[Word], rules: list[Box], marks: list[Box]) -> list[Word]:
    """A line through words starts where one of them does. Any other is part of a table or a drawing."""
    starts: dict[int, list[Box]] = defaultdict(list)
    for word in words:
        starts[round(word.box.left)] += [] if word.turn else [word.box]
    strikes = list(marks)
    for rule in rules:
        near = [box for x in range(-4, 5) for box in starts[round(rule.left) + x]] if rule.height < 2 else []
        crossed = [box for box in near if abs(rule.middle - box.middle - box.height * 0.1) < box.height * 0.25]
        strikes += [box._replace(right=rule.right) for box in crossed if rule.width > box.width * 0.8]
    return [
        word._replace(text=marked(word.text, struck=any(strike.holds(word.place) for strike in strikes)))
        for word in words
    ]


def bullets(words: list[Word], drawings: Drawings) -> list[Word]:
    """Browsers draw them as dots."""
    dots = [
        box for box in (*drawings.shapes, *drawings.shades) if 2 < box.width < 7 and abs(box.width - box.height) < 0.5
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
