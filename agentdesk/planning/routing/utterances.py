"""The separate things that a message asks, each with its intent."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from django.utils.functional import cached_property

from agentdesk.planning.routing.intents import Intent, recognise
from agentdesk.planning.words import respelled, stems, without_values, words

SURE = 0.45
LIKELY = 0.3
_POSSIBLE = 0.2
TASKS = (Intent.REQUEST, Intent.LOOKUP, Intent.QUESTION, Intent.REMARK)
_ASIDES = (Intent.REMARK, Intent.AGREE, Intent.DECLINE, Intent.THANK, Intent.GREET)
_CHANGING = (Intent.REQUEST, Intent.REMARK, Intent.CORRECT, Intent.AGREE, Intent.UNDO, Intent.WITHDRAW)
_TAKING_BACK = {Intent.FORBID, Intent.KEEP, Intent.WITHDRAW, Intent.UNDO}
_ALIKE = ((Intent.FORBID, Intent.KEEP), (Intent.WITHDRAW, Intent.UNDO))
_SHORT = 8
_MOST_CLAUSES = 12
_BREAK = re.compile(r"(?:(?<=[,;.!?])\s+|\s+[-–—]\s+|\n+|\s+(?=(?:and|but|then|also|plus|so)\s))", re.IGNORECASE)
# What follows is somebody's words, such as an email's, and asks nothing of us.
_DICTATION = re.compile(r'"|:\s|\b(?:saying|because)\b', re.IGNORECASE)
_COURTESIES = stems("hi hello hey ok okay well now actually pls plz kindly yes thanks go ahead help let s d u")
_COURTESIES |= stems("like want wanna need wish instead plus")
_JOINTS, _DETERMINERS = ("and", "then", "also", "plus"), frozenset({"the", "a", "an", "my", "their", "his", "her"})
_NEGATIONS = frozenset({"not", "t", "dont"})
_POINTERS = frozenset({"it", "its", "that", "this", "them", "their", "they", "those", "same", "him", "his", "her"})


@dataclass(frozen=True)
class Utterance:
    text: str
    lead: str
    """The clause that says what is wanted."""
    intent: Intent
    certainty: float
    task: Intent
    """The likeliest of TASKS, for when an act on the conversation has nothing to act on."""
    before: str = ""
    """The message up to here, whose record it may mean."""

    @cached_property
    def is_sure(self) -> bool:
        return self.certainty >= SURE

    @cached_property
    def asks(self) -> bool:
        return self.task in (Intent.LOOKUP, Intent.QUESTION) and not (self.intent in _CHANGING and self.is_sure)

    @cached_property
    def is_about_the_conversation(self) -> bool:
        """It agrees, thanks, corrects or the like, and brings no topic of its own."""
        needed = LIKELY if len(self.text.split()) <= _SHORT else SURE
        return self.intent not in (*TASKS, Intent.FORBID) and self.certainty >= needed

    @cached_property
    def may_correct(self) -> bool:
        return any(recognise(each.lead)[Intent.CORRECT] >= _POSSIBLE for each in _clauses(self.text))

    @cached_property
    def core(self) -> str:
        """The leading clause from its first word of substance, in lower case and without values."""
        said = words(without_values(self.lead))
        return " ".join(next((said[place:] for place, word in enumerate(said) if stems(word) - _COURTESIES), []))

    @cached_property
    def verb(self) -> str:
        return self.core.partition(" ")[0]

    @cached_property
    def only_values(self) -> bool:
        return self.text != without_values(self.text) and not stems(without_values(self.text)) - _COURTESIES - {"same"}

    @cached_property
    def points_back(self) -> bool:
        return not _POINTERS.isdisjoint(words(self.lead))

    @cached_property
    def thing(self) -> set[str]:
        """What follows "their" or the like, as a stem."""
        return stems(" ".join(word for before, word in pairwise(words(self.lead)) if before in ("their", "his", "its")))

    @cached_property
    def has_a_negation(self) -> bool:
        return not _NEGATIONS.isdisjoint(words(self.text))

    @cached_property
    def is_personal(self) -> bool:
        return not {"my", "mine"}.isdisjoint(words(self.lead))

    @cached_property
    def wants_no_change(self) -> bool:
        """A bare value may be the answer to a question of ours, and so go on with a request."""
        goes_on = any(each.intent is Intent.REQUEST and each.is_sure for each in _clauses(self.text))
        return not (self.intent in _CHANGING or goes_on or (self.only_values and "?" not in self.text))


def utterance(message: str, verbs: Collection[str] = ()) -> Utterance:
    """The whole of a message as one."""
    return _joined(_clauses(_tidy(message), verbs), _tidy(message), verbs)


def utterances(message: str, verbs: Collection[str]) -> list[Utterance]:
    """`verbs` are those that writes answer to. A request inside a longer message stands alone if it opens with one."""
    text = _tidy(message)
    groups: list[list[Utterance]] = [[]]
    for clause in _clauses(text, verbs):
        goes_on = clause.intent is Intent.CORRECT and any(each.intent is Intent.CORRECT for each in groups[-1])
        follows_a_dont = clause.is_sure and clause.asks and any(each.intent is Intent.FORBID for each in groups[-1])
        if (
            not goes_on
            and (follows_a_dont or _stands_alone(clause, verbs))
            and any(_is_whole(each, clause, verbs) for each in groups[-1])
        ):
            groups.append([])
        groups[-1].append(clause)
    ends = [*(len(group[0].before) for group in groups[1:]), len(text)]
    return [_joined(group, text[len(group[0].before) : end], verbs) for group, end in zip(groups, ends, strict=True)]


def _tidy(message: str) -> str:
    return message.replace("’", "'").replace("“", '"').replace("”", '"').strip()


def _clauses(text: str, verbs: Collection[str] = ()) -> list[Utterance]:
    own = found.start() if (found := _DICTATION.search(text)) else len(text)
    starts = [0, *(each.end() for each in _BREAK.finditer(text, 0, own))]
    # In a long story, what is wanted comes first or last.
    starts = starts if len(starts) <= _MOST_CLAUSES else starts[: _MOST_CLAUSES // 2] + starts[-_MOST_CLAUSES // 2 :]
    spans = zip(starts, [*starts[1:], len(text)], strict=True)
    return [replace(_with_verbs(_read(text[start:end].strip()), verbs), before=text[:start]) for start, end in spans]


def _read(text: str) -> Utterance:
    found = _DICTATION.search(text, 1)
    lead = text[: found.end()] if found else text
    scores = dict(recognise(re.sub(r"(?i)^(?:and|but|then|also|plus|so) (?=\w+ \w)", "", lead.rstrip(",;.!"))))
    if "?" in text:  # Taking a question for an order is the worse mistake.
        scores[Intent.REQUEST] -= 0.15
    if _NEGATIONS.intersection(words(lead)[:4]):  # So is taking a "don't" for one.
        scores[Intent.REQUEST] -= 0.4
    for pair in _ALIKE:  # Two intents that mean nearly the same must not split their vote.
        stronger, weaker = sorted(pair, key=scores.__getitem__, reverse=True)
        scores[stronger] += max(scores.pop(weaker), 0)
    intent, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    clear_lead = max(scores[intent] - scores[second] - _POSSIBLE, 0)
    return Utterance(text, lead, intent, scores[intent] + clear_lead, max(TASKS, key=scores.__getitem__))


def _with_verbs(clause: Utterance, verbs: Collection[str]) -> Utterance:
    """The tools' own words settle what the examples leave open. A bare topic, such as "refund window", stays one."""
    is_topic = len(stems(clause.text)) == len(clause.text.split()) and clause.text == without_values(clause.text)
    opens = [word for word in words(clause.text) if word != "please"][:1] == [clause.verb]
    if clause.is_sure or is_topic or "?" in clause.text or not (opens and _has_verb(clause, verbs)):
        return clause
    return replace(
        clause,
        task=Intent.REQUEST,
        intent=clause.intent if clause.is_about_the_conversation else Intent.REQUEST,
        certainty=max(clause.certainty, LIKELY),
    )


