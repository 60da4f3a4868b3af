"""Which replies are one record. These need no target, since a reply and the tools' definitions decide it."""

import re

import pytest

from approvals.contract.identity import identify
from connectors.models import Connector, Tool

UUID = "0b9e6a4c-51d3-4a77-9c1e-7d2f3b8a6e10"


def read(how, body, *, name="second_look", connector="bank", record_type="", raw=None, **arguments):
    call = {"path": how} if how.startswith("/") else {"statement": how} if " " in how else {"tool": how}
    arguments = {**dict.fromkeys(re.findall(r"\{(\w+)\}", how), "007"), **arguments}
    parameters = {"required": list(arguments)}
    tool = Tool(name=name, connector=Connector(name=connector), call=call, parameters=parameters)
    tool.record_type = record_type
    return identify(tool, arguments, body, raw)


def are_one(first, second):
    agree = all(set(second.within.get(place, names)) & set(names) for place, names in first.within.items())
    return agree and not set(first.keys).isdisjoint(second.keys)


ACCOUNT = read("/accounts/{id}", {"id": 7, "uuid": UUID, "account_number": "4400"}, name="get_account")

THE_SAME = [
    read("/accounts/{id}", {"id": "7"}),
    read("/accounts/{id}", {"Id": 7.0}),
    read("/accounts/{id}", {"_id": "7"}),
    read("/accounts/{id}", {"accountId": 7}),
    read("/accounts/{id}", {"uuid": UUID.upper()}),
    read("/accounts/{number}", {"accountNumber": 4400}),
    read("/api/v2/account/{id}.json", {"account": {"id": 7}}),
    read("/v2/accounts/{id}", {"data": {"id": "7", "type": "accounts", "attributes": {}}, "meta": {}}),
    read("/accounts/{id}", {"ok": True, "fetched": "today", "data": {"account": {"id": 7}}}),
    read("/Accounts({key})", {"accountid": 7}),
    read("/accounts/by-number/{number}", {"id": 7}, number="4400"),
    read("/accounts/email/{email}", {"id": 7}, email="ann@example.com"),
    read("/accounts", [{"id": 7}], email="ann@example.com"),
    read("/accounts/search", {"total": 1, "results": [{"id": 7}]}, q="Ann"),
    read("/accounts.info", {"ok": True, "account": {"id": 7}}, account="ann"),
    read("/accounts/{id}/balance", {"id": 7, "cents": 5}, id="ann@example.com"),
    read("/accounts/{id}/balance", {"id": 55, "account_id": 7}),
    read("/accounts/{id}/balance", {"account": 7, "cents": 5}),
    read("/accounts/{id}/balance", {"cents": 5}, id="7"),
    read("/accounts/{id}/credit-line", {"id": 7}),
    read("/accounts/{id}/credit-line", {"id": 55, "account": {"id": 7}}),
    read("/account-summaries/{id}", {"id": 7}),
    read("/balances/{account_id}", {"id": 7}),
    read("/wallets/{id}", {"id": 7, "object": "account"}),
    read("/customers/{customer}/accounts/{id}", {"id": 7, "customer_id": 3}),
    read("/customers/{customer}/accounts", {"id": 7, "customer_id": 3}, number="4400"),
    read("/graphql", {"data": {"account": {"id": "7"}}}, id="007"),
    read("/lookup", {"id": 7}, name="bank_find_account", q="Ann"),
    read("/accounts/{id}", {"cents": 5}, raw={"id": 7, "balance": 5}),
    read("/accounts/{id}", {"id": 7}, raw={"AcctRef": 7}),
    read('SELECT id, (SELECT 1 FROM cards) FROM bank."accounts" WHERE email = :email', {"id": 7}, email="a@b.c"),
    read("SELECT account_id FROM account_balances WHERE account_id = :n", [{"account_id": 7}], n=7),
    read("findAccountByEmail", {"result": {"id": 7}}, email="ann@example.com"),
    read("get_account_balance", {"id": 7}, id="007"),
    read("/Accounts/{id}", {"Id": "request 9", "Status": "OK", "Accounts": [{"AccountID": 7}]}),
    read("/rpc", {"jsonrpc": "2.0", "id": 1, "result": {"id": 7}}, name="read_account", id="007"),
    read("/accounts/{id}", {"ok": True, "id": 7, "data": {"colour": "red"}}),
    read("/admin/accounts/{id}", {"id": 7}),
    read("/accounts/{ref}", {"pk": 7}, ref="ann@example.com"),
    read("/accounts/{ref}", {"count": 7, "results": [{"acct": 7}]}),
    read("/accounts/{ref}/balance", {"acct": "7", "cents": 5}),
    read("get_wallet", {"account_id": 7}, account_id="007"),
]
OTHERS = [
    read("/accounts/{id}", {"id": 8}),
    read("/accounts/{id}", {"id": 7}, connector="other bank"),
    read("/accounts/{id}", {"id": 4400}),
    read("/accounts/{id}", {"id": 8, "account_id": 7, "parent": {"id": 7}}),
    read("/accounts/{id}", {"cents": 5, "owner": {"id": 7}}),
    read("/accounts/{id}", {"status": "open", "total": 5, "items": [{"id": 7}]}),
    read("/accounts/{id}", {"status": "open", "owner": {"id": 7}}),
    read("/accounts", [], owner_id=7),
    read("/accounts/by-number/{number}", {"cents": 5}, number="7"),
    read("/accounts", [{"id": 7}, {"id": 8}], email="ann@example.com"),
    read("/orders/{id}", {"id": 7, "account_id": 7}),
    read("/orders/{id}/balance", {"id": 7}),
    read("/sub-accounts/{id}", {"id": 7}),
    read("/accounts/{account}/cards/{id}", {"id": 7, "account_id": 7}),
    read("/accounts/{id}/owner", {"id": 7}, id="3"),
    read("/accounts/{id}/cards", [{"id": 7}], id="3"),
    read("SELECT * FROM orders WHERE id = :id", {"id": 7}, id=7),
    read("/accounts/{ref}/owner", {"pk": 7}, ref="3"),
    read("/accounts/{ref}", {"pk": 8, "owner_key": 7}, ref="8"),
    read("/accounts", [{"pk": 8, "customer_ref": 7}], customer="7"),
    read("get_account_holder", {"id": 7}, id=7),
]


