from datetime import datetime

import docx
import openpyxl
import pptx

from retrieval.parsing import parse
from retrieval.parsing.formats import parse_here
from tests.retrieval.files import saved


def test_a_formula_that_was_never_calculated_is_reported():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Total", "=1+1"])
    assert "without a saved value" in parse_here("a.xlsx", saved(workbook)).warnings[0]


def test_docx_has_headings_numbers_tables_and_page_headers():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Internal only"
    document.add_heading("Fees", 1)
    for step in ("Ask first.", "Then pay."):
        document.add_paragraph(step, style="List Number")
    for row, cells in zip(document.add_table(2, 2).rows, [("Zone", "Fee"), ("EU", "5")], strict=True):
        row.cells[0].text, row.cells[1].text = cells
    assert [(block.headings, block.text) for block in parse_here("a.docx", saved(document)).blocks] == [
        (("Fees",), "1. Ask first."),
        (("Fees",), "2. Then pay."),
        (("Fees",), "Zone: EU | Fee: 5"),
        ((), "Internal only"),
    ]


def test_xlsx_cells_read_as_they_are_shown():
    workbook = openpyxl.Workbook()
    for row in (["Rates"], [], ["Code", "Rate", "From"], [42, 0.15, datetime.fromisoformat("2027-01-31")]):
        workbook.active.append(row)
    workbook.active["A4"].number_format, workbook.active["B4"].number_format = "00000", "0%"
    workbook.create_sheet("Secret").sheet_state = "hidden"
    parsed = parse("a.xlsx", saved(workbook))
    assert [block.text for block in parsed.blocks] == ["Rates", "Code: 00042 | Rate: 15% | From: 2027-01-31"]
    assert parsed.warnings == ["The hidden sheet “Secret” was left out."]


def test_a_slide_is_a_page_with_its_notes():
    deck = pptx.Presentation()
    for title in ("Welcome", "Returns"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, f"About {title}"
    slide.notes_slide.notes_text_frame.text = "Say thirty days."
    blocks = parse_here("a.pptx", saved(deck)).blocks
    assert [(block.page, block.headings, block.text) for block in blocks[1:]] == [
        (2, ("Returns",), "- About Returns"),
        (2, ("Returns",), "Say thirty days."),
    ]
