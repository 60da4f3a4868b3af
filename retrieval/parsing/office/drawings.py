"""Charts and SmartArt, as Word and PowerPoint both have them."""

from typing import Any

from retrieval.parsing.office.containers import Package, find_all, make
from retrieval.parsing.office.model import CAPTION, DEEPER, HEADED
from retrieval.parsing.office.numbers import shown_numbers


def prepare_drawings(package: Package, part: str) -> None:
    for chart in package.linked(part, "chart"):
        _prepare_chart(chart)
    for diagram in package.linked(part, "diagramData"):
        _prepare_diagram(diagram)


def drawn_text(element: Any) -> str:
    lines = [] if element is None else find_all(element, "p", "v")
    return " ".join("".join(text.text or "" for text in find_all(line, "t", "v")) for line in lines).strip()


def _prepare_chart(chart: Any) -> None:
    """anydoc would move values up into a gap, ignore their formats, and skip a chart that has no categories."""
    if not (drawn := find_all(chart, "ser")):
        return
    title, unit, across = (
        drawn_text(chart.find(f".//{{*}}{owner}/{{*}}title")) for owner in ("chart", "valAx", "catAx")
    )
    if chart.find(".//{*}xVal") is not None:
        across, unit, *_ = [*(drawn_text(axis.find("{*}title")) for axis in find_all(chart, "valAx")), "", ""]
    columns: list[tuple[str, dict[tuple[str, int], str]]] = []
    for series in drawn:
        labels, values = (_points(find_all(series, *names)) for names in (("cat", "xVal"), ("val", "yVal")))
        seen: dict[str, int] = {}
        cells = {}
        for place in sorted(values):
            label = labels.get(place, str(place + 1))
            seen[label] = seen.get(label, 0) + 1
            cells[label, seen[label]] = values[place]
        name = drawn_text(series.find("{*}tx")) or "Value"
        columns.append((f"{name} ({unit})" if unit and unit != name else name, cells))
    rows = list(dict.fromkeys(row for _, cells in columns for row in cells))
    chart[:] = [make(chart, "title/v", CAPTION + title), make(chart, "catAx/title/v", HEADED + across)]
    for name, cells in columns:
        chart.append(series := make(chart, "ser/tx/v", name))
        for kind, texts in (("cat", [label for label, _ in rows]), ("val", [cells.get(row, "") for row in rows])):
            series.append(points := make(chart, kind))
            points.extend(make(chart, "v", text) for text in texts)


def _points(sources: list[Any]) -> dict[int, str]:
    if not sources:
        return {}
    code = sources[0].findtext(".//{*}formatCode")
    inner, *outer = (
        {int(point.get("idx")): point.findtext("{*}v") or "" for point in find_all(level, "pt")}
        for level in find_all(sources[0], "lvl") or sources[:1]
    )
    if code:
        numbers = {place: text for place, text in inner.items() if text[-1:].isdigit() and not text[:1].isalpha()}
        inner |= zip(numbers, shown_numbers([(float(text), code) for text in numbers.values()]), strict=True)
    for groups in outer:  # A group of categories, such as a year, is stored with its first member only.
        group = ""
        for place in sorted(inner):
            group = groups.get(place, group)
            inner[place] = f"{group} {inner[place]}"
    return inner


def _prepare_diagram(diagram: Any) -> None:
    """The points are stored in the order in which they were made. Their connections give the order that is shown."""
    points = {point.get("modelId"): point for point in find_all(diagram, "pt")}
    parents = {
        link.get("destId"): (link.get("srcId"), int(link.get("srcOrd", 0)))
        for link in find_all(diagram, "cxn")
        if link.get("type", "parOf") == "parOf"
    }

    def path(key: str) -> list[int]:
        return [*path(parents[key][0]), parents[key][1]] if key in parents else []

    for key in sorted(points, key=path):
        if (body := points[key].find("{*}t")) is not None and (text := drawn_text(body)):
            body[:], body.text = [], DEEPER * (len(path(key)) - 1) + text
        points[key].getparent().append(points[key])
