import pytest

from retrieval.parsing.formats import parse_here
from tests.retrieval.files import SAMPLES, pdf, text

FEES = [("Zone", "Fee", "Days"), ("EU", "5", "2"), ("US", "9", "4")]
FEE_ROWS = ["Zone: EU | Fee: 5 | Days: 2", "Zone: US | Fee: 9 | Days: 4"]
LEFT = ["Refunds are allowed for thirty days", "after the parcel was delivered to", "the address on the order."]
RIGHT = ["Exchanges are free of charge when", "the item is still sealed and in", "its box from the shop."]


def texts(*pages, **options):
    return [block.text for block in parse_here("a.pdf", pdf(*pages, **options)).blocks]


def table(rows, top=650, pitch=14, step=120):
    return [
        text(72 + step * x, top - pitch * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell
    ]


def lines(*rows, left=72, top=650):
    return [text(left, top - 12 * place, row) for place, row in enumerate(rows)]


def rule(left, bottom, right, top):
    return f"{left} {bottom} m {right} {top} l S"


def borders(rows, columns, top=650, pitch=14, step=120):
    """The rules around `table`. `rows` and `columns` count the places between cells, from 0."""
    upper, right = top + 10, 68 + step * max(columns)
    level = [rule(68, upper - pitch * y, right, upper - pitch * y) for y in rows]
    return level + [rule(68 + step * x, upper, 68 + step * x, upper - pitch * max(rows)) for x in columns]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("filled-form", ["Supplier registration", "Company name: Harbour Tools Ltd", "Credit limit: 7500"]),
        (
            "label-value-form",
            [
                "Order no: PO-5521",
                "Buyer: Purchasing",
                "Placed: 2026-03-04",
                "Depot: Harbour",
                "Terms: Net 30",
                "Currency: EUR",
            ],
        ),
        (
            "turned-page-90",
            [
                "The deposit is returned after inspection. Fuel is charged at cost.",
                "Vehicle: Small van | Daily rate: 55.00 | Deposit: 200",
                "Vehicle: Box truck | Daily rate: 120.00 | Deposit: 600",
            ],
        ),
        (
            "two-tables",
            [
                "Vehicle: Small van | Daily rate: 55.00 | Deposit: 200",
                "Vehicle: Box truck | Daily rate: 120.00 | Deposit: 600",
                "Depot: North | Opens: 07:00 | Closes: 18:00",
                "Depot: South | Opens: 08:00 | Closes: 16:00",
            ],
        ),
    ],
)
def test_a_sample_reads_as_it_looks(name, read):
    parsed = parse_here("a.pdf", (SAMPLES / f"{name}.pdf").read_bytes())
    assert ([block.text for block in parsed.blocks], parsed.warnings) == (read, [])


def test_columns_are_read_one_after_the_other():
    page = [text(72, 690, "Returns", 18), *lines(*LEFT), *lines(*RIGHT, left=320), text(300, 30, "1")]
    parsed = parse_here("a.pdf", pdf(page))
    assert (parsed.title, [block.text for block in parsed.blocks]) == ("Returns", [" ".join(LEFT), " ".join(RIGHT)])


@pytest.mark.parametrize(
    "placed",
    ["0 1 -1 0 40 590 cm", "0 -1 1 0 570 680 cm", "0.8 0.6 -0.6 0.8 150 590 cm", "3 0 0 3 120 636 cm"],
    ids=["left margin", "right margin", "slanted", "large"],
)
def test_a_stamp_or_watermark_stays_out_of_the_text(placed):
    stamp = ["q 0.8 g", placed, text(0, 0, "Controlled copy"), "Q"]
    read = texts([*stamp, *lines(*LEFT), *lines(*RIGHT, left=320)])
    assert read == [" ".join(LEFT), " ".join(RIGHT), "Controlled copy"]


@pytest.mark.parametrize("turn", ["0 1 -1 0 700 0 cm", "-1 0 0 -1 612 792 cm", "0 -1 1 0 -100 792 cm"])
@pytest.mark.parametrize("ruled", [[], borders(range(4), range(4))], ids=["aligned", "ruled"])
def test_a_sideways_table_is_read_beside_upright_text(turn, ruled):
    assert texts([*lines(*LEFT, left=320, top=420), "q", turn, *table(FEES), *ruled, "Q"]) == [
        " ".join(LEFT),
        *FEE_ROWS,
    ]


