"""A passage, and whatever is quoted from it, keeps its conditions."""

import re

import pytest

from retrieval.documents import read_document
from retrieval.index.splitting import split
from retrieval.models import Passage
from retrieval.parsing.blocks import Parsed, footnote
from retrieval.parsing.formats import parse_here
from retrieval.quoting import quote
from retrieval.text.outline import read, without_repeats
from retrieval.text.sentences import beginning

GOLD, OTHER = "If the customer is a gold member:", "Otherwise:"


def passages(parsed, limit=40):
    return [each.text for each in split(parsed, title="T", limit=limit, count=lambda text: len(text.split()))]


def written(name, source):
    return passages(parse_here(name, source.encode()), 1000)[-1]


def perks(tier, form):
    return "".join(form.format(f"The {tier} perk {n} is free of charge.", n=n, a="abcdefghijkl"[n]) for n in range(7))


@pytest.mark.parametrize(
    ("name", "case", "item"),
    [
        ("a.md", "- {}\n{}", "  - {}\n"),
        ("a.md", "- {}\n{}", "- {}\n"),
        ("a.md", "{}\n{}\n", "1. {}\n"),
        ("a.md", "{}\n\n{}", "{}\n\n"),
        ("a.md", "{}\n\n|No|Perk|\n|-|-|\n{}\n", "|{n}|{}|\n"),
        ("a.txt", "{}\n{}", "({a}) {}\n"),
        ("a.txt", "{}\n{}\n", "• {}\n"),
        ("a.txt", "* {}\n{}", "    * {}\n"),
        ("a.eml", "\n{}\n{}\n", " - {}\n"),
        ("a.html", "<p>{}<br>{}</p>", "- {}<br>"),
        ("a.html", "<dl><dt>{}</dt>{}</dl>", "<dd>{}</dd>"),
        ("a.html", "<details><summary>{}</summary>{}</details>", "<p>{}</p>"),
        ("a.html", "<ul><li>{}</li><ul>{}</ul></ul>", "<li>{}</li>"),
        ("a.html", "<table><caption>{}</caption><tr><th>No<th>Perk{}</table>", "<tr><td>{n}<td>{}"),
        ("a.csv", "{},\nNo,Perk\n{},\n", "{n},{}\n"),
    ],
)
def test_every_passage_has_the_condition_of_its_items_and_ends_on_none(name, case, item):
    source = case.format(GOLD, perks("gold", item)) + case.format(OTHER, perks("usual", item))
    found = passages(parse_here(name, f"{'Subject: Perks' * (name == 'a.eml')}\n{source}".encode()))

    seen = []
    for passage in found:
        condition = None
        for word in re.findall(f"{GOLD}|{OTHER}|gold perk|usual perk", passage):
            condition = word if word.endswith(":") else condition
            seen += [(condition, word)] * word.endswith("perk")
    assert seen == [(GOLD, "gold perk")] * 7 + [(OTHER, "usual perk")] * 7
    assert len(found) > 3
    assert not any(passage.endswith(":") for passage in found)


