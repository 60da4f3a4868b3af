"""Which record a reply is, by the target's own id for it and not by how the caller spelt that id.

A record can go by several names, since two tools need not show the same id or call its kind the same. Two replies are
one record when they have a name in common.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from agentdesk.core.values import digest
from approvals.contract.kinds import Kinds, kinds_of, noun, stem
from connectors.models import Tool

_ID_FIELDS = ("id", "sysid", "uuid", "guid")
_OTHER_IDS = re.compile(r".*(id|number|no|ref|reference|key|code|sku|email|username|login|slug|iban|path)")
_WRAPPERS = {"data", "result", "results", "record", "records", "item", "items", "rows", "value", "node", "response"}
_ENVELOPE = re.compile(
    r"ok|success|status|code|message|errors?|meta|metadata|links|included|extensions|jsonrpc|requestid"
    r"|count|total|totalsize|done|hasmore|next|page|object|odata.*"
)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
# An id such as AC-1 or cus_9f3 says what it is the id of. A number does not: order 7 is not customer 7.
_PREFIXED = re.compile(r"(?!(?:id|no|nr|ref|rec)[^a-z])[a-z]{2,}(?:[-_][\w-]*\d[\w-]*|\d{3,}\w*)", re.IGNORECASE)
_DEEPEST = 4

Fields = dict[str, Any]
Claim = tuple[str, str, str]
"""A kind of record, a sort of id, and the id."""


@dataclass(frozen=True)
class Identity:
    keys: tuple[str, ...] = ()
    within: Mapping[str, str] = field(default_factory=dict)
    """Where its number is counted, such as a shop. Records that disagree on this differ, whatever their keys."""
    argument: str = ""
    """The read's argument that named it."""
    spelling: Any = None
    """That argument as the target spells it, or None if the target did not say."""

    def stored(self) -> dict[str, Any]:
        return {"keys": list(self.keys), "within": dict(self.within)}


def identify(tool: Tool, arguments: Mapping[str, Any], body: Any, unshaped: Any = None) -> Identity:
    """`body` is the reply after `select`, `map` and `keep`, which may have dropped the id that `unshaped` has."""
    kinds = kinds_of(tool, arguments)
    asked = _text(arguments.get(kinds.argument))
    shown, wrappers = _record_in(body, kinds)
    fields, more = _record_in(unshaped, kinds) if unshaped is not None else (shown, wrappers)
    claims = list(_claims(fields, kinds, more, asked)) or list(_claims(fields := shown, kinds, wrappers, asked))
    spelling = _text(fields.get(_plain(kinds.argument))) or (claims[0][2] if claims else "")
    if claims and (kinds.part or shown != fields or not claims[0][0]):
        # What this tool returns under one id is one record, even where its kind cannot be told.
        claims.append((f"tool {tool.name}", "id", _id_of(shown, _ID_FIELDS) or claims[0][2]))
    if not claims and asked and _plain(kinds.argument).endswith("id"):
        claims = [(kind, "id", asked) for kind in sorted(kinds.own | kinds.owners)]
    keys = [
        digest([tool.connector.name, *([value] if _says_its_kind(value) else [kind, sort, value])])
        for kind, sort, value in claims
        if kind or _says_its_kind(value)
    ]
    is_counted_within = claims and not _says_its_kind(claims[0][2])
    within = _within(tool, kinds, arguments, fields) if is_counted_within else {}
    return Identity(tuple(dict.fromkeys(keys)), within, kinds.argument, _like(arguments.get(kinds.argument), spelling))


def _claims(fields: Fields, kinds: Kinds, wrappers: set[str], asked: str) -> Iterator[Claim]:
    own = kinds.own | wrappers | _declared(fields)
    own_id = _id_of(fields, _ID_FIELDS)
    is_as_asked = bool(own_id) and _loosely(own_id) == _loosely(asked)
    if kinds.part and not is_as_asked and not wrappers:
        own |= {kinds.part}
    for kind in sorted(own):
        if found := own_id or _id_for(fields, kind):
            yield kind, "id", found
    for kind in sorted(kinds.owners - own):
        if found := _id_for(fields, kind) or (own_id if is_as_asked or not own else ""):
            yield kind, "id", found
    if own_id and not own and not kinds.owners:
        yield "", "id", own_id
    # Its other ids, for the sake of a tool that shows only one of those.
    for name, value in fields.items():
        if (found := _text(value)) and found != own_id and _OTHER_IDS.fullmatch(name):
            for kind in sorted(own | kinds.owners) or [""]:
                if name in _ID_FIELDS or (not own_id and name == _plain(kinds.argument) and not name.endswith("id")):
                    yield kind, "number" if name.endswith("number") else name, found
                elif name.endswith("number") and stem(name.removesuffix("number")) == kind and _is_unmasked(found):
                    yield kind, "number", found


