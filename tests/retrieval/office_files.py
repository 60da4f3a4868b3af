"""A document, a workbook and a deck that have most of what such files can have.

The files in samples/ named terms, claims, prices, review and boxes are these, as `soffice --convert-to` saves them.
The PPT is packed, because nearly all of it is an empty preview.
"""

from datetime import date, datetime, time

import docx
import openpyxl
import pptx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from openpyxl.comments import Comment
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from tests.retrieval.files import saved

SPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def run(text, style=""):
    return f'<r><rPr>{style}</rPr><t xml:space="preserve">{text}</t></r>'


def paragraph(content, style="Normal", number=None, level=0):
    listed = f'<numPr><ilvl w:val="{level}"/><numId w:val="{number}"/></numPr>' if number else ""
    return f'<p><pPr><pStyle w:val="{style}"/>{listed}</pPr>{content if "<" in content else run(content)}</p>'


def table(*rows):
    def cell(content):
        return f"<tc>{content if content.startswith(('<p>', '<tcPr>', '<tbl>')) else paragraph(content)}</tc>"

    grid = '<gridCol w:w="2000"/>' * len(rows[0])
    return f"<tbl><tblGrid>{grid}</tblGrid>{''.join('<tr>' + ''.join(map(cell, row)) + '</tr>' for row in rows)}</tbl>"


def numbering(key, *levels):
    shapes = "".join(
        f'<lvl w:ilvl="{level}"><start w:val="{start}"/><numFmt w:val="{kind}"/><lvlText w:val="{text}"/></lvl>'
        for level, (kind, text, start) in enumerate(levels)
    )
    return [
        f'<abstractNum w:abstractNumId="{key}">{shapes}</abstractNum>',
        f'<num w:numId="{key}"><abstractNumId w:val="{key}"/></num>',
    ]


def word(*blocks, lists=(), footnotes=(), endnotes=()):
    """The notes have the ids 2, 3 and so on."""
    document = docx.Document()
    for block in parse_xml(f"<body {SPACES}>{''.join(blocks)}</body>"):
        document.element.body[-1].addprevious(block)
    definitions = document.part.numbering_part.element
    for each in parse_xml(f"<numbering {SPACES}>{''.join(lists)}</numbering>"):
        definitions.insert(0 if each.tag.endswith("abstractNum") else len(definitions), each)
    for kind, texts in (("footnote", footnotes), ("endnote", endnotes)):
        notes = "".join(f'<{kind} w:id="{key}">{paragraph(text)}</{kind}>' for key, text in enumerate(texts, 2))
        media = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}s+xml"
        lines = f'<{kind} w:type="separator" w:id="0"><p/></{kind}>'
        lines += f'<{kind} w:type="continuationSeparator" w:id="1"><p/></{kind}>'
        part = Part(PackURI(f"/word/{kind}s.xml"), media, f"<{kind}s {SPACES}>{lines}{notes}</{kind}s>".encode())
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}s")
    return document


def terms():
    changed = '<del w:id="8" w:author="Ann"><r><delText>90</delText></r></del>'
    changed += f'<ins w:id="9" w:author="Ann">{run("14")}</ins>'
    box = f"<v:textbox><txbxContent>{paragraph('Keep the receipt.')}</txbxContent></v:textbox>"
    box = f'<r><pict><v:shape type="#_x0000_t202" style="width:200pt;height:40pt">{box}</v:shape></pict></r>'
    bold = [run(name, "<b/>") for name in ("Zone", "Kind", "Fee")]
    document = word(
        paragraph("Hire terms", "Title"),
        paragraph("Returns", "Heading1", 91),
        paragraph(
            run("Return it in ", "<i/>")
            + run("60", "<strike/>")
            + run(" 30", "<b/>")
            + run("1", '<vertAlign w:val="superscript"/>')
            + run(" days.")
            + run(" Never say so.", "<vanish/>")
        ),
        paragraph(run("Refunds take ") + changed + run(" days.") + '<r><footnoteReference w:id="2"/></r>'),
        paragraph("Gold members may:", number=92),
        paragraph("swap a van;", number=92, level=1),
        paragraph("cancel in Köln.", number=92, level=1),
        paragraph("Others pay.", number=92),
        paragraph("Fees", "Heading1", 91),
        paragraph("Table 1: Delivery", "Caption"),
        table(
            bold,
            [
                '<tcPr><vMerge w:val="restart"/></tcPr>' + paragraph("EU"),
                "Post",
                run("5") + '<r><endnoteReference w:id="2"/></r>',
            ],
            ["<tcPr><vMerge/></tcPr><p/>", "Air", "9"],
        ),
        paragraph(run("Quote form R") + "<r><noBreakHyphen/></r>" + box + run("12 at the desk.")),
        lists=[
            *numbering(91, ("upperRoman", "Article %1", 1)),
            *numbering(92, ("decimal", "%1.", 7), ("lowerLetter", "(%2)", 1)),
        ],
        footnotes=["Only if sealed."],
        endnotes=["Before tax."],
    )
    document.sections[0].header.paragraphs[0].text = "Internal only"
    document.add_comment(document.paragraphs[-1].runs[0], "Is this still right?")
    return saved(document)


