import pytest
from starlette.testclient import TestClient

from agentdesk.demo.store.app import OPERATIONS, create_app
from agentdesk.demo.store.database import Database
from agentdesk.demo.store.sample import sample_state

REFUNDS, RETURNS = "/orders/ORD-2210/refunds", "/orders/ORD-4002/returns"


@pytest.fixture
def store(tmp_path):
    return TestClient(create_app(Database(tmp_path)))


def refunded(store):
    return store.get("/orders/ORD-2210").json()["refunded_cents"]


def test_a_refund_lasts_and_carries_its_key_as_reference(store, tmp_path):
    assert store.post(REFUNDS, json={"amount_cents": 4550}, headers={"Idempotency-Key": "k"}).status_code == 201

    order = Database(tmp_path).get("order", "ORD-2210")
    assert (order["refunded_cents"], [refund["reference"] for refund in order["refunds"]]) == (4550, ["k"])


def test_a_repeated_key_gets_the_first_reply_although_the_etag_has_moved_on(store):
    headers = {"Idempotency-Key": "k", "If-Match": store.get("/orders/ORD-2210").headers["ETag"]}
    first, second = (store.post(REFUNDS, json={"amount_cents": 100}, headers=headers) for _ in range(2))

    assert (second.status_code, second.json(), refunded(store)) == (201, first.json(), 100)
    assert store.post(REFUNDS, json={"amount_cents": 200}, headers=headers).status_code == 422


def test_an_old_or_weak_etag_is_refused(store):
    old = store.get("/orders/ORD-2210").headers["ETag"]
    assert store.post(REFUNDS, json={"amount_cents": 100}, headers={"If-Match": f"W/{old}"}).status_code == 412
    assert store.post(REFUNDS, json={"amount_cents": 100}, headers={"If-Match": old}).status_code == 201
    assert store.post(REFUNDS, json={"amount_cents": 100}, headers={"If-Match": old}).status_code == 412
    assert refunded(store) == 100


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        (REFUNDS, '{"amount_cents": 18201}', 422, "more than what is left"),
        (REFUNDS, '{"amount_cents": 0}', 422, "amount_cents"),
        (REFUNDS, '{"amount_cents": 1, "amout": 1}', 422, "amout"),
        (REFUNDS, "[]", 422, "body"),
        (REFUNDS, "{", 400, "not JSON"),
        ("/orders/ORD-1/refunds", '{"amount_cents": 1}', 404, "no order ORD-1"),
        ("/orders/ORD-2210/cancellation", "", 422, "already delivered"),
        ("/orders/ORD-4003/returns", '{"item": "Office chair", "amount_cents": 1}', 422, "not been delivered"),
        (RETURNS, '{"item": "Office chair", "amount_cents": 1}', 422, "has no Office chair"),
        (RETURNS, '{"item": "Desk lamp", "quantity": 2, "amount_cents": 1}', 422, "more than is left to return"),
        (RETURNS, '{"item": "Desk lamp", "amount_cents": 4551}', 422, "more than the price"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(store, tmp_path, path, body, status, detail):
    before = Database(tmp_path).state()
    reply = store.post(path, content=body)

    assert reply.status_code == status
    assert detail in reply.json()["detail"]
    assert Database(tmp_path).state() == before


def test_a_scratch_copy_starts_from_the_state_that_it_is_given(tmp_path):
    state = {"order": {"ORD-1": {"id": "ORD-1"}}}
    assert Database(tmp_path, state).state() == state


def test_an_older_store_gains_the_records_that_it_lacks_and_keeps_its_own(tmp_path):
    store = Database(tmp_path, {"order": {"ORD-2210": {"id": "ORD-2210"}}})
    store.add_missing(sample_state())
    assert (store.get("order", "ORD-2210"), store.get("order", "ORD-4002")["customer_id"]) == (
        {"id": "ORD-2210"},
        "CUS-111",
    )


def test_the_description_covers_every_operation(store):
    paths = store.get("/openapi.json").json()["paths"]
    refund = paths["/orders/{order_id}/refunds"]["post"]

    assert sum(map(len, paths.values())) == len(OPERATIONS)
    assert refund["requestBody"]["content"]["application/json"]["schema"]["required"] == ["amount_cents"]
    assert {parameter["name"] for parameter in refund["parameters"]} == {"order_id", "Idempotency-Key", "If-Match"}


def test_the_page_changes_an_order(store):
    page = store.post("/back-office/ORD-2210", data={"status": "on_hold", "refund": "$19.99"})

    assert "Saved ORD-2210" in page.text
    assert (store.get("/orders/ORD-2210").json()["status"], refunded(store)) == ("on_hold", 1999)


def test_the_page_keeps_a_bad_amount_as_text_and_saves_nothing(store):
    page = store.post("/back-office/ORD-2210", data={"status": "on_hold", "refund": '"><b>ten'})

    assert "Write it like 12.50" in page.text
    assert 'value="&quot;&gt;&lt;b&gt;ten"' in page.text
    assert store.get("/orders/ORD-2210").json()["status"] == "delivered"


@pytest.mark.parametrize("path", [REFUNDS, "/back-office/ORD-2210"])
def test_another_site_cannot_post_through_a_browser(store, path):
    assert store.post(path, json={"amount_cents": 1}, headers={"Origin": "https://example.com"}).status_code == 403
