import contextvars
import io

import docx
import pypdfium2
import pytest
from PIL import Image, ImageDraw

from retrieval.parsing import Unreadable, extract_text, parse, progress
from retrieval.parsing.formats import parse_here
from tests.retrieval.files import pdf, saved, text

RULE = "Refunds are allowed for thirty days after delivery."
ROWS = [("Zone", "Fee", "Days"), ("Europe", "15.50", "2"), ("America", "29.00", "4")]
READ = [RULE, "Zone: Europe | Fee: 15.50 | Days: 2", "Zone: America | Fee: 29.00 | Days: 4"]
PAGE = [
    text(72, 700, RULE),
    *(text(72 + 90 * x, 660 - 16 * y, cell) for y, row in enumerate(ROWS) for x, cell in enumerate(row)),
]


def scanned(page=PAGE):
    return pypdfium2.PdfDocument(pdf(page))[0].render(2, crop=(40, 580, 240, 50)).to_pil().convert("RGB")


def as_file(picture, kind, **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def joined(*files):
    document = pypdfium2.PdfDocument.new()
    for content in files:
        document.import_pages(pypdfium2.PdfDocument(content))
    return saved(document)


def read(name, content):
    parsed = parse_here(name, content)
    return [(block.text, block.ocr) for block in parsed.blocks], parsed.warnings


@pytest.mark.parametrize("degrees", [0, 3, 90, 178, 266])
def test_a_photo_is_read_whichever_way_it_was_held(degrees):
    photo = scanned().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert read("a.jpg", as_file(photo, "JPEG", quality=85)) == ([(line, True) for line in READ], [])


def test_a_scanned_page_among_others_is_marked_and_reports_progress():
    steps = []
    parsed = parse("a.pdf", joined(pdf([text(72, 700, "Cover letter.")]), as_file(scanned(), "PDF")), steps.append)
    assert [(block.page, block.text, block.ocr) for block in parsed.blocks] == [
        (1, "Cover letter.", False),
        *((2, line, True) for line in READ),
    ]
    assert steps[-1] == "Reading page 2 of 2 with OCR"


def test_a_fax_has_pages():
    first, second = (scanned([text(72, 700, line)]).convert("L") for line in (RULE, "Exchanges are free."))
    parsed = parse_here("a.tif", as_file(first, "TIFF", save_all=True, append_images=[second]))
    assert [(block.page, block.text) for block in parsed.blocks] == [(1, RULE), (2, "Exchanges are free.")]


def test_a_picture_in_a_document_is_read_in_its_place_and_an_icon_is_not():
    document = docx.Document()
    document.add_paragraph("Before.")
    for picture in (scanned(), Image.new("RGB", (64, 64), "red")):
        document.add_picture(io.BytesIO(as_file(picture, "PNG")))
    document.add_paragraph("After.")
    assert read("a.docx", saved(document)) == (
        [("Before.", False), *((line, True) for line in READ), ("After.", False)],
        [],
    )


def over_its_picture(unseen, shown):
    document = pypdfium2.PdfDocument(pdf(unseen))
    picture = pypdfium2.PdfImage.new(document)
    picture.set_bitmap(pypdfium2.PdfDocument(pdf(shown))[0].render(2))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(612, 792))
    (page := document[0]).insert_obj(picture)
    page.gen_content()
    return saved(document)


def test_what_a_scanner_recognised_is_marked_too():
    line = text(72, 700, RULE)
    assert read("a.pdf", over_its_picture(["3 Tr", line], [line])) == ([(RULE, True)], [])


@pytest.mark.parametrize("start", [0xE000, 3], ids=["no letters", "wrong letters"])
def test_a_font_that_does_not_name_its_letters_is_read_by_sight(start):
    lines = [RULE, "Exchanges are free when the seal is unbroken."]
    content = pdf(
        [text(72, 700 - 40 * place, line) for place, line in enumerate(lines)],
        letters=f"<41> <7A> <{0x41 + start:04X}>",
    )
    assert read("a.pdf", content) == ([(line, True) for line in lines], [])