def claims():
    deleted = '<del w:id="8" w:author="Ann" w:date="2026-01-01T00:00:00Z"><r><delText>90</delText></r></del>'
    items = {"ListBullet": "Taxis", "ListBullet2": "after 22:00 in Łódź", "ListBullet3": "if alone"}
    return saved(
        word(
            *(paragraph(text, style) for style, text in items.items()), paragraph(run("In ") + deleted + run("5 days."))
        )
    )


def boxes():
    deck = pptx.Presentation()
    compared = deck.slides.add_slide(deck.slide_layouts[4]).placeholders
    for place, text in {3: "Guests", 4: "One bag\nNo lounge", 1: "Members", 2: "Two bags\nLounge"}.items():
        compared[place].text = text
    for number, rows in enumerate(
        [
            [["1 year", "3 years"], ["2 days off in summer", "5 days off at any time"]],
            [["Deposit", "$900"], ["Notice", "4 weeks"]],
            [["Owner", "Ann"], ["Depot", "Leeds"], ["State", "Open"]],
            [["Basic", "Plus"], ["$5", "$9"], ["2 seats", "8 seats"]],
            [["", "Basic", "Plus"], ["Fee", "$5", "$9"], ["Seats", "2", "8"]],
            [["Gold", "Silver"], ["3 bags", "2 bags"], [], ["Bronze", "Tin"], ["1 bag", "0 bags"]],
        ]
    ):
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        shapes = shapes.add_group_shape().shapes if number % 2 else shapes
        for y, row in reversed(list(enumerate(rows))):
            for x, text in enumerate(row):  # As if placed by hand.
                shapes.add_shape(1, Cm(1 + 8 * x + y / 10), Cm(2 + 3 * y - x / 10), Cm(7), Cm(2.8)).text = text
    return saved(deck)


def prices():
    workbook = openpyxl.Workbook()
    (sheet := workbook.active).title = "Prices"
    for row in (
        ["Zone", "Item", "Cost", "Price", "From"],
        ["EU", "Bolt", 0.001, 0.0045, date(2027, 1, 31)],
        [None, "Nut", 0.002, 0.125, datetime.combine(date(2027, 2, 1), time(9, 30))],
        ["US", "Old", 1, 2, None],
    ):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet["D2"].number_format, sheet["D3"].number_format = '"$"0.0000', "0.0%"
    sheet["E3"].number_format = "yyyy-mm-dd hh:mm"
    sheet["B2"].comment = Comment("Ask Ann.", "Bob")
    sheet.column_dimensions["C"].hidden = sheet.row_dimensions[4].hidden = True
    (secret := workbook.create_sheet("Secret")).sheet_state = "hidden"
    secret.append(["Margin", 40])
    return saved(workbook)


def review():
    deck = pptx.Presentation()
    titles = ("Returns", "Draft", None, "Depots", "Fees")
    slides = [deck.slides.add_slide(deck.slide_layouts[5 if place else 1]) for place in range(len(titles))]
    for slide, title in zip(slides, titles, strict=True):
        slide.shapes.title.text = title or ""
    points = slides[0].placeholders[1].text_frame
    points.text = "Gold members\nget 60 days"
    points.paragraphs[1].level = 1
    slides[0].notes_slide.notes_text_frame.text = "Say sixty."
    slides[1].element.set("show", "0")
    slides[2].shapes.add_textbox(Cm(2), Cm(5), Cm(9), Cm(2)).text = "No title here."
    values = CategoryChartData(number_format="0%")
    values.categories = ["North", "South", "West"]
    values.add_series("Late", [0.25, None, 0.5])
    chart = slides[3].shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Cm(2), Cm(5), Cm(15), Cm(9), values).chart
    chart.chart_title.text_frame.text = "Late parcels"
    cells = slides[4].shapes.add_table(2, 2, Cm(2), Cm(5), Cm(15), Cm(4)).table.iter_cells()
    for cell, text in zip(cells, ["Zone", "Carrier", "EU", "Post"], strict=True):
        cell.text = text
    return saved(deck)
