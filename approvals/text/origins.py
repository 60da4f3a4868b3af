"""Where an argument came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Source(StrEnum):
    """From most to least trusted."""

    USER = "user"
    CALLER = "caller"
    RECORD = "record"
    COMPUTED = "computed"
    DOCUMENT = "document"
    NONE = "none"


@dataclass(frozen=True)
class Origin:
    source: Source | str
    where: str = ""
    """In words: "the message", "get_order: customer.email"."""
    link: str = ""
    doubtful: bool = False
    """An identifier, recipient or amount that only a document suggested, or that came from nowhere."""
    carries: Mapping[str, Any] = field(default_factory=dict)
    """The text of others that is in it, as `disclosure.tracing` marks it."""
