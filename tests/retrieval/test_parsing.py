import io
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pytest

from agentdesk.core.errors import TooLarge
from retrieval.index.splitting import split
from retrieval.parsing import Unreadable, extract_text, parse
from retrieval.parsing.formats import parse_here
from tests.retrieval.files import pdf, saved, text

ROWS = ["Name: Zoë | City: Köln | Total: 1,50", "Name: Ann | City: Leeds | Total: 20"]
TABLE = "Name;City;Total\nZoë;Köln;1,50\nAnn;Leeds;20\n"


def texts(name, content):
    return [block.text for block in parse_here(name, content).blocks]


@pytest.mark.parametrize(
    "content",
    [
        *(TABLE.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *(TABLE.replace(";", separator).encode() for separator in "\t|"),
        *(TABLE.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n\n", "\n;;\n")),
        'Name,City,Total\nZoë, Köln,"1,50"\nAnn,Leeds,20'.encode(),
        TABLE.replace("Leeds", "\x1b[32mLeeds\x1b[0m\x00").encode(),
        f"sep=;\n{TABLE}".encode(),
        f"Sales, by customer\nExported today;;\n\n{TABLE}".encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert texts("sales.csv", content)[-2:] == ROWS


def test_a_first_row_of_values_is_not_taken_for_column_names():
    assert texts("a.csv", b"Ann,20\nBob,30\n") == ["Ann | 20", "Bob | 30"]


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (
            "By,Ann\nFor,Finance\n\nInvoice,Customer,Total\nINV-1,Acme,120\n",
            ["By Ann", "For Finance", "Invoice: INV-1 | Customer: Acme | Total: 120"],
        ),
        ("Plan,Price\nPro,20\n,\nCountry,VAT\nFrance,20%\n", ["Plan: Pro | Price: 20", "Country: France | VAT: 20%"]),
        (
            "Plan,Price\nPro,20\n\nTrial,n/a\nMax,90\n",
            ["Plan: Pro | Price: 20", "Plan: Trial | Price: n/a", "Plan: Max | Price: 90"],
        ),
        ('Item\tNote\nDesk\t"oak\nChair\tmesh\n', ['Item: Desk | Note: "oak', "Item: Chair | Note: mesh"]),
    ],
)
def test_each_value_stands_under_its_own_column_name(content, read):
    assert texts("a.csv", content.encode()) == read


@pytest.mark.parametrize(
    "lines",
    [
        ["Name", "Lee, Ann", "Roy, Bob"],
        ["Size", "Small", "Medium|Large", "Huge"],
        ["Amount", "1,50", "2,75", "1,234.50"],
        ["Rule", "Ask first, then pay.", "Keep the receipt.", "Up to 1,000 items; no more, ever."],
        ["Ask first, then pay.", "Keep the receipt.", "Be kind, be quick, be fair."],
    ],
)
def test_commas_in_a_file_of_one_column_divide_nothing(lines):
    assert texts("a.csv", "\n".join(lines).encode()) == lines
    assert texts("a.csv", "\n".join(f'"{line}"' for line in lines).encode()) == lines


QUARTERS = "Region: EU | Sales Q1: 1 | Sales Q2: 2 | Costs Q1: 3 | Costs Q2: 4"


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("Region,Sales,,Costs,\n,Q1,Q2,Q1,Q2\nEU,1,2,3,4", QUARTERS),
        ("Report\n,Sales,,Costs,\nRegion,Q1,Q2,Q1,Q2\nEU,1,2,3,4", QUARTERS),
        ("Region,Sales,Sales,Costs,Costs\nRegion,Q1,Q2,Q1,Q2\nEU,1,2,3,4", QUARTERS),
        ("Item,Weight,Price\n,kg,EUR\nDesk,30,120", "Item: Desk | Weight kg: 30 | Price EUR: 120"),
        ("Item,Price\n,$\nDesk,120", "Item: Desk | Price $: 120"),
        ("Name,,City\nAnn,Lee,Leeds\nBob,Roy,York", "Name: Bob | Roy | City: York"),
        ("By,Ann,,\nItem,Kind,Size,Price\nDesk,oak,2,120", "Item: Desk | Kind: oak | Size: 2 | Price: 120"),
        ("Item,Kind,Price\n,oak,free\nDesk,ash,120", "Item: Desk | Kind: ash | Price: 120"),
        ("Prices\nItem, Price\nDesk, 120", "Item: Desk | Price: 120"),
    ],
)
def test_a_second_row_of_names_is_told_from_a_title_and_from_a_record(content, last):
    assert texts("a.csv", content.encode())[-1] == last


