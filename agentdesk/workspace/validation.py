"""Checking data against a spec, in words for the person who wrote it. No message repeats a value: it may be secret."""

from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from agentdesk.core.expressions import suggest
from agentdesk.core.specs import schema_of
from agentdesk.workspace.problems import InvalidWorkspace, Path, Problem, sentence
from connectors.schemas import alternatives

Model = TypeVar("Model", bound=BaseModel)

_MAPPING = "This must be a mapping of keys to values."
_WORDS = {
    "missing": "This is required.",
    "string_type": "This must be text. If YAML takes it for a number, a list or a mapping, put it in quotes.",
    "string_too_short": "This cannot be empty.",
    "too_short": "This cannot be empty.",
    "list_type": "This must be a list, such as [one, two].",
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "model_attributes_type": _MAPPING,
    "bool_type": "This must be true or false.",
    "bool_parsing": "This must be true or false.",
    "int_type": "This must be a whole number, without quotes.",
    "int_parsing": "This must be a whole number.",
    "float_parsing": "This must be a number, without separators or units.",
}


def validate(spec: type[Model], data: Any) -> Model:
    try:
        return spec.model_validate(data)
    except ValidationError as error:
        schema = schema_of(spec)
        found: dict[Path, Problem] = {}
        # Each branch of a union complains. One complaint for each place is enough, and the deepest is the most exact.
        for detail in error.errors():
            path = _path(detail, data)
            found.setdefault(path, Problem(path, _message(detail, path, schema)))
        holders = {path[:length] for path in found for length in range(len(path))}
        problems = [problem for path, problem in found.items() if path not in holders]
        raise InvalidWorkspace(_without_echoes(problems)) from None


def unknown_key(key: str, known: Collection[str], *, value: Any = "") -> str:
    hint = suggest(key.lower().replace("-", "_"), known)
    if not hint and value is None:
        hint = "Inside { }, a comma ends a value and a colon needs a space after it: put such text in quotes."
    return f"There is no key `{key}` here. {hint or f'''The keys are: {', '.join(known)}.'''}"


def _without_echoes(problems: list[Problem]) -> list[Problem]:
    """A misspelt key is also a missing one."""
    said = " ".join(problem.message for problem in problems)
    return [each for each in problems if each.message != _WORDS["missing"] or f"mean `{each.path[-1]}`" not in said]


def _path(detail: ErrorDetails, data: Any) -> Path:
    """Pydantic's location also names union branches, which are no steps in the data."""
    path: list[str | int] = []
    for step in detail["loc"]:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and step in range(len(data))):
            path.append(step)
            data = data[step]  # type: ignore[index]
    return (*path, detail["loc"][-1]) if detail["type"] == "missing" else tuple(path)


def _message(detail: ErrorDetails, path: Path, schema: dict[str, Any]) -> str:
    if detail["type"] == "extra_forbidden":
        return unknown_key(str(path[-1]), _keys_at(path[:-1], schema), value=detail["input"])
    if detail["type"] in {"literal_error", "enum"}:
        expected = detail["ctx"]["expected"].replace("'", "")
        hint = suggest(str(detail["input"]), expected.replace(" or ", ", ").split(", "))
        return f"This must be {expected}. {hint}".strip()
    words = detail["msg"].removeprefix("Value error, ").replace("Input should", "This must")
    return _WORDS.get(detail["type"]) or sentence(words)


def _keys_at(path: Path, root: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(key for each in alternatives(root, root, path) for key in each.get("properties", {})))
