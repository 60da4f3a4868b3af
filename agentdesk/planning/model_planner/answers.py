"""Checking a model's answer: which retrieved passages it cites, and whether it says that it changed something."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentdesk.planning.words import stems
from retrieval.search import Hit
from retrieval.text.sentences import sentences

_MARKER = re.compile(r"( ?)(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\](?!\()|()(?<=\w)\[(\d{1,3})\](?=[.,;]?(?:\s|$))")
_DRAWN_FROM = 0.5
_DEED = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)?(?: now| just| already| successfully)* "
    r"(?!(?:search|look|check|us|fetch|retriev|review|ask|need|compar|summari[sz]|notic|tri|calculat|comput)ed\b)"
    r"(?:\w{3,}ed|sent|paid)\b"
    r"|\b(?:has|have) (?:now )?been (?:successfully \w+|processed|issued|completed|carried out)\b"
    r"|^\W*(?:all )?(?:done|set)\s*[.!,:–—-]|\bsuccessfully \w+ed\b|\b(?:\w+ed|was) successful(?:ly)?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Cited:
    text: str
    passage_ids: list[int]
    invented: bool
    """It gave a number that no passage has."""


def cited(text: str, hits: Sequence[Hit], *, infer: bool) -> Cited:
    """Renumber from 1 in order of use. With `infer`, an answer without numbers is given them."""
    used: list[int] = []
    invented: list[int] = []

    def renumbered(found: re.Match[str]) -> str:
        markers = ""
        for number in map(int, (found[2] or found[4]).split(",")):
            if not 1 <= number <= len(hits):
                invented.append(number)
                continue
            if (passage_id := hits[number - 1].passage_id) not in used:
                used.append(passage_id)
            markers += f"[{used.index(passage_id) + 1}]"
        return (found[1] or "") + markers if markers else ""

    text = _MARKER.sub(renumbered, text).strip()
    if infer and hits and not used:
        text = _MARKER.sub(renumbered, _attributed(text, hits))
    return Cited(text, used, bool(invented))


def _attributed(text: str, hits: Sequence[Hit]) -> str:
    """Small models leave the numbers out. A sentence that is mostly one passage's words gets that passage's."""
    passages = [stems(hit.text_with_context) for hit in hits]
    for sentence in dict.fromkeys(sentence for line in text.splitlines() for sentence in sentences(line)):
        said = stems(sentence)
        shared = [len(said & passage) for passage in passages]
        if max(shared) >= max(_DRAWN_FROM * len(said), 2):
            text = text.replace(sentence, f"{sentence} [{shared.index(max(shared)) + 1}]", 1)
    return text


def claims_an_action(text: str) -> bool:
    return bool(_DEED.search(text))
