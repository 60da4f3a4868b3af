"""XLSX. anydoc refuses a sheet of more than about half a million cells, so openpyxl streams them."""

import html
import io
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from retrieval.parsing.blocks import Parsed, marked
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.office.containers import Package, attribute, find_all
from retrieval.parsing.office.drawings import drawn_text
from retrieval.parsing.office.model import left_out
from retrieval.parsing.office.numbers import shown_numbers, shown_time
from retrieval.parsing.pictures import add_picture
from retrieval.parsing.tables import add_table, with_merges

_UNSAVED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_FORMULA = re.compile(rb'<c r="(\w+)"[^>]*><f\b')
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell [^>]*ref=.([A-Z]+\d+:[A-Z]+\d+)")
_FILTERED = re.compile(rb"<(?:\w+:)?filterColumn ")
# What is folded into an outline is a click away, and so is not hidden.
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) (?=[^>]*hidden="(?:1|true)")(?![^>]*outlineLevel="[1-9])([^>]*)>')
_MARGIN = re.compile(rb"<odd(?:Header|Footer)[^>]*>([^<]+)")
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K.{6}|\d+|[A-Za-z])')
_UNREAD = {
    "comments": "A comment",
    "ctrlProp": "A check box or another control",
    "oleObject": "An embedded object",
    "package": "An embedded object",
}
_MOST_TYPED_DIGITS = 9
_ROWS_AT_ONCE = 100


def read(parsed: Parsed, content: bytes, package: Package) -> None:
    workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, rich_text=True)
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            parsed.warnings.append(f"The hidden sheet “{sheet.title}” was left out.")
            continue
        # openpyxl reads merges and the like only when it loads a whole workbook, which takes many times the memory.
        source = package.archive.read(part := sheet._worksheet_path)
        rows = list(_rows(sheet, {place.decode() for place in _FORMULA.findall(source)}))
        merges = [[(edge or 1) - 1 for edge in range_boundaries(place.decode())] for place in _MERGED.findall(source)]
        rows, unread = _without_hidden(with_merges(rows, merges), source, package.linked(part, "table"))
        drawings = package.links(part, "drawing").values()
        if drawings or any(map(any, rows)):
            parsed.heading(2, sheet.title)
            add_table(parsed, rows, alone=True)
        for drawing in drawings:
            unread += _add_drawing(parsed, package, drawing)
        for margin in _MARGIN.findall(source):
            if (text := _MARGIN_CODE.sub(" ", html.unescape(margin.decode()))).split() not in (
                ["Page"],
                ["Page", "of"],
            ):
                parsed.add(text)
        for what in [*unread, *(what for kind, what in _UNREAD.items() if package.links(part, kind))]:
            left_out(parsed, what, f"on the sheet “{sheet.title}”")
        if _UNSAVED.search(source):  # Programs that write workbooks seldom calculate them.
            parsed.warnings.append(
                f"Formulas without a saved value on the sheet “{sheet.title}” were left out. "
                "Open the file and save it again."
            )


def _rows(sheet: Any, formulas: set[str]) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Many programs record a wrong size, which would cut rows off.
    unread, any_struck = sheet.iter_rows(), any(font.strike for font in sheet.parent._fonts)
    while batch := list(islice(unread, _ROWS_AT_ONCE)):
        numbers = list({number for cells in batch for cell in cells if (number := _formatted(cell))})
        shown = dict(zip(numbers, shown_numbers(numbers), strict=True))
        for cells in batch:
            row = []
            for cell in cells:
                text = shown[number] if (number := _formatted(cell)) else _text(cell)
                if number and not (formulas and cell.coordinate in formulas):
                    text = _with_exact(text, cell.value)
                is_struck = any_struck and text and cell.font.strike and not isinstance(cell.value, CellRichText)
                row.append(marked(text, struck=True) if is_struck else text)
            yield row


def _formatted(cell: Any) -> tuple[float, str] | None:
    is_formatted = type(cell.value) in (int, float) and (code := cell.number_format) != "General"
    return (cell.value, code) if is_formatted else None


def _text(cell: Any) -> str:
    match value := cell.value:
        case None | str():
            return unescape(value) if value else ""
        case CellRichText():
            return "".join(
                run
                if isinstance(run, str)
                else marked(run.text, struck=bool(run.font.strike), raised=run.font.vertAlign == "superscript")
                for run in value
            )
        case date() | time() | timedelta():
            return shown_time(value, cell.number_format)
    return f"{value:.15g}" if isinstance(value, float) else str(value).upper()


def _with_exact(shown: str, number: float) -> str:
    """Someone who typed 19.99 meant it, even where the cell shows $20."""
    exact = f"{number * 100:.12g}%" if "%" in shown else f"{number:.15g}"
    if exact in shown.replace(",", ""):
        return shown
    digits = re.sub(r"e.*|\D", "", exact).strip("0")
    is_rounded = (
        digits not in re.sub(r"\D", "", shown) and len(digits) <= _MOST_TYPED_DIGITS and not re.search(r"\d/\d", shown)
    )
    return f"{shown} (exactly {exact})" if is_rounded else shown


def _without_hidden(rows: list[list[str]], source: bytes, tables: list[Any]) -> tuple[list[list[str]], list[str]]:
    """Rows that a filter hides stay, since the filter is only the last question that someone asked of the sheet."""
    is_filtered = _FILTERED.search(source) or any(find_all(table, "filterColumn") for table in tables)
    hidden: dict[bytes, set[int]] = {b"row": set(), b"col": set()}
    for kind, attributes in _HIDDEN.findall(source):
        if (edges := re.findall(rb'\b(?:r|min|max)="(\d+)', attributes)) and not (kind == b"row" and is_filtered):
            hidden[kind].update(range(min(map(int, edges)) - 1, max(map(int, edges))))
    unread = ["A hidden row"] if any(any(rows[place]) for place in hidden[b"row"] if place < len(rows)) else []
    rows = [row for place, row in enumerate(rows) if place not in hidden[b"row"]]
    if hidden[b"col"] and any(cell and place in hidden[b"col"] for row in rows for place, cell in enumerate(row)):
        unread.append("A hidden column")
        for row in rows:
            for place in range(len(row) - 1):
                if place in hidden[b"col"] and row[place + 1] is SPANNED:  # The rest of a merged cell still shows.
                    row[place + 1] = row[place]
            row[:] = [cell for place, cell in enumerate(row) if place not in hidden[b"col"]]
    return rows, unread


def _add_drawing(parsed: Parsed, package: Package, part: str) -> list[str]:
    """Text boxes and pictures. A chart shows cells that were read already. Returns what is not read."""
    pictures = package.links(part, "image")
    for element in find_all(package.xml(part), "txBody", "blip"):
        parsed.add(drawn_text(element))
        if picture := pictures.get(attribute(element, "embed")):
            add_picture(parsed, package.archive.read(picture))
    for chart in package.linked(part, "chart"):
        parsed.add(drawn_text(chart.find("{*}chart/{*}title")))
    return ["A diagram" for _ in package.links(part, "diagramData")]
