"""A run of cases as text for people, and as JUnit XML for CI."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

from agentdesk.workspace.cases.running import Result, Run

_WIDTH = 80
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_failures(run: Run) -> list[Result]:
    """For a run in which everything must be exercised."""
    return [
        Result("coverage", str(part), "failed", [f"{place}: No case exercises it."]) for place, part in run.unexercised
    ]


def lines(run: Run, *, seconds: float, is_quiet: bool) -> Iterator[str]:
    if not is_quiet:
        yield from (f"{result.outcome.upper():6} {result.file}::{result.name}" for result in run.results)
    if faults := [result for result in run.results if result.outcome != "passed"]:
        yield _heading("FAILURES", "=")
        for result in faults:
            yield from (_heading(result.name, "_"), _details(result))
    if not run.deselected:  # A part of the cases says nothing of what all of them cover.
        yield _heading("COVERAGE", "=")
        yield from _coverage(run)
    counts = Counter(result.outcome for result in run.results) + Counter(deselected=run.deselected)
    said = [f"{counts[kind]} {kind}" for kind in ("failed", "passed", "deselected", "error") if counts[kind]]
    yield _heading(f"{', '.join(said)}{'s' if counts['error'] > 1 else ''} in {seconds:.1f}s", "=")


def junit(run: Run) -> str:
    root = ElementTree.Element("testsuites", _totals(run.results), name="agentdesk test")
    for file, of_file in groupby(run.results, lambda result: result.file):
        results = list(of_file)
        suite = ElementTree.SubElement(root, "testsuite", _totals(results), name=file)
        for result in results:
            case = ElementTree.SubElement(suite, "testcase", name=result.name, classname=file, time=_time([result]))
            if result.outcome != "passed":
                kind = "error" if result.outcome == "error" else "failure"
                ElementTree.SubElement(case, kind, message=result.problems[0]).text = _details(result)
    ElementTree.indent(root)
    return _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode())


def _coverage(run: Run) -> Iterator[str]:
    total = Counter(part.section for _, part in run.parts)
    done = total - Counter(part.section for _, part in run.unexercised)
    nouns = {"rules": "Rules", "limits": "Limits", "tools": "Checks"}
    yield " ".join(f"{noun}: {done[section]} of {total[section]}." for section, noun in nouns.items())
    if run.unexercised:
        yield "No case exercises:"
        yield from (f"  {place}: {part}" for place, part in run.unexercised)


def _details(result: Result) -> str:
    return "\n".join([*result.problems, *(f"  The gate says: {reason}" for reason in result.reasons)])


def _heading(words: str, line: str) -> str:
    return f" {words} ".center(_WIDTH, line)


def _totals(results: Sequence[Result]) -> dict[str, str]:
    counts = Counter(result.outcome for result in results)
    failures, errors = str(counts["failed"]), str(counts["error"])
    return {"tests": str(len(results)), "failures": failures, "errors": errors, "time": _time(results)}


def _time(results: Sequence[Result]) -> str:
    return f"{sum(result.seconds for result in results):.3f}"
