"""XLSX."""

import io
import re
import zipfile
from datetime import datetime, time
from typing import Any

import openpyxl

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.office import checked_archive
from retrieval.parsing.tables import add_table

_UNSAVED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def parse(content: bytes) -> Parsed:
    workbook = openpyxl.load_workbook(checked_archive(content), read_only=True, data_only=True)
    parsed = Parsed()
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            parsed.warnings.append(f"The hidden sheet “{sheet.title}” was left out.")
            continue
        sheet.reset_dimensions()  # Many programs record a wrong size, which would cut rows off.
        if any(cell is not None for row in sheet.iter_rows(values_only=True) for cell in row):
            parsed.heading(2, sheet.title)
            add_table(parsed, ([_shown(cell) for cell in row] for row in sheet.iter_rows()), alone=True)
    if _has_unsaved_formula(content):
        parsed.warnings.append("Formulas without a saved value were left out. Open the file and save it again.")
    return parsed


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
