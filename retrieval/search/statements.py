"""The sentences and table rows of a hit, which are what supports an answer and what is quoted."""

from dataclasses import dataclass

from retrieval.search.results import Hit
from retrieval.text.sentences import sentences


@dataclass(frozen=True)
class Statement:
    hit: Hit
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def with_heading(self) -> str:
        return f"{(self.hit.heading.rpartition(' › ')[2] or self.hit.title)[:120]}. {self.text[:400]}"


def statements(hit: Hit) -> list[Statement]:
    found, end = [], 0
    for line in hit.text.split("\n"):
        for text in [line] if " | " in line else sentences(line):
            if (start := hit.text.find(text, end)) >= 0:
                end = start + len(text)
                found.append(Statement(hit, start, end))
    return found
