"""Finding fields and texts in an expression's source, and writing them into one."""

import re
from collections.abc import Iterator
from itertools import accumulate

import cel

_KEYWORDS = {"in", "true", "false", "null"}
STRING = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
MACRO_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|filter|map)\s*\(\s*(\w+)\s*,")


def paths(source: str, prefix: str) -> Iterator[tuple[list[str], bool]]:
    """The keys of each selection from `prefix`, and whether `has()`, `given()` or `in` asks about one of them."""
    bare = without_strings(source)
    start = r"\s*\.\s*".join(map(re.escape, prefix.split(".")))
    step = r"\s*\.\s*([A-Za-z_]\w*)\b(?!\s*\()|\[\s*(\d+|'_*'|\"_*\")\s*\]"
    asked = {word for found in re.finditer(r"\bhas\([^()]*\.\s*(\w+)\s*\)", bare) for word in found.groups()}
    for found in re.finditer(r"""\bgiven\([^()]*\)|['"]_*['"]\s+in\b""", bare):
        asked |= set(map(unquoted, STRING.findall(source[found.start() : found.end()])))
    for found in re.finditer(rf"(?<![\w.]){start}\b((?:{step})*)", bare):
        keys = [
            source[slice(*each.span(each.lastindex or 0))] for each in re.compile(step).finditer(bare, *found.span(1))
        ]
        keys = [unquoted(key) if key[0] in "'\"" else key for key in keys]
        yield keys, not asked.isdisjoint(keys)


def loops(source: str, prefix: str) -> Iterator[tuple[list[str], str, str]]:
    """For each macro over a field of `prefix`: the field's keys, the name of its items, and the macro's body."""
    bare = without_strings(source)
    for found in re.finditer(rf"(?<![\w.]){re.escape(prefix)}((?:\.\w+)*?){MACRO_VARIABLE.pattern}", bare):
        depths = accumulate((mark == "(") - (mark == ")") for mark in bare[found.end() :])
        length = next((place for place, depth in enumerate(depths) if depth < 0), 0)
        yield found[1].split(".")[1:], found[2], source[found.end() : found.end() + length]


def without_strings(source: str) -> str:
    """Each text in it is blanked, and everything keeps its place."""
    return STRING.sub(lambda found: found[0][0] + "_" * (len(found[0]) - 2) + found[0][0], source)


def quoted(text: str) -> str:
    return "'" + text.translate({ord("'"): "\\'", ord("\\"): "\\\\", **{n: f"\\x{n:02x}" for n in range(32)}}) + "'"


def unquoted(token: str) -> str:
    return str(cel.evaluate(token)) if "\\" in token else token[1:-1]


def selected(source: str, key: str) -> str:
    """The expression for one field of another's value."""
    is_name = re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) and key not in _KEYWORDS
    return f"{source}.{key}" if is_name else f"{source}[{quoted(key)}]"
