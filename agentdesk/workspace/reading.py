"""From a file, however an editor saved it, to plain JSON data with the line of every value. It is read as YAML 1.2."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, cast

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from agentdesk.core.values import clean_text
from agentdesk.workspace.problems import InvalidWorkspace, Path, refuse

LARGEST = 10 * 1024 * 1024


def decode(content: bytes) -> str:
    if len(content) > LARGEST:
        raise refuse(f"The file is larger than {LARGEST // 1024**2} MB. Split it, and apply the parts in turn.")
    encoding = json.detect_encoding(content)  # YAML allows the same forms of Unicode as JSON, and tells them alike.
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        raise refuse("This is not UTF-8 text. Save the file with the encoding UTF-8.", line=line) from None


def tidy(text: str) -> str:
    """One kind of line end, and none of the marks that editors leave at a file's two ends."""
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x00\x1a"))


_STANDARD = "tag:yaml.org,2002:"
_DEEPEST = 60
_MOST_VALUES = 1_000_000
_QUOTE = "Put the whole value in quotes."
_SYNTAX_HINTS = [
    ("mapping values are not allowed", 'Check the indentation. A value with ": " in it needs quotes around it.'),
    ("expected a single document", "A workspace is one document: remove the `---`."),
    ("undefined alias", f"No earlier value has this &anchor. If it is text, {_QUOTE.lower()}"),
    ("unknown escape", "Inside double quotes, write a backslash twice. Or use single quotes."),
    ("quoted scalar", "A quote is never closed."),
    ("flow", "Close every { and [. Inside them, a value that holds one of { } [ ] , ? needs quotes around it."),
    ("<scalar>", f"If the value goes on after a closing quote or bracket, {_QUOTE.lower()}"),
    ("while parsing a block", "Check the indentation: the keys of one entry start in the same column."),
    ("expected ':'", "Write a key as `name: value`, with a space after the colon."),
    ("", _QUOTE),
]


@dataclass
class Document:
    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def line_of(self, path: Path) -> int | None:
        """The line of this value, or of the nearest one that holds it."""
        steps = tuple(map(str, path))
        return next((self.lines[steps[:n]] for n in range(len(steps), -1, -1) if steps[:n] in self.lines), None)


def read(text: str) -> Document:
    # Under the rules of 1.1, `no` would be false and 12:30 a number. Every file is read as 1.2.
    text = re.sub(r"(?m)^%YAML 1\.1$", "%YAML 1.2", tidy(text))
    builder = _Builder(text.split("\n"))
    try:
        if root := YAML(typ="safe", pure=True).compose(text):
            builder.document.data = builder.value(root, (), _line(root))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise refuse(f"The control character U+{error.character:04X} cannot stand here.", line=line) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, builder.source) from None
    except (YAMLError, RecursionError, AssertionError):
        raise refuse("This cannot be read as YAML 1.2, or is nested too deeply.") from None
    return builder.document


def _syntax_error(error: MarkedYAMLError, source: list[str]) -> InvalidWorkspace:
    """The library's own text quotes the line, which may hold a secret."""
    said = f"{error.context or ''} {error.problem or ''}"
    started_earlier = re.search(r"quoted scalar|simple key|flow (map|seq)", said) and error.context_mark
    mark = error.context_mark if started_earlier else error.problem_mark or error.context_mark
    number = min(mark.line, len(source) - 1)
    if "\\t" in said or re.match(r" *\t", source[number]):
        return refuse("There is a tab here. YAML takes spaces only.", line=number + 1)
    for near in (number, max(number - 1, 0)):
        if re.match(r"[ -]*([\w-]+:)?\u00a0", source[near]):
            return refuse("There is a no-break space here, as web pages have. Use a plain one.", line=near + 1)
    if source[number].startswith("```"):
        return refuse("Remove the lines of backticks that were copied with the text.", line=number + 1)
    hint = next(hint for sign, hint in _SYNTAX_HINTS if sign in said)
    return refuse(f"This is not valid YAML. {hint}", line=number + 1)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


class _Builder:
    def __init__(self, source: list[str]) -> None:
        self.source = source
        self.document = Document()

    def value(self, node: Node, path: Path, line: int) -> Any:
        self.document.lines[path] = line
        if len(path) > _DEEPEST or len(self.document.lines) > _MOST_VALUES:
            raise refuse("This is nested too deeply, or an anchor repeats itself without end.", line=line)
        if not str(node.tag).startswith(_STANDARD):
            raise refuse(f"YAML reads a leading ! as a tag. {_QUOTE}", line=_line(node))
        if isinstance(node, MappingNode):
            pairs = self._pairs(node, depth=0)
            return {name: self.value(item, (*path, name), _line(key)) for name, (key, item) in pairs.items()}
        if isinstance(node, SequenceNode):
            return [self.value(item, (*path, str(index)), _line(item)) for index, item in enumerate(node.value)]
        return self._scalar(cast(ScalarNode, node))

    def _pairs(self, node: Node, *, depth: int) -> dict[str, tuple[Node, Node]]:
        if not isinstance(node, MappingNode) or depth > _DEEPEST:
            raise refuse("`<<` takes other mappings, such as `<<: *defaults`.", line=_line(node))
        pairs: dict[str, tuple[Node, Node]] = {}
        own: dict[str, int] = {}
        for key, item in node.value:
            if not isinstance(key, ScalarNode):
                raise refuse(f"YAML reads a leading {{{{ as a mapping. {_QUOTE}", line=_line(key))
            if key.tag == f"{_STANDARD}merge":
                for merged in item.value if isinstance(item, SequenceNode) else [item]:
                    for name, pair in self._pairs(merged, depth=depth + 1).items():
                        pairs.setdefault(name, pair)
                continue
            name = self._text(key)
            if name in own:
                raise refuse(f"`{name}` is given twice: on line {own[name]}, and here.", line=_line(key))
            own[name], pairs[name] = _line(key), (key, item)
        return pairs

    def _scalar(self, node: ScalarNode) -> Any:
        kind, text = str(node.tag).removeprefix(_STANDARD), self._text(node)
        if kind == "null":
            return None
        if kind == "bool":
            return text.lower() in {"true", "yes", "y", "on"}
        # Leading zeros mark a code, such as a postcode, and not a number in any base.
        if kind in {"int", "float"} and not re.match(r"[-+]?0[0-9]", text):
            return _number(kind, text, _line(node))
        end = node.end_mark
        if text and not node.style and re.match(r" #[^\s#]", self.source[end.line][end.column :]):
            warning = f"On line {end.line + 1}, what follows the # is a comment. To keep it, {_QUOTE.lower()}"
            self.document.warnings.append(warning)
        return text

    def _text(self, node: Node) -> str:
        # JSON spells a character beyond U+FFFF as two escapes.
        text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if text != clean_text(text):
            raise refuse("This text holds a character that cannot be stored.", line=_line(node))
        return text


def _number(kind: str, text: str, line: int) -> int | float:
    try:
        number = int(text, 0) if kind == "int" else float(text)
        if math.isfinite(number):
            return number
    except (ValueError, OverflowError):
        pass
    raise refuse("This is not a number that can be stored. If it is text, put it in quotes.", line=line)