@pytest.mark.parametrize("index", range(len(THE_SAME)))
def test_another_read_of_the_account_is_the_same_record(index):
    assert are_one(ACCOUNT, THE_SAME[index])


@pytest.mark.parametrize("index", range(len(OTHERS)))
def test_another_record_is_not(index):
    assert not are_one(ACCOUNT, OTHERS[index])


@pytest.mark.parametrize(
    "how",
    [
        "/api/v1/{kind}s/{{id}}",
        "/{kind}s/{{id}}/details",
        "/{kind}s/{{id}}/history",
        "/{kind}/summary/{{record_id}}",
        "store_get_{kind}_details",
        "SELECT * FROM public.{kind}s",
    ],
)
@pytest.mark.parametrize("body", [{"id": 7, "type": "standard"}, {"data": {"id": "7"}}, {"id": "A-7"}])
def test_order_7_is_not_customer_7(how, body):
    asked = {"id" if "record_id" not in how else "record_id": body.get("id", 7)}
    order, customer = (read(how.format(kind=kind), body, name=f"get_{kind}", **asked) for kind in ("order", "customer"))
    assert order.keys and customer.keys and not are_one(order, customer)


@pytest.mark.parametrize("found", ["AC-1", "cus_9f3k2", "INV20240001", UUID])
def test_an_id_that_says_its_kind_is_one_record_whatever_reads_it(found):
    assert are_one(read("/accounts/{id}", {"id": found}, name="one"), read("/ledger/{x}", {"id": found}))


