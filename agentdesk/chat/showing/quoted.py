"""Where in a source the words of an answer stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentdesk.planning.words import stems
from retrieval.text.sentences import sentences

Span = tuple[int, int]

_MARKERS = re.compile(r"((?: ?(?<!\\)\[\d{1,3}\])+)")
_TITLE = re.compile(r"^\*\*.*\*\*$", re.MULTILINE)
_QUOTATION = re.compile(r"“([^”\n]+)”|\"([^\"\n]+)\"")
_BREAK = re.compile(r"\n| › |…|\.\.\.")
_WORD = re.compile(r"[^\W_]+")
_OPENING, _CLOSING = '$€£¥(“"', r"[.!?%)”\"。！？]*"
_SHORTEST_QUOTE = 10
_FEWEST_SHARED = 2


@dataclass(frozen=True)
class Quoted:
    spans: list[Span]
    """In order, and never overlapping."""
    is_verbatim: bool = True
    """Otherwise the answer has its own words, and these are the sentences closest to them."""


def quoted_in(source: str, answer: str, number: int) -> Quoted:
    """The words that carry the source's number count first. A quotation may also stand apart from its number."""
    answer = _TITLE.sub("", answer)
    claims = list(_claims(answer, number)) or [answer]
    if spans := _verbatim(source, "\n".join(claims)) or _verbatim(source, answer):
        return Quoted(_merged(source, spans))
    return Quoted(_merged(source, _closest(source, "\n".join(claims))), is_verbatim=False)


def _claims(answer: str, number: int) -> Iterator[str]:
    for paragraph in answer.split("\n\n"):
        parts = _MARKERS.split(paragraph)
        yield from (words for words, markers in zip(parts[::2], parts[1::2], strict=False) if f"[{number}]" in markers)


def _verbatim(source: str, said: str) -> list[Span]:
    """Case, punctuation and Markdown make no difference. Of equal stretches, the one after the last quote is meant."""
    spans: list[Span] = []
    said = _MARKERS.sub("\n", said)
    quotations = "\n".join(map("".join, _QUOTATION.findall(said)))
    for line in _BREAK.split(f"{said}\n{quotations}"):
        after = spans[-1][1] if spans else 0
        whole = _find(source, line, after, shortest=1 if line.startswith(">") else _SHORTEST_QUOTE)
        spans += whole or [span for each in sentences(line) for span in _find(source, each, after)]
    return spans


def _find(source: str, said: str, after: int, shortest: int = _SHORTEST_QUOTE) -> list[Span]:
    if len(" ".join(words := _WORD.findall(said))) < shortest:
        return []
    pattern = re.compile(r"(?<![^\W_])" + r"[\W_]+".join(words) + r"(?![^\W_])" + _CLOSING, re.IGNORECASE)
    found = pattern.search(source, after) or pattern.search(source)
    return [(len(source[: found.start()].rstrip(_OPENING)), found.end())] if found else []


def _closest(source: str, said: str) -> list[Span]:
    known = {sentence: stems(sentence) for line in source.splitlines() for sentence in sentences(line)}
    spans = []
    for claim in (stems(sentence) for line in _MARKERS.sub("", said).splitlines() for sentence in sentences(line)):
        shared = {sentence: len(claim & own) for sentence, own in known.items()}
        if shared and shared[best := max(shared, key=shared.__getitem__)] >= _FEWEST_SHARED:
            spans.append((start := source.index(best), start + len(best)))
    return spans


def _merged(source: str, spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not source[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged
