"""What kind of thing an English message is: a request, a question, a "how do I", a "don't"."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from django.utils.functional import cached_property

from agentdesk.planning.words import respelled, without_values, words

_MOST_PARTS = 3
_ASKING = r"what|whats|where|wheres|when|why|who|whose|which|how"
_HELPING = (
    r"is|are|was|were|has|have|had|did|does|do|can|could|will|would|should|may|must|am|any|(?:is|has|was|did)n'?t"
)
_OPENING = re.compile(
    r"^(?:(?:hi|hello|hey|ok|okay|so|well|and|also|but|then|now|just|actually|please|pls|plz|kindly|yes|no(?=,)"
    r"|instead|thanks|go ahead and|don'?t forget to|do not forget to)\b[\s,.!]*)+",
    re.IGNORECASE,
)
_POLITE = re.compile(
    r"^(?:(?:can|could|would|will) (?:you|u)(?: please)?(?: help me(?: to)?)?|help me(?: to)?|let'?s"
    r"|(?:can|could|may) (?:i|we) (?=get|have|see)"
    r"|(?:i|we)(?:'d| would)? (?:like|want|need|wish|have)(?: you)? to|i wanna)\s*",
    re.IGNORECASE,
)
_HOW_TO = re.compile(
    r"\bhow (?:(?:do|can|could|should|would|does) (?:i|we|you|one|someone|an? \w+)|to)\b"
    r"|\bwhat(?:'s| is| are) the (?:process|procedure|steps|way)\b|^(?:is it possible|am i (?:allowed|able)) to\b"
    r"|^(?:can|may|should) (?:i|we) (?!get|have|see)|\bwhat (?:happens|do i do|should i do)\b|^what if\b"
)
_QUESTION = re.compile(
    rf"^(?:{_ASKING}|(?!do (?:a|an|the|it|not)\b)(?:{_HELPING})|explain|tell me|know|i wonder|i was wondering)\b"
    r"|^(?:check|see|confirm|find out) (?:if|whether)\b"
)
_LOOKING = re.compile(
    r"^(?:show|check|find|look|lookup|list|track|see|view|display|search|fetch|pull up|status"
    r"|read|summari[sz]e|describe)\b"
)
_FORBIDDING = re.compile(
    r"^(?:don'?t|do not|never|no need|not?\b|hold off|forget (?:it|that|about))"
    r"|\b(?:don'?t|do not|doesn'?t|does not|no longer) (?:want|need|wish)\b"
    r"|\b(?:should|must)(?: not|n'?t)\b|\brather (?:you did)?(?: ?not|n'?t)\b|\bnot to\b"
    r"|\b(?:please|you) (?:don'?t|do not|not)\b"
    r"|^(?:i|we)(?: won'?t| will not|(?:'m|'re| am| are) not going to)\b|^(?:avoid|refrain from)\b"
)
_RULES = re.compile(
    r"\b(?:polic(?:y|ies)|rules?|eligible|allowed|entitled|qualif\w+|\w+able)\b|^(?:can|could|may) .*\bbe\b"
)
_STATE = re.compile(
    r"(?:has|have|is|are|was|were|did|where(?:'?s| is| are)|when (?:will|did|was)|what(?:'?s| is) the status of)"
    r" (?:my|it(?! possible)|they)\b"
)
_POINTING = re.compile(r"\b(?:it|its|that|this|them|their|they|those|same|him|his|her)\b")
_GREETING = re.compile(
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening))(?: there)?|help|what (?:can|do) you do|who are you"
    r"|(?:what|how) can you help(?: me)?(?: with)?"
)
_THANKS = re.compile(r"(?:(?:ok|okay|great|perfect|cool|thanks|thank you|very much|a lot|bye|goodbye|cheers) ?)+")
_PERSON = re.compile(
    r"\b(?:talk|speak|chat|connect|transfer|hand|put me|get me|want|need)\b.*"
    r"\b(?:human|(?:to|with|real) (?:an? )?(?:person|someone|somebody|agent|staff|operator|representative))\b"
)
_CLAUSE = re.compile(r"[,;.!]\s+|\s+[-–—]\s+|\s+(?=but\b|just\b|because\b)")
_PART = re.compile(
    rf"(?<=\?)\s+(?=\w)|(?:[.,;]?\s+and(?: also)?|\.(?:\s+also,?)?)\s+(?=(?:{_ASKING})\b[^?]*\?)", re.IGNORECASE
)
_AFTERTHOUGHT = re.compile(r"\b(?:ok|okay|alright|right|possible)\?$", re.IGNORECASE)
_SPELLINGS = frozenset({"where", "what", "when", "which", "please", "show", "check", "status"})


class Mood(Enum):
    REQUEST = auto()
    LOOKUP = auto()
    QUESTION = auto()
    HOW_TO = auto()
    FORBIDDING = auto()
    GREETING = auto()
    THANKS = auto()


@dataclass(frozen=True)
class Utterance:
    text: str
    wanted: str
    """The text without what it forbids."""
    core: str
    """Its first clause in lower case, without greetings and politeness."""
    mood: Mood

    @cached_property
    def asks(self) -> bool:
        return self.mood in (Mood.LOOKUP, Mood.QUESTION, Mood.HOW_TO)

    @cached_property
    def is_about_the_conversation(self) -> bool:
        """It agrees, thanks, corrects or the like, and brings no topic of its own."""
        return self.mood in (Mood.GREETING, Mood.THANKS)

    @cached_property
    def verb(self) -> str:
        return next(iter(words(without_values(self.core))), "")

    @cached_property
    def points_back(self) -> bool:
        return bool(_POINTING.search(self.core))

    @cached_property
    def is_personal(self) -> bool:
        return bool(re.search(r"\b(?:my|mine)\b", self.core))

    @cached_property
    def is_about_state(self) -> bool:
        """ "Has my order been refunded?", "where is it?"."""
        return bool(_STATE.match(self.core))

    @cached_property
    def is_about_rules(self) -> bool:
        return self.mood is Mood.HOW_TO or bool(_RULES.search(self.core.replace("available", "")))

    @cached_property
    def wants_no_change(self) -> bool:
        goes_on = re.search(r"\b(?:and|then|if so|please)\b,? (?!what|wh[eoy]|how)[a-z]+\b(?![-\d])", self.text[1:])
        return self.mood is not Mood.REQUEST and not (self.asks and goes_on)

    @cached_property
    def wants_a_person(self) -> bool:
        return self.mood is not Mood.FORBIDDING and bool(_PERSON.search(self.wanted.lower()))


def utterances(message: str) -> list[Utterance]:
    """The separate things that a message asks."""
    whole = utterance(message)
    parts = [utterance(part) for part in _PART.split(whole.text) if part.strip()]
    separate = 1 < len(parts) <= _MOST_PARTS and all(part.asks for part in parts[1:]) and '"' not in whole.text
    return parts if separate else [whole]


def utterance(message: str) -> Utterance:
    text = message.replace("’", "'").replace("“", '"').replace("”", '"').strip()
    bare = " ".join(re.findall(r"\w+", text.lower()))
    if _GREETING.fullmatch(bare) or _THANKS.fullmatch(bare):
        return Utterance(text, text, bare, Mood.THANKS if _THANKS.fullmatch(bare) else Mood.GREETING)
    clauses = [clause for clause in _CLAUSE.split(text) if _opened(clause)] or [text]
    allowed = [clause for clause in clauses if _QUESTION.match(_core(clause)) or not _forbids(clause)]
    if not allowed:
        return Utterance(text, text, _core(clauses[0]), Mood.FORBIDDING)
    lead = _lead(allowed)
    mood = _mood(lead)
    if len(allowed) < len(clauses) and _forbids(clauses[0]) and mood is Mood.REQUEST and _only_explains(lead):
        mood = Mood.FORBIDDING
    return Utterance(text, text if allowed == clauses else ", ".join(allowed), _core(lead), mood)


def _lead(clauses: list[str]) -> str:
    """The clause that says what is wanted: the last in "It is late. Where is it?", the first in "Do it, was late"."""
    explicit = [clause for clause in clauses if _POLITE.match(_opened(clause)) or "please" in clause.lower()]
    sets_the_scene = _only_explains(clauses[0]) or not words(without_values(clauses[0]))
    asking = [
        clause
        for clause in clauses
        if _mood(clause) is not Mood.REQUEST and not _AFTERTHOUGHT.search(clause)
        if sets_the_scene or clause.endswith("?")
    ]
    return (explicit or asking or clauses)[0]


def _opened(clause: str) -> str:
    return _OPENING.sub("", respelled(clause.strip().lower(), _SPELLINGS))


def _core(clause: str) -> str:
    return _OPENING.sub("", _POLITE.sub("", _opened(clause)))


def _forbids(clause: str) -> bool:
    return bool(_FORBIDDING.search(_opened(clause)) or _FORBIDDING.match(_core(clause)))


def _only_explains(clause: str) -> bool:
    return bool(re.match(r"(?:because|it|its|i|we|they|he|she|the|that|this|there|my)\b", _core(clause)))


def _mood(clause: str) -> Mood:
    core = _core(clause)
    if _HOW_TO.search(core):
        return Mood.HOW_TO
    if _LOOKING.match(core) and not _QUESTION.match(core):
        return Mood.LOOKUP
    polite = _POLITE.match(_opened(clause)) or "please" in clause.lower()
    return Mood.QUESTION if _QUESTION.match(core) or (core.endswith("?") and not polite) else Mood.REQUEST
