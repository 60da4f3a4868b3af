"""Numbers and dates as a cell or a chart shows them."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from xml.sax.saxutils import quoteattr

import anydoc

from retrieval.parsing.blocks import squeeze
from retrieval.parsing.office.model import raw_text

_CURRENCY = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|([A-Za-z]*[$\x80-\uffff]+[A-Za-z]*|\b[A-Z]{3}\b)')
_SPACES = (
    'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
_WORKBOOK = f'<workbook {_SPACES}><sheets><sheet name="a" r:id="a"/></sheets></workbook>'
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Id="a" Type="worksheet" Target="sheet.xml"/></Relationships>'
)


def shown_numbers(numbers: Sequence[tuple[float, str]]) -> list[str]:
    """Each number in its format. anydoc knows the language of formats, but applies it only to a workbook's cells."""
    table = anydoc.to_document(_workbook(numbers), "xlsx").blocks[0].table if numbers else None
    cells = [row[1].cell if row[1:] else None for row in table.grid] if table else []
    shown = [squeeze("".join(map(raw_text, cell.blocks))) if cell else "" for cell in cells]
    return [text or f"{number:.15g}" for text, (number, _) in zip(shown, numbers, strict=True)]


def _workbook(numbers: Sequence[tuple[float, str]]) -> bytes:
    styles = {code: place for place, code in enumerate(dict.fromkeys(code for _, code in numbers))}
    codes = "".join(
        f'<numFmt numFmtId="{200 + place}" formatCode={quoteattr(_quoted(code))}/>' for code, place in styles.items()
    )
    uses = "".join(f'<xf numFmtId="{200 + place}"/>' for place in styles.values())
    # The first cell of a row keeps it in the table when its number shows as nothing.
    rows = "".join(
        f'<row><c t="b"><v>1</v></c><c s="{styles[code]}"><v>{number}</v></c></row>' for number, code in numbers
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", _WORKBOOK)
        archive.writestr("xl/_rels/workbook.xml.rels", _LINKS)
        archive.writestr(
            "xl/styles.xml", f"<styleSheet {_SPACES}><numFmts>{codes}</numFmts><cellXfs>{uses}</cellXfs></styleSheet>"
        )
        archive.writestr("xl/sheet.xml", f"<worksheet {_SPACES}><sheetData>{rows}</sheetData></worksheet>")
    return content.getvalue()


def _quoted(code: str) -> str:
    """Excel takes a currency as it stands, where anydoc would give up on the format."""
    return _CURRENCY.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], code) if "0" in code else code


def shown_time(value: date | time | timedelta, code: str) -> str:
    """The year comes first whatever the format says, because 03/04 is two different days."""
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    letters = set(re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", code.lower()))
    if {"y", "m"} <= letters and not letters & {"d", "h"}:
        return value.isoformat()[:7]
    if isinstance(value, datetime) and value.time() != time():
        return f"{value.date()} {shown_time(value.time(), code)}"
    return value.isoformat()[:10]