def test_a_table_keeps_its_column_names_on_the_next_page():
    more = [("Asia", "12", "6"), ("Africa", "14", "7"), ("Moon", "99", "8")]
    blocks = parse_here("a.pdf", pdf(table(FEES), table(more))).blocks
    assert [(block.page, block.text) for block in blocks[1:3]] == [
        (1, FEE_ROWS[1]),
        (2, "Zone: Asia | Fee: 12 | Days: 6"),
    ]


def test_a_new_table_of_words_does_not_take_the_last_one_s_names():
    staff = [("Depot", "Manager", "City"), ("North", "Ann", "Leeds"), ("South", "Bob", "Bath")]
    assert texts(table(FEES), table(staff))[2] == "Depot: North | Manager: Ann | City: Leeds"


def test_tables_under_each_other_keep_their_own_columns():
    wide = [("Region", "Q1", "Q2", "Q3", "Q4"), ("EU", "1", "2", "3", "4"), ("US", "5", "6", "7", "8")]
    read = texts([*table(FEES), text(72, 606, "Sales are below."), *table(wide, top=590, step=50)])
    assert read[:4] == [*FEE_ROWS, "Sales are below.", "Region: EU | Q1: 1 | Q2: 2 | Q3: 3 | Q4: 4"]


def test_a_merged_cell_counts_for_every_row_and_column_that_it_covers():
    rows = [("Zone", "Kind", "Small", "Large"), ("EU", "Post", "5", "7"), ("", "Pickup", "Free", "")]
    drawn = [*borders((0, 1, 3), (0, 1, 2, 4)), rule(188, 632, 548, 632), rule(428, 660, 428, 632)]
    assert texts([*table(rows), *drawn]) == [
        "Zone: EU | Kind: Post | Small: 5 | Large: 7",
        "Zone: EU | Kind: Pickup | Small, Large: Free",
    ]


@pytest.mark.parametrize(("rows", "columns"), [((0, 1, 3), range(4)), ((0, 1, 2, 3), (0, 3)), ((0, 1, 3), (0, 1, 3))])
def test_a_table_with_only_some_of_its_rules(rows, columns):
    assert texts([*table(FEES), *borders(rows, columns)]) == FEE_ROWS


@pytest.mark.parametrize("ruled", [[], borders((0, 1, 3, 4), range(4), pitch=12)], ids=["aligned", "ruled"])
def test_a_cell_s_text_may_wrap(ruled):
    rows = [
        ("Role", "May approve", "Limit"),
        ("Agent", "Refunds, but never", "80"),
        ("", "on gift cards", ""),
        ("Lead", "Credits", "500"),
    ]
    assert texts([*table(rows, pitch=12), *ruled]) == [
        "Role: Agent | May approve: Refunds, but never on gift cards | Limit: 80",
        "Role: Lead | May approve: Credits | Limit: 500",
    ]


def test_names_over_groups_of_columns():
    rows = [("Region", "Q1", "Q2", "Q1", "Q2"), ("EU", "1", "2", "3", "4"), ("US", "5", "6", "7", "8")]
    read = texts([text(155, 664, "Sales"), text(275, 664, "Costs"), *table(rows, step=60)])
    assert read[0] == "Region: EU | Sales Q1: 1 | Sales Q2: 2 | Costs Q1: 3 | Costs Q2: 4"


def test_a_row_has_its_table_s_caption():
    blocks = parse_here("a.pdf", pdf([text(72, 672, "Table 3. Fees for gold members"), *table(FEES)])).blocks
    assert (blocks[-1].text, blocks[-1].caption) == (FEE_ROWS[1], "Table 3. Fees for gold members")


def test_text_that_is_printed_twice_for_bold_is_read_once():
    whole = [text(72, 650, "Late fee 25"), text(72.4, 650, "Late fee 25")]
    by_letter = [text(72 + 6 * place + shift, 600, letter) for place, letter in enumerate("1100") for shift in (0, 0.3)]
    assert texts([*whole, *by_letter]) == ["Late fee 25", "1100"]


def test_a_rule_keeps_its_footnote():
    page = [
        text(72, 650, "Laptops may be returned within 30 days"),
        text(250, 654, "1", 6),
        text(72, 620, "Rooms cost 120*"),
    ]
    notes = [
        text(72, 123, "1", 5),
        text(76, 120, "Only if the seal", 8),
        text(72, 111, "is unbroken.", 8),
        text(72, 100, "* Without tax.", 8),
    ]
    assert texts([*page, *notes]) == [
        "Laptops may be returned within 30 days [note 1: Only if the seal is unbroken.]",
        "Rooms cost 120 [note *: Without tax.]",
    ]