def test_merged_cells_count_for_every_row_and_column_that_they_cover():
    rows = [
        ["Fees", "", "", ""],
        ["Zone", "Kind", "Price", ""],
        ["", "", "Small", "Large"],
        ["EU", "Post", "5", "7"],
        ["", "Pickup", "Free", ""],
        ["Prices include tax.", "", "", ""],
    ]
    merges = [(0, 0, 0, 3), (1, 0, 2, 0), (1, 1, 2, 1), (1, 2, 1, 3), (3, 0, 4, 0), (4, 2, 4, 3), (5, 0, 5, 3)]
    workbook, document, deck = openpyxl.Workbook(), docx.Document(), pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    for table in (document.add_table(6, 4), slide.shapes.add_table(6, 4, 0, 0, 900, 900).table):
        for top, row in enumerate(rows):
            for left, cell in enumerate(row):
                table.cell(top, left).text = cell
        for top, left, bottom, right in merges:
            table.cell(top, left).merge(table.cell(bottom, right))
    for row in rows:
        workbook.active.append(row)
    for top, left, bottom, right in merges:
        workbook.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    page = (
        b"<table><tr><th colspan=4>Fees<tr><th rowspan=2>Zone<th rowspan=2>Kind<th colspan=2>Price"
        b"<tr><th>Small<th>Large<tr><td rowspan=2>EU<td>Post<td>5<td>7<tr><td>Pickup<td colspan=2>Free"
        b"<tr><td colspan=4>Prices include tax.</table>"
    )
    files = {"a.xlsx": saved(workbook), "a.docx": saved(document), "a.pptx": saved(deck), "a.html": page}
    read = [
        "Fees",
        "Zone: EU | Kind: Post | Price Small: 5 | Price Large: 7",
        "Zone: EU | Kind: Pickup | Price Small, Price Large: Free",
        "Prices include tax.",
    ]
    assert {name: texts(name, content) for name, content in files.items()} == dict.fromkeys(files, read)


def test_struck_out_text_and_footnote_marks_do_not_change_a_number():
    document, deck = docx.Document(), pptx.Presentation()
    paragraph = document.add_paragraph()
    line = deck.slides.add_slide(deck.slide_layouts[2]).placeholders[1].text_frame.paragraphs[0]
    for piece, word_style, slide_style in [
        ("60", "strike", {"strike": "sngStrike"}),
        (" 30", "bold", {}),
        ("1", "superscript", {"baseline": "30000"}),
    ]:
        setattr(paragraph.add_run(piece).font, word_style, True)
        (run := line.add_run()).text = piece
        run._r.get_or_add_rPr().attrib.update(slide_style)
    paragraph.add_run(" A hidden note.").font.hidden = True
    markup = b"<del>60</del> 30<sup><a>1</a></sup>"
    files = {"a.docx": saved(document), "a.pptx": saved(deck), "a.html": markup, "a.md": markup}
    assert {name: texts(name, content) for name, content in files.items()} == {
        name: ["[struck out: 60] 30^1"] for name in files
    }
    assert texts("a.pdf", pdf([text(72, 600, "30 days or 40", 10), text(132.7, 602, "1", 6)])) == ["30 days or 40^1"]


def test_html_keeps_folded_answers_and_what_follows_unclosed_tags():
    page = '<button aria-controls="a">Dogs?</button><div id="a" hidden>On Fridays.</div>' + "<font>" * 300 + "<p>End."
    assert texts("a.html", page.encode()) == ["Dogs?", "On Fridays.", "End."]


def test_text_in_a_legacy_encoding_of_another_script():
    sentence = "Возврат товара возможен в течение тридцати дней после доставки заказа покупателю."
    assert texts("a.txt", sentence.encode("cp1251")) == [sentence]


