"""The base of the typed shapes that a workspace file and the admin pages share."""

import re
from datetime import timedelta
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(
    r"([0-9]{1,7}(?:\.[0-9]+)?) ?(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)", re.IGNORECASE
)


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, use_attribute_docstrings=True)


@cache
def schema_of(spec: Any) -> dict[str, Any]:
    return dict(spec.model_json_schema())


def duration(text: str) -> timedelta:
    """Read "90s", "15m", "2 hours", "30d" and the like."""
    if (found := _DURATION.fullmatch(text.strip())) is None or not float(found[1]):
        raise ValueError(f"{text!r} is not a length of time; write it like 90s, 15m, 2h or 30d")
    seconds = float(found[1]) * _UNITS[found[2][0].lower()]
    if seconds > 100 * 365 * 86400:
        raise ValueError(f"{text!r} is longer than 100 years")
    return timedelta(seconds=seconds)


def _checked_duration(text: str) -> str:
    duration(text)
    return text


def _lower(value: Any) -> Any:
    return re.sub(r"\s+", "_", value.strip().lower()) if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
"""For a choice: `Annotated[Literal[...], AnyCase]` reads "High Stakes" as "high_stakes"."""

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=150)]
Title = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=150, pattern=r"^[^\n\r]*$"),
    Field(description="What people see it called. Default: its name, made readable."),
]
Names = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Duration = Annotated[str, BeforeValidator(str), AfterValidator(_checked_duration)]
