"""Reading a description, as JSON or YAML."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import chardet
import yaml

from agentdesk.core.errors import InvalidInput, TooLarge
from agentdesk.core.values import clean

LARGEST = 30_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252")

_DEEPEST = 100
_MOST_VALUES = 3_000_000
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    """Reads scalars as OpenAPI asks, the way JSON would: `no`, `on` and `2024-01-31` stay text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)|-?[0-9]+\.[0-9]+",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def read_document(content: bytes) -> dict[str, Any]:
    if len(content) > LARGEST:
        raise TooLarge(f"A description can be {LARGEST // 1_000_000} MB at most.")
    document = clean(_parsed(_decoded(content)))
    version = str(document.get("openapi") or document.get("swagger") or "") if isinstance(document, dict) else ""
    if not version:
        raise InvalidInput("This is not an OpenAPI or Swagger description: it has no `openapi` or `swagger` key.")
    if version.partition(".")[0] not in {"2", "3"}:
        raise InvalidInput(f"Version {version[:20]} cannot be read. Swagger 2 and OpenAPI 3 can.")
    if not isinstance(document.get("paths"), dict) or not document["paths"]:
        raise InvalidInput("The description has no `paths`, so there is nothing to import.")
    return dict(document)


def _decoded(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return content.decode(found["encoding"] or "utf-8", "replace")


def _parsed(text: str) -> Any:
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text, strict=False)
        _check_size(yaml.parse(text, _Loader))
        return yaml.load(text, _Loader)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"The description is not valid JSON: {error.msg}, on line {error.lineno}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidInput(f"The description is not valid YAML: {error.problem}{line}.") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InvalidInput("The description is neither JSON nor YAML text.") from None


def _check_size(events: Iterator[Any]) -> None:
    """A few lines of aliases can stand for billions of values, or for a value that holds itself."""
    total, sizes = 0, dict[str, int]()
    unfinished: list[tuple[str, int]] = []
    for event in events:
        total += sizes.get(str(event.anchor), 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((str(event.anchor), total))
            sizes[str(event.anchor)] = _MOST_VALUES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = total - start
        if total > _MOST_VALUES or len(unfinished) > _DEEPEST:
            raise TooLarge("The description is nested too deeply, or its aliases repeat too much.")


def base_path(document: dict[str, Any]) -> str:
    """The path that the description expects a base URL to end with. Its hosts are never used."""
    try:
        url = document.get("basePath") or document["servers"][0]["url"]
        return "" if "{" in (path := urlsplit(url).path.rstrip("/")) else str(path)
    except (LookupError, TypeError, ValueError, AttributeError):
        return ""