def test_markdown_has_front_matter_headings_and_tables():
    source = (
        "---\ntitle: Refunds: a guide\nexpires: 2031-01-31\n---\n## Limits\n### Agents\n"
        'Ask <your lead> in {% channel "help" %}, [here](https://example.com). Up to ~~50~~ 80.\n\n'
        "| Role | Limit |\n|---|---|\n| Agent | 80 |\n"
    )
    parsed = parse("a.md", source.encode())
    assert (parsed.title, parsed.expires_on) == ("Refunds: a guide", "2031-01-31")
    assert [(block.headings, block.text) for block in parsed.blocks] == [
        (("Limits", "Agents"), "Ask <your lead> in help, here. Up to [struck out: 50] 80."),
        (("Limits", "Agents"), "Role: Agent | Limit: 80"),
    ]


def test_html_loses_its_navigation_and_keeps_spanned_cells():
    page = (
        b'<meta charset="windows-1252"><nav>Home</nav><div class="sidebar">Links</div><script>run()</script>'
        b"<h1>Fees</h1><p>Caf\xe9 <b>rules</b></p><table><tr><th>Zone<th>Kind<th>Fee"
        b'<tr><td rowspan="2">EU<td>Post<td>5<tr><td>Air<td>9</table><footer>Imprint</footer>'
    )
    assert texts("a.html", page) == ["Café rules", "Zone: EU | Kind: Post | Fee: 5", "Zone: EU | Kind: Air | Fee: 9"]


def test_json_lines_keep_their_numbers_and_report_a_bad_line():
    parsed = parse("a.jsonl", b'{"id": 7, "cost": {"usd": 1.50}, "tags": ["a"], "x": null}\n{broken\n\n{"id": 8}\n')
    assert [block.text for block in parsed.blocks] == ["id: 7 | cost.usd: 1.50 | tags: a", "id: 8"]
    assert parsed.warnings == ["Line 2 is not valid JSON, and was left out."]


def test_an_email_brings_its_attachments_and_names_those_it_cannot_read():
    message = EmailMessage()
    message["Subject"] = "Prüfung"
    message.set_content("<p>See the <b>sales</b>.</p>", subtype="html")
    message.add_attachment(TABLE.encode(), maintype="text", subtype="csv", filename="sales.csv")
    message.add_attachment(b"PK", maintype="application", subtype="zip", filename="all.zip")
    parsed = parse_here("a.eml", message.as_bytes())
    assert [block.text for block in parsed.blocks] == ["Subject: Prüfung", "See the sales.", *ROWS]
    assert parsed.blocks[-1].headings == ("Attachment sales.csv",)
    assert parsed.warnings[0].startswith("The attachment all.zip was left out.")


def bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(30_000_000))
    return buffer.getvalue()


LOCK = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("blank.pdf", lambda: pdf(["0 0 100 100 re f"]), "It has no text"),
        ("locked.pdf", lambda: pdf([text(72, 700, "Secret")], trailer=LOCK), "encrypted"),
        ("cut.pdf", lambda: pdf([text(72, 700, "Cut")])[:60], "corrupt"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("fake.xlsx", lambda: b"just text", "corrupt"),
        ("bomb.docx", bomb, "archive bomb"),
        ("binary.txt", lambda: bytes(range(256)) * 4, "binary data"),
        ("open.csv", lambda: b'Item,Note\nDesk,"oak\nChair,mesh\n', "line 2 is never closed"),
        ("photo.png", lambda: b"\x89PNG", "corrupt"),
        ("film.mp4", lambda: b"ftyp", "Files ending in .mp4"),
        ("date.md", lambda: b"---\nexpires: 01/02/2030\n---\nText", "^[^/]*“expires”. Write it like 2027-01-31.$"),
    ],
)
def test_an_unreadable_file_is_reported_with_its_cause(name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_here(name, make())


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_FILE_MEGABYTES", 1, "too large"),
        ("PARSE_SECONDS", 0.01, "took more than"),
        ("PARSE_MEGABYTES", 20, "memory"),
    ],
)
def test_a_file_gets_only_so_much_room_and_time(settings, limit, value, cause):
    setattr(settings, limit, value)
    with pytest.raises(Unreadable, match=rf"big\.txt cannot be read.*{cause}"):
        extract_text("big.txt", b"A line of text.\n\n" * 1_000_000)


