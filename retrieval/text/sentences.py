"""Splitting text into sentences. A note that stands in the place of its marker is part of the sentence it limits."""

import re

NOTE = re.compile(r" ?\[note [^\[\]\n:]{0,40}: [^\[\]\n]*\]")
EXCEPTION = re.compile(
    r"(?:(?:Please )?note(?: that|:|,) )?(?:however|but|except|exceptions?|unless|provided that|only if|that said"
    r"|(?:this|that|these|those|it|they|the above)(?: [\w-]+){0,2}"
    r" (?:(?:do|does|is|are|will|shall) ?n[o'’]t (?:apply|hold|cover|include|extend|valid|available|applicable)"
    r"|only appl\w+|appl\w+ only|excludes?|(?:is|are) (?:waived|subject to)))\b",
    re.IGNORECASE,
)
"""How a sentence begins that limits the one before it."""
_BREAK = re.compile(r"""(?:(?<=[.!?।])|(?<=[.!?]["”’)]))\s+(?=["“(]?[^\Wa-z_])|(?<=[。！？])(?![。！？])""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|St|No|Nr|Inc|Ltd|Co|Art|Sec|Fig|vs|approx|al)"
    r"|^\s*(?:- )?(?:\d+(?:\.\d+)*|[ivx]+|[IVX]+))\.$"
)


def sentences(line: str) -> list[str]:
    # A note is read as more of the character before it, so a sentence can end after it and never inside.
    masked = NOTE.sub(lambda note: (line[note.start() - 1] if note.start() else "x") * len(note[0]), line)
    found, start = [], 0
    for gap in _BREAK.finditer(masked):
        if not _ABBREVIATION.search(masked[max(start, gap.start() - 20) : gap.start()]):
            found.append(line[start : gap.start()])
            start = gap.end()
    return [piece.strip() for piece in (*found, line[start:]) if piece.strip()]


def beginning(text: str, room: int) -> str:
    """As much as there is room for, less a last sentence that would lose its note."""
    start = text.rfind("\n", 0, room) + 1
    for sentence in sentences(text[start:].partition("\n")[0]):
        start = text.index(sentence, start)
        if start < room < start + len(sentence) and NOTE.search(sentence):
            return text[:start]
        start += len(sentence)
    return text[:room]