@pytest.mark.parametrize(
    ("name", "source", "text"),
    [
        (
            "a.txt",
            "1. Gold\n(a) Bags\n(i) two\n(b) Seats\n2. Rest",
            "1. Gold\n  (a) Bags\n    (i) two\n  (b) Seats\n2. Rest",
        ),
        ("a.txt", "(h) Bags\n(i) Seats", "(h) Bags\n(i) Seats"),
        ("a.txt", "Bring these:\n- a pass\n\nDoors shut at six.", "Bring these:\n- a pass\nDoors shut at six."),
        ("a.txt", "Name:\n\nCity:\n\nPhone:", "Name:\nCity:\nPhone:"),
        (
            "a.md",
            f"{GOLD}\n- two bags\n\nAsk at the desk.\n\n{OTHER}\n- one bag",
            f"{GOLD}\n  - two bags\n  Ask at the desk.\n{OTHER}\n- one bag",
        ),
        ("a.md", "7. Pay\n\n   By card.\n8. Go", "7. Pay\n  By card.\n8. Go"),
        ("a.html", "<ol type=a start=2><li>x<li value=27>y</ol>", "b. x\naa. y"),
        ("a.html", "<ol type=I reversed start=4><li>x<li>y</ol>", "IV. x\nIII. y"),
        (
            "a.html",
            "<figure><table><tr><th>Zone<th>Fee<tr><td>EU<td>5</table><figcaption>In 2026</figcaption></figure>",
            "In 2026\n  Zone: EU | Fee: 5",
        ),
        ("a.html", "<table><tr><th>Ort<td>Köln<tr><th>Land<td>DE</table>", "Ort: Köln\nLand: DE"),
        (
            "a.md",
            "In 30 days.[^a] Or[^a] ask.\n\n[^a]: If *sealed*.",
            "In 30 days. [note 1: If sealed.] Or [note 1: If sealed.] ask.",
        ),
        ("a.md", "In 30 days.\n\n[^a]: If sealed.", "In 30 days.\n[^a]: If sealed."),
        (
            "a.html",
            '<p>In 30<sup id=r><a href="#n">[2]</a></sup> days.</p>'
            '<footer><p><a name=n href="#r">2</a> If sealed [b]. <a href="#r">↩</a></p></footer>',
            "In 30 [note 2: If sealed (b).] days.",
        ),
    ],
)
def test_nesting_numbers_captions_and_notes_are_written_out(name, source, text):
    assert written(name, source) == text


def test_only_pictures_that_say_something_are_described_and_reported():
    page = b'<p>Fees.<img src=logo.png alt="Acme"><img src=a.png alt=""><img src=b.png alt="Fees fall in May">'
    parsed = parse_here("a.html", page)
    assert (parsed.text, parsed.warnings) == (
        "Fees. [picture: Fees fall in May]",
        ["1 picture was not read, beyond any description."],
    )


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('<svg aria-label="Included"><path/></svg>', "Included"),
        ("<svg><title>No</title><path/></svg>", "No"),
        ('<span role=img aria-label="No"><svg aria-hidden=true><path/></svg></span>', "No"),
        ('<span title="No"><i class="fa fa-ban"></i></span>', "No"),
        ('<svg aria-hidden=true><use href="#icon-check"/></svg>', "✓"),
        ("<svg><path/></svg>", "[picture]"),
        ("<svg aria-hidden=true><path/></svg><span class=sr-only>Yes</span>", "Yes"),
        ('<i class="bi bi-x-lg" aria-hidden=true></i> at night', "✗ at night"),
        ('<i class="fa fa-2x fa-check"></i>', "✓"),
        ('<span class="material-icons" aria-hidden=true>close</span>', "✗"),
        ('<img src=a.png alt="✓">', "✓"),
        ('<img src=a.png width=16 alt="check icon">', "✓"),
        ('<img src=icon.png alt="Yes">', "[picture: Yes]"),
        ("<input type=radio> Yes <input type=radio checked> No", "☐ Yes ☒ No"),
        ("<span role=checkbox aria-checked=true></span>", "☒"),
        ("<input value=12><input type=hidden value=a><input type=password value=b>", "12"),
        ("<select><option>Day<option selected>Night</select>", "Night"),
    ],
)
def test_icons_and_form_fields_are_values(cell, value):
    page = f"<table><tr><th>Site<th>Open<tr><td>East<td>{cell}<tr><td>West<td>Yes</table>"
    assert written("a.html", page) == f"Site: East | Open: {value}\nSite: West | Open: Yes"


def test_an_exception_stays_with_its_rule_at_the_end_of_a_passage_or_page():
    rule, exception = "Boots can be returned within 14 days.", "This does not apply if they were worn outside."
    parsed = Parsed()
    for parsed.page, text in [(1, "We sell many things. " * 5), (1, rule), (2, exception), (2, "Ask us.")]:
        parsed.add(text)
    assert passages(parsed)[1:] == [f"{rule}\n{exception}", "Ask us."]