def _record_in(body: Any, kinds: Kinds) -> tuple[Fields, set[str]]:
    """The record's fields by their plain names, and the kinds that the wrappers around it name."""
    wrappers: set[str] = set()
    fields: Fields = {}
    for _ in range(_DEEPEST):
        if isinstance(body, list) and len(body) == 1 and not kinds.part:
            body = body[0]
        fields = {_plain(name): value for name, value in body.items()} if isinstance(body, dict) else {}
        inner = [name for name, value in fields.items() if isinstance(value, dict | list)]
        inner = [name for name in inner if not _ENVELOPE.fullmatch(name)]
        is_bare = len(inner) == 1 and all(name in inner or _ENVELOPE.fullmatch(name) for name in fields)
        likely = [name for name in inner if name in _WRAPPERS or stem(name) in kinds.own | kinds.owners]
        has_id = _id_of(fields, _ID_FIELDS) or any(_text(fields.get(name)) for name in _named_ids(fields, kinds))
        if not is_bare and (not likely or (has_id and "jsonrpc" not in fields)):
            break
        name = (inner if is_bare else likely)[0]
        wrappers |= {stem(name)} if name not in _WRAPPERS and noun(name) else set()
        body = fields[name]
    return fields, wrappers


def _declared(fields: Fields) -> set[str]:
    """The kind that a reply gives itself. A plain `type` is as often "savings" or "standard", so it is not taken."""
    attributes = fields.get("attributes")
    typed = [fields.get("type"), attributes.get("type")] if isinstance(attributes, dict) else []
    names = [fields.get("object"), fields.get("typename"), fields.get("resourcetype"), *typed]
    return {noun(name) for name in names if isinstance(name, str) and len(name) < 100} - {""}


def _within(tool: Tool, kinds: Kinds, arguments: Mapping[str, Any], fields: Fields) -> dict[str, str]:
    found = {"": tool.record_type} if tool.record_type else {}
    for name in kinds.containers:
        place = noun(name) or name
        found[place] = digest(_loosely(_id_for(fields, place) or _text(arguments.get(name))))
    return found


def _named_ids(fields: Fields, kinds: Kinds) -> list[str]:
    return [name for name in fields if name.endswith("id") and _kind_in(name) in kinds.own | kinds.owners]


def _id_for(fields: Fields, kind: str) -> str:
    """The id in a field such as `account_id`, or else in one called `account`."""
    names = [name for name in fields if _kind_in(name) == kind]
    for name in sorted(names, key=lambda name: (not name.endswith("id"), len(name))):
        value = fields[name]
        inner = {_plain(key): item for key, item in value.items()} if isinstance(value, dict) else {}
        if found := _text(value) or _id_of(inner, _ID_FIELDS):
            return found
    return ""


def _kind_in(name: str) -> str:
    return stem(re.sub(r"(uu|gu)?id$", "", name))


def _id_of(fields: Fields, names: tuple[str, ...]) -> str:
    return next((found for name in names if (found := _text(fields.get(name)))), "")


def _text(value: Any) -> str:
    """An id in one spelling, so that 7, 7.0 and "7" agree. It is "" for what cannot be an id."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    return str(value).lower() if _UUID.fullmatch(str(value)) else str(value)


def _like(asked: Any, spelling: str) -> Any:
    """The target's spelling in the type of the argument, so that expressions over the argument still work."""
    if isinstance(asked, str):
        return spelling or None
    return int(spelling) if type(asked) is int and re.fullmatch(r"\d{1,30}", spelling) else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _loosely(text: str) -> str:
    return _plain(re.sub(r"(?<!\d)0+(?=\d)", "", text))


def _says_its_kind(text: str) -> bool:
    return bool(_UUID.fullmatch(text) or _PREFIXED.fullmatch(text))


def _is_unmasked(number: str) -> bool:
    return bool(re.fullmatch(r"[\w -]*\d[\w -]*", number)) and "xxx" not in number.lower()
