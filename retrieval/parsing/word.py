"""DOCX."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.table import Table
from docx.text.paragraph import Paragraph

from retrieval.parsing.blocks import Parsed, marked, squeeze
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.office import checked_archive
from retrieval.parsing.plain import numbered_level
from retrieval.parsing.tables import add_table

_MARGINS = (RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER, RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_SPACING = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:p"): "\n", qn("w:noBreakHyphen"): "-"}
_SUPERSEDED = ("}del", "}moveFrom", "}Fallback", "}pPr")


def parse(content: bytes) -> Parsed:
    document = docx.Document(checked_archive(content))
    parsed = Parsed()
    numbering = _Numbering(document)
    for element in _blocks(document.element.body):
        if element.tag == qn("w:tbl"):
            add_table(parsed, _rows(Table(element, document)))
        else:
            _add_paragraph(parsed, Paragraph(element, document), numbering)
    parsed.close()
    margins = [link.target_part for link in document.part.rels.values() if link.reltype in _MARGINS]
    for text in dict.fromkeys(_text(parse_xml(part.blob)) for part in margins):
        parsed.add(text)
    parsed.title = parsed.title or squeeze(document.core_properties.title or "")
    return parsed


def _blocks(container: Any) -> Iterator[Any]:
    for element in container:
        if element.tag in (qn("w:p"), qn("w:tbl")):
            yield element
        elif not element.tag.endswith(_SUPERSEDED):
            yield from _blocks(element)  # Content controls and tracked insertions wrap ordinary paragraphs.


def _text(element: Any) -> str:
    """The text with tracked changes accepted, text boxes included and hidden text left out."""
    if element.tag == qn("w:t"):
        return str(element.text or "")
    inner = "".join(_text(child) for child in element if not str(child.tag).endswith(_SUPERSEDED))
    if element.tag == qn("w:r") and (style := element.find(qn("w:rPr"))) is not None:
        struck = _is_on(style, "w:strike") or _is_on(style, "w:dstrike")
        raised = _value(style, "w:vertAlign") == "superscript"
        return "" if _is_on(style, "w:vanish") else marked(inner, struck=struck, raised=raised)
    return inner + _SPACING.get(element.tag, "")


def _is_on(style: Any, switch: str) -> bool:
    return style.find(qn(switch)) is not None and _value(style, switch) not in ("0", "false", "off")


def _add_paragraph(parsed: Parsed, paragraph: Paragraph, numbering: "_Numbering") -> None:
    style = (paragraph.style.name or "") if paragraph.style is not None else ""
    if not (text := _text(paragraph._p).strip()) or style.lower().startswith("toc "):
        return
    text = numbering.label(paragraph) + text
    heading = re.fullmatch(r"heading (\d)", style, re.IGNORECASE)
    if level := 1 if style == "Title" else int(heading[1]) + 1 if heading else numbered_level(text):
        parsed.heading(level, text)
    else:
        parsed.add(text)


def _rows(table: Table) -> Iterator[list[str]]:
    for row in table.rows:
        cells = [cell._tc for cell in row.cells]  # A merged cell comes once for each column that it spans.
        texts = [_text(cell) if cell not in cells[:place] else SPANNED for place, cell in enumerate(cells)]
        yield [""] * row.grid_cols_before + texts


class _Numbering:
    """Word stores no "4.2.1": it counts as it draws. People search for what they see."""

    def __init__(self, document: Any) -> None:
        parts = [
            link.target_part for link in document.part.rels.values() if link.reltype == RELATIONSHIP_TYPE.NUMBERING
        ]
        self.levels: dict[str, list[Any]] = {}
        self.counts: dict[str, list[int]] = defaultdict(list)
        for root in (part.element for part in parts):
            shapes = {shape.get(qn("w:abstractNumId")): shape for shape in root.findall(qn("w:abstractNum"))}
            for number in root.findall(qn("w:num")):
                if (shape := shapes.get(_value(number, "w:abstractNumId"))) is not None:
                    self.levels[number.get(qn("w:numId"))] = shape.findall(qn("w:lvl"))

    def label(self, paragraph: Any) -> str:
        marks = paragraph._p.xpath("w:pPr/w:numPr")
        if not marks and paragraph.style is not None:
            marks = paragraph.style.element.xpath("w:pPr/w:numPr")
        if not marks:
            return ""
        list_id, depth = _value(marks[0], "w:numId"), int(_value(marks[0], "w:ilvl") or 0)
        levels, counts = self.levels.get(list_id, []), self.counts[list_id]
        if depth >= len(levels):
            return ""
        if len(counts) > depth:
            counts[depth:] = [counts[depth] + 1]
        counts += [int(_value(level, "w:start") or 1) for level in levels[len(counts) : depth + 1]]
        if _value(levels[depth], "w:numFmt") != "decimal":
            return "- "
        label = _value(levels[depth], "w:lvlText")
        for place, count in enumerate(counts, 1):
            label = label.replace(f"%{place}", str(count))
        return f"{label} "


def _value(element: Any, child: str) -> str:
    found = element.find(qn(child))
    return "" if found is None else str(found.get(qn("w:val"), ""))