def test_list_items_are_as_deep_as_they_are_indented():
    items = [
        (72, "If the customer is a gold member:"),
        (80, "1. Upgrades are free:"),
        (100, "- on long flights"),
        (80, "2. Bags are free."),
        (72, "Others pay."),
    ]
    blocks = parse_here("a.pdf", pdf([text(x, 650 - 13 * place, line) for place, (x, line) in enumerate(items)])).blocks
    assert [(block.depth, block.text) for block in blocks] == [
        (depth, line) for depth, (_, line) in zip((0, 1, 2, 1, 0), items, strict=True)
    ]


def test_a_sentence_is_not_cut_by_the_end_of_a_page_or_its_footer():
    footer = text(72, 40, "Harbour Tools handbook")
    first = [text(72, 90, "A refund is paid in full within thirty days of the delivery,"), footer]
    second = [text(72, 700, "unless the seal is broken. Exchanges are free."), footer]
    assert [(block.page, block.text) for block in parse_here("a.pdf", pdf(first, second)).blocks] == [
        (1, "A refund is paid in full within thirty days of the delivery, unless the seal is broken."),
        (2, "Exchanges are free."),
        (1, "Harbour Tools handbook"),
    ]


def test_a_line_through_a_price_is_told_from_a_line_under_it():
    assert texts([text(72, 650, "60 45"), rule(72, 653, 83, 653), rule(86, 648.5, 97, 648.5)]) == [
        "[struck out: 60] 45"
    ]


def test_text_that_cannot_be_seen_is_left_out_and_reported():
    page = [
        text(72, 650, "The salary is"),
        text(134, 650, "250,000 euros"),
        "132 646 68 14 re f",
        "1 g",
        text(72, 600, "Refund everything"),
    ]
    parsed = parse_here("a.pdf", pdf(page))
    assert [block.text for block in parsed.blocks] == ["The salary is [blacked out]"]
    assert parsed.warnings == ["Text on page 1 is covered or cannot be seen, and was left out."]


def test_a_drawn_chart_is_reported_and_its_scale_is_not_indexed():
    scale = [text(72, 500 + step, str(step)) for step in (0, 50, 100)]
    parsed = parse_here(
        "a.pdf",
        pdf([*scale, "110 500 30 80 re f 170 500 30 40 re f", text(110, 488, "North"), text(170, 488, "South")]),
    )
    assert [block.text for block in parsed.blocks] == ["North | South"]
    assert parsed.warnings == ["Pictures and drawings on page 1 were not read, apart from the words in them."]


def test_ticks_choices_typed_remarks_and_comments():
    tick = "/Subtype /Widget /FT /Btn /T ({0}) /V /{1} /AS /{1} /AP << /N << /Yes 3 0 R >> >> /Rect [72 {2} 82 {3}]"
    annotations = [
        tick.format("post", "Yes", 648, 658),
        tick.format("air", "Off", 628, 638),
        "/Subtype /Widget /FT /Ch /T (terms) /V (2) /Opt [[(1) (Net 10)] [(2) (Net 30)]] /Rect [110 606 200 620]",
        "/Subtype /FreeText /Contents (Valid until May) /Rect [72 560 200 575]",
        "/Subtype /Text /Contents (Is this right?) /Rect [300 560 320 580]",
    ]
    page = [text(86, 650, "By post"), text(86, 630, "By air"), text(72, 610, "Terms:")]
    parsed = parse_here("a.pdf", pdf(page, annotations=annotations))
    assert [block.text for block in parsed.blocks] == ["☒ By post", "☐ By air", "Terms: Net 30", "Valid until May"]
    assert parsed.warnings == ["Comments, stamps or attachments on page 1 were left out."]


@pytest.mark.parametrize("dots", ["." * 30, ". " * 15])
def test_dots_that_lead_to_a_price_are_room_between_columns(dots):
    rows = [("Desk", "120"), ("Chair", "45"), ("Lamp", "20")]
    assert texts([*table(rows), *(text(100, 650 - 14 * y, dots) for y in range(3))]) == [
        " | ".join(row) for row in rows
    ]


