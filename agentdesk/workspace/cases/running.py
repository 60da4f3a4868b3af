"""Running files of cases. Each has its workspace to itself, in a transaction that is rolled back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from django.db import transaction

from agentdesk.workspace.cases import coverage, files, judging, playing
from agentdesk.workspace.cases.coverage import Part
from agentdesk.workspace.cases.files import CaseFile
from agentdesk.workspace.problems import InvalidWorkspace, Problem
from approvals.gate.rehearsal import NotGiven

Outcome = Literal["passed", "failed", "error"]


@dataclass(frozen=True)
class Result:
    file: str
    name: str
    outcome: Outcome
    """An `error` is a case that could not be put to the gate."""
    problems: Sequence[str] = ()
    """Each starts with its file and line."""
    reasons: Sequence[str] = ()
    seconds: float = 0


@dataclass
class Run:
    results: list[Result] = field(default_factory=list)
    deselected: int = 0
    parts: dict[tuple[str, Part], bool] = field(default_factory=dict)
    """By place: whether any case of any file has exercised it."""

    @property
    def unexercised(self) -> list[tuple[str, Part]]:
        return [placed for placed, is_exercised in self.parts.items() if not is_exercised]


def run(case_files: Sequence[CaseFile], *, words: str = "") -> Run:
    """Only the cases whose name holds `words`. Raises InvalidWorkspace if a workspace cannot be applied."""
    found = Run()
    for file in case_files:
        with transaction.atomic():
            files.set_up(file)
            run_file(file, found, words)
            transaction.set_rollback(True)
    return found


def run_file(file: CaseFile, found: Run, words: str = "") -> None:
    """Against the workspace that is saved."""
    chosen = [index for index, case in enumerate(file.spec.cases) if words.casefold() in case.name.casefold()]
    exercised: set[Part] = set()
    found.results += [_run_case(file, index, exercised) for index in chosen]
    found.deselected += len(file.spec.cases) - len(chosen)
    for part, place in coverage.parts(file.workspace).items():
        found.parts[place, part] = found.parts.get((place, part), False) or part in exercised


def _run_case(file: CaseFile, index: int, exercised: set[Part]) -> Result:
    case, started = file.spec.cases[index], time.perf_counter()
    outcome: Outcome = "error"
    reasons: list[str] = []
    try:
        answer = playing.play(case)
    except NotGiven as lacking:
        problems = [Problem(("state",), f"{lacking} This case gives: {', '.join(case.state) or 'none'}.")]
    except InvalidWorkspace as error:
        problems = error.problems
    else:
        problems, reasons = judging.differences(case, answer), answer.reasons
        outcome = "failed" if problems else "passed"
        exercised.update(coverage.exercised(answer.rehearsal) if answer.rehearsal else ())
    placed = [f"{file.place('cases', index, *each.path)}: {each.place}: {each.message}" for each in problems]
    return Result(str(file.path), " ".join(case.name.split()), outcome, placed, reasons, time.perf_counter() - started)