def test_a_list_keeps_its_opening_on_the_next_page():
    parsed = Parsed(page=1)
    parsed.add("Welcome.")
    parsed.add(GOLD)
    for parsed.page in (2, 3):
        parsed.add(f"• Perk {parsed.page}")
    assert passages(parsed) == ["Welcome.", f"{GOLD}\n• Perk 2", f"{GOLD}\n• Perk 3"]


def test_text_from_ocr_shares_no_passage():
    parsed = Parsed()
    for parsed.ocr, text in [(False, GOLD), (False, "- Typed"), (True, "Scanned"), (False, "- Typed again")]:
        parsed.add(text)
    drafts = split(parsed, title="T", limit=99, count=lambda text: 1)
    assert [(each.ocr, each.text) for each in drafts] == [
        (False, f"{GOLD}\n- Typed"),
        (True, "Scanned"),
        (False, f"{GOLD}\n- Typed again"),
    ]


def test_a_long_introduction_and_a_long_item_are_repeated_in_short():
    filler = "This is only here to fill up the page. " * 9
    parsed = parse_here("a.md", f"Gold is a tier. {filler}It gives:\n- At the gate. {filler}Go first.".encode())
    found = passages(parsed, 70)
    assert found[-1].startswith("Gold is a tier. … It gives:\n- At the gate. … This")
    assert "".join(found).count("fill up") == 18


RULE = "Laptops may be returned within 30 days." + footnote("1", "Only if sealed. " + "A fee applies to it. " * 12)


def test_a_rule_is_never_cut_from_its_note():
    (parsed := Parsed()).add(f"{'We sell many things. ' * 7}{RULE} Ask us.")
    assert passages(parsed)[1:] == [RULE, "Ask us."]
    assert beginning(f"Welcome. {RULE}", 55) == "Welcome. "


def test_passages_in_a_row_read_as_the_document_did():
    parsed = parse_here("a.md", f"Perks:\n- {GOLD}\n{perks('gold', '  - {}' + chr(10))}- {OTHER}\n  - None.".encode())
    found = passages(parsed)
    joined = "\n".join(map(without_repeats, ["", *found], found))
    assert (len(found), joined) == (4, parsed.text.replace("\n\n", "\n"))


@pytest.mark.parametrize(
    ("source", "query", "quoted"),
    [
        (f"{'We sell things. ' * 9}{RULE}", "When may laptops be returned?", RULE),
        (
            "Fees for 2026:\n\n|Zone|Fee|\n|-|-|\n|Asia|9|\n|Europe|5|",
            "Fee for Europe",
            "Fees for 2026:\n  Zone: Europe | Fee: 5",
        ),
        (f"# Bags\n## {GOLD}\nTwo bags are free.", "How many bags are free?", f"{GOLD}\nTwo bags are free."),
        (
            "Bags:\n- Gold\n  - Skis are free.\n- Regular\n  - Cellos cost $30.",
            "What do cellos cost?",
            "Bags:\n- Regular\n  - Cellos cost $30.",
        ),
    ],
    ids=["note", "caption", "heading", "parents"],
)
def test_a_quote_has_its_conditions(add, find, source, query, quoted):
    add("a.md", source)
    assert quote(query=query, hits=find(query).hits)[0].text.endswith(quoted)


LOCKERS = {"Visitors": "A locker costs $6 a month.", "Porters": "A locker is free."}
BOOTS = "Boots can be returned within 14 days.\nHowever, worn soles rule that out."
NOTICE = "|Service|Notice|\n|-|-|\n|Under 2 years|4 weeks|\n|2 years or more|9 weeks|"
ROWS = "Service: Under 2 years | Notice: 4 weeks\nService: 2 years or more | Notice: 9 weeks"


