"""Reading a model's words: which passages they cite, and whether they ask, or say that something was changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentdesk.planning.words import stems, words
from retrieval.search import Hit
from retrieval.text.sentences import sentences

_MARKER = re.compile(r"( ?)(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\](?!\()|()(?<=\w)\[(\d{1,3})\](?=[.,;]?(?:\s|$))")
_DRAWN_FROM = 0.5
_OWN_DEED = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)?(?: now| just| already| successfully)* "
    r"(?!(?:search|look|check|us|fetch|retriev|review|ask|need|compar|summari[sz]|notic|tri|calculat|comput"
    r"|preview|propos|request|submitt|attempt|not|mention)ed\b)(?:\w{3,}ed|sent|paid)\b"
    r"|^\W*(?:all )?(?:done|set)\s*[.!,:–—-]",
    re.IGNORECASE,
)
_DEED = re.compile(
    r"\b(?:has|have) (?:now )?been (?:successfully \w+|processed|issued|completed|carried out)\b"
    r"|\bsuccessfully \w+ed\b|\b(?:\w+ed|was) successful(?:ly)?\b",
    re.IGNORECASE,
)
_UNSAYING = {"no", "not", "nothing", "neither", "if", "once", "after", "when", "until"}


@dataclass(frozen=True)
class Cited:
    text: str
    passage_ids: list[int]
    invented: bool
    """It gave a number that no passage has."""


def cited(text: str, hits: Sequence[Hit], *, infer_from: Sequence[Hit] = ()) -> Cited:
    """Renumber from 1 in order of use. An answer without numbers is given those of `infer_from` that it restates."""
    used: list[int] = []
    invented: list[int] = []

    def in_order(found: re.Match[str]) -> str:
        markers = ""
        for number in map(int, (found[2] or found[4]).split(",")):
            if not 1 <= number <= len(hits):
                invented.append(number)
                continue
            if (passage_id := hits[number - 1].passage_id) not in used:
                used.append(passage_id)
            markers += f"[{used.index(passage_id) + 1}]"
        return (found[1] or "") + markers if markers else ""

    text = _MARKER.sub(in_order, text).strip()
    if infer_from and not used:
        hits = infer_from
        text = _MARKER.sub(in_order, _attributed(text, hits))
    return Cited(text, used, bool(invented))


def renumbered(text: str, numbers: Sequence[int | None]) -> str:
    """An earlier answer under this prompt's numbers. A marker that has none would point at another passage."""
    new = dict(enumerate(numbers, 1))
    return re.sub(r"( ?)\[(\d+)\](?!\()", lambda at: f"{at[1]}[{n}]" if (n := new.get(int(at[2]))) else "", text)


def restated(text: str, sources: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each sentence that is mostly one source's words, with that source's place."""
    known = [stems(source) for source in sources]
    for sentence in dict.fromkeys(_sentences(text)) if known else ():
        said = stems(sentence)
        shared = [len(said & source) for source in known]
        if max(shared) >= max(_DRAWN_FROM * len(said), 2):
            yield sentence, shared.index(max(shared))


def _attributed(text: str, hits: Sequence[Hit]) -> str:
    """Small models leave the numbers out."""
    for sentence, place in restated(text, [hit.text_with_context for hit in hits]):
        text = text.replace(sentence, f"{sentence} [{place + 1}]", 1)
    return text


def asks_back(text: str, message: str) -> bool:
    """It is a question, with at most a few words around it that bring no figure of their own."""
    every = _sentences(text)
    told = [each for each in every if "?" not in each and "？" not in each and not each.startswith(("-", "*"))]
    has_question = "?" in text or "？" in text
    return has_question and len(told) <= 2 and figures(" ".join(told)) <= figures(message)


def figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def claims_own_deed(text: str) -> bool:
    return bool(_OWN_DEED.search(text))


def claims_an_action(text: str) -> bool:
    """Also in words that could as well describe a record, such as "it has been processed"."""
    clauses = [clause for sentence in _sentences(text) for clause in sentence.split(",")]
    leads = [clause[: found.start()] for clause in clauses if (found := _DEED.search(clause))]
    return claims_own_deed(text) or any(_UNSAYING.isdisjoint(words(lead)) for lead in leads)


def _sentences(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in sentences(line)]
