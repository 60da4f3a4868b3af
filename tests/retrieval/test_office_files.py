import gzip
import io
import zipfile
from datetime import datetime, time, timedelta
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from openpyxl.styles import Font
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from retrieval.index.splitting import split
from retrieval.parsing import Unreadable, parse
from retrieval.parsing.formats import parse_here
from retrieval.parsing.office import model, xlsx
from retrieval.parsing.office.equations import equation_text
from tests.retrieval.files import saved
from tests.retrieval.office_files import boxes, claims, numbering, paragraph, prices, review, run, table, terms, word

SAMPLES = Path(__file__).parent / "samples"
MADE = {
    "terms.docx": terms,
    "claims.docx": claims,
    "boxes.pptx": boxes,
    "prices.xlsx": prices,
    "review.pptx": review,
    "review.ppt": lambda: gzip.decompress((SAMPLES / "review.ppt.gz").read_bytes()),
}


def content_of(name):
    return MADE[name]() if name in MADE else (SAMPLES / name).read_bytes()


def sample(name):
    return parse_here(name, content_of(name))


def texts(parsed):
    return [block.text for block in parsed.blocks]


def read(document):
    return parse_here("a.docx", saved(document))


def zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def changed(content, old, new):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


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


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("lettered-clauses.docx", ["Article II", "II.1 Either side", "(b) at once on insolvency"]),
        ("table-content-controls.docx", ["Status: Blocked | Limit: 500", "Supplier: Contoso | Status: Approved"]),
        ("inline-equation.docx", ["The bonus is salary×0.08 each year."]),
        ("footnotes.docx", ["30 days. [note 1: Only if the seal is unbroken.]", "60 days. [note 2: A fee of 15%"]),
        ("xml-comment.docx", ["Returns are accepted for thirty days."]),
        ("number-formats.xlsx", ["12.5%", "(4.0%)", "$0.0045", "€ 1.459", "CHF 80.00", "R$ 70.00", "₹ 900"]),
        ("number-formats.xlsx", ["30%", "12 kg", "37:30", "02134-1234", "2026-03\n"]),
        ("chart-and-diagram.pptx", ["Harbour | Parcels returned: 412", "- Team lead signs\n\n- Finance pays"]),
    ],
)
def test_a_file_with_one_hard_feature_gives_its_values_and_no_warning(name, phrases):
    parsed = sample(name)
    assert [phrase for phrase in phrases if phrase not in parsed.text] == []
    assert parsed.warnings == []


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_a_document_reads_the_same_in_every_format(suffix):
    parsed = sample(f"terms.{suffix}")
    assert [(block.depth, block.text) for block in parsed.blocks if block.headings[-1:] == ("Article I Returns",)] == [
        (0, "Return it in [struck out: 60] 30^1 days."),
        (0, "Refunds take 14 days. [note 1: Only if sealed.]"),
        (1, "7. Gold members may:"),
        (2, "(a) swap a van;"),
        (2, "(b) cancel in Köln."),
        (1, "8. Others pay."),
    ]
    assert [(block.caption, block.text) for block in parsed.blocks if block.caption] == [
        ("Table 1: Delivery", "Zone: EU | Kind: Post | Fee: 5 [note i: Before tax.]"),
        ("Table 1: Delivery", "Zone: EU | Kind: Air | Fee: 9"),
    ]
    assert "Quote form R-12 at the desk." in texts(parsed)
    assert ("Keep the receipt." in texts(parsed)) == (suffix != "rtf")  # That sample has no text box.
    assert (parsed.blocks[-1].headings, parsed.blocks[-1].text) == ((), "Internal only")
    assert parsed.text.startswith("Hire terms")
    assert parsed.warnings == [
        "Hidden text under “Article I Returns” was left out.",
        f"A comment {'in the text' if suffix == 'doc' else 'under “Article II Fees”'} was left out.",
    ]


