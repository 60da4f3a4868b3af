"""Arguments that are words: choices, flags, names, search terms and prose."""

import re
from typing import Any

from agentdesk.planning.filling.fields import Field, Wants
from agentdesk.planning.words import respelled, spaced, stems, words

_QUOTED = re.compile(r"\"([^\"]+)\"|(?<!\w)'([^']+)'(?!\w)")
_PROSE = re.compile(
    r"(?:\b(?:because(?: of)?|since|due to|saying(?: that)?|that says|to say|tell(?:ing)? (?:them|him|her)(?: that)?"
    r"|as(?= (?:it|the|they)\b))\b:?|[:,;]\s|\s[-–—]\s|(?<=\w)\.\s)\s*(?!(?:because|since|saying)\b)(\S.*)",
    re.IGNORECASE | re.DOTALL,
)
_TOPIC = re.compile(
    r"\b(?:about|regarding|titled|called|named)\s+(.+?)(?=\s+(?:saying|because)\b|[:,;]\s|\.\s|$)", re.IGNORECASE
)
_PROPER = re.compile(r"(?<=\w[ ,:] |.\w )[A-Z][^\W\d]*(?:['-][^\W\d]+)*\b(?![-@\d])(?: (?:& )?[A-Z][\w']*\b(?![-@]))*")
_SOUGHT = re.compile(r"\b(?:for|about|named|called|matching|mentioning|containing)\s+(.+)", re.IGNORECASE)
_TARGET = re.compile(r"(?<!like)(?<!want)(?<!need)\s+to\s+(.+?)(?=,?\s+because\b|$)", re.IGNORECASE)
_STATEMENT = re.compile(r"(?!don'?t|do not)\S+ \S+ \S", re.IGNORECASE)
_VAGUE = stems("another different new other")
_COURTESY = re.compile(r"(?:[\s,]*\b(?:please|thanks|thank you|instead)|(?:^|,\s*)sorry)\b[\s.!?]*$", re.IGNORECASE)
_NEGATION = r"\b(?:no|not|without|don'?t|never)\b(?: \w+){0,2} "


def values(field: Field, text: str, *, topic: set[str], asked: bool) -> list[Any]:
    if field.wants is Wants.CHOICE:
        return _choices(field, text, topic)
    if field.wants is Wants.FLAG:
        return _flag(field, text, asked)
    if field.schema.get("type", "string") != "string" or field.wants in (Wants.DAY, Wants.EMAIL, Wants.LINK):
        return []
    found = _labelled(field, text) or _unlabelled(field, text, topic)
    if asked and not found and (not field.identifies or len(text.split()) == 1):
        found = text
    found = _COURTESY.sub("", found).strip(' \n,;"')
    if field.wants is not Wants.PROSE or not re.search(r"[.!?] ", found):
        found = found.rstrip(".")
    return [found] if found and field.fits(found) else []


def _labelled(field: Field, text: str) -> str:
    """ "subject: Late parcel", "name is Ann", 'title "Late parcel"'."""
    name = "[ _]".join(map(re.escape, spaced(field.name).split()))
    rest = r".+" if field.wants is Wants.PROSE else r"[^,;\n]+?(?=[,;\n]|\.\s| and |$)"
    joint = r"\s*[:=]" if field.identifies else r"(?:\s*[:=]|\s+(?:is|to)\b)"
    found = re.search(rf'\b{name}(?:{joint}?\s*"([^"]+)"|{joint}\s*({rest}))', text, re.IGNORECASE | re.DOTALL)
    return str(found[1] or found[2]) if found else ""


def _unlabelled(field: Field, text: str, topic: set[str]) -> str:
    quoted = [double or single for double, single in _QUOTED.findall(text)]
    about, prose = _TOPIC.search(text), _PROSE.search(text)
    if field.wants is Wants.PROSE:
        if quoted and not (about and quoted[-1] in about[1]):
            return str(quoted[-1])
        return _explanation(text, prose, topic) or (about[1] if about and field.required else "")
    if field.wants is Wants.HEADING:
        return about[1] if about else quoted[0] if quoted else _explanation(text, prose, topic).split(". ")[0][:120]
    if field.wants is Wants.NAME:
        return quoted[0] if quoted else _name(field, text, topic)
    if field.wants is Wants.QUERY:
        sought = _SOUGHT.search(text)
        rest = [word for word in text.split()[1:] if stems(word) - topic]
        return (quoted[0] if quoted else sought[1] if sought else " ".join(rest)).rstrip("?")
    if field.wants is Wants.OTHER and field.required:
        # "Change the address of A-1 to 5 High Street": the tool is named after what it sets.
        target = _TARGET.search(text) if field.stems & topic else None
        return quoted[0] if quoted else target[1] if target and stems(target[1]) - topic - _VAGUE else ""
    return ""


def _explanation(text: str, prose: re.Match[str] | None, topic: set[str]) -> str:
    """What follows the request, or what leads up to it: "It arrived broken, please refund it"."""
    if prose is None:
        return ""
    head = text[: prose.start()]
    if topic & stems(head) and not re.match(r"(?i)(?:please|can you|could you)\b", prose[1]):
        return prose[1]
    if topic & stems(prose[1]):
        further = _PROSE.search(prose[1])
        return further[1] if further else head if _STATEMENT.match(head) else ""
    return prose[1]


def _name(field: Field, text: str, topic: set[str]) -> str:
    names: list[str] = [name for name in _PROPER.findall(text) if stems(name) - topic]
    if not names or not (field.required or field.stems & stems(text)):
        return ""
    parts = names[0].split()
    return {"first": parts[0], "last": " ".join(parts[1:])}.get(spaced(field.name).split()[0], names[0])


def _choices(field: Field, text: str, topic: set[str]) -> list[Any]:
    labels = [(value, spaced(str(value))) for value in field.schema["enum"] if value is not None]
    said = respelled(text.lower(), {word for _, label in labels for word in words(label)})
    heard = stems(said) - topic
    shared = set.intersection(*(stems(label) for _, label in labels)) if len(labels) > 1 else set()
    scores = []
    for value, label in labels:
        own = stems(label) - shared - topic
        whole = re.search(rf"(?<![\w-]){re.escape(label)}(?![\w-])", said.replace("_", " "))
        if re.search(rf"\b(?:not|from|instead of) (?:an? |the )?{re.escape(label)}\b", said):
            continue
        if whole and (own or (not stems(label) and str(value) in text.split()) or len(labels) == 1):
            scores.append((1.1 + label.count(" ") / 100, value))
        elif own and 2 * len(own & heard) >= len(own):
            scores.append((len(own & heard) / len(own), value))
    best = max((score for score, _ in scores), default=0)
    chosen = [value for score, value in scores if score == best or (field.many and score >= 1)]
    return chosen if field.many or len(chosen) == 1 else []


def _flag(field: Field, text: str, asked: bool) -> list[bool]:
    if asked and words(text)[:1] in (["yes"], ["no"]):
        return [words(text)[0] == "yes"]
    named = [word for word in words(text) if stems(word) & field.stems]
    if not named or not field.stems <= stems(text):
        return []
    return [not re.search(_NEGATION + re.escape(named[0]), text.lower())]
