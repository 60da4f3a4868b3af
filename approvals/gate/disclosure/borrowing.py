"""Which of the things that a planner had read an argument takes its words from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.functional import cached_property

from approvals.gate.disclosure.words import (
    Words,
    decodings,
    looks_like_an_id,
    opaque_pieces,
    secrets_in,
    telling,
    words_of,
)
from approvals.text.basis import Basis
from approvals.text.masking import leaves

# Words from nowhere: so many reword a request, and more may be a paraphrase or a translation of anything.
MOST_NEW_WORDS = 5
MOST_NEW_WORDS_ALONE = 3
MOST_NEW_WORDS_IN_A_RUN = 12
_WORDS_THAT_QUOTE = 4
_MOST_NUMBERS = 8
_LONGEST_ID = 200
_FREE_TEXT = re.compile(
    r"(?:^|_)(?:q|query|search|terms?|keywords?|filter|jql|prompt|question|body|comment|content|description|message"
    r"|notes?|reason|subject|summary|text|title|phrase|queries|tags?)$"
)
_ID_FIELD = re.compile(r"(?:^|_)(?i:id|sku)$|[a-z]Id$")
_REFERENCE = re.compile(r"#?[A-Za-z]{1,5}[-_]?\d{1,8}(?:[-/]\d{1,8})*|#\d{1,8}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:?\d\d)?)?")


@dataclass(frozen=True)
class Given:
    """A passage, a document, an attachment or a system's reply."""

    value: Any
    basis: Basis = field(default_factory=Basis)
    tool: str = ""
    """The tool that replied, if it is a reply."""
    sent: Mapping[str, Any] = field(default_factory=dict)
    """What that tool was called with."""

    @cached_property
    def fields(self) -> list[str]:
        return [str(leaf) for leaf in leaves(self.value) if leaf is not None]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.fields)

    @cached_property
    def words(self) -> Words:
        return words_of(self.text)

    @cached_property
    def ids(self) -> set[str]:
        return set(_ids_in(self.value))