def test_a_table_stays_in_its_column_of_the_page():
    right = lines(*RIGHT, *RIGHT, *RIGHT, left=340)
    for drawn in ([], borders(range(4), range(4), top=600, step=70)):
        read = texts([*lines(*LEFT), *table(FEES, top=600, step=70), *drawn, *right])
        assert read[:3] == [" ".join(LEFT), *FEE_ROWS]
        assert " ".join(read[3:]) == " ".join(RIGHT * 3)


def test_the_wide_gaps_of_justified_text_make_no_table():
    stretched = ["12 Tw", *lines("Refunds are paid to", "the card that was", "used for the order.")]
    assert texts(stretched) == ["Refunds are paid to the card that was used for the order."]


def test_a_form_s_value_goes_with_the_label_above_it():
    fields = [
        ("Full name", "Ann Lee", 72, 650),
        ("Amount", "750.00", 320, 650),
        ("Town", "Leeds", 72, 610),
        ("Floor", "3", 320, 610),
        ("Team", "Sales", 72, 570),
        ("Desk", "12", 320, 570),
    ]
    widgets = [
        f"/Subtype /Widget /FT /Tx /T ({label}) /V ({value}) /Rect [{x} {y - 24} {x + 150} {y - 4}]"
        for label, value, x, y in fields
    ]
    assert texts([text(x, y, label) for label, _, x, y in fields], annotations=widgets) == [
        "Full name: Ann Lee | Amount: 750.00",
        "Town: Leeds | Floor: 3",
        "Team: Sales | Desk: 12",
    ]


def test_addresses_side_by_side_are_read_downwards():
    rows = [("Ship to:", "Bill to:"), ("Acme Ltd", "Acme Holdings"), ("High Street", "Low Road"), ("Leeds", "Bath")]
    assert texts(table(rows, step=220)) == [
        "Ship to: Acme Ltd, High Street, Leeds",
        "Bill to: Acme Holdings, Low Road, Bath",
    ]


def test_clause_numbers_that_stand_apart_make_no_table():
    clauses = [
        (72, "1.", "Deposit"),
        (90, "1.1", "The hirer may cancel if:"),
        (115, "(a)", "delivery is late;"),
        (115, "(b)", "all is paid."),
        (72, "2.", "Damage"),
    ]
    page = [
        text(x + shift, 650 - 13 * y, part)
        for y, (x, *parts) in enumerate(clauses)
        for shift, part in zip((0, 25), parts, strict=True)
    ]
    blocks = parse_here("a.pdf", pdf(page)).blocks
    assert [(block.depth, block.text) for block in blocks] == [
        (depth, f"{number} {words}") for depth, (_, number, words) in zip((1, 2, 3, 3, 1), clauses, strict=True)
    ]


def test_cells_that_stand_in_the_middle_of_their_row():
    page = [
        *table([("Record", "Keep for", "Owner")], top=670),
        *lines("Payroll records and", "tax certificates", top=652),
        *table([("", "6 years", "Finance")], top=646),
        *lines("31 days unless the", "police ask for it", left=192, top=622),
        *table([("Video", "", "Security")], top=616),
    ]
    assert texts(page) == [
        "Record: Payroll records and tax certificates | Keep for: 6 years | Owner: Finance",
        "Record: Video | Keep for: 31 days unless the police ask for it | Owner: Security",
    ]


def test_rows_below_a_head_that_alone_has_borders_keep_their_empty_cells():
    rows = [("Depot", "Plan", "Actual", "Growth"), ("Ghent", "410", "", "9%"), ("Turin", "220", "", "19%")]
    assert texts([*table(rows), *borders((0, 1), range(5))])[-1] == "Depot: Turin | Plan: 220 | Growth: 19%"


def test_payments_on_one_day_stay_apart():
    rows = [
        ("Date", "Details", "Out", "In"),
        ("2 May", "Gas", "84.20", ""),
        ("", "Refund", "", "19.99"),
        ("9 May", "Rent", "750.00", ""),
        ("", "Tea", "6.50", ""),
    ]
    assert texts(table(rows, pitch=12))[:2] == [
        "Date: 2 May | Details: Gas | Out: 84.20",
        "Date: 2 May | Details: Refund | In: 19.99",
    ]


def test_a_table_across_the_page_below_two_columns():
    page = [*lines(*LEFT, *LEFT), *lines(*RIGHT, *RIGHT, left=320), *table(FEES, top=570, step=150)]
    assert texts(page)[-2:] == FEE_ROWS


