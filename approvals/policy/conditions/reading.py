"""From CEL to a draft. A part counts as read only if writing it again gives the same tokens. The rest stays code."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from agentdesk.core import expressions, money
from agentdesk.core.expressions import syntax
from approvals.policy.conditions import writing
from approvals.policy.conditions.drafts import COMPARISONS, Code, Earlier, Group, Row, Term, Type, Value, right_type
from approvals.policy.conditions.fields import Field, guessed

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<number>\d+(?:\.\d+)?)(?![\w.])|\w+|&&|\|\||[=!<>]=|//|\S"""
)
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_LONGEST = 5000
_DEEPEST = 8
_PATH = r"[A-Za-z_]\w*(?: \. [A-Za-z_]\w*| \[ (?:\d+|'\w*) \])*"
_FIELD = re.compile(rf"(?!(?:true|false|null)$)(?:{_PATH}|(?:cents|size|moment|timestamp) \( {_PATH} \))")
_EARLIER = re.compile(r"times_(done|requested) \( ('\w+) , ('\w+)(?: , ('\w+))? \)")
_UNTYPED = (Type(), Type(kind="number", whole=True), Type(kind="number"), Type(kind="flag"), Type(kind="list"))


@lru_cache(maxsize=4096)
def _tokens(source: str) -> str:
    """Tokens with one space between them. A text is its bytes in hex, so that nothing in it looks like syntax."""
    return " ".join(
        f"'{syntax.unquoted(found[0]).encode().hex()}" if found["text"] else found[0]
        for found in _TOKEN.finditer(source)
    )


def _text(token: str) -> str:
    return bytes.fromhex(token[1:]).decode()


def _source(tokens: str) -> str:
    return "".join(syntax.quoted(_text(each)) if each[0] == "'" else each for each in tokens.split())


def _split(source: str, *marks: str) -> list[str]:
    """At each mark that is outside all brackets, which is kept at the start of the next piece."""
    depth, cuts = 0, [0]
    for found in _TOKEN.finditer(source):
        depth += (found[0] in _OPENING) - (found[0] in _CLOSING)
        cuts += [found.start()] if not depth and found[0] in marks else []
    return [source[start:end].strip() for start, end in pairwise([*cuts, len(source)])]


def _inside(source: str) -> str | None:
    """What one pair of brackets around the whole holds."""
    is_wrapped = source.startswith("(") and _split(source, ")")[1:] == [")"]
    return source[1:-1].strip() if is_wrapped else None


def _pieces(tokens: str, *marks: str) -> list[list[str]]:
    depth, pieces = 0, list[list[str]]([[]])
    for token in tokens.split():
        depth += (token in _OPENING) - (token in _CLOSING)
        pieces += [[]] if not depth and token in marks and pieces[-1] else []
        pieces[-1].append(token)
    return pieces


@lru_cache
def _pattern(template: str) -> re.Pattern[str]:
    parts = [f"(?P<{token}>.+)" if token in "LRP" else re.escape(token) for token in _tokens(template).split()]
    return re.compile(" ".join(parts))


def _is_plain(source: str) -> bool:
    """It parses, and has no comment or kind of text that the tokens here would get wrong."""
    if len(source) > _LONGEST or re.search(r"""\b[rRbB]{1,2}['"]|['"]{3}""", syntax.without_strings(source)):
        return False
    try:
        expressions.compiled(source)
        return "//" not in _tokens(source).split()
    except (expressions.ExpressionError, UnicodeError):
        return False