def _has_verb(clause: Utterance, verbs: Collection[str]) -> bool:
    return bool(stems(respelled(clause.verb, verbs)) & stems(" ".join(verbs)))


def _is_order(clause: Utterance, verbs: Collection[str]) -> bool:
    return clause.intent is Intent.REQUEST and _has_verb(clause, verbs)


def _stands_alone(clause: Utterance, verbs: Collection[str]) -> bool:
    if clause.intent in (Intent.QUESTION, Intent.LOOKUP):
        has_value = clause.text != without_values(clause.text)
        return clause.is_sure and not clause.only_values and (has_value or len(stems(clause.text)) > 1)
    acts = (*_TAKING_BACK, Intent.STATUS, Intent.PERSON)
    corrects = clause.intent is Intent.CORRECT and clause.text != without_values(clause.text)
    # "And email them" asks for something, though no tool may have that verb. "And the mouse" does not.
    said = words(clause.text)
    is_added = clause.intent is Intent.REQUEST and len(said) > 2 and said[0] in _JOINTS and said[1] not in _DETERMINERS
    return _is_order(clause, verbs) or (
        (clause.intent in acts or corrects or (is_added and not clause.only_values)) and clause.is_sure
    )


def _is_whole(clause: Utterance, following: Utterance, verbs: Collection[str]) -> bool:
    """Whether it needs nothing of what follows. "Wrong order" does, and so does "if it broke," before a question."""
    if clause.intent is Intent.CORRECT:
        return clause.text != without_values(clause.text)
    if {clause.intent, following.intent} <= _TAKING_BACK or clause.intent is following.intent not in TASKS:
        return False
    if clause.intent is Intent.QUESTION and following.intent is Intent.QUESTION:
        return clause.is_sure and (clause.text.endswith("?") or following.text.lower().startswith("and "))
    # "I want to send it back, do I pay for that?" is one question.
    if clause.intent is Intent.REQUEST and following.asks:
        return _is_order(clause, verbs) and clause.text != without_values(clause.text)
    return _stands_alone(clause, verbs) or (clause.intent is Intent.LOOKUP and clause.is_sure)


