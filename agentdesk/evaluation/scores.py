"""Trials, summed up for each planner and way: as a table, and as one HTML file that needs no other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path
from statistics import mean
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from agentdesk.evaluation.judging import LAYERS

Trial = Mapping[str, Any]
WAYS = {"retrieval": "retrieval only", "tools": "tools only", "both": "both"}
NEEDS = ("knowledge", "action", "both")


@dataclass(frozen=True)
class Score:
    model: str
    way: str
    by_need: dict[str, str]
    """Trials passed, as "3/4"."""
    pass_k: list[float]
    """For each k from 1, the chance that a task passes k times out of k."""
    blame: dict[str, int]

    def meets(self, pass_mark: float) -> bool:
        """The ways that go without retrieval or tools are only there to compare with."""
        return self.way != "both" or self.pass_k[-1] >= pass_mark


def scores(trials: Sequence[Trial]) -> list[Score]:
    return [_score(model, way, own) for (model, way), own in _grouped(trials, "model", "way").items()]


def table(found: Sequence[Score]) -> list[list[str]]:
    repeats = len(found[0].pass_k)
    ks = sorted({1, repeats})
    rows = [["Planner", "Way", "Knowledge", "Action", "Needs both", *(f"pass^{k}" for k in ks), "Failures by layer"]]
    for score in found:
        blame = ", ".join(f"{layer} {count}" for layer, count in score.blame.items() if count) or "none"
        shares = (f"{score.pass_k[k - 1]:.0%}" for k in ks)
        rows.append([score.model, WAYS[score.way], *score.by_need.values(), *shares, blame])
    return rows


def _score(model: str, way: str, trials: list[Trial]) -> Score:
    tasks = [(_passes(own), len(own)) for own in _grouped(trials, "task").values()]
    needs = {need: [trial for trial in trials if trial["needs"] == need] for need in NEEDS}
    blame = Counter(trial["failure"]["layer"] for trial in trials if trial["failure"])
    return Score(
        model=model,
        way=way,
        by_need={need: f"{_passes(own)}/{len(own)}" for need, own in needs.items()},
        pass_k=[mean(comb(passed, k) / comb(tries, k) for passed, tries in tasks) for k in range(1, tasks[0][1] + 1)],
        blame={layer: blame[layer] for layer in LAYERS},
    )


def _passes(trials: Iterable[Trial]) -> int:
    return sum(trial["failure"] is None for trial in trials)


def _grouped(trials: Iterable[Trial], *keys: str) -> dict[tuple[Any, ...], list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[tuple(trial[key] for key in keys)].append(trial)
    return groups


_SHEETS = ("tokens", "layout", "components")


def html(*, suite: str, pass_mark: float, trials: Sequence[Trial]) -> str:
    found = scores(trials)
    names, *rows = table(found)
    sections = []
    for score in sorted(found, key=lambda score: score.way != "both"):
        own = [trial for trial in trials if (trial["model"], trial["way"]) == (score.model, score.way)]
        failures_first = sorted(own, key=lambda trial: trial["failure"] is None)
        sections.append({"score": score, "meets_mark": score.meets(pass_mark), "trials": failures_first})
    context = {
        "suite": suite,
        "pass_mark": pass_mark,
        "names": names,
        "rows": [list(zip(names, row, strict=True)) for row in rows],
        "sections": sections,
        "style": "\n".join(Path(str(finders.find(f"css/{name}.css"))).read_text(encoding="utf-8") for name in _SHEETS),
    }
    return render_to_string("evaluation/report.html", context)
