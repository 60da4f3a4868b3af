"""Plain data as YAML that people would write, and that YAML 1.1 readers take the same way."""

import io
import json
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

_SHORT = 72
_AMBIGUOUS = re.compile(r"y|n|yes|no|on|off|[-+]?[0-9][0-9_:.]*", re.IGNORECASE)


def dump(data: Any) -> str:
    yaml = YAML()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    stream = io.StringIO()
    yaml.dump(_styled(data, depth=0), stream)
    text = stream.getvalue().removesuffix("...\n")
    # A list at the top would otherwise start two columns in.
    return re.sub(r"(?m)^  ", "", text) if isinstance(data, list) else text


def brief(value: Any) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {brief(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(brief, value))}]"
    return value if isinstance(value, str) and value.isprintable() and value else json.dumps(value, ensure_ascii=False)


def _styled(value: Any, *, depth: int, in_flow: bool = False) -> Any:
    if isinstance(value, str):
        return _styled_text(value, in_flow=in_flow)
    if not isinstance(value, dict | list):
        return value
    items = list(value.values() if isinstance(value, dict) else value)
    is_flat = not any(isinstance(item, dict | list) or "\n" in str(item) for item in items)
    flow = in_flow or (depth > 0 and is_flat and len(brief(value)) <= _SHORT)
    items = [_styled(item, depth=depth + 1, in_flow=flow) for item in items]
    node: Any = CommentedSeq(items)
    if isinstance(value, dict):
        node = CommentedMap(zip((_styled_text(key, in_flow=flow) for key in value), items, strict=True))
    if flow:
        node.fa.set_flow_style()
    return node


def _styled_text(text: str, *, in_flow: bool) -> Any:
    if "\n" in text and text.replace("\n", "").isprintable() and not text[0].isspace() and not text.endswith("\n\n"):
        return LiteralScalarString(text)
    if _AMBIGUOUS.fullmatch(text) or not text.isprintable() or (in_flow and re.search(r"[:?']", text)):
        return DoubleQuotedScalarString(text)
    return text
