"""Noticing that a model says it has changed something."""

import re

_DEED = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)?(?: now| just| already| successfully)* "
    r"(?!(?:search|look|check|us|fetch|retriev|review|ask|need|compar|summari[sz]|notic|tri|calculat|comput)ed\b)"
    r"(?:\w{3,}ed|sent|paid)\b"
    r"|\b(?:has|have) (?:now )?been (?:successfully \w+|processed|issued|completed|carried out)\b"
    r"|^\W*(?:all )?(?:done|set)\s*[.!,:–—-]|\bsuccessfully \w+ed\b|\b(?:\w+ed|was) successful(?:ly)?\b",
    re.IGNORECASE,
)


def claims_an_action(text: str) -> bool:
    return bool(_DEED.search(text))
