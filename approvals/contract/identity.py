"""Which record a reply is, by the target's own id for it and not by how the caller spelt that id.

A record can go by several names, since two tools need not show the same id or call its kind the same. Two replies are
one record when they have a name in common.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from agentdesk.core.values import digest
from approvals.contract.kinds import Kinds, kinds_of, noun, possible_kinds, stem
from connectors.models import Tool
from connectors.names import hashed, hashed_record_type

_ID_FIELDS = ("id", "sysid", "uuid", "guid")
_OTHER_IDS = re.compile(r".*(id|number|no|ref|reference|key|code|sku|email|username|login|slug|iban|path)")
_KEY = re.compile(r"[gorsu]?id|pk|primarykey|key|identifier|ref|reference|number|no|slug|handle")
_TRAIT = re.compile(r"(full|display|user|first|last)?name|title|email(address)?|(date)?created(at|on|date|time)?")
_WRAPPERS = {"data", "result", "results", "record", "records", "item", "items", "rows", "value", "node", "response"}
_ENVELOPE = re.compile(
    r"message|errors?|meta|metadata|links|included|extensions|jsonrpc|requestid"
    r"|count|total|totalsize|done|hasmore|next|page|object|odata.*"
)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
# An id such as AC-1 or cus_9f3 says what it is the id of. A number does not: order 7 is not customer 7.
_PREFIXED = re.compile(r"(?!(?:id|no|nr|ref|rec)[^a-z])[a-z]{2,}(?:[-_][\w-]*\d[\w-]*|\d{3,}\w*)", re.IGNORECASE)
_DEEPEST = 4
AREA = "/"
"""The place in `within` that stands for the part of the system, such as sales or purchasing."""

Fields = dict[str, Any]
Claim = tuple[str, str, str]
"""A kind of record, a sort of id, and the id."""


@dataclass(frozen=True)
class Identity:
    keys: tuple[str, ...] = ()
    within: Mapping[str, list[str]] = field(default_factory=dict)
    """Where its number is counted, such as a shop. Records that share no name for a place always differ."""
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
    shown = _read(body, kinds, asked)
    whole = shown if unshaped is None or unshaped is body else _read(unshaped, kinds, asked)
    fields, claims = max(whole, shown, key=lambda read: (any(sort == "id" for _, sort, _ in read[1]), bool(read[1])))
    is_unnamed = not claims
    if not _own_id(fields) and not any(
        sort == "id" and kind in (kinds.own or kinds.owners) for kind, sort, _ in claims
    ):
        # A shaped reply is all that is stored, so the keys that it leads to must be among those of the whole one.
        for reply in (body,) if whole is shown else (unshaped, body):
            inner, guesses = _guess(reply, kinds, asked)
            fields, claims = fields if claims else inner, [*claims, *guesses]
    spelling, own_tool = _spelling(fields, claims, kinds), f"tool {hashed(tool)}"
    if claims and (kinds.part or shown[0] != fields or not claims[0][0]):
        # What this tool returns under one id is one record, even where its kind cannot be told.
        claims.append((own_tool, "id", (shown[1] or claims)[0][2]))
    if is_unnamed and asked and _plain(kinds.argument).endswith("id"):
        every = kinds.own | kinds.owners
        claims += [(kind, "id", asked) for kind in sorted(every & {noun(kinds.argument)} or every)]
    is_counted_within = claims and not _says_its_kind(claims[0][2])
    if is_counted_within and kinds.is_open_ended and {kind for kind, _, _ in claims} <= {*kinds.own, "", own_tool}:
        claims += [(kind, *claim[1:]) for kind in sorted(possible_kinds(tool, kinds)) for claim in claims]
    keys = [
        digest([hashed(tool.connector), *([value] if _says_its_kind(value) else [kind, sort, value])])
        for kind, sort, value in claims
        if kind or _says_its_kind(value)
    ]
    within = _within(tool, kinds, arguments, fields, claims) if is_counted_within else {}
    if is_counted_within and (traits := _traits(fields)):
        # Two replies with one id, the same fields and the same name are one record, whatever their paths call it.
        keys.append(digest([hashed(tool.connector), claims[0][2], sorted(fields), traits]))
    return Identity(tuple(dict.fromkeys(keys)), within, kinds.argument, _like(arguments.get(kinds.argument), spelling))


def _read(
    body: Any, kinds: Kinds, asked: str, wrappers: frozenset[str] = frozenset(), depth: int = 0
) -> tuple[Fields, list[Claim]]:
    """The record's fields by their plain names, from inside any wrappers, and the ids among them."""
    if isinstance(body, list) and len(body) == 1 and not kinds.part:
        body = body[0]
    fields = _fields(body)
    claims = list(_claims(fields, kinds, wrappers, asked))
    # An envelope may have an id too, which is the request's.
    is_envelope = "jsonrpc" in fields or any(_says_ok(name, value) for name, value in fields.items())
    if depth < _DEEPEST and (is_envelope or not claims) and (name := _wrapper_in(fields, kinds)):
        named = {stem(name)} if name not in _WRAPPERS and noun(name) else set()
        if (inner := _read(fields[name], kinds, asked, wrappers | named, depth + 1))[1]:
            return inner
    return fields, claims