def test_a_number_is_counted_within_its_parent_however_that_is_spelt():
    def order(shop, **reply):
        return read("/shops/{shop}/orders/{id}", {"id": 7, **reply}, shop=shop)

    assert not are_one(order("north"), order("south"))
    assert are_one(order("S-1"), order("s-001"))
    assert are_one(order("north", shop_id=1), order("1", shop_id=1))
    tables = [read("get_record", {"id": 7}, table=table, id=7) for table in ("orders", "orders", "customers")]
    assert [are_one(tables[0], other) for other in tables[1:]] == [True, False]


def test_an_amount_is_not_taken_for_an_id():
    first, second = (read("/stock/{sku}", {"stock": 5}, sku=sku) for sku in ("pen", "ink"))
    assert not are_one(first, second)


@pytest.mark.parametrize("field", ["key", "ref", "number", "accountNo"])
def test_without_an_id_the_field_that_was_asked_by_serves(field):
    assert are_one(*[read("/accounts/{it}", {field: "A-1"}, it=spelling) for spelling in ("A-01", "a-001")])


@pytest.mark.parametrize("field", ["sid", "pk", "key", "fuelcard_key", "kaartnummer"])
@pytest.mark.parametrize("spelt", ["{}", "FC-{}", "FC{}abc"])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_field_that_echoes_the_request_is_the_id_whatever_it_is_called(field, spelt, is_wrapped):
    def card(ref, number, litres):
        body = {"ref": ref, "litres": litres, field: spelt.format(number), "owner_key": "M-5"}
        return read("/fuelcards/{ref}", {"data": body} if is_wrapped else body, ref=ref)

    assert are_one(card("7", 7, litres=7), card("007", 7, litres=87))
    assert not are_one(card("7", 7, litres=8), card("8", 8, litres=8))


@pytest.mark.parametrize("field", ["sid", "pk", "key", "fuelcard_key", "fuelcardCode"])
def test_a_key_is_the_id_even_if_it_looks_nothing_like_the_request(field):
    assert are_one(*[read("/fuelcards/{ref}", {field: "x9f3"}, ref=ref) for ref in ("7", "ann@example.com")])


def test_a_part_of_the_name_is_no_echo():
    assert not are_one(*[read("/berths/{ref}", {"place": ref, "row": 7}, ref=ref) for ref in ("A-7", "B-7")])


@pytest.mark.parametrize(
    "how", ["/{}/invoices/{{id}}", "/api/{}/v2/invoices/{{id}}/balance", "/{}/invoices", "SELECT * FROM {}.invoices"]
)
def test_each_area_numbers_its_own_records(how):
    def invoice(area, **reply):
        return read(how.format(area), {"id": 7, **reply}, id="7")

    assert not are_one(invoice("sales"), invoice("purchase"))
    assert not are_one(invoice("sales", title="Rope"), invoice("purchase", title="Fuel"))
    assert are_one(invoice("sales", title="Rope", due=5), invoice("billing", title="Rope"))
    assert are_one(invoice("sales", uuid=UUID), invoice("billing", uuid=UUID))
    assert all(are_one(invoice("sales"), invoice(way_in)) for way_in in ("admin", "v1beta1", "internal_api"))


def test_one_reply_under_two_nouns_is_one_record():
    skipper = read("/skippers/{id}", {"id": 7, "name": "Ann", "owed": 5}, name="one")
    assert are_one(skipper, read("/members/{id}", {"id": 7, "name": "Ann", "owed": 85}))
    assert not are_one(skipper, read("/members/{id}", {"id": 7, "name": "Bob", "owed": 5}))
    assert not are_one(skipper, read("/boats/{id}", {"id": 7, "name": "Ann", "feet": 30}))


def test_record_types_tell_apart_what_the_paths_do_not():
    sale, purchase = (read(f"/{side}/orders/{{id}}", {"id": 7}, record_type=side) for side in ("sale", "purchase"))
    assert not are_one(sale, purchase)


@pytest.mark.parametrize("body", [None, "text", 7, [], {}, [[[[[[]]]]]], {"id": None}, {"id": {}}, {"id": True}])
def test_a_reply_with_no_id_has_no_spelling(body):
    assert read("/accounts/{id}", body).spelling is None
