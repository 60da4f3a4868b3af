"""Summarising, comparing and questioning whole texts with no model, by choosing among their own sentences."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agentdesk.planning.tables import escaped
from agentdesk.planning.words import stems
from retrieval.search import Hit
from retrieval.text.outline import read
from retrieval.text.sentences import beginning, sentences

_SHOWN = 5
_READ = 200_000
# An attachment's first line says what was scanned or left out, if anything was.
_REMARKS = re.compile(r"\A\[(.+\.)\]\n\n")
SUMMARISING = re.compile(r"\b(?:summar\w+|tl;?dr|key points|overview)\b", re.IGNORECASE)
COMPARING = re.compile(r"\b(?:compare|differen\w+|differs?|diff)\b", re.IGNORECASE)
ATTACHED = re.compile(r"\b(?:attach\w+|upload\w+|(?:this|these|the) (?:file|document|pdf)s?)\b", re.IGNORECASE)
FILE_NAME = re.compile(
    r"(?<![\w./@-])[\w./-]+\.(?:md|txt|pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|epub|html?|csv|eml|msg)\b", re.IGNORECASE
)

Marker = Callable[[Hit], str]
_Sentence = tuple[str, ...]
"""The lines that introduce a sentence, and then the sentence."""


@dataclass(frozen=True)
class Text:
    name: str
    text: str
    passages: Sequence[Hit] = ()
    """Those of a document, to cite. An attachment has none."""


def about(request: str, texts: Sequence[Text], marker: Marker) -> str:
    if COMPARING.search(request) and len(texts) > 1:
        first, second = texts[-2:]
        return f"{_only_in(first, second, marker)}\n\n{_only_in(second, first, marker)}"
    asked = set() if SUMMARISING.search(request) else stems(FILE_NAME.sub("", ATTACHED.sub("", request)))
    return "\n\n".join(_excerpt(text, asked, marker) for text in texts)


def _sentences(text: Text) -> list[_Sentence]:
    lines = [line for line in read(beginning(_REMARKS.sub("", text.text), _READ)) if not line.text.startswith("#")]
    introductions = {line.parent for line in lines}
    found = (
        (*(each.brief.strip(" -*") for each in line.above if not each.text.startswith("#")), sentence)
        for line in lines
        for sentence in ([line.text] if line.is_row else sentences(line.text.strip(" -*")))
        if not (line in introductions and sentence.endswith(":"))
    )
    return list(dict.fromkeys(found))


def _excerpt(text: Text, asked: set[str], marker: Marker) -> str:
    each = {sentence: stems(" ".join(sentence)) for sentence in _sentences(text)}
    counts = Counter(stem for found in each.values() for stem in found)
    scores = {sentence: sum(1 / counts[stem] for stem in found & asked) for sentence, found in each.items()}
    heading, shown = f"**{escaped(text.name)}** says:", 2
    if not any(scores.values()):
        scores = {sentence: sum(counts[stem] for stem in found) / (len(found) + 8) for sentence, found in each.items()}
        heading, shown = f"The main sentences of **{escaped(text.name)}**:", _SHOWN
    best = sorted(filter(scores.__getitem__, scores), key=lambda sentence: -scores[sentence])[:shown]
    return _listed(heading, [sentence for sentence in each if sentence in best], text, marker)


def _only_in(one: Text, other: Text, marker: Marker) -> str:
    theirs = set(_sentences(other))
    own = [sentence for sentence in _sentences(one) if sentence not in theirs]
    more = f"\n- and {len(own) - 2 * _SHOWN} more" if len(own) > 2 * _SHOWN else ""
    return _listed(f"Only in **{escaped(one.name)}**:", own[: 2 * _SHOWN], one, marker) + more


def _listed(heading: str, found: list[_Sentence], text: Text, marker: Marker) -> str:
    lines = []
    for sentence in found:
        *above, own = sentence
        holding = [hit for hit in text.passages if own in hit.text]
        passage = max(holding, key=lambda hit: sum(each in hit.text for each in above), default=None)
        words = " › ".join([*above, beginning(own, 600) or own])
        lines.append(f"- {escaped(words)}{marker(passage) if passage else ''}")
    if not text.passages and (remarks := _REMARKS.match(text.text)):
        heading = f"{heading} ({escaped(remarks[1])})"
    return "\n".join([heading, "", *(lines or ["- nothing"])])
