"""Names that people would take for one another. Those that exist stay, and no new one is added."""

import unicodedata
from collections.abc import Iterable

from agentdesk.core.errors import InvalidInput


class Twins:
    def __init__(self, noun: str, names: Iterable[str]) -> None:
        self.noun, self._names = noun, {folded(name): name for name in names}

    def of(self, name: str) -> str:
        """A name that is there already and looks like this one, or ""."""
        return self._names.get(folded(name), "")

    def add(self, name: str, *, field: str = "name") -> None:
        if twin := self.of(name):
            likeness = "" if twin == name else ", which differs only in letter case, spacing or the form of a character"
            message = f"There is {'an' if self.noun[0] == 'a' else 'a'} {self.noun} {twin} already{likeness}."
            raise InvalidInput(message, fields={field: message})
        self._names[folded(name)] = name


def folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())