def _wrapper_in(fields: Fields, kinds: Kinds) -> str:
    """The field that holds the record. Beside other data, such as an order's `items`, only a telling name does."""
    content = [name for name, value in fields.items() if not _ENVELOPE.fullmatch(name) and not _says_ok(name, value)]
    if len(content) == 1:
        return content[0]
    named = (name for name in content if stem(name) in kinds.own | kinds.owners)
    plain = (name for name in content if name in _WRAPPERS and isinstance(fields[name], dict))
    return next(chain(named, plain), "")


def _claims(fields: Fields, kinds: Kinds, wrappers: frozenset[str], asked: str) -> Iterator[Claim]:
    own = kinds.own | wrappers | _declared(fields)
    own_id = _own_id(fields)
    is_as_asked = is_like(own_id, asked)
    if kinds.part and not is_as_asked and not wrappers:
        own |= {kinds.part}
    for kind in sorted(own):
        if found := own_id or _id_for(fields, kind, asked):
            yield kind, "id", found
    for kind in sorted(kinds.owners - own):
        if found := _id_for(fields, kind, asked) or (own_id if is_as_asked or not own else ""):
            yield kind, "id", found
    if own_id and not own and not kinds.owners:
        yield "", "id", own_id
    # Its other ids, for the sake of a tool that shows only one of those.
    for name, value in fields.items():
        if (found := _text(value)) and found != own_id and _OTHER_IDS.fullmatch(name):
            is_asked_by = not own_id and (name == _plain(kinds.argument) or is_like(found, asked))
            for kind in sorted(own | kinds.owners) or [""]:
                is_its_number = name.endswith("number") and stem(name.removesuffix("number")) == kind
                if name in _ID_FIELDS or is_asked_by or (is_its_number and _is_unmasked(found)):
                    yield kind, "number" if name.endswith("number") else name, found


def _guess(body: Any, kinds: Kinds, asked: str, depth: int = 0) -> tuple[Fields, list[Claim]]:
    """For a reply with no `id`: each field that is named like a key, and each that echoes what was asked for."""
    if isinstance(body, list) and len(body) == 1 and not kinds.part:
        body = body[0]
    fields = _fields(body)
    wrapped = fields.get(_wrapper_in(fields, kinds))
    if depth < _DEEPEST and isinstance(wrapped, dict | list) and (inner := _guess(wrapped, kinds, asked, depth + 1))[1]:
        return inner
    every = kinds.own | kinds.owners
    texts = {name: text for name, value in fields.items() if (text := _text(value)) and not _says_ok(name, value)}
    keys = [name for name in texts if _is_key(name, kinds.own or every)]
    is_spelt_out = any(is_like(text, asked) for text in texts.values())
    echoes = [
        name for name, text in texts.items() if _echoes(text, asked) or (not is_spelt_out and _echoes(asked, text))
    ]
    # In `/orders?customer=7`, the echo is the customer's id and not the order's.
    echoes = [name for name in echoes if not kinds.own or not name.startswith(tuple(kinds.owners))]
    claims = []
    for name in dict.fromkeys([*keys, *sorted(echoes, key=lambda name: not isinstance(fields[name], str))]):
        of = {kinds.part} if kinds.part and name not in echoes else kinds.own or every or {""}
        claims += [(kind, "number" if name.endswith(("number", "no")) else "id", texts[name]) for kind in sorted(of)]
    return fields, claims


