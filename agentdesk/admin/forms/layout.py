"""How the keys of an entry are arranged and worded on its page."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    path: str
    """With a dot for a key inside another, such as `call.method`."""
    label: str = ""
    hint: str = ""
    """Default: the spec's own description."""
    example: str = ""
    choices: Sequence[str] | None = None
    """Default: the names in the section that it refers to, or the spec's own choices."""
    empty: str = "None"
    """What choosing nothing is called."""
    is_long: bool = False
    is_code: bool = False


@dataclass(frozen=True)
class Part:
    title: str
    keys: Sequence[Key]
    hint: str = ""
    is_folded: bool = False
    """Closed until it holds a value or an error."""