def test_a_long_attachment_is_refused_before_its_lines_are_put_in_order(monkeypatch):
    monkeypatch.setattr("retrieval.parsing.blocks.outline", None)
    with pytest.raises(TooLarge, match="more than 50 characters"):
        extract_text("a.txt", b"A line of text.\n\n" * 10, longest=50)


def test_a_long_remark_above_a_table_is_not_copied_whole_to_every_row():
    rows = parse("a.csv", b"Prices may change. " * 500 + b"\n\nzone,fee\n" + b"EU,5\n" * 50).blocks[1:]
    assert {row.caption for row in rows} == {"Prices may change. … Prices may change."}


def test_lines_are_not_repeated_without_end():
    parsed = parse("a.txt", b"It holds [note 1: always]. " * 1800 + b"Thus:\n" + b"- one\n" * 2000)
    with pytest.raises(Unreadable, match="repeated"):
        split(parsed, title="", limit=256, count=len)


def test_a_control_character_does_not_lose_its_page():
    page = b"<p>" + b"Fees are low. " * 20 + b"<p><img alt=Chart>Net\x0130\x0bdays"
    assert parse("a.html", page).blocks[-1].text == "[picture: Chart] Net30 days"


def test_a_note_is_not_copied_without_end():
    with pytest.raises(Unreadable, match="notes"):
        parse("a.md", b"Fee[^1] " * 200 + b"\n\n[^1]: " + b"*Only* sealed. " * 150)


def test_splitting_loses_nothing_and_stays_within_the_limit():
    words = " ".join(f"Sentence number {number} is here." for number in range(60)) + " " + "long " * 150 + "end"
    parsed = parse("a.md", f"# Guide\n## One\n{words}\n## Two\nShort.".encode())
    drafts = split(parsed, title="Guide", limit=64, count=lambda some: len(some.split()))
    assert " ".join(draft.text for draft in drafts if draft.heading == "One") == words
    assert max(len(draft.text.split()) for draft in drafts) <= 64 - len(["Guide", "›", "One"])
    assert (drafts[-1].heading, drafts[-1].text) == ("Two", "Short.")


def test_column_names_are_kept_where_no_row_uses_them():
    page = b"<table><tr><th>Fee<th>Due<th>Paid<tr><td colspan=3>Nothing is owed.</table>"
    assert texts("a.html", page) == ["Fee | Due | Paid", "Nothing is owed."]


def test_one_row_that_sounds_like_a_label_makes_no_form():
    assert texts("a.csv", b"Team,Lead\nSales,Ann\nAccount,Bob\n")[-1] == "Team: Account | Lead: Bob"


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("Name,M,T,W\n,1,2,3\nAnn,E,,L\nBob,L,E,", "Name: Bob | M 1: L | T 2: E"),
        (
            "Item,Code,Price,Stock\nDesk,D-1,4.5,300\n\nDiscounts\nItem,10,50,100\nDesk,2%,5%,8%",
            "Item: Desk | 10: 2% | 50: 5% | 100: 8%",
        ),
        ("Team,Lead,City\nSales,Ann,Leeds\n\nRates\nZone,Post,Air\nEU,5,9", "Zone: EU | Post: 5 | Air: 9"),
        (
            "Team,Lead,City\nSales,Ann,Leeds\n\nAbroad\nLegal,Bob,Lyon\nTax,Eve,Rome",
            "Team: Tax | Lead: Eve | City: Rome",
        ),
        ("Ann,1,2,3\nBob,4,6,5", "Bob | 4 | 6 | 5"),
        ("Voltage,400 V\nCurrent,12 A", "Current | 12 A"),
        ("Seen by,Dan,Day,9 Sep 2026\nWitness,Eve,Place,Bay 3", "Witness | Eve | Place | Bay 3"),
    ],
)
def test_numbers_name_columns_only_where_they_are_no_values(content, last):
    assert texts("a.csv", content.encode())[-1] == last


def test_what_looks_like_a_note_in_code_stays_as_it_is():
    assert texts("a.md", b"```\n[^x]: any but x\n```\n\n[^y]: Unused.") == ["[^x]: any but x", "[^y]: Unused."]