def _is_key(name: str, kinds: frozenset[str]) -> bool:
    """As `pk` and `fuelcard_key` are of a fuel card. `owner_key` is another record's."""
    cuts = (cut for cut in range(len(name)) if not cut or stem(name[:cut]) in kinds)
    return any(_KEY.fullmatch(name[cut:]) or (cut and _OTHER_IDS.fullmatch(name[cut:])) for cut in cuts)


def _echoes(text: str, asked: str) -> bool:
    """Whether the text is what was asked for, perhaps with letters around its number, as FC-7 is for 007."""
    first, second = (re.findall(r"0*(\d+)", each) for each in (text, asked))
    return is_like(text, asked) or (bool(first) and first == second and _loosely(asked) in _loosely(text))


def _traits(fields: Fields) -> dict[str, str]:
    """What tells a record from another of its number, and seldom changes."""
    return {name: text for name, value in fields.items() if _TRAIT.fullmatch(name) and (text := _text(value))}


def _spelling(fields: Fields, claims: list[Claim], kinds: Kinds) -> str:
    """An argument such as `number` is respelt by the reply's field of that name, and any other by the record's id."""
    name = _plain(kinds.argument)
    echo = _text(fields.get(name)) if _OTHER_IDS.fullmatch(name) and not name.endswith("id") else ""
    ids = sorted(claims, key=lambda claim: claim[0] not in kinds.owners)
    return echo or (ids[0][2] if ids else "")


def _declared(fields: Fields) -> set[str]:
    """The kind that a reply gives itself. A plain `type` is as often "savings" or "standard", so it is not taken."""
    attributes = fields.get("attributes")
    typed = [fields.get("type"), attributes.get("type")] if isinstance(attributes, dict) else []
    names = [fields.get("object"), fields.get("typename"), fields.get("resourcetype"), *typed]
    return {noun(name) for name in names if isinstance(name, str) and len(name) < 100} - {""}


def _within(
    tool: Tool, kinds: Kinds, arguments: Mapping[str, Any], fields: Fields, claims: list[Claim]
) -> dict[str, list[str]]:
    found = {"": [hashed_record_type(tool)]} if tool.record_type else {}
    if kinds.area:
        # Two areas may show one record, which then has a trait or a second id in common.
        signs = [*_traits(fields).values(), *(value for _, _, value in claims if value != claims[0][2])]
        found[AREA] = [kinds.area, *sorted({digest(sign) for sign in signs})]
    for name in kinds.containers:
        place = noun(name) or name
        asked = _text(arguments.get(name))
        found[place] = [digest(_loosely(_id_for(fields, place, asked) or asked))]
    return found


def _id_for(fields: Fields, kind: str, asked: str) -> str:
    """The id in a field such as `account_id`. One called just `account`, or `stock`, may hold a name or an amount."""
    names = [name for name in fields if stem(re.sub(r"(uu|gu)?id$", "", name)) == kind]
    for name in sorted(names, key=lambda name: (not name.endswith("id"), len(name))):
        text = _text(fields[name])
        is_id = name.endswith("id") or is_like(text, asked) or _says_its_kind(text)
        if found := (text if is_id else "") or _own_id(_fields(fields[name])):
            return found
    return ""


def _own_id(fields: Fields) -> str:
    return next((found for name in _ID_FIELDS if (found := _text(fields.get(name)))), "")


def _fields(value: Any) -> Fields:
    return {_plain(name): item for name, item in value.items()} if isinstance(value, dict) else {}


def _says_ok(name: str, value: Any) -> bool:
    return name in ("ok", "success", "status", "code") and str(value).lower() in ("true", "200", "ok", "success")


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


def is_like(text: str, asked: str) -> bool:
    return bool(text) and _loosely(text) == _loosely(asked)


def _says_its_kind(text: str) -> bool:
    return bool(_UUID.fullmatch(text) or _PREFIXED.fullmatch(text))


def _is_unmasked(number: str) -> bool:
    return bool(re.fullmatch(r"[\w -]*\d[\w -]*", number)) and "xxx" not in number.lower()