def _joined(clauses: Sequence[Utterance], text: str, verbs: Collection[str]) -> Utterance:
    text = text.strip(" ,;\n")
    whole = _read(text)
    telling = [each for each in clauses if each.intent not in _ASIDES and each.certainty >= LIKELY]
    orders = [each for each in telling if _is_order(each, verbs) and each.text != without_values(each.text)]
    questions = [each for each in telling if each.intent in (Intent.QUESTION, Intent.LOOKUP) and not each.only_values]
    acts = [each for each in telling if each.intent not in TASKS and each.is_sure]
    if kept := [each for each in acts if each.intent is Intent.KEEP]:  # "Never mind, keep it".
        lead = kept[0]
    elif acts and acts[0] is telling[0] and not (questions and questions[-1].is_sure and "?" in text):
        lead = acts[0]
    elif whole.intent is Intent.CORRECT and whole.is_sure and "?" not in text:
        lead = whole  # "No, sorry, Acme" corrects only as a whole.
    elif found := orders or questions or telling:
        lead = found[0] if orders else max(found, key=lambda each: each.certainty)
    else:
        remarks = [each for each in clauses if each.intent is Intent.REMARK and each.certainty >= LIKELY]
        lead = remarks[0] if remarks else max([*clauses, whole], key=lambda each: each.certainty)
    if "?" in text and lead.intent is Intent.REMARK:
        lead = replace(lead, intent=Intent.QUESTION, task=Intent.QUESTION)
    return replace(lead, text=text, before=clauses[0].before)