@pytest.mark.parametrize(
    ("name", "form", "quoted"),
    [
        ("a.html", "<details><summary>{}</summary><p>{}</details>", "Porters\n  A locker is free."),
        ("a.md", "**{}**\n\n{}\n\n", "Porters\n  A locker is free."),
        ("a.md", "{}\n- {}\n\n", "Porters\n- A locker is free."),
        ("a.md", "- {}\n  - {}\n", "- Porters\n  - A locker is free."),
        ("a.md", "## {}\n{}\n", "A locker is free."),
    ],
)
def test_the_case_that_the_question_names_is_quoted(add, find, name, form, quoted):
    add(name, "".join(form.format(*case) for case in LOCKERS.items()))
    query = "How much does a locker cost for porters?"
    assert [each.text for each in quote(query=query, hits=find(query).hits)] == [quoted]


@pytest.mark.parametrize(
    ("source", "query", "quoted"),
    [
        (BOOTS.replace("\n", "\n\n") + "\n\nWe shut at six.", "Can boots be returned?", BOOTS),
        (BOOTS.replace("\n", "\n\n"), "What about worn soles?", BOOTS),
        ("- Skis fly free.\n\nUnless it is May.", "Do skis fly free?", "- Skis fly free.\nUnless it is May."),
        (NOTICE, "What is the notice after three years?", ROWS),
        (NOTICE, "What is the notice after 4 years?", ROWS),
        ("Night shift staff\n\nThey get a taxi.", "Night shift staff?", "Night shift staff\nThey get a taxi."),
        ("# Fees\n## Crate price\n## Boxes\nA crate is $4.", "What is the crate price?", "A crate is $4."),
        ("Subject: Re: crate price\n\nIt is now $4.", "What is the crate price?", "It is now $4."),
        (
            "Subject: Crates\n\nCorrection: the crate price is now $4.\n\nAl wrote:\n> The crate price is $3.",
            "What is the crate price?",
            "Correction: the crate price is now $4.",
        ),
    ],
)
def test_a_quote_is_a_whole_answer(add, find, source, query, quoted):
    add("a.eml" if source.startswith("Subject") else "a.md", source)
    assert quote(query=query, hits=find(query).hits)[0].text == quoted


def test_a_stored_passage_that_begins_inside_a_list_is_quoted_with_its_opening(db, add, find, monkeypatch):
    texts = [f"Welcome.\n{GOLD}", "- Skis are free.\nFor regular members:\n- Cellos cost $30."]
    monkeypatch.setattr("retrieval.index.splitting._packed", lambda *_: [((None, False, 0), text) for text in texts])
    add("a.md", "Bags.")
    assert Passage.objects.count() == 2
    assert [quote(query=query, hits=find(query).hits)[0].text for query in ("Are skis free?", "Cello cost")] == [
        f"{GOLD}\n- Skis are free.",
        "For regular members:\n- Cellos cost $30.",
    ]


def test_a_whole_document_has_each_condition_once(add, policies, requester):
    add("a.md", f"{GOLD}\n" + "".join(f"- Lounge number {number} is open to them all day.\n" for number in range(60)))
    document = read_document(reader=requester, collections=[policies], name="a.md")
    assert all(hit.text.startswith(GOLD) for hit in document.hits[1:3])
    assert (document.text.count(GOLD), document.text.count("- Lounge")) == (1, 60)


@pytest.mark.parametrize(
    ("text", "above"),
    [
        ("1. Gold\n  - Skis\n- Regular\n  - Cellos", ["- Regular"]),
        ("- Gold\n  Ask first.\n  - Skis", ["- Gold", "Ask first."]),
        ("1. Gold\n  - Skis\nThey fly free.\n2. Regular", []),
    ],
)
def test_indents_decide_what_a_stored_line_stands_under(text, above):
    assert [line.text for line in read(text)[-1].above] == above
