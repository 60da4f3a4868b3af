"""Messages with two wordings: the cause, for admins, programs and the record, and what a person in a chat is told."""

from collections.abc import Iterable

OUR_FAULT = "This cannot be done just now, because of a fault on our side."
NO_ANSWER = "The system that handles this is not answering. Try again in a few minutes."
BUSY = "The system that handles this is busy."
NOT_ALLOWED = "This is not allowed."
SWITCHED_OFF = "This is switched off for now."
PAUSED = "This is paused for now, so try again later."
NO_ACCESS = "You do not have access to this."


class Explained(str):
    """As a string it is the cause. Any string that is built from it is an ordinary one again."""

    plain: str
    """In the second person, with no identifier, host, expression or status code. Empty if it tells them nothing."""

    def __new__(cls, cause: str, plain: str = "") -> "Explained":
        message = super().__new__(cls, cause)
        message.plain = plain
        return message

    def __str__(self) -> "Explained":
        return self  # So that `str(error)` keeps both wordings.


def plain(message: object) -> str:
    """Of a message or an exception. One that has a single wording was written for everyone."""
    text = str(message)
    return text.plain if isinstance(text, Explained) else text


def all_plain(messages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(plain, messages))))


def joined(messages: Iterable[str], *, otherwise: str = "") -> Explained:
    """`otherwise` is what the person is told if none of them has a plain wording."""
    every = list(messages)
    return Explained(" ".join(filter(None, every)), " ".join(all_plain(every)) or otherwise)
