"""The results as one HTML file that needs no other."""

from collections.abc import Sequence
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from agentdesk.evaluation import scores
from agentdesk.evaluation.scores import Trial

_SHEETS = ("tokens", "layout", "components")


def html(*, suite: str, pass_mark: float, trials: Sequence[Trial]) -> str:
    found = scores.scores(trials)
    names, *rows = scores.table(found)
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
