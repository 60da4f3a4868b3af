import pytest

from retrieval.parsing.blocks import Parsed
from retrieval.parsing.headers import SPANNED
from retrieval.parsing.tables import add_table


def blocks(table, **options):
    rows = [[SPANNED if cell == "<" else cell for cell in row.split(",")] for row in table.split(";")]
    add_table(parsed := Parsed(), rows, **options)
    return parsed.blocks


@pytest.mark.parametrize(
    ("table", "read"),
    [
        (
            "Order no:,PO-5521,Depot:,Harbour;Buyer:,Purchasing,Terms:,Net 30",
            ["Order no: PO-5521 | Depot: Harbour", "Buyer: Purchasing | Terms: Net 30"],
        ),
        ("Order,<;Buyer:,Ann;Urgent?,yes;Terms:,Net 30", ["Order", "Buyer: Ann", "Urgent? | yes", "Terms: Net 30"]),
        ("Buyer:,,Depot:,Harbour;Terms:,Net 30,Due:,", ["Buyer: | Depot: Harbour", "Terms: Net 30 | Due:"]),
        ("Buyer: Ann,Depot: North;Terms: Net,Due: May", ["Buyer: Ann | Depot: North", "Terms: Net | Due: May"]),
        (
            "Buyer:,Ann,Depot:,North;Item,Kind,Count,Price;Desk,oak,2,120;Signed:,Bob,On:,3 May",
            ["Buyer: Ann | Depot: North", "Item: Desk | Kind: oak | Count: 2 | Price: 120", "Signed: Bob | On: 3 May"],
        ),
        ("Name,Ann;Limit,500", ["Name: Ann", "Limit: 500"]),
        ("Buyer,Ann,Depot,North;Terms,Net,Due,May", ["Buyer: Ann | Depot: North", "Terms: Net | Due: May"]),
    ],
)
def test_a_label_stays_with_its_value(table, read):
    assert [block.text for block in blocks(table)] == read


@pytest.mark.parametrize(
    ("table", "last"),
    [
        ("Name:,City:;Ann,Leeds", "Name: Ann | City: Leeds"),
        ("Plan:,Price;Pro,20", "Plan: Pro | Price: 20"),
        ("Field,Description;Name,Who it is;Status,Open or shut", "Field: Status | Description: Open or shut"),
        ("Role,Signs for;Agent,Refunds", "Role: Agent | Signs for: Refunds"),
        ("Role,Allowance;Manager,500;Employee,200", "Role: Employee | Allowance: 200"),
        ("Tarif,Preis;Pro,20", "Tarif: Pro | Preis: 20"),
    ],
)
def test_column_names_are_not_taken_for_a_form(table, last):
    assert blocks(table)[-1].text == last


def test_what_may_be_a_form_or_a_table_is_read_so_that_both_are_true():
    assert [(block.caption, block.text) for block in blocks("Lieferant,Northwind;Ort,Köln;Rahmen,500")] == [
        ("", "Lieferant | Northwind"),
        ("Lieferant | Northwind", "Ort | Köln"),
        ("Lieferant | Northwind", "Rahmen | 500"),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Gold,;Bag,Fee;First,0;,;Regular,;Bag,Fee;First,30",
        "Gold,;,;Bag,Fee;First,0;,;Regular,;,;Bag,Fee;First,30",
        "Bag,Fee;Gold,<;First,0;Regular,<;First,30",
    ],
)
def test_a_row_has_the_title_of_its_own_table_or_group(table):
    rows = [(block.caption, block.text) for block in blocks(table) if "|" in block.text]
    assert rows == [("Gold", "Bag: First | Fee: 0"), ("Regular", "Bag: First | Fee: 30")]
