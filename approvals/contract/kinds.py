"""The kind of record that a read returns, told from its definition: `/v2/accounts/{id}` and `get_account` agree."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from connectors.models import Risk, Tool
from connectors.names import hashed, hashed_record_type
from connectors.specs.calls import PLACEHOLDER

_WORD = re.compile(r"[A-Z]+\d*(?![^\W\d_A-Z])|[^\W_][^\W_A-Z]*")
_FILLER = re.compile(
    r"get|read|fetch|load|find|show|retrieve|describe|lookup|look|up|resolve|search|query|list|check|one|a|an|the|my"
    r"|public|api|rest|graphql|odata|json|xml|php|tbl|vw|beta|latest|v|v?\d+"
    r"|id|uuid|guid|number|no|ref|reference|key|email"
)
_VIEW = re.compile(r"balances?|summary|summaries|details?|info|status|state|overview|profile|view|data|snapshot|full")
_LINKS = {"by", "for", "of", "with", "from"}
_ANYTHING = {"", "record", "resourc", "object", "entiti"}
_VAGUE = {*_ANYTHING, "item", "target", "cod", "nam", "valu", "q"}
# These say who is asking, or by which way in, and not which records are meant.
_ENTRANCE = re.compile(
    r"admin\w*|internal|external|private|secure|staff|back|office|backoffice|backend|manage|management|console|portal"
    r"|partners?|me|self|app|web|mobile|services?|core|main|dbo|legacy|old|new|current|alpha|preview|stable|v\d\w*"
)
_IDENTIFIER = re.compile(r"id|uuid|guid|number|no|ref|reference|key|code|email")
_CONTAINER = re.compile(r"id|type|kind|table|entity|model|collection|s?object|doctype")
_TABLE = re.compile(r"\bfrom\s+(?:\"?(\w+)\"?\.)?\"?(\w+)", re.IGNORECASE)
_INNERMOST = re.compile(r"\([^()]*\)")


@dataclass(frozen=True)
class Kinds:
    own: frozenset[str]
    """The names of what it returns."""
    owners: frozenset[str]
    """The names of what it is asked for by, or returns a view or a part of."""
    part: str
    """What follows the id in a path such as `/orders/{id}/payment`."""
    argument: str
    """The argument that says which record."""
    containers: tuple[str, ...]
    """The arguments that say where to look for it, such as `shop` in `/shops/{shop}/orders/{id}`."""
    area: str
    """The part of the system that numbers it, such as `sales` in `/sales/invoices/{id}`."""
    is_open_ended: bool
    """Whether it could return any kind of record, as `/lookup/{id}` could."""


def kinds_of(tool: Tool, arguments: Mapping[str, Any]) -> Kinds:
    path = str(tool.call.get("path", "")).partition("?")[0]
    *head, tail = PLACEHOLDER.split(path)
    in_path = head[1::2]
    required = [name for name in tool.parameters.get("required", []) if name in arguments and name not in in_path]
    part, tail_is_view = _last_noun(tail)
    # In `/shops/{shop}/orders?number=7` the path only leads to the place where the record is looked up.
    is_lookup = (part and required) or (tail_is_view and any(_last_word(name) == "id" for name in required))
    if in_path and not is_lookup:
        argument, place = in_path[-1], head[-2]
    else:
        place, part, tail_is_view = tail or _source(tool), "", False
        argument = _naming(required or [name for name in arguments if name not in in_path], _last_noun(place)[0])

    named = [_last_noun(place), *([] if part else [_noun(hashed(tool), hashed(tool.connector))])]
    views = {kind for kind, is_view in named if is_view or part or tail_is_view}
    own = {kind for kind, _ in named} - views
    if not named[0][0] and not tail_is_view:
        own.add(stem(_last_word(place)) if _VIEW.fullmatch(_last_word(place)) else "")  # As in `/balances/{id}`.
    if tool.record_type:
        own.add(noun(hashed_record_type(tool)))
    owners = views | ({noun(argument)} - _VAGUE)
    others = [*in_path, *(name for name in required if _CONTAINER.fullmatch(_last_word(name)))]
    containers = tuple(name for name in others if name != argument)
    is_told = named[0][0] not in _ANYTHING or named[0][1] or tool.record_type or containers or owners - {""}
    area = "" if tool.record_type else _area(path or place, named[0][0])
    return Kinds(frozenset(own - {""}), frozenset(owners - own - {""}), part, argument, containers, area, not is_told)


def possible_kinds(tool: Tool, kinds: Kinds) -> frozenset[str]:
    """What an open-ended read may have returned: any kind that its connector reads, unless its name says which."""
    if tool.connector_id is None:
        return frozenset()
    reads = type(tool).objects.filter(connector_id=tool.connector_id, risk=Risk.READ).select_related("connector")
    others = [kinds_of(read, dict.fromkeys(read.parameters.get("required", []))) for read in reads]
    known = frozenset(kind for other in others if not other.is_open_ended for kind in other.own | other.owners)
    return frozenset() if known & kinds.own else known


def noun(name: str) -> str:
    """One spelling for `purchase_orders`, `PurchaseOrder` and `purchase-order-id`. It is "" for `id` or `data`."""
    return _noun(name)[0]


def stem(word: str) -> str:
    """Not a real word, but the same for a singular and its plural."""
    return re.sub(r"y$", "i", re.sub(r"people$", "person", word).rstrip("se") or word)


@lru_cache(maxsize=4096)
def _noun(name: str, vendor: str = "") -> tuple[str, bool]:
    """The kind that a name speaks of, and whether it speaks only of a view of one, as `account_balance` does."""
    words = _words(name)
    words = words[: next((index for index, word in enumerate(words) if word in _LINKS), None)]
    plain = [word for word in words if not _FILLER.fullmatch(word) and word not in _words(vendor)]
    nouns = [word for word in plain if not _VIEW.fullmatch(word)]
    return stem("".join(nouns)), nouns != plain


def _last_noun(path: str) -> tuple[str, bool]:
    is_view = False
    for segment in reversed(path.split("/")):
        kind, says_view = _noun(segment)
        is_view = is_view or says_view
        if kind:
            return kind, is_view
    return "", is_view


def _area(path: str, kind: str) -> str:
    """The nearest noun before the kind's. The one in `/shops/{shop}` belongs to a container, which is counted apart."""
    segments = path.split("/")
    nouns = [noun(PLACEHOLDER.sub("", segment)) for segment in segments]
    for index in reversed(range(nouns.index(kind) if kind and kind in nouns else 0)):
        is_entrance = all(_ENTRANCE.fullmatch(word) or _FILLER.fullmatch(word) for word in _words(segments[index]))
        if nouns[index] and not is_entrance and not PLACEHOLDER.search(segments[index] + segments[index + 1]):
            return nouns[index]
    return ""


def _source(tool: Tool) -> str:
    """What stands for the path in a connector that has none: a table, or the name of a function or a remote tool."""
    statement, nested = str(tool.call.get("statement", "")), 1
    while nested:
        statement, nested = _INNERMOST.subn(" ", statement)
    table = _TABLE.search(statement)
    return "/".join(table.groups("")) if table else str(tool.call.get("tool") or tool.call.get("function") or "")


def _naming(names: Iterable[str], kind: str) -> str:
    def likeliness(name: str) -> tuple[bool, bool]:
        return noun(name) in (kind, ""), bool(_IDENTIFIER.fullmatch(_last_word(name)))

    return max(reversed(list(names)), key=likeliness, default="")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _last_word(name: str) -> str:
    return "".join(_words(name)[-1:])
