"""What a builder holds, and the comparisons that it knows."""

from dataclasses import dataclass
from typing import Literal

from agentdesk.core.specs import Spec

Kind = Literal["text", "number", "money", "time", "flag", "list", "unknown"]


class Type(Spec):
    """How a typed value is read, and how it is written in an expression."""

    kind: Kind = "text"
    whole: bool = False
    """A number, or each item of a list, is a whole number."""
    currency: str = ""
    """Of an amount. It is empty where each call brings its own."""
    minor: bool = False
    """An amount counts its currency's smallest unit."""
    quoted: bool = False
    """An amount is sent as text."""


class Earlier(Spec):
    """A count of earlier actions."""

    counts: Literal["done", "requested"] = "done"
    tool: str = ""
    scope: Literal["record", "user", "conversation"] = "record"
    window: str = ""


class Term(Spec):
    """A field, a count or a typed value."""

    minus: bool = False
    field: str = ""
    earlier: Earlier | None = None
    text: str = ""

    @property
    def is_typed(self) -> bool:
        return not (self.field or self.earlier)


class Value(Spec):
    """Terms that are added up, or texts that follow each other."""

    type: Type
    terms: list[Term]


class Row(Spec):
    type: Type
    left: list[Term]
    comparison: str
    right: list[Term] = []
    missing: Literal["", "no", "yes"] = ""
    """Whether it holds when one of its fields is missing. Left empty, the expression fails, which denies the call."""


class Code(Spec):
    code: str


class Group(Spec):
    join: Literal["all", "any"]
    rows: list["Row | Group | Code"]


@dataclass(frozen=True)
class Comparison:
    words: str
    kinds: tuple[Kind, ...]
    template: str
    """`L` and `R` stand for the two sides, and `P` for the left one as the arguments of `given()`."""
    takes: Literal["", "same", "several", "item", "list", "days"] = "same"
    is_offered: bool = True
    """The others are only read, since an offered one says the same."""


_AMOUNTS: tuple[Kind, ...] = ("number", "money")
_ANY: tuple[Kind, ...] = ("text", "number", "money", "time", "flag", "list")
COMPARISONS = {
    "over": Comparison("is over", _AMOUNTS, "L > R"),
    "at_least": Comparison("is at least", _AMOUNTS, "L >= R"),
    "under": Comparison("is under", _AMOUNTS, "L < R"),
    "at_most": Comparison("is at most", _AMOUNTS, "L <= R"),
    "is": Comparison("is", ("text", *_AMOUNTS), "L == R"),
    "is_not": Comparison("is not", ("text", *_AMOUNTS), "L != R"),
    "one_of": Comparison("is one of", ("text", "number"), "L in [R]", "several"),
    "none_of": Comparison("is none of", ("text", "number"), "!(L in [R])", "several"),
    "among": Comparison("is among", ("text", "number"), "L in R", "list"),
    "not_among": Comparison("is not among", ("text", "number"), "!(L in R)", "list"),
    "contains": Comparison("contains", ("text",), "L.contains(R)"),
    "lacks": Comparison("does not contain", ("text",), "!L.contains(R)"),
    "starts": Comparison("starts with", ("text",), "L.startsWith(R)"),
    "not_starts": Comparison("does not start with", ("text",), "!L.startsWith(R)"),
    "ends": Comparison("ends with", ("text",), "L.endsWith(R)"),
    "not_ends": Comparison("does not end with", ("text",), "!L.endsWith(R)"),
    "empty": Comparison("is empty", ("text",), "L == ''", ""),
    "not_empty": Comparison("is not empty", ("text",), "L != ''", ""),
    "includes": Comparison("includes", ("list",), "R in L", "item"),
    "excludes": Comparison("does not include", ("list",), "!(R in L)", "item"),
    "includes_any": Comparison("includes any of", ("list",), "L.exists(each, each in [R])", "several"),
    "yes": Comparison("is yes", ("flag",), "L", ""),
    "no": Comparison("is no", ("flag",), "!L", ""),
    "true": Comparison("is yes", ("flag",), "L == true", "", is_offered=False),
    "false": Comparison("is no", ("flag",), "L == false", "", is_offered=False),
    "within": Comparison("is at most … days ago", ("time",), "now - L <= days(R)", "days"),
    "older": Comparison("is over … days ago", ("time",), "now - L > days(R)", "days"),
    "before": Comparison("is before", ("time",), "L < R"),
    "not_before": Comparison("is not before", ("time",), "L >= R"),
    "after": Comparison("is after", ("time",), "L > R"),
    "not_after": Comparison("is not after", ("time",), "L <= R"),
    "given": Comparison("is given", _ANY, "given(P)", ""),
    "not_given": Comparison("is not given", _ANY, "!given(P)", ""),
    "has": Comparison("is there", _ANY, "has(L)", "", is_offered=False),
    "has_not": Comparison("is not there", _ANY, "!has(L)", "", is_offered=False),
}


def right_type(row: Row) -> Type:
    takes = COMPARISONS[row.comparison].takes
    if takes == "days":
        return Type(kind="number", whole=True)
    if takes == "list":
        return Type(kind="list")
    if row.type.kind == "list":
        return Type(kind="number", whole=True) if row.type.whole else Type()
    return row.type
