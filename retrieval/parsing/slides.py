"""PPTX. A slide is a page."""

from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from retrieval.parsing.blocks import Parsed, marked
from retrieval.parsing.office import checked_archive
from retrieval.parsing.tables import add_table, with_merges


def parse(content: bytes) -> Parsed:
    parsed = Parsed()
    for number, slide in enumerate(pptx.Presentation(checked_archive(content)).slides, 1):
        parsed.close()
        parsed.page = number
        _mark_runs(slide)
        if (title := slide.shapes.title) is not None:
            parsed.heading(1, title.text)
        _add_shapes(parsed, [shape for shape in slide.shapes if shape != title])
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            parsed.add(notes.text)
    return parsed


def _mark_runs(slide: Any) -> None:
    for style in slide.element.xpath(".//a:r/a:rPr[@strike or @baseline]"):
        run, struck = style.getparent(), style.get("strike", "noStrike") != "noStrike"
        run.text = marked(run.text, struck=struck, raised=not style.get("baseline", "0").startswith(("0", "-")))


def _add_shapes(parsed: Parsed, shapes: Any) -> None:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            _add_shapes(parsed, shape.shapes)
        elif shape.has_text_frame:
            parsed.add(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            add_table(parsed, _rows(shape.table))
        elif getattr(shape, "has_chart", False) and shape.chart.has_title:
            parsed.add(shape.chart.chart_title.text_frame.text)


def _rows(table: Any) -> list[list[str]]:
    merges = [
        (left, top, left + cell.span_width - 1, top + cell.span_height - 1)
        for top, row in enumerate(table.rows)
        for left, cell in enumerate(row.cells)
        if cell.is_merge_origin
    ]
    return with_merges([[cell.text for cell in row.cells] for row in table.rows], merges)