def test_a_book_keeps_its_notes_and_raised_digits():
    parsed = sample("terms.epub")
    assert "Return it in [struck out: 60] 30^1 days." in texts(parsed)
    assert "Zone: EU | Kind: Post | Fee: 5 [note i: Before tax.]" in texts(parsed)
    assert parsed.text.count("Before tax.") == 1


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_the_same_in_every_format(suffix):
    parsed = sample(f"prices.{suffix}")
    assert [(block.headings, block.text.removesuffix(":00")) for block in parsed.blocks] == [
        (("Prices",), "Zone: EU | Item: Bolt | Price: $0.0045 | From: 2027-01-31"),
        (("Prices",), "Zone: EU | Item: Nut | Price: 12.5% | From: 2027-02-01 09:30"),
    ]
    assert sorted(parsed.warnings) == [
        "A comment on the sheet “Prices” was left out.",
        "A hidden column on the sheet “Prices” was left out.",
        "A hidden row on the sheet “Prices” was left out.",
        "The hidden sheet “Secret” was left out.",
    ]


def test_a_date_in_an_open_workbook_has_its_year_first():
    content = changed(content_of("prices.ods"), b">2027-01-31<", b">01/31/27<")
    assert texts(parse_here("a.ods", content))[0].endswith("From: 2027-01-31")


@pytest.mark.parametrize("suffix", ["pptx", "ppt", "odp"])
def test_a_deck_keeps_its_slide_numbers_in_every_format(suffix):
    parsed = sample(f"review.{suffix}")
    assert [(block.page, block.headings, block.depth, block.text) for block in parsed.blocks[:4]] == [
        (1, ("Returns",), 1, "- Gold members"),
        (1, ("Returns",), 2, "- get 60 days"),
        (1, ("Returns",), 0, "Say sixty."),
        (3, (), 0, "No title here."),
    ]
    assert parsed.warnings[0] == "The hidden slide 2 was left out."


@pytest.mark.parametrize(("suffix", "values"), [("pptx", ("25%", "50%")), ("odp", ("0.25", "0.5"))])
def test_a_gap_in_a_chart_moves_no_value(suffix, values):
    assert [(block.caption, block.text) for block in sample(f"review.{suffix}").blocks[-3:]] == [
        ("Late parcels", f"North | Late: {values[0]}"),
        ("Late parcels", f"West | Late: {values[1]}"),
        ("", "Zone: EU | Carrier: Post"),
    ]


def test_an_old_deck_says_that_its_chart_and_its_columns_were_not_read():
    assert sample("review.ppt").warnings[1:3] == [
        "An embedded chart or object on slide 4 was left out.",
        "The cells of a table on slide 5 were read without their columns. Save it as PPTX.",
    ]


def test_charts_of_dates_groups_and_points():
    dated, grouped, points = CategoryChartData(), CategoryChartData(), XyChartData()
    dated.categories = [datetime.fromisoformat("2027-01-31")]
    dated.add_series("Sold", [7])
    year = grouped.add_category("2027")
    for quarter in ("Q1", "Q2"):
        year.add_sub_category(quarter)
    grouped.add_series("Sold", [8, 9])
    points.add_series("Price").add_data_point(2.5, 40)
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, dated)
    shapes.add_chart(XL_CHART_TYPE.LINE, 0, 10, 9, 9, grouped).chart.value_axis.axis_title.text_frame.text = "tons"
    shapes.add_chart(
        XL_CHART_TYPE.XY_SCATTER, 0, 20, 9, 9, points
    ).chart.category_axis.axis_title.text_frame.text = "kg"
    assert texts(parse_here("a.pptx", saved(deck))) == [
        "2027-01-31 | Sold: 7",
        "2027 Q1 | Sold (tons): 8",
        "2027 Q2 | Sold (tons): 9",
        "kg: 2.5 | Price: 40",
    ]


def test_a_slide_is_read_from_the_top_and_without_its_hidden_shapes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[2])
    slide.placeholders[1].text = "Middle"
    for top, text in ((6_000_000, "Bottom"), (100, "Top"), (200, "Hidden")):
        (box := slide.shapes.add_textbox(0, top, 9, 9)).text = text
    box.element[0][0].set("hidden", "1")
    parsed = parse_here("a.ppsx", saved(deck))
    assert texts(parsed) == ["Top", "Middle", "Bottom"]
    assert parsed.warnings == ["A hidden shape on slide 1 was left out."]