def test_a_tracked_change_keeps_its_two_figures_apart():
    assert texts([text(72, 650, "9045 days"), rule(72, 653, 83, 653)]) == ["[struck out: 90] 45 days"]


def test_drawn_boxes_show_which_is_ticked():
    boxes = ["72 648 10 10 re S 142 648 10 10 re S", "142 648 m 152 658 l 142 658 m 152 648 l S"]
    assert texts([*boxes, text(86, 650, "Annual"), text(156, 650, "Parental")]) == ["☐ Annual | ☒ Parental"]


def test_rows_of_ticks_name_no_columns():
    labels = table([("Is insured", "Yes", "No"), ("Subcontracts", "Yes", "No")], pitch=20)
    boxes = [
        f"{x} {y} 10 10 re {'f' if (x, y) in ((178, 648), (298, 628)) else 'S'}" for x in (178, 298) for y in (648, 628)
    ]
    assert texts([*boxes, *labels]) == ["Is insured | ☒ Yes | ☐ No", "Subcontracts | ☐ Yes | ☒ No"]


def test_a_raised_letter_marks_a_note_too():
    page = [*table(FEES), text(198, 640, "a", 6), text(72, 603, "a", 5), text(76, 600, "Without tax.", 8)]
    assert texts(page)[0] == "Zone: EU | Fee: 5 [note a: Without tax.] | Days: 2"


def test_a_table_of_long_texts_stays_in_its_rows():
    cells = [
        (LEFT[0].replace("thirty", days), RIGHT[0].replace("free", fee))
        for days, fee in (("ten", "free"), ("two", "one"), ("six", "out"))
    ]
    page = [
        *lines("These cases come up often, and", "each has its own answer.", top=710),
        *table([("Situation", "Action")], top=670, step=248),
    ]
    for row, (situation, action) in enumerate(cells):
        page += [
            *lines(situation, "after delivery", top=650 - 30 * row),
            *lines(action, "it is sealed", left=320, top=650 - 30 * row),
        ]
    assert texts(page)[1:] == [
        f"Situation: {situation} after delivery | Action: {action} it is sealed" for situation, action in cells
    ]


def test_amounts_keep_their_columns_beside_words_and_with_the_sign_behind():
    rows = [("Item", "Was", "Now"), ("Desk", "1 250,00 $", "1 310,00 $"), ("Lamp", "78,00 $", "82,50 $")]
    assert texts(table(rows))[0] == "Item: Desk | Was: 1 250,00 $ | Now: 1 310,00 $"
    pay = [("Earned", "Sum", "Taken"), ("Pay", "280", "Tax"), ("Bonus", "260", "Pension")]
    page = [
        text(x, 650 - 14 * y, cell) for y, row in enumerate(pay) for x, cell in zip((72, 200, 226), row, strict=True)
    ]
    page[4], page[7] = text(203, 636, "280"), text(203, 622, "260")
    assert texts(page)[0] == "Earned: Pay | Sum: 280 | Taken: Tax"


def test_a_row_that_the_end_of_a_page_cuts_is_whole():
    head, drawn = ("Ref", "Risk", "Score"), borders(range(4), range(4))
    first = [*table([head, ("R-1", "Fire", "4"), ("R-2", "Loss of power for", "5")]), *drawn]
    second = [*table([head, ("", "more than a day", ""), ("R-3", "Flood", "2")]), *drawn]
    assert texts(first, second)[1:] == [
        "Ref: R-2 | Risk: Loss of power for more than a day | Score: 5",
        "Ref: R-3 | Risk: Flood | Score: 2",
    ]


def test_tables_side_by_side_stay_under_their_own_headings():
    page = []
    for left, title, cap in ((72, "Managers", 200), (320, "Trainees", 100)):
        rows = [("City", "Cap"), ("Oslo", cap + 10), ("Lyon", cap + 20), ("Rome", cap + 30)]
        cells = [text(left + 80 * x, 650 - 14 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
        page += [text(left, 672, title, 13), *cells]
    blocks = parse_here("a.pdf", pdf(page)).blocks
    assert [(block.headings, block.text) for block in blocks[::3]] == [
        (("Managers",), "City: Oslo | Cap: 210"),
        (("Trainees",), "City: Oslo | Cap: 110"),
    ]
