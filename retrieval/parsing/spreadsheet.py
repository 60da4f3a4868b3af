"""XLSX."""

import io
import re
import zipfile
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.office import checked_archive
from retrieval.parsing.tables import add_table, with_merges

_UNSAVED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell [^>]*ref=.([A-Z]+\d+:[A-Z]+\d+)")


def parse(content: bytes) -> Parsed:
    workbook = openpyxl.load_workbook(checked_archive(content), read_only=True, data_only=True)
    parsed = Parsed()
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            parsed.warnings.append(f"The hidden sheet “{sheet.title}” was left out.")
            continue
        sheet.reset_dimensions()  # Many programs record a wrong size, which would cut rows off.
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
        if any(map(any, rows)):
            parsed.heading(2, sheet.title)
            add_table(parsed, with_merges(rows, _merges(sheet)), alone=True)
    if _has_unsaved_formula(content):
        parsed.warnings.append("Formulas without a saved value were left out. Open the file and save it again.")
    return parsed


def _merges(sheet: Any) -> list[list[int]]:
    """openpyxl reads these only when it loads a whole workbook, which takes many times the memory."""
    with sheet._get_source() as source:
        places = _MERGED.findall(source.read())
    return [[(edge or 1) - 1 for edge in range_boundaries(place.decode())] for place in places]


def _has_unsaved_formula(content: bytes) -> bool:
    """Programs that write workbooks seldom calculate them."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        return any(_UNSAVED.search(archive.read(name)) for name in sheets)


def _shown(cell: Any) -> str:
    """Close to what the sheet shows: 15% and not 0.15, 00042 and not 42."""
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    style = cell.number_format or ""
    if style.endswith("%"):
        return f"{value * 100:.12g}%"
    if re.fullmatch("00+", style):
        return f"{value:0{len(style)}.0f}"
    currency = re.search("[$€£¥]", style.replace("[$", "["))
    if currency and "0.00" in style:
        return f"{currency[0]}{value:.2f}"
    return (currency[0] if currency else "") + (str(value) if isinstance(value, int) else f"{value:.15g}")