@pytest.mark.parametrize("suffix", ["pptx", "odp"])
def test_shapes_stand_under_their_labels_in_columns_or_in_rows(suffix):
    drafts = split(sample(f"boxes.{suffix}"), title="T", limit=99, count=lambda text: 1)
    assert [each.text for each in drafts] == [
        "Members\n- Two bags\n- Lounge\nGuests\n- One bag\n- No lounge",
        "1 year\n  2 days off in summer\n3 years\n  5 days off at any time",
        "Deposit\n  $900\nNotice\n  4 weeks",
        "Owner\n  Ann\nDepot\n  Leeds\nState\n  Open",
        "Basic\n  $5\n  2 seats\nPlus\n  $9\n  8 seats",
        "Fee | Basic: $5 | Plus: $9\nSeats | Basic: 2 | Plus: 8",
        "Gold\n  3 bags\nSilver\n  2 bags\nBronze\n  1 bag\nTin\n  0 bags",
    ]


@pytest.mark.parametrize("suffix", ["docx", "doc", "rtf"])
def test_list_styles_nest_and_a_deletion_is_accepted_without_a_warning(suffix):
    parsed = sample(f"claims.{suffix}")
    assert [(block.depth, block.text) for block in parsed.blocks] == [
        (1, "- Taxis"),
        (2, "- after 22:00 in Łódź"),
        (3, "- if alone"),
        (0, "In 5 days."),
    ]
    assert parsed.warnings == []


def test_lists_count_on_and_restart_as_in_word():
    same = '<num w:numId="92"><abstractNumId w:val="91"/></num>'
    restart = '<lvlOverride w:ilvl="0"><startOverride w:val="1"/></lvlOverride>'
    lists = [*numbering(91, ("upperRoman", "%1.", 3)), same, same.replace("92", "93").replace("/>", f"/>{restart}")]
    deleted = (
        '<p><pPr><numPr><numId w:val="91"/></numPr><rPr><del/></rPr></pPr><del><r><delText>x</delText></r></del></p>'
    )
    items = [paragraph("Pay.", number=number) for number in (91, 92, 93, 91)]
    parsed = read(word(deleted, *items, paragraph("Ask.", "ListBullet2"), lists=lists))
    assert texts(parsed) == ["III. Pay.", "IV. Pay.", "I. Pay.", "II. Pay.", "- Ask."]
    assert (parsed.blocks[-1].depth, parsed.warnings) == (2, [])


def test_a_section_number_keeps_its_leading_zero():
    lists = numbering(91, ("decimal", "%1", 1), ("decimalZero", "Section %1.%2", 9))
    items = [paragraph("Pay.", number=91, level=1)] * 2
    assert texts(read(word(*items, lists=lists))) == ["Section 1.09 Pay.", "Section 1.10 Pay."]


def test_a_text_box_that_is_stored_twice_is_read_once_and_after_its_sentence():
    box = f"<txbxContent>{paragraph('EU only.')}</txbxContent>"
    either = (
        '<r><c:AlternateContent xmlns:c="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f'<c:Choice Requires="v"><drawing>{box}</drawing></c:Choice><c:Fallback><pict>{box}</pict></c:Fallback>'
        "</c:AlternateContent></r>"
    )
    assert texts(read(word(paragraph(run("Post is ") + either + run("free."))))) == ["Post is free.", "EU only."]


def test_form_fields_and_symbols_show_their_state():
    def field(data):
        begin = f'<r><fldChar w:fldCharType="begin"><ffData>{data}</ffData></fldChar></r>'
        return begin + '<r><fldChar w:fldCharType="end"/></r>'

    parsed = read(
        word(
            paragraph(field('<checkBox><default w:val="0"/><checked/></checkBox>') + run("Insured")),
            paragraph(field('<checkBox><default w:val="0"/></checkBox>') + run("Urgent")),
            paragraph(field('<ddList><result w:val="1"/><listEntry w:val="Post"/><listEntry w:val="Air"/></ddList>')),
            paragraph('<r><sym w:font="Symbol" w:char="F0A3"/></r>' + run("5 kg")),
        )
    )
    assert texts(parsed) == ["☒ Insured", "☐ Urgent", "Air", "≤5 kg"]