class Reader:
    def __init__(self, fields: Iterable[Field] = (), currency: str = money.DEFAULT) -> None:
        """`currency` is that of an amount which is not among the fields."""
        self.currency = currency
        self._fields = {_tokens(field.source): field for field in fields}
        self.others: dict[str, Field] = {}
        """The fields that were read and are not among those given."""

    def condition(self, source: str) -> Group | None:
        """None if no part of it can be shown as a row."""
        if not (source := source.strip()):
            return Group(join="all", rows=[])
        group = self._group(source, 0) if _is_plain(source) else None
        return group if group and next(rows_in(group), None) else None

    def value(self, source: str, kind: Type) -> Value | None:
        if not (source := source.strip()):
            return Value(type=kind, terms=[])
        if not _is_plain(source):
            return None
        tokens = _tokens(source)
        for each in [kind] if kind.kind != "unknown" else self._types(tokens) or _UNTYPED:
            shown = Type(kind="number", whole=True) if each.minor and not each.currency else each
            with suppress(ValueError):
                draft = Value(type=each, terms=self._terms(tokens, Type() if each.kind == "time" else shown))
                if _tokens(writing.value(draft)) == tokens:
                    self._note(draft.terms, each)
                    return draft
        return None

    def _group(self, source: str, depth: int) -> Group:
        if len(_split(source, "?")) == 1:
            for mark in ("||", "&&"):
                if len(parts := _split(source, mark)) > 1:
                    rows = [self._part(part.removeprefix(mark).strip(), depth + 1) for part in parts]
                    return Group(join="any" if mark == "||" else "all", rows=rows)
        return Group(join="all", rows=[self._single(source, depth)])

    def _part(self, source: str, depth: int) -> Row | Group | Code:
        group = self._group(source, depth)
        return group.rows[0] if len(group.rows) == 1 else group

    def _single(self, source: str, depth: int) -> Row | Group | Code:
        if row := self._row(source):
            return row
        if (inner := _inside(source)) is None or depth > _DEEPEST:
            return Code(code=source)
        group = self._group(inner, depth + 1)
        return group if next(rows_in(group), None) else Code(code=inner)

    def _row(self, source: str) -> Row | None:
        whole = tokens = _tokens(source)
        missing = ""
        if guarded := re.fullmatch(r"\( given \(.+\) \? (.+) : (true|false) \)", whole):
            tokens, missing = guarded[1], "yes" if guarded[2] == "true" else "no"
        for name, known in COMPARISONS.items():
            if (found := _pattern(known.template).fullmatch(tokens)) is None:
                continue
            sides = found.groupdict()
            left = sides.get("L") or self._placed(sides["P"])
            for kind in (kind for kind in self._types(left) if kind.kind in known.kinds):
                with suppress(ValueError):
                    row = Row.model_validate({"type": kind, "left": [], "comparison": name, "missing": missing})
                    row = row.model_copy(update={"left": self._terms(left, kind), "right": self._right(row, sides)})
                    if not row.left[0].is_typed and _tokens(writing.comparison(row)) == whole:
                        self._note(row.left, kind)
                        self._note(row.right, right_type(row))
                        return row
        return None

    def _right(self, row: Row, sides: dict[str, str]) -> list[Term]:
        takes, kind = COMPARISONS[row.comparison].takes, right_type(row)
        if takes == "several":
            terms = [self._term(" ".join(piece).removeprefix(", "), kind) for piece in _pieces(sides["R"], ",")]
        else:
            terms = self._terms(sides["R"], kind) if takes else []
        if takes in ("several", "item", "days") and not all(term.is_typed for term in terms):
            raise ValueError
        if len(terms) > 1 and takes != "several" and kind.kind not in ("number", "money"):
            raise ValueError
        return terms

    def _placed(self, tokens: str) -> str:
        """The field that the arguments of `given()` lead to."""
        record, *keys = tokens.split(" , ")
        if not all(re.fullmatch(r"'\w*", key) for key in keys):
            return tokens
        path = _source(record)
        for key in keys:
            path = syntax.selected(path, _text(key))
        known = (known for known, field in self._fields.items() if field.path == path and not field.is_second)
        return next(known, _tokens(path))

    def _types(self, left: str) -> list[Type]:
        first = " ".join(_pieces(left, "+", "-")[0])
        if _EARLIER.fullmatch(first):
            return [Type(kind="number", whole=True)]
        field = self._fields.get(first)
        if field is None or field.type.kind == "unknown":
            field = guessed(_source(first), self.currency) if _FIELD.fullmatch(first) else None
        if field is None:
            return []
        if field.type.minor and not field.type.currency:  # It may be compared with a bare count of the smallest unit.
            return [field.type, Type(kind="number", whole=True)]
        return list(_UNTYPED) if field.type.kind == "unknown" else [field.type]

    def _terms(self, tokens: str, kind: Type) -> list[Term]:
        first, *rest = _pieces(tokens, "+", "-")
        if rest and (kind.kind not in ("number", "money", "text") or kind.quoted):
            raise ValueError
        later = [self._term(" ".join(each[1:]), kind).model_copy(update={"minus": each[0] == "-"}) for each in rest]
        if kind.kind == "text" and any(term.minus for term in later):
            raise ValueError
        return [self._term(" ".join(first), kind), *later]

    def _term(self, tokens: str, kind: Type) -> Term:
        if field := self._fields.get(tokens):
            return Term(field=field.source)
        if found := _EARLIER.fullmatch(tokens):
            tool, scope, window = (_text(token) if token else "" for token in found.groups()[1:])
            return Term(
                earlier=Earlier.model_validate({"counts": found[1], "tool": tool, "scope": scope, "window": window})
            )
        return Term(field=_source(tokens)) if _FIELD.fullmatch(tokens) else Term(text=_typed(tokens, kind))

    def _note(self, terms: list[Term], kind: Type) -> None:
        for term in terms:
            known = self._fields.get(_tokens(term.field))
            if term.field and (known is None or known.type.kind == "unknown"):
                self.others[term.field] = (known or guessed(term.field, self.currency)).model_copy(
                    update={"type": kind}
                )


def _typed(tokens: str, kind: Type) -> str:
    """What a person would type for this constant. Whether that is exact is found out by writing it."""
    inner = re.sub(r"^(?:cents|moment) \( (.+) \)$", r"\1", tokens)
    text = _text(inner) if re.fullmatch(r"'\w*", inner) else inner.replace(" ", "")
    if not text or not text.isprintable():
        raise ValueError
    if kind.kind in ("money", "number") and (number := money.exact(text)) is not None:
        unit = money.Unit(kind.currency, kind.minor)
        return unit.show(Decimal(number)) if kind.currency else f"{number.normalize():f}"
    return text


def rows_in(group: Group) -> Iterator[Row]:
    for row in group.rows:
        if isinstance(row, Group):
            yield from rows_in(row)
        elif isinstance(row, Row):
            yield row
