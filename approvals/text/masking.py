"""Keeping secret arguments out of everything that is stored in the clear or shown."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "••••••"
# A shorter secret would match inside ordinary words and numbers, so it is masked only where it is a whole value.
_SHORTEST_SUBSTRING = 4


def scrub(value: Any, secrets: Mapping[str, Any]) -> Any:
    """Mask the secrets wherever they occur in a value: a target may echo them, and a user may have typed them."""
    if not secrets:
        return value
    texts = {str(leaf) for leaf in leaves(secrets) if leaf not in (None, "") and not isinstance(leaf, bool)}
    spellings = {
        spelling
        for text in texts
        for spelling in (text, quote(text, safe=""), quote_plus(text), json.dumps(text)[1:-1])
    }
    return _scrub(value, sorted(spellings, key=len, reverse=True))


def _scrub(value: Any, spellings: list[str]) -> Any:
    if isinstance(value, Mapping):
        return {name: _scrub(item, spellings) for name, item in value.items()}
    if isinstance(value, list):
        return [_scrub(item, spellings) for item in value]
    if isinstance(value, str | int | float) and str(value) in spellings:
        return MASK
    if isinstance(value, str):
        for spelling in spellings:
            if len(spelling) >= _SHORTEST_SUBSTRING:
                value = value.replace(spelling, MASK)
    return value


def leaves(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]