def test_a_note_on_a_heading_stays_above_its_section_and_contents_are_skipped():
    heading = paragraph(run("Fees") + '<r><footnoteReference w:id="2"/></r>', "Heading1")
    document = word(paragraph("Fees 3", "Contents"), heading, paragraph("Five euros."), footnotes=["EU only."])
    document.styles.add_style("toc 1", 1).element.styleId = "Contents"
    document.core_properties.title = "Price list"
    parsed = read(document)
    assert (parsed.title, texts(parsed)) == ("Price list", ["Five euros."])
    assert parsed.blocks[0].headings == ("Fees [note 1: EU only.]",)


def test_a_table_that_lays_out_a_page_is_not_data_and_one_in_a_cell_keeps_its_names():
    fees = table(["Size", "Fee"], ["Small", "5"], ["Large", "9"])
    frame = table([paragraph("Delivery", "Heading1") + table(["Zone", "Price"], ["EU", fees + "<p/>"]) + "<p/>"])
    assert [(block.headings, block.text) for block in read(word(frame)).blocks] == [
        (("Delivery",), "Zone: EU | Price: Size: Small, Fee: 5; Size: Large, Fee: 9")
    ]


def test_two_names_that_begin_alike_head_their_columns():
    rows = table(["Option A", "Option B"], ["By post", "By air"])
    assert texts(read(word(rows))) == ["Option A: By post | Option B: By air"]


def test_a_bold_first_row_names_the_columns_even_with_numbers():
    rows = table([run(name, "<b/>") for name in ("Van", "1", "7")], ["Small", "55", "300"])
    assert texts(read(word(rows))) == ["Van: Small | 1: 55 | 7: 300"]


def test_a_picture_is_read_in_its_place_and_an_embedded_object_is_reported(monkeypatch):
    monkeypatch.setattr(model, "add_picture", lambda parsed, content: parsed.add(f"{len(content)} bytes"))
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "png")
    embedded = '<r><object><OLEObject xmlns="urn:schemas-microsoft-com:office:office" ProgID="Excel"/></object></r>'
    document = word(paragraph("Routes", "Heading1"), paragraph(embedded))
    for description in ("The north route", "map.png"):
        document.add_picture(picture)._inline.docPr.set("descr", description)
    parsed, size = read(document), f"{len(picture.getvalue())} bytes"
    assert texts(parsed) == ["[picture: The north route]", size, size]
    assert parsed.warnings == ["An embedded object under “Routes” was left out."]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{a+b}{2}", "(a+b)/2"),
        (r"\frac{a}{b c}", "a/(b c)"),
        (r"P{\left(1+r\right)}^{n+1}", "P(1+r)^(n+1)"),
        (r"{x}_{1}\leq 5\%", "x_1≤5%"),
        (r"\frac{1}{2}x\ne\binom{n}{k}", "1/2 x≠C(n, k)"),
        (r"\sqrt[3]{x}", "(x)^(1/3)"),
    ],
)
def test_an_equation_keeps_its_grouping(latex, text):
    assert equation_text(latex) == text


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (19.99, '"$"#,##0', "$20 (exactly 19.99)"),
        (2 / 3, "0.00", "0.67"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,234.50)"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (1234.5, "#,##0.00 €", "1,234.50 €"),
        (12.5, "$#,##0.00", "$12.50"),
        (12.5, "£0.00", "£12.50"),
        (80, "0.00 EUR", "80.00 EUR"),
        (80, "0.00 zł", "80.00 zł"),
        (0.5, "# ?/?", "1/2"),
        (5, ";;;", "5"),
        (4111111111111111, "General", "4111111111111111"),
        (time(9, 30), "h:mm AM/PM", "09:30"),
        (timedelta(hours=37, seconds=5), "[h]:mm:ss", "37:00:05"),
        (datetime.fromisoformat("2027-03-01"), "mmm-yy", "2027-03"),
        (datetime.fromisoformat("2027-03-01"), "[$-F800]dddd, mmmm dd, yyyy", "2027-03-01"),
    ],
)
def test_a_cell_reads_as_its_format_shows_it(value, code, shown):
    workbook = openpyxl.Workbook()
    workbook.active.cell(1, 1, value).number_format = code
    assert texts(parse_here("a.xlsx", saved(workbook))) == [shown]