def test_a_smudged_line_is_reported_and_not_guessed():
    smudge = [
        text(72 + shift, 640 + shift, line)
        for shift, line in enumerate(
            ["Late fees are waived in May", "No interest on any open order", "Keep every paper receipt here"]
        )
    ]
    blocks, warnings = read("a.png", as_file(scanned([text(72, 700, RULE), *smudge]), "PNG"))
    assert blocks == [(RULE, True)]
    assert warnings[0].startswith("Some text could not be made out")
    with pytest.raises(Unreadable, match="could not be made out"):
        parse_here("a.png", as_file(scanned(smudge), "PNG"))


def test_a_figure_is_reported_and_a_photo_without_words_is_empty():
    picture, blank = scanned([text(72, 700, RULE)]), Image.new("RGB", (600, 400), "white")
    for each in (picture, blank):
        ImageDraw.Draw(each).pieslice((100, 130, 260, 290), 0, 250, fill="navy")
    assert read("a.png", as_file(picture, "PNG")) == (
        [(RULE, True)],
        ["Pictures and drawings were not read, apart from the words in them."],
    )
    with pytest.raises(Unreadable, match=r"^It has no text\.$"):
        parse_here("a.png", as_file(blank, "PNG"))


def test_when_time_runs_out_the_pages_so_far_are_kept():
    scans = [as_file(scanned([text(72, 700, f"Rule number {number} holds.")]), "PDF") for number in (1, 2, 3)]

    def run_out(step):
        if "page 2 of 4 with OCR" in step:
            progress.deadline.set(0)

    def parse_until_late():
        progress.listener.set(run_out)
        return read("a.pdf", joined(*scans, pdf([text(72, 700, "The end.")])))

    assert contextvars.copy_context().run(parse_until_late) == (
        [("Rule number 1 holds.", True), ("The end.", False)],
        ["The time for reading a file ran out, so the pictures and scans on pages 2 to 3 were not read."],
    )


def test_an_attachment_in_the_chat_says_what_was_scanned_and_what_was_not_read():
    content = joined(pdf([text(72, 700, "Cover letter."), "1 g", text(72, 600, "Unseen")]), as_file(scanned(), "PDF"))
    assert extract_text("a.pdf", content).split("\n\n")[:3] == [
        "[Parts of this file were read from a scan, so check its figures. "
        "Text on page 1 is covered or cannot be seen, and was left out.]",
        "Cover letter.",
        RULE,
    ]


def test_a_scanner_s_words_are_read_along_lines_that_slope():
    words = {f"fee{row}{place}": (72 + 28 * place, 700 - 12 * row + place) for row in range(4) for place in range(10)}
    page = [text(*place, word) for word, place in words.items()]
    blocks, _ = read("a.pdf", over_its_picture(["3 Tr", *page], page))
    assert blocks == [(" ".join(words), True)]


def test_a_font_full_of_codes_is_believed():
    codes = [f"XKCD-{number}-BRNZ-TRCK SHPPNG" for number in range(100, 106)]
    blocks, warnings = read("a.pdf", pdf([text(72, 700 - 30 * place, code) for place, code in enumerate(codes)]))
    assert (blocks, warnings) == ([(code, False) for code in codes], [])


def test_the_ticks_of_a_scanned_form():
    boxes = ["72 698 9 9 re S 142 698 9 9 re S", "142 698 m 151 707 l 142 707 m 151 698 l S"]
    page = [*boxes, text(86, 699, "Annual"), text(156, 699, "Parental"), text(72, 670, RULE)]
    assert read("a.png", as_file(scanned(page), "PNG"))[0][0] == ("☐ Annual | ☒ Parental", True)


def test_a_heading_with_nothing_under_it_is_marked_too():
    assert read("a.png", as_file(scanned([text(72, 700, RULE), text(72, 660, "NO EXCHANGES")]), "PNG"))[0][-1] == (
        "NO EXCHANGES",
        True,
    )
