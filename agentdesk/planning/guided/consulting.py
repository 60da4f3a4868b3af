"""What the documents and the attached files have on a question, which may follow up the one before it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentdesk.planning.guided.attached import remarks_and_body, without_file_words
from agentdesk.planning.plans import Situation
from agentdesk.planning.words import words
from retrieval import answers, loose_texts
from retrieval.answers import Grounding
from retrieval.quoting import Quote
from retrieval.search import Hit, Results

Searcher = Callable[[str, int], Results | None]
"""From a query and a limit. None means that the search has been planned, and the planner will be called again."""

_LONGEST_TOPIC = 300
_MOST_TERMS = 4
"""A question with more to it stands by itself."""
_LEANING = frozenset({"and", "but", "or", "that", "then", "too"})
_LEEWAY, _GAIN_PER_WORD = 0.3, 0.015


@dataclass(frozen=True)
class Finding:
    grounding: Grounding
    quotes: Sequence[Quote] = ()
    notes: Sequence[str] = ()
    remember: Mapping[str, Any] = field(default_factory=dict)
    """For the next turn, which may follow this one up."""


def consult(question: str, situation: Situation, search: Searcher) -> Finding | None:
    """None while a search is still to run."""
    files = {each.name: remarks_and_body(each.text) for each in situation.attachments}
    question = without_file_words(question, files) if files else question
    subject = answers.subject_of(question)
    earlier = situation.turns[-1].remembered.get("topic", []) if situation.turns else []
    # "And how much?" is about the last follow-up too, but "what about lamps?" takes that one's place.
    topic = earlier[:1] if subject else earlier
    joined = " ".join([*topic, question])
    may_follow = topic and words(question) and len(subject) <= _MOST_TERMS and question not in earlier
    searched = {query: search(query, answers.HITS) for query in [question, joined][: 2 if may_follow else 1]}
    if len(found := {query: results for query, results in searched.items() if results}) < len(searched):
        return None
    bodies = {name: body for name, (_, body) in files.items()}
    hits = {query: [*results.hits, *loose_texts.likeliest(query, bodies)] for query, results in found.items()}

    passages = found[question].searched
    follows = _followed_up(question, hits[question], joined, hits[joined], passages) if may_follow else []
    query = joined if follows else question
    shown = answers.answer(query, follows or hits[question], searched=passages)
    if (
        shown.grounding is Grounding.NONE
        and may_follow
        and _LEANING.intersection(words(question)[:1] + words(question)[-1:])
    ):
        # Its own words are in no document, as with "and chairs?", so the topic is all that there is to go by.
        shown, follows = answers.answer(query := joined, hits[joined], searched=passages), hits[joined]
    grounding = shown.grounding
    if follows and grounding is Grounding.ANSWERED and not _has_subject(question, shown.quotes[0].text):
        grounding = Grounding.CLOSEST  # It may only be the earlier question's answer again.
    from_files = dict.fromkeys(each.hit.document for each in shown.quotes if not each.hit.collection)
    notes = [*(() if from_files and grounding is Grounding.ANSWERED else found[query].notes), *shown.notes]
    notes += [f"{name}: {files[name][0]}" for name in from_files if files[name][0]]
    asked = [question[:_LONGEST_TOPIC]]
    return Finding(grounding, shown.quotes, notes, {"topic": topic + asked * bool(subject) if follows else asked})


def _followed_up(question: str, alone: Sequence[Hit], joined: str, together: Sequence[Hit], passages: int) -> list[Hit]:
    """The hits for a question with its topic that also suit it alone. None, unless the topic makes one fit better."""
    if not (subject := answers.subject_of(question)):
        return list(together)
    own = answers.scored(question, alone)
    best = max(own.values(), default=0)
    enough = max(answers.by_chance(passages), best - _LEEWAY / len(subject))
    suitable = {each.hit.text for each, score in own.items() if score >= enough}
    hits = [hit for hit in together if hit.text in suitable or _has_subject(question, hit.text_with_context)]
    needed = max(best, answers.by_chance(passages)) + _GAIN_PER_WORD * len(words(question))
    return hits if max(answers.scored(joined, hits).values(), default=0) >= needed else []


def _has_subject(question: str, text: str) -> bool:
    return set() < answers.subject_of(question) <= answers.subject_of(text)