def test_a_sheet_keeps_filtered_and_folded_rows_and_marks_struck_cells(monkeypatch):
    monkeypatch.setattr(xlsx, "_ROWS_AT_ONCE", 2)
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, workbook.create_sheet()):
        for row in (["Zone", "Fee", "Days"], ["EU", 5, 2], ["US", 9, 4], ["UK", 7, 30]):
            sheet.append(row)
            sheet.cell(sheet.max_row, 2).number_format = "0.00"
        sheet["B2"].font = Font(strike=True)
    sheet.row_dimensions.group(3, hidden=True)
    workbook.active.auto_filter.ref = "A1:C4"
    workbook.active.auto_filter.add_filter_column(0, ["EU", "UK"])
    workbook.active.row_dimensions[3].hidden = True
    parsed = parse_here("a.xlsx", saved(workbook))
    assert texts(parsed) == 2 * [
        "Zone: EU | Fee: [struck out: 5.00] | Days: 2",
        "Zone: US | Fee: 9.00 | Days: 4",
        "Zone: UK | Fee: 7.00 | Days: 30",
    ]
    assert parsed.warnings == []


def test_a_cell_marks_its_raised_digits_and_text_around_the_cells_is_read():
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_rich_string("A1", "30", workbook.add_format({"font_script": 1}), "1", " ", "days")
        sheet.insert_textbox("C3", "Prices exclude tax.")
        sheet.set_header('&C&"Arial"&12Until May')
        sheet.set_footer("&CPage &P of &N")
    assert texts(parse_here("a.xlsx", content.getvalue())) == ["30^1 days", "Prices exclude tax.", "Until May"]


def web_archive():
    message = EmailMessage()
    message.set_content("<table><tr><th>Zone<th>Fee<tr><td>EU<td>5</table>", subtype="html")
    return message.as_bytes()


@pytest.mark.parametrize(
    ("name", "make", "line"),
    [
        ("a.doc", lambda: content_of("terms.rtf"), "8. Others pay."),
        ("a.doc", terms, "8. Others pay."),
        ("a.docx", lambda: content_of("terms.doc"), "8. Others pay."),
        ("a.dotx", lambda: changed(terms(), b"document.main", b"template.main"), "8. Others pay."),
        ("a.ppsx", lambda: changed(review(), b"presentation.main", b"slideshow.main"), "Say sixty."),
        ("a.xltx", lambda: changed(prices(), b"sheet.main", b"template.main"), "$0.0045"),
        ("a.xls", prices, "$0.0045"),
        ("a.xls", lambda: b"<table><tr><th>Zone<th>Fee<tr><td>EU<td>5</table>", "Zone: EU | Fee: 5"),
        ("a.xls", lambda: "Zone\tFee\nEU\t5\n".encode("utf-16"), "Zone: EU | Fee: 5"),
        ("a.doc", web_archive, "Zone: EU | Fee: 5"),
    ],
)
def test_the_content_decides_the_format(name, make, line):
    assert line in parse_here(name, make()).text


def locked_doc():
    content = bytearray(content_of("terms.doc"))
    content[content.index(b"\xec\xa5") + 11] |= 1
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.doc", locked_doc, "encrypted"),
        ("a.odt", lambda: changed(content_of("terms.odt"), b"manifest:file-entry", b"encryption-data"), "encrypted"),
        ("a.docx", lambda: terms()[:9000], "corrupt"),
        ("a.xls", lambda: content_of("prices.xls")[:900], "corrupt"),
        ("a.pptx", lambda: changed(review(), b"Gold members", b"<"), "corrupt"),
        ("a.xls", lambda: b'<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?><Table/>', "XML format"),
    ],
)
def test_an_office_file_that_cannot_be_read_says_why(name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_here(name, make())