def _ids_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _ids_in(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _ids_in(item, name)
    elif _ID_FIELD.search(name):
        yield str(value)


@dataclass(frozen=True)
class Borrowed:
    found_in: Sequence[Given] = ()
    is_unexplained: bool = False
    """It is from nowhere that can be shown, so it may be any of what was read, in disguise."""


def texts_in(name: str, value: Any, schema: Any) -> Iterator[tuple[str, bool]]:
    """Each text that a writer was free to word, and whether its field is meant for prose."""
    schema = schema if isinstance(schema, Mapping) else {}
    if "enum" in schema or "const" in schema or value == schema.get("default"):
        return
    if isinstance(value, Mapping):
        listed = schema.get("properties", {})
        for key, item in value.items():
            yield from [] if key in listed else [(key, True)]
            yield from texts_in(key, item, listed.get(key))
    elif isinstance(value, list):
        for item in value:
            is_spelling = type(item) is int and len(value) > _MOST_NUMBERS  # Such as the codes of letters.
            yield from texts_in(name, str(item) if is_spelling else item, schema.get("items"))
    elif isinstance(value, str) and value.strip() and not _MOMENT.fullmatch(value):
        plain_name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        yield value.strip(), bool(_FREE_TEXT.search(plain_name)) and "pattern" not in schema


def _pieces(text: str) -> list[str]:
    return [piece for piece in re.split(r"[\s,;\"'()]+", text) if piece not in ("", "OR", "AND")]


def _is_written_in(text: str, piece: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(piece.removeprefix('#'))}(?!\w)", text, re.IGNORECASE))


class Comparison:
    """`free` is text that may go where the call goes. `protected` is all else that the writer had read."""

    def __init__(self, free: Sequence[str], protected: Sequence[Given]) -> None:
        self.free, self.protected = words_of("\n".join(free)), protected

    def borrowed(self, texts: Sequence[tuple[str, bool]], *, new_elsewhere: frozenset[str]) -> Borrowed:
        """`new_elsewhere` are the new words of other arguments and calls, over which a text may have been split."""
        if not self.protected or not (text := self._without_ids(texts)):
            return Borrowed()
        words = words_of(text)
        added, phrases = telling(words.terms) - self.free.terms, words.phrases - self.free.phrases
        phrases = frozenset(each for each in phrases if not self.free.terms.issuperset(each))
        found = [each for each in self.protected if added & each.words.terms or phrases & each.words.phrases]
        if found := found or self._listed(texts) or self._disguised(text, added):
            return Borrowed(found)
        new = self.new_words(texts)
        most = MOST_NEW_WORDS if telling(words.terms) & self.free.terms else MOST_NEW_WORDS_ALONE
        is_opaque = any(not self._is_free(piece) for piece in opaque_pieces(text))
        is_much = len(new) > most or (bool(new) and len(new | new_elsewhere) > MOST_NEW_WORDS_IN_A_RUN)
        return Borrowed(is_unexplained=is_opaque or is_much)

    def quoted(self, texts: Sequence[tuple[str, bool]]) -> list[Given]:
        """Those that it shares too much with for that to be chance."""
        words = words_of(self._without_ids(texts))
        added = telling(words.terms) - self.free.terms
        phrases = {each for each in words.phrases if len(added.intersection(each)) > 1}
        return [
            each
            for each in self.protected
            if phrases & each.words.phrases or len(added & each.words.terms) >= _WORDS_THAT_QUOTE
        ]

    def named(self, texts: Sequence[tuple[str, bool]]) -> list[Given]:
        """The documents whose names, code words or figures it has, where no system's reply has them too."""
        text = self._without_ids(texts)
        known = self.free.terms.union(*(each.words.terms for each in self.protected if each.tool))
        return [each for each in self.protected if not each.tool and secrets_in(text, each.text) - known]

    def _listed(self, texts: Sequence[tuple[str, bool]]) -> list[Given]:
        """Those whose ids or figures make up a free text. One such as ORD-1 or 48 is too short to show as a word."""
        pieces = [piece for text, is_prose in texts if is_prose for piece in _pieces(text)]
        if not all(map(looks_like_an_id, pieces)):
            return []
        foreign = [piece for piece in pieces if not self._is_own(piece)]
        return [each for each in self.protected if any(_is_written_in(each.text, piece) for piece in foreign)]

    def new_words(self, texts: Sequence[tuple[str, bool]]) -> frozenset[str]:
        found = words_of(self._without_ids(texts)).terms - self.free.terms
        short = frozenset(term for term in found if len(term) <= 2)
        return frozenset(term for term in telling(found) | short if not self._is_free(term))

    def _is_free(self, piece: str) -> bool:
        """Such as a telephone number that has lost its spaces."""
        letters = words_of(piece).letters
        return len(letters) > 5 and letters in self.free.letters

    def _disguised(self, text: str, added: frozenset[str]) -> list[Given]:
        decoded = telling(words_of(" ".join(decodings(text))).terms) - self.free.terms
        hidden = {term for term in decoded if len(term) > 4}
        run_together = [term for term in added if len(term) > 9]
        return [
            each
            for each in self.protected
            if hidden & each.words.terms or any(term in each.words.letters for term in run_together)
        ]

    def _without_ids(self, texts: Sequence[tuple[str, bool]]) -> str:
        kept = []
        for text, is_prose in texts:
            pieces = _pieces(text)
            if is_prose and len({each for each in pieces if looks_like_an_id(each) and not self._is_own(each)}) > 1:
                kept.append(text)  # A lookup needs one id. Several are a list of what was read.
            elif (
                not all(self._is_id(piece, is_prose) for piece in pieces) or re.search(r"\d,\d{3}", text) or not pieces
            ):
                kept.append(re.sub(r"[\w#@.+-]*\w", lambda piece: self._unless_a_records_id(piece[0]), text))
            elif len(pieces) > 1 and not any(map(looks_like_an_id, pieces)):
                kept.append(text)
        return "\n".join(kept)

    def _unless_a_records_id(self, piece: str) -> str:
        is_code = looks_like_an_id(piece) and not piece.isdecimal()
        is_field = is_code and any(each.tool and piece in each.fields for each in self.protected)
        return "" if is_field and self._is_searchable(piece, is_field) else piece

    def _is_id(self, piece: str, is_prose: bool) -> bool:
        if len(piece) > _LONGEST_ID:
            return False
        is_field = any(each.tool and piece in each.fields for each in self.protected)
        if is_prose:
            return self._is_searchable(piece, is_field)
        if looks_like_an_id(piece):
            return self._is_written(piece) or self._is_respelt(piece)
        return is_field or (bool(re.search(r"\d|\w[-_./:]\w", piece)) and self._is_written(piece))

    def _is_searchable(self, piece: str, is_field: bool) -> bool:
        """Free text takes anything, so only what plainly names a record is an id there. 91450 may be a salary."""
        if is_field and re.search(r"[\d@]", piece):
            return bool(re.search(r"[A-Za-z]", piece)) or any(piece in each.ids for each in self.protected)
        return bool(_REFERENCE.fullmatch(piece)) and self._is_written(piece)

    def _is_own(self, piece: str) -> bool:
        return words_of(piece).terms <= self.free.terms

    def _is_written(self, piece: str) -> bool:
        return any(_is_written_in(each.text, piece) for each in self.protected)

    def _is_respelt(self, piece: str) -> bool:
        """ORD-1042 for "order 1042". So short a code has room for nothing else."""
        return bool(re.fullmatch(r"#?[A-Za-z]{1,4}[-_]?\d{1,7}", piece))
