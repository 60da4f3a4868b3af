"""Records as cards."""

from django.template.loader import render_to_string

from approvals.display.cards import card_of

ORDER = {
    "id": "ORD-1",
    "status": "on_hold",
    "total_cents": 125000,
    "currency": "eur",
    "coupon": "summer_sale",
    "placed_on": "2026-03-01",
    "gift": False,
    "refunds": [],
    "ship_to": {"city": "Sampletown", "fee_cents": 500},
    "items": [{"name": "Lamp", "price_cents": 4550, "quantity": 2}, {"name": "Desk", "price_cents": 9, "quantity": 1}],
}


def texts(fields):
    return {field.label: field.text for field in fields}


def test_a_record_has_a_heading_amounts_fields_parts_and_tables():
    card = card_of("Order", ORDER, ORDER)
    assert (card.id.text, card.status.text, texts(card.amounts)) == ("ORD-1", "on hold", {"Total": "€1,250.00"})
    assert texts(card.fields) == {
        "Gift": "No",
        "Coupon": "summer_sale",
        "Currency": "eur",
        "Placed on": "1 Mar 2026",
        "Refunds": "None",
    }
    [part], [table] = card.parts, card.tables
    assert (part.label, texts(part.amounts), texts(part.fields)) == (
        "Ship to",
        {"Fee": "€5.00"},
        {"City": "Sampletown"},
    )
    assert [texts(row) for row in table.rows] == [
        {"Name": "Lamp", "Quantity": "2", "Price": "€45.50"},
        {"Name": "Desk", "Quantity": "1", "Price": "€0.09"},
    ]


def test_only_what_changed_is_marked_and_it_is_never_folded_away():
    many = {f"a{n:02}": "x" for n in range(30)}
    lamp, desk = ORDER["items"]
    now = {
        **ORDER,
        **many,
        "status": "shipped",
        "last_remark": "New",
        "items": [{**lamp, "quantity": 3}, {**lamp, "name": "Rug"}, desk],
    }
    card = card_of("Order", now, {**ORDER, **many, "items": [lamp, desk]})
    assert card.status.was == "on hold"
    assert [(field.label, field.was) for field in card.fields if field.was] == [("Last remark", "None")]
    assert card.folded and not any(field.was for field in card.folded)
    assert [[cell.was for cell in row] for row in card.tables[0].rows] == [["", "2", ""], [""] * 3, [""] * 3]
    assert [row[0].is_new for row in card.tables[0].rows] == [False, True, False]


def test_what_a_table_leaves_out_is_said():
    rows = [{f"field{n}": n for n in range(8)}] * 30
    [table] = card_of("", {"data": rows}, {"data": rows}).tables
    assert (len(table.rows), table.rows_left_out, table.columns_left_out) == (25, 5, ["Field6", "Field7"])


def test_any_reply_makes_a_card_and_stays_text():
    odd = [None, "<b>ok</b>", 7, [], {}, [1, [2]], [{}], {"7": {"a": 1}}, {"on": "2026-99-99"}, {"a": {"b": {"c": {}}}}]
    for reply in odd:
        for earlier in (reply, None, [{"x": 1}], {"x": 1}):
            page = render_to_string("console/card.html", {"card": card_of("", reply, earlier)})
            assert "<b>" not in page and ("<dd" in page or "<td" in page), reply
