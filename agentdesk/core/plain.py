"""Messages with two wordings: the cause, for admins, programs and the record, and what a person in a chat is told."""

from collections.abc import Iterable
from typing import Self

from agentdesk.core.sentences import fixed, retold

OUR_FAULT = fixed("problem.our_fault")
NO_ANSWER = fixed("problem.no_answer")
NOT_ALLOWED = fixed("problem.not_allowed")
SWITCHED_OFF = fixed("problem.switched_off")
PAUSED = fixed("problem.paused")
NO_ACCESS = fixed("problem.no_access")


class Explained(str):
    """As a string it is the cause. Any string that is built from it is an ordinary one again."""

    plain: str
    """In the second person, with no identifier, host, expression or status code. Empty if it tells them nothing."""

    def __new__(cls, cause: str, plain: str = "") -> Self:
        message = super().__new__(cls, cause)
        message.plain = plain
        return message

    def __str__(self) -> "Explained":
        return self  # So that `str(error)` keeps both wordings.


class _Joined(Explained):
    """Its own wordings stay in English, to be stored and compared. Each part is reworded only when it is told."""

    parts: list[str]


def plain(message: object) -> str:
    """Of a message or an exception, in the agent's words. One that has a single wording was written for everyone."""
    return " ".join(filter(None, map(retold, _parts(message))))


def all_plain(messages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(plain, messages))))


def joined(messages: Iterable[str], *, otherwise: str = "") -> Explained:
    """`otherwise` is what the person is told if none of them has a plain wording."""
    every = list(messages)
    parts = list(dict.fromkeys(part for message in every for part in _parts(message) if part)) or [otherwise]
    whole = _Joined(" ".join(filter(None, every)), " ".join(parts))
    whole.parts = parts
    return whole


def _parts(message: object) -> list[str]:
    text = str(message)
    return text.parts if isinstance(text, _Joined) else [text.plain if isinstance(text, Explained) else text]
