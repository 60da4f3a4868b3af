"""Summarising and comparing whole texts with no model, by choosing among their own sentences."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agentdesk.core.errors import Refusal
from agentdesk.core.sentences import say
from agentdesk.planning.guided.attached import ATTACHED, remarks_and_body, without_names
from agentdesk.planning.guided.replies import Reply
from agentdesk.planning.plans import Done, Outcome, Situation
from agentdesk.planning.tables import escaped, in_markdown
from agentdesk.planning.words import stems
from retrieval.documents import read_document
from retrieval.search import Hit
from retrieval.text import outline
from retrieval.text.sentences import beginning, sentences

_SHOWN = 5
_READ = 200_000
_LONGEST_MESSAGE = 4000
_MOST_FILES = 5
_SUMMARISING = re.compile(r"\b(?:summar\w+|tl;?dr|key points|overview)\b", re.IGNORECASE)
_COMPARING = re.compile(r"\b(?:compare|differen\w+|differs?|diff)\b", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"(?<![\w./@-])[\w./-]+\.(?:md|txt|pdf|docx?|pptx?|xlsx?|od[tsp]|rtf|epub|html?|csv|eml|msg)\b", re.IGNORECASE
)
# These hand a file over, or ask for its gist, and name no subject.
_NO_SUBJECT = stems(
    "between brief check doc document file find fyi give go hello hey hi look main one quick read say see short take "
    "thanks two"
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


def about_whole_texts(situation: Situation, read: Callable[[str], Done | None], reply: Reply) -> bool:
    """Take a message that asks for a summary or a comparison of files, or hands a file over and asks nothing.

    `read` gives the outcome of reading a document, or plans that and gives None.
    """
    message = situation.message[:_LONGEST_MESSAGE]
    attached = [Text(each.name, each.text) for each in situation.attachments]
    texts = [each for each in attached if each.name.lower() in message.lower()]
    message = without_names(message, [each.name for each in texts])
    summarises, compares = bool(_SUMMARISING.search(message)), bool(_COMPARING.search(message))
    names = _FILE_NAME.findall(message)[:_MOST_FILES]
    subject = stems(_SUMMARISING.sub("", _COMPARING.sub("", ATTACHED.sub("", _FILE_NAME.sub("", message)))))
    subject -= _NO_SUBJECT | stems(" ".join(each.name for each in attached) if summarises or compares else "")
    new = [Text(each.name, each.text) for each in situation.attachments if each.is_new]
    points_at_a_file = bool(new or ATTACHED.search(message))
    if not (texts or names) and (points_at_a_file or ((summarises or compares) and not subject)):
        texts = attached[-2:] if compares else new or attached[-1:]
    elif compares and len(texts) + len(names) == 1 and points_at_a_file:
        texts += [each for each in attached if each not in texts][-1:]
    if not (summarises or (compares and len(texts) + len(names) > 1)):
        names, texts = [], [] if subject else texts
    outcomes = {name: read(name) for name in names}
    for name, done in outcomes.items():
        if done is None:
            return True
        if done.outcome is Outcome.DONE:
            texts.append(Text(name, str(done.result), _passages_of(name, situation)))
        else:
            reply.add(in_markdown("reply.document.unread", name=name), escaped(done.detail))
    if compares and len(texts) > 1:
        first, second = texts[-2:]
        reply.add(f"{_only_in(first, second, reply.marker)}\n\n{_only_in(second, first, reply.marker)}")
    elif texts:
        reply.add("\n\n".join(_summary(text, reply.marker) for text in texts))
    return bool(texts or names)


def _passages_of(name: str, situation: Situation) -> tuple[Hit, ...]:
    try:
        collections = list(situation.agent.collections.all())
        return read_document(reader=situation.user, collections=collections, name=name).hits
    except Refusal:
        return ()


def _sentences(text: Text) -> list[_Sentence]:
    body = beginning(remarks_and_body(text.text)[1], _READ)
    lines = [line for line in outline.read(body) if not line.text.startswith("#")]
    introductions = {line.parent for line in lines}
    found = (
        (*(each.brief.strip(" -*") for each in line.above if not each.text.startswith("#")), sentence)
        for line in lines
        for sentence in ([line.text] if line.is_row else sentences(line.text.strip(" -*")))
        if not (line in introductions and sentence.endswith(":"))
    )
    return list(dict.fromkeys(found))


def _summary(text: Text, marker: Marker) -> str:
    each = {sentence: stems(" ".join(sentence)) for sentence in _sentences(text)}
    counts = Counter(stem for found in each.values() for stem in found)
    scores = {sentence: sum(counts[stem] for stem in found) / (len(found) + 8) for sentence, found in each.items()}
    best = sorted(filter(scores.__getitem__, scores), key=lambda sentence: -scores[sentence])[:_SHOWN]
    heading = in_markdown("reply.document.summary", name=text.name)
    return _listed(heading, [sentence for sentence in each if sentence in best], text, marker)


def _only_in(one: Text, other: Text, marker: Marker) -> str:
    theirs = set(_sentences(other))
    own = [sentence for sentence in _sentences(one) if sentence not in theirs]
    more = "\n- " + say("reply.document.more", count=len(own) - 2 * _SHOWN) if len(own) > 2 * _SHOWN else ""
    return _listed(in_markdown("reply.document.only_in", name=one.name), own[: 2 * _SHOWN], one, marker) + more


def _listed(heading: str, found: list[_Sentence], text: Text, marker: Marker) -> str:
    lines = []
    for sentence in found:
        *above, own = sentence
        holding = [hit for hit in text.passages if own in hit.text]
        passage = max(holding, key=lambda hit: sum(each in hit.text for each in above), default=None)
        words = " › ".join([*above, beginning(own, 600) or own])
        lines.append(f"- {escaped(words)}{marker(passage) if passage else ''}")
    if not text.passages and (remarks := remarks_and_body(text.text)[0]):
        heading = f"{heading} ({escaped(remarks)})"
    return "\n".join([heading, "", *(lines or ["- " + say("reply.document.nothing")])])
