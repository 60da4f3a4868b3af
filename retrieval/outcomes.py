"""What became of each file that was handed in."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from retrieval.cautions import SCAN
from retrieval.index.versions import NewVersion
from retrieval.parsing.blocks import NO_TEXT

POSTPONED = "An open action cites it, so it will be read again once that action has closed."


class Result(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    REREAD = "reread"
    POSTPONED = "postponed"
    EMPTY = "empty"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    name: str
    result: Result
    problem: str = ""
    warnings: tuple[str, ...] = ()
    """What was not read. They can quote the file, so they are only for those who may read it."""
    passages: int = 0
    note: str = ""
    keywords_only: str = ""
    """Why its passages have no vectors yet."""
    restriction: str = ""
    """Why it was restricted, though nobody asked for that."""

    @classmethod
    def of_failure(cls, name: str, problem: str) -> "Outcome":
        return cls(name, Result.EMPTY if problem.startswith(NO_TEXT) else Result.FAILED, problem)

    @classmethod
    def of_reading(cls, new: NewVersion, result: Result) -> "Outcome":
        note = SCAN if any(draft.ocr for draft in new.drafts) else ""
        return cls(new.name, result, warnings=tuple(new.warnings), passages=len(new.drafts), note=note)

    @property
    def remarks(self) -> str:
        """All but the warnings."""
        return " ".join(filter(None, [self.problem, self.note, self.restriction]))


def tally(results: Mapping[Any, int]) -> str:
    """Counts in words, such as: 3 added, 1 failed."""
    return ", ".join(f"{count} {result}" for result, count in results.items() if count)
