"""The chat's fixed sentences, which each agent may reword or translate.

The YAML files beside this one give each key its English text. `{name}` in a text stands for a value. Where a key
has a twin that ends in `.customer`, a customer is told that one instead, or nothing if it is empty.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from pathlib import Path
from typing import Any

import yaml

_PLACE = re.compile(r"\{(\w+)\}")
_reworded: ContextVar[Mapping[str, str] | None] = ContextVar("sentences", default=None)
_to_a_customer = ContextVar("to_a_customer", default=False)


@cache
def groups() -> Mapping[str, Mapping[str, str]]:
    """The English sentences, by the first line of the comment that they stand under."""
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    parts = re.split(r"(?m)^# (.+)(?:\n#.*)*", "".join(file.read_text(encoding="utf-8") for file in files))
    return {heading: yaml.safe_load(listed) for heading, listed in zip(parts[1::2], parts[2::2], strict=True)}


@cache
def english() -> Mapping[str, str]:
    return {key: text for group in groups().values() for key, text in group.items()}


@contextmanager
def of(options: Mapping[str, Any] | None, *, customer: bool | None = None) -> Iterator[None]:
    """Speak as the agent that has these options, and to whom we were speaking already unless `customer` says."""
    before = _reworded.set((options or {}).get("sentences"))
    listener = _to_a_customer.set(_to_a_customer.get() if customer is None else customer)
    try:
        yield
    finally:
        _reworded.reset(before)
        _to_a_customer.reset(listener)


def say(key: str, **values: object) -> str:
    return _filled(_wording(key), values)


def fixed(key: str, **values: object) -> str:
    """The English, for a constant or for what is stored and compared. `retold` rewords it when it is shown."""
    return _filled(english()[key], values)


def retold(text: str) -> str:
    """The agent's words for an English sentence that has no values. Any other text stays as it is."""
    return _wording(key) if (key := _keys().get(text)) else text


def either(items: Iterable[str]) -> str:
    return reduce(lambda first, last: say("value.or", first=first, last=last), items)


def is_worded(text: str, key: str) -> bool:
    """Whether a stored text is this sentence with one word for each value, in English or in the agent's words."""
    shapes = (r"\w+".join(map(re.escape, _PLACE.split(each)[::2])) for each in (english()[key], _wording(key)))
    return any(re.fullmatch(shape, text) for shape in shapes)


def places(text: str) -> list[str]:
    """The names of the values that a sentence holds."""
    return list(dict.fromkeys(_PLACE.findall(text)))


def _wording(key: str) -> str:
    if _to_a_customer.get() and f"{key}.customer" in english():
        key = f"{key}.customer"
    return (_reworded.get() or {}).get(key) or english()[key]


@cache
def _keys() -> Mapping[str, str]:
    return {text: key for key, text in english().items() if text and not _PLACE.search(text)}


def _filled(text: str, values: Mapping[str, object]) -> str:
    return _PLACE.sub(lambda place: str(values[place[1]]), text)
